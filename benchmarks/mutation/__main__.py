"""Plant bugs one at a time in a copy of the checkout, bless the goldens, and report which gate catches each.

Example: python -m benchmarks.mutation --seed 1 --log results.jsonl
"""

import argparse
import itertools
import json
import os
import queue
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import kernel_bugs, table_bugs
from .mutant import EQUIVALENT, Mutant, in_turns
from .scratch import RECORD, ROOT, Scratch

Result = dict[str, str]
TARGET = 0.98


def sample(mutants: Iterable[Mutant], seed: int) -> Iterator[Mutant]:
    """The kinds take turns, so that a rare one is not drowned."""
    kinds: dict[str, list[Mutant]] = {}
    for mutant in mutants:
        kinds.setdefault(mutant.kind, []).append(mutant)
    for kind, found in kinds.items():
        random.Random(f"{seed} {kind}").shuffle(found)
    return in_turns(kinds.values())


def run(mutants: Iterator[Mutant], count: int, scratches: list[Scratch], earlier: list[Result]) -> Iterator[Result]:
    """Draws until `count` have built."""
    known = {(each["mutant"], each["line"]): each for each in earlier}
    idle: queue.Queue[Scratch] = queue.Queue()
    for scratch in scratches:
        idle.put(scratch)

    def judge(mutant: Mutant) -> Result | None:
        result = known.get((mutant.name, str(mutant.lines[0])))
        if not result or (result["outcome"] == "survived" and mutant.name not in EQUIVALENT):
            scratch = idle.get()
            result = scratch.judge(mutant)
            idle.put(scratch)
        if result and result["outcome"] == "survived" and mutant.name in EQUIVALENT:
            result = {"outcome": "equivalent", "detail": EQUIVALENT[mutant.name]}
        return result and {"kind": mutant.kind, "mutant": mutant.name, "line": str(mutant.lines[0]), **result}

    with ThreadPoolExecutor(len(scratches)) as pool:
        while drawn := list(itertools.islice(mutants, count)):
            for result in filter(None, pool.map(judge, drawn)):
                count -= result["outcome"] != "does not build"
                yield result


def report(results: list[Result]) -> float:
    outcomes = ("caught", "survived", "equivalent", "does not build")
    print(f"\n| Bug | {' | '.join(outcomes)} | first caught by |\n|{'---|' * 6}")
    for kind in [*dict.fromkeys(result["kind"] for result in results), "all"]:
        some = [result for result in results if kind in (result["kind"], "all")]
        totals = Counter(result["outcome"] for result in some)
        gates = Counter(result["gate"] for result in some if "gate" in result)
        by = ", ".join(f"{gate} {number}" for gate, number in gates.most_common())
        print(f"| {kind} | {' | '.join(str(totals[outcome]) for outcome in outcomes)} | {by} |")
    bugs = totals["caught"] + totals["survived"]
    print(f"\nall gates: {totals['caught']} of {bugs}, {totals['caught'] / bugs:.1%} (target {TARGET:.0%})")
    print(f"identity and blessed goldens alone: {gates['identity'] + gates['goldens']} of {bugs}")
    return totals["caught"] / bugs


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.mutation", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kernels", type=int, default=110, metavar="N", help="mutants of the kernels that must build")
    parser.add_argument("--tables", type=int, default=90, metavar="N", help="mutants of the tables that must build")
    parser.add_argument("--only", default="", metavar="REGEX", help="only mutants whose kind, file or code matches")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--log", type=Path, default=os.devnull, help="write each result here, as a line of JSON")
    parser.add_argument("--resume", type=Path, default=os.devnull, help="an earlier log; its survivors are tried again")
    options = parser.parse_args()
    earlier = list(map(json.loads, options.resume.read_text().splitlines()))

    results = []
    with options.log.open("w", buffering=1) as log:
        scratches = [Scratch(ROOT / f"build/mutation/{job}") for job in range(options.jobs)]
        wide_lines = set(map(tuple, scratches[0].prepare()["wide_lines"]))
        for other in scratches[1:]:
            shutil.copy(scratches[0].folder / RECORD, other.folder)
        root = scratches[0].folder
        in_kernels, in_tables = list(kernel_bugs.mutants(root, wide_lines)), list(table_bugs.mutants(root))
        for mutants, count in ((in_kernels, options.kernels), (in_tables, options.tables)):
            wanted = (each for each in mutants if re.search(options.only, f"{each.kind} {each.name}"))
            for result in run(sample(wanted, options.seed), count, scratches, earlier):
                print(f"{result.get('gate') or result['outcome'].upper():16} {result['mutant']}", flush=True)
                print(json.dumps(result), file=log)
                results.append(result)
    return report(results) < TARGET


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.output}")
