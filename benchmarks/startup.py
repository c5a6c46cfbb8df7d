"""What the plugin adds to the CPU time of a one-test pytest run in a project that does not use it.

    python benchmarks/startup.py [--repeat 40]

No other plugin is loaded, which makes the baseline as small as it can be. Runs take turns, and the median of the
ratios of neighbouring runs counts.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(folder, *options):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=folder, env=environment, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeat", type=int, default=40)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pytest.ini").write_text("[pytest]\n")
        Path(folder, "test_one.py").write_text("def test_one():\n    pass\n")
        pairs = [(measure(folder), measure(folder, "-ppytest_rocke")) for _ in range(parser.parse_args().repeat)]
    without, loaded = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    added = statistics.median(second / first for first, second in pairs) - 1
    print(f"without the plugin {without:.0f} ms, with it {loaded:.0f} ms: it adds {added:.1%}")


if __name__ == "__main__":
    main()
