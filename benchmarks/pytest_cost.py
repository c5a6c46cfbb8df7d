"""The cost of one pytest run: CPU time, or instructions, which load on the machine does not disturb."""

import os
import re
import resource
import subprocess
import sys

VALGRIND = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={os.devnull}")


def add_option(parser):
    parser.add_argument("--instructions", action="store_true", help="count with valgrind; leaves out system calls")


def measure(folder, options, *, instructions, status=0, **environment):
    """CPU milliseconds or millions of instructions, and what the run printed."""
    environment = os.environ | environment | {"CI": "", "PYTHONHASHSEED": "0"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
    command = [*(VALGRIND if instructions else ()), sys.executable, "-m", "pytest", "-q", *options]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != status:
        sys.exit(done.stdout + done.stderr)
    if instructions:
        return int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", "")) / 1e6, done.stdout
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), done.stdout


def unit(instructions):
    return "M instructions" if instructions else "ms"
