"""The CPU time of the edit-and-test loop, children included.

    python benchmarks/loop/run.py family [--family softmax] [--arch gfx942]
    python benchmarks/loop/run.py gates CHECKOUT [--arch A,B]
    python benchmarks/loop/run.py tests CHECKOUT [--one-in 1]

CHECKOUT is one of release 0.1.0 that has had `make setup`. Only the tests that both have are run, and of the gates
only the families that both have. `family` and `gates` run once beforehand, to fill the caches.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ROUNDS = 3


class Run(NamedTuple):
    seconds: float
    seconds_in_tests: float
    names: list[str]
    outcome: str


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(checkout: Path, *arguments: str, keep: set[str] | None = None, folder: Path | str | None = None) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        seen, kept = Path(scratch, "seen"), Path(scratch, "kept")
        environment = os.environ | {"PYTHONPATH": str(HERE), "LOOP_SEEN": str(seen), "OPENBLAS_NUM_THREADS": "1"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
        if keep is not None:
            kept.write_text(json.dumps(sorted(keep)))
            environment["LOOP_KEEP"] = str(kept)
        command = [checkout / ".venv/bin/pytest", "-q", "-ploop_meter", *arguments]
        start = children_seconds()
        done = subprocess.run(command, cwd=folder or checkout, env=environment, capture_output=True, text=True)
        seconds = children_seconds() - start
        found = json.loads(seen.read_text())
        return Run(seconds, found["seconds in tests"], found["names"], done.stdout.splitlines()[-1])


def family(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_nothing.py").write_text("def test_nothing():\n    pass\n")
        empty = min(run(ROOT, folder=folder).seconds for _ in range(ROUNDS))
    runs = [run(ROOT, "-k", options.family, f"--rocke-arch={options.arch}") for _ in range(1 + ROUNDS)]
    best = min(runs[1:])
    around = best.seconds - best.seconds_in_tests
    print(f"{best.outcome}\nthe checks take {best.seconds_in_tests:.2f} s, and the rest {around:.2f} s")
    print(f"an empty run takes {empty:.2f} s, so the rest is {around / empty:.1f} times that (target 3)")


def compare(options: argparse.Namespace, arguments: list[str], rounds: int, one_in: int = 1) -> None:
    checkouts = {"the release": options.checkout.resolve(), "ours": ROOT}
    theirs, ours = (set(run(each, "--collect-only", *arguments).names) for each in checkouts.values())
    keep = {name for name in theirs & ours if zlib.crc32(name.encode()) % one_in == 0}
    print(f"both have {len(theirs & ours)} of the release's {len(theirs)} names; {len(keep)} are run")
    seconds = []
    for title, checkout in checkouts.items():
        *_, last = (run(checkout, *arguments, keep=keep) for _ in range(rounds))
        print(f"{title}: {last.seconds:.0f} s; {last.outcome}")
        seconds.append(last.seconds)
    print(f"ours takes {seconds[1] / seconds[0]:.2f} of the release's time (target 0.5)")


def gates(options: argparse.Namespace) -> None:
    targets = [f"--rocke-arch={options.arch}"] if options.arch else []
    compare(options, ["--rocke-backend=both", "-m", "not exhaustive", *targets], rounds=2)


def tests(options: argparse.Namespace) -> None:
    compare(options, ["tests"], rounds=1, one_in=options.one_in)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    parsers = {job: commands.add_parser(job.__name__) for job in (family, gates, tests)}
    for job, each in parsers.items():
        each.set_defaults(job=job)
    parsers[family].add_argument("--family", default="softmax")
    parsers[family].add_argument("--arch", default="gfx942")
    parsers[gates].add_argument("checkout", type=Path)
    parsers[gates].add_argument("--arch", help="default: all")
    parsers[tests].add_argument("checkout", type=Path)
    parsers[tests].add_argument("--one-in", type=int, default=1, metavar="N", help="run a fixed sample of the tests")
    options = parser.parse_args()
    options.job(options)


if __name__ == "__main__":
    main()
