"""Run a seeded sample of AMD's own rocRAND tests, as Debian built them, as machine code.

    python benchmarks/hip_programs/rocrand.py [--arch gfx90a gfx1100] [--sample 150] [--seed 2026] [--seconds 40]

The programs (MIT, by AMD) come from Debian sid, and are unpacked under build/. Outcomes are kept there too, so a run
that was interrupted goes on where it stopped; delete build/rocrand to start again.
"""

import argparse
import json
import random

import debian
import gtests

BUILD = debian.FOLDER.with_name("rocrand")
ARCHS = ["gfx90a", "gfx1100"]


def programs():
    """A command for each. They need sid's C library, and so start through its loader."""
    root = debian.unpack(*debian.ROCRAND)
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
    return {each.name: [*loader, str(each)] for each in sorted(root.glob("usr/libexec/rocm/librocrand1-tests/test_*"))}


def sample(count, seed):
    """Each target takes its own part of one shuffled list."""
    commands, listing = programs(), BUILD / "tests.json"
    if not listing.is_file():
        BUILD.mkdir(exist_ok=True)
        listing.write_text(json.dumps([(name, test) for name in commands for test in gtests.listed(commands[name])]))
    tests = json.loads(listing.read_text())
    random.Random(seed).shuffle(tests)
    parts = {arch: tests[number :: len(ARCHS)][:count] for number, arch in enumerate(ARCHS)}
    return {arch: {(name, test): commands[name] for name, test in part} for arch, part in parts.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--arch", nargs="+", choices=ARCHS, default=ARCHS)
    parser.add_argument("--sample", type=int, default=150, help="tests for each target")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--seconds", type=int, default=40, help="of CPU time for each test")
    given = parser.parse_args()
    chosen = sample(given.sample, given.seed)
    for arch in given.arch:
        gtests.show(arch, gtests.run_all(chosen[arch], arch, given.seconds, BUILD / f"{arch}.jsonl"))
