"""Build hipCUB's own gtest programs, unchanged, with `rocke hipcc` and ROCm's headers, and run them.

    python benchmarks/hip_programs/hipcub.py [--arch gfx942] [--each 8] [--seed 2026] [--seconds 20] [PROGRAM...]

The sources (BSD 3-Clause, by AMD and NVIDIA) and the headers come from Debian sid, and are unpacked under build/.
Programs and outcomes are kept there too; delete build/hipcub to start again.
"""

import argparse
import os
import random
import subprocess

import debian
import gtests

BUILD = debian.FOLDER.with_name("hipcub")
PROGRAMS = """block_discontinuity block_histogram block_reduce block_run_length_decode block_shuffle
caching_device_allocator device_adjacent_difference device_for device_reduce_by_key device_run_length_encode device_spmv
grid iterators thread_sort util_ptx warp_load warp_reduce warp_store"""


def headers():
    return debian.unpack(*debian.HEADERS) / "usr/include"


def googletest():
    """The flags that link it."""
    source = debian.unpack("googletest") / "usr/src/googletest/googletest"
    objects = [BUILD / f"{name}.o" for name in ("gtest-all", "gtest_main")]
    for each in objects:
        if not each.is_file():
            file = source / "src" / f"{each.stem}.cc"
            flags = ["-x", "c++", "-O0", "-w", f"-I{source}", f"-I{source}/include", "-c", file, "-o", each]
            subprocess.run([*gtests.ROCKE, "hipcc", *flags], check=True)
    return [f"-I{source}/include", *objects]


def built(name, arch, level):
    """The host's code is not optimised, which would take longer than the tests do."""
    BUILD.mkdir(exist_ok=True)
    program = BUILD / f"{name}.{arch}.{level}"
    if not program.is_file():
        source = debian.source("hipcub") / f"test/hipcub/test_hipcub_{name}.cpp"
        flags = [f"--offload-arch={arch}", "-std=c++17", "-O0", "-w", source, *googletest(), "-o", program]
        environment = os.environ | {"ROCKE_HIP_HEADERS": str(headers()), "ROCKE_LEVEL": level}
        subprocess.run([*gtests.ROCKE, "hipcc", *flags], env=environment, check=True)
    return [str(program)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", default=PROGRAMS.split(), metavar="PROGRAM")
    parser.add_argument("--arch", default="gfx942")
    parser.add_argument("--level", choices=("ir", "machine"), default="ir")
    parser.add_argument("--each", type=int, default=8, help="tests of each program")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--seconds", type=int, default=20, help="of CPU time for each test")
    given = parser.parse_args()
    outcomes = []
    for name in given.programs:
        command = built(name, given.arch, given.level)
        tests = list(gtests.listed(command))
        random.Random(given.seed).shuffle(tests)
        chosen = {(name, test): command for test in tests[: given.each]}
        log = BUILD / f"{given.arch}.{given.level}.jsonl"
        outcomes += gtests.run_all(chosen, given.arch, given.seconds, log, [f"--level={given.level}"])
    gtests.show(f"{len(given.programs)} programs on {given.arch}", outcomes)
