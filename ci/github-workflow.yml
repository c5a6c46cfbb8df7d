# Copy this to .github/workflows/. It runs every shard of every CI lane that a hosted runner can, and audits them.
name: rocke

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PYTEST_ROCKE: . # where pip finds pytest-rocke: in your own project, the path or the git URL of a clone
  ROCKE_CACHE_DIR: ${{ github.workspace }}/.rocke-cache

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      shards: ${{ steps.shards.outputs.shards }}
      lanes: ${{ steps.shards.outputs.lanes }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: pip wheel --no-deps --wheel-dir dist "$PYTEST_ROCKE" && pip install dist/*.whl
      - uses: actions/upload-artifact@v4
        with: {name: wheel, path: dist}
      - id: shards
        shell: python
        run: |
          import json, os, pathlib
          from pytest_rocke.lanes import read_lanes

          compilers = {"llvm20", "llvm22", "llvm23"}
          hosted = {"cpp", "emulator", "amd_llvm", *compilers}  # the audit lists the CI lanes that require more
          shards = [
              {
                  "lane": lane.name,
                  "shard": f"{number}/{lane.shards}",
                  "compilers": " ".join(sorted(compilers.intersection(lane.requires))),
                  "amd_llvm": "amd_llvm" in lane.requires,
                  "minutes": -(-(lane.timeout or 3600) // 60),
              }
              for lane in read_lanes(pathlib.Path("ci/lanes.yaml")).lanes.values()
              if hosted.issuperset(lane.requires)
              for number in range(1, lane.shards + 1)
          ]
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"shards={json.dumps(shards)}", file=output)
              print(f"lanes={','.join(dict.fromkeys(shard['lane'] for shard in shards))}", file=output)

  shard:
    name: ${{ matrix.lane }} ${{ matrix.shard }}
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.shards) }}
    env:
      LANE: ${{ matrix.lane }}
      SHARD: ${{ matrix.shard }}
      COMPILERS: ${{ matrix.compilers }}
      JOB: ${{ strategy.job-index }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v5
        with: {name: wheel, path: dist}
      - run: pip install "$(echo dist/*.whl)[toolchains]"
      - if: matrix.compilers
        uses: actions/cache@v4
        with: {path: .rocke-cache/toolchains, key: "rocke-${{ matrix.compilers }}"}
      - if: matrix.compilers
        run: xargs rocke toolchain install <<< "$COMPILERS"
      - if: matrix.amd_llvm
        run: pip install 'rocm-llvm-python==7.2.2.*'
      - id: test
        timeout-minutes: ${{ matrix.minutes }}
        run: pytest -n auto --rocke-lane="$LANE" --rocke-shard="$SHARD" --rocke-receipt="receipts/$LANE-$JOB.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: "receipt-${{ strategy.job-index }}", path: receipts, overwrite: true} # by a job that is re-run

  audit:
    needs: [plan, shard]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v5
        with: {name: wheel, path: dist}
      - uses: actions/download-artifact@v5
        with: {pattern: receipt-*, path: receipts, merge-multiple: true}
      - run: pip install dist/*.whl
      - id: audit
        env:
          LANES: ${{ needs.plan.outputs.lanes }}
        run: rocke audit --expect="$LANES" receipts
      - id: report
        if: ${{ !cancelled() }}
        run: rocke report receipts -o report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: report, path: report.html}
