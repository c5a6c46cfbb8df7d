# With a wheel a user needs no C++ compiler. [tool.cibuildwheel] in pyproject.toml says which are built and how they are tested.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      # From the sdist, which shows that it lacks no file.
      - run: pipx run cibuildwheel==4.4.0 --output-dir dist dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist, if-no-files-found: error}
