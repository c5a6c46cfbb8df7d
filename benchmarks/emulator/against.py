"""The emulator's speed against that of another checkout, such as release 0.1.0.

    python benchmarks/emulator/against.py CHECKOUT [--rounds 3]

The other has had `make setup`, and both have triton. Each runs its own speed.py, in turns. The figure is the ratio of
the least CPU times with every check on, so under 1 is faster.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

SCRIPT = "benchmarks/emulator/speed.py"
ROOT = Path(__file__).resolve().parents[2]
WAYS = ["builder-llvm", "builder-hip", "hip", "triton"]


def milliseconds(python, root):
    """By kernel and way."""
    kernel = ""
    for line in subprocess.check_output([python, root / SCRIPT, "--via", *WAYS], text=True).splitlines():
        if timed := re.match(r"  (\S+) +([\d.]+) ms", line):
            yield (kernel, timed[1]), float(timed[2])
        else:
            kernel = line


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ours, theirs = defaultdict(list), defaultdict(list)
    sides = (ours, sys.executable, ROOT), (theirs, options.checkout / ".venv/bin/python", options.checkout)
    for times, python, root in sides * options.rounds:
        for key, time in milliseconds(python, root):
            times[key].append(time)
    for key in ours:
        now, then = min(ours[key]), min(theirs[key])
        print(f"{key[0]:8}{key[1]:14}{now:6.1f} ms against {then:6.1f} ms: {now / then:.2f}")
