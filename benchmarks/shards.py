"""What collecting and sharding many tests costs, as a ratio to pytest with no plugin.

    python benchmarks/shards.py [--tests 50000] [--repeat 3] [--instructions]

Runs take turns, and the least CPU time of each counts. Hypothesis's plugin is off in all. The first rows only collect,
so that running a quarter of the tests does not flatter a shard; the last runs every test, each of which does nothing.
"""

import argparse
import tempfile
from pathlib import Path

import pytest_cost

PER_FILE = 500
COMMON = ("-qq", "-pno:hypothesispytest", "-pno:cacheprovider")
BARE, COLLECT, SHARD = "-pno:pytest_rocke", "--collect-only", "--rocke-shard=2/4"
LANE = ("--rocke-lane=all", "--rocke-receipt=receipt.json")
# Each with the baseline that it is held to.
RUNS = {
    "collect a shard": ((COLLECT, SHARD), (COLLECT, BARE)),
    "in a lane, with a receipt": ((COLLECT, SHARD, *LANE), (COLLECT, BARE)),
    "and with durations": ((COLLECT, SHARD, *LANE, "--rocke-durations=earlier.json"), (COLLECT, BARE)),
    "run a whole lane, with a receipt": (LANE, (BARE,)),
}


def write_project(folder, tests):
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "ci").mkdir()
    (folder / "ci/lanes.yaml").write_text("lanes: {all: }\n")
    source = f"import pytest\n\n@pytest.mark.parametrize('n', range({PER_FILE}))\ndef test_it(n):\n    pass\n"
    for number in range(tests // PER_FILE):
        (folder / f"test_{number}.py").write_text(source)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=50_000)
    parser.add_argument("--repeat", type=int, default=3)
    pytest_cost.add_option(parser)
    options = parser.parse_args()
    costs = {run: [] for pair in RUNS.values() for run in pair}
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), options.tests)
        pytest_cost.measure(folder, (*COMMON, "--rocke-receipt=earlier.json"), instructions=False)
        for _ in range(options.repeat):
            for run, found in costs.items():
                found.append(pytest_cost.measure(folder, (*COMMON, *run), instructions=options.instructions)[0])
    for name, (run, baseline) in RUNS.items():
        ours, bare = min(costs[run]), min(costs[baseline])
        print(f"{name}: {ours / bare:.2f} ({ours:.0f} against {bare:.0f} {pytest_cost.unit(options.instructions)})")


if __name__ == "__main__":
    main()
