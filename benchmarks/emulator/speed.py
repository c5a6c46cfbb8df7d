"""The emulator's speed against Triton's interpreter and Oclgrind, and the cost of its checks.

    python benchmarks/emulator/speed.py [--triton PYTHON] [--oclgrind OCLGRIND_KERNEL] [--via WAY ...]

PYTHON has triton and torch installed; OCLGRIND_KERNEL is the program of that name in Debian's oclgrind. All times are
CPU time on one thread. Ours is the median of 15 launches, with checks on and off in turns. A peer runs right before,
and the time that it takes to start and compile is left out.

The ways are the builder's kernel through each lowering, kernels.hip, and kernels_triton.py, which needs triton here.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from kernels import THREADS, problems

from rocke.runtime import open_device

HERE = Path(__file__).resolve().parent
WAYS = ["builder-llvm", "builder-hip", "hip", "triton", "triton-default"]


def launcher(device, name, problem, via):
    """A function that runs the kernel into the array that it is given."""
    build, a, b, _, n, grid = problem
    if via.startswith("triton"):
        from kernels_triton import KERNELS

        (function, tile), b = KERNELS[name], b.T.copy() if name == "mfma" else b
        run = device.load_triton(function)[grid if isinstance(grid, tuple) else (grid,)]
        # Left to itself, Triton has each of the four waves compute the whole tile, with a larger instruction.
        options = {"matrix_instr_nonkdim": 16} if via == "triton" else {}
        return lambda c: run(a, b, c, n, tile, **options)
    source = (HERE / "kernels.hip").read_text()
    run = device.load_hip(source, name) if via == "hip" else device.load(build(), via=via.removeprefix("builder-"))
    return lambda c: run(a, b, c, n, grid=grid, block=THREADS)


def ours(name, problem, via):
    device, expected = open_device("gfx942", kind="emulator"), problem[3]
    launch, times = launcher(device, name, problem, via), {True: [], False: []}
    for _ in range(15):
        for checks, seconds in times.items():
            device._checks, c = checks, np.ones_like(expected)
            start = time.thread_time()
            launch(c)
            seconds.append(time.thread_time() - start)
            assert np.array_equal(c, expected)
    return map(statistics.median, times.values())


def triton(python, name, n):
    environment = os.environ | {"TRITON_INTERPRET": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output([python, HERE / "peer_triton.py", name, str(n)], env=environment))


def oclgrind(program, name, n):
    elements, group, whole = (n, "256 1 1", f"{n} 1 1") if name == "add" else (n * n, "16 16 1", f"{n} {n} 1")

    def seconds(threads):
        buffers = f"<size={4 * elements} float fill=1>\n" * 3
        with tempfile.TemporaryDirectory() as folder:
            simulation = Path(folder, "launch.sim")
            simulation.write_text(f"peer.cl\n{name}\n{threads}\n{group}\n{buffers}<size=4 int> {n}\n")
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            done = subprocess.run(
                [program, "--data-races", "--num-threads", "1", simulation], cwd=HERE, capture_output=True, check=True
            )
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert not done.stderr, done.stderr.decode()
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return seconds(whole) - seconds(group)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--triton", metavar="PYTHON")
    parser.add_argument("--oclgrind", metavar="OCLGRIND_KERNEL")
    parser.add_argument("--via", nargs="+", choices=WAYS, default=WAYS)
    options = parser.parse_args()
    for name, problem in problems().items():
        peers = [("Triton", triton, options.triton), ("Oclgrind", oclgrind, name != "mfma" and options.oclgrind)]
        theirs = {peer: measure(program, name, problem[4]) for peer, measure, program in peers if program}
        print(name, *(f"{peer} {seconds:.2f} s" for peer, seconds in theirs.items()), sep="; ")
        for via in options.via:
            checked, unchecked = ours(name, problem, via)
            ratios = (f"{seconds / checked:.0f}x {peer}" for peer, seconds in theirs.items())
            print(f"  {via:15}{checked * 1000:6.1f} ms", f"checks cost {checked / unchecked:.2f}x", *ratios, sep="; ")


if __name__ == "__main__":
    main()
