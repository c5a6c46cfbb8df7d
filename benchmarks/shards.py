"""What collecting and sharding many tests costs, as a ratio to pytest with no plugin.

    python benchmarks/shards.py [--tests 50000] [--repeat 5] [--instructions]

Runs take turns, and the median ratio within a round counts. Hypothesis's plugin is off in all. The runs only collect,
so that running a quarter of the tests does not flatter a shard.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import pytest_cost

PER_FILE = 500
COMMON = ("-qqq", "--collect-only", "-pno:hypothesispytest", "-pno:cacheprovider")
SHARD, LANE = "--rocke-shard=2/4", ("--rocke-lane=all", "--rocke-receipt=receipt.json")
RUNS = {
    "bare pytest": ("-pno:pytest_rocke",),
    "a shard": (SHARD,),
    "of a lane, with a receipt": (SHARD, *LANE),
    "balanced by durations": (SHARD, *LANE, "--rocke-durations=earlier.json"),
}


def write_project(folder, tests):
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "ci").mkdir()
    (folder / "ci/lanes.yaml").write_text("lanes: {all: }\n")
    source = f"import pytest\n\n@pytest.mark.parametrize('n', range({PER_FILE}))\ndef test_it(n):\n    pass\n"
    for number in range(tests // PER_FILE):
        (folder / f"test_{number}.py").write_text(source)
    names = (f"test_{number // PER_FILE}.py::test_it[{number % PER_FILE}]" for number in range(tests))
    results = [{"id": name, "outcome": "passed", "duration": 1 / (1 + n % 97)} for n, name in enumerate(names)]
    (folder / "earlier.json").write_text(json.dumps({"rocke_receipt": 1, "exit_code": 0, "tests": results}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=50_000)
    parser.add_argument("--repeat", type=int, default=5)
    pytest_cost.add_option(parser)
    options = parser.parse_args()
    costs = {name: [] for name in RUNS}
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), options.tests)
        pytest_cost.measure(folder, (*COMMON, SHARD, *LANE), instructions=False)  # writes the bytecode
        for _ in range(options.repeat):
            for name, run in RUNS.items():
                costs[name].append(pytest_cost.measure(folder, (*COMMON, *run), instructions=options.instructions)[0])
    for name, found in costs.items():
        ratio = statistics.median(ours / bare for ours, bare in zip(found, costs["bare pytest"], strict=True))
        print(f"{name}: {ratio:.2f} ({statistics.median(found):.0f} {pytest_cost.unit(options.instructions)})")


if __name__ == "__main__":
    main()
