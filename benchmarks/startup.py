"""What the plugin adds to a one-test pytest run in a project that does not use it.

    python benchmarks/startup.py [--repeat 40] [--instructions]

The baseline is the same environment with `-p no:pytest_rocke`. Hypothesis's plugin, which only our own tests need, is
off in both. Runs take turns, and the median of the ratios of neighbouring runs counts.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import pytest_cost

WITH = ("-pno:hypothesispytest",)
WITHOUT = (*WITH, "-pno:pytest_rocke")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeat", type=int, default=40)
    pytest_cost.add_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pytest.ini").write_text("[pytest]\n")
        Path(folder, "test_one.py").write_text("def test_one():\n    pass\n")
        pytest_cost.measure(folder, WITH, instructions=False)  # writes the bytecode
        pairs = [
            [pytest_cost.measure(folder, each, instructions=options.instructions)[0] for each in (WITHOUT, WITH)]
            for _ in range(options.repeat)
        ]
    without, loaded = map(statistics.median, zip(*pairs, strict=True))
    added = statistics.median(second / first for first, second in pairs) - 1
    print(
        f"{without:.0f} {pytest_cost.unit(options.instructions)} without the plugin, {loaded:.0f} with it: {added:+.1%}"
    )


if __name__ == "__main__":
    main()
