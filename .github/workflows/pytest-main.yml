# pytest has no upper bound here, and plugin/compat.py uses private names of it. This warns before a release breaks them.
name: pytest-main

on:
  schedule:
    - cron: "0 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plugin:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make compilers
      - run: .venv/bin/pip install --upgrade git+https://github.com/pytest-dev/pytest.git
      - run: .venv/bin/pytest -n auto --rocke-lane=pytest-main
