"""Remove each wait and each s_nop from compiled kernels, one at a time, and count how many of those are reported.

    python benchmarks/emulator/removed_waits.py [--kernels N] [--seed N] [--only waits|s_nop] [--verbose]

The kernels are a random sample of the bundled cases, each with a random compiler. What is left runs the family's check.
"""

import argparse
import random
import re
import warnings
from collections import Counter

import rocke.instances
from pytest_rocke.plugin.families import in_module
from rocke.core.backend import get_engine
from rocke.data.executor.machine import Counter as Queue
from rocke.data.targets import compiler_knows
from rocke.runtime import HazardWarning, KernelFault, Source, open_device
from rocke.toolchain import find_compiler

LONGEST = 400  # instructions, to bound the time
WAIT = re.compile(r"s_waitcnt(_vscnt)? |s_wait_(load|store|ds|km|async|tensor)cnt")
ORDERING = re.compile(r"barrier|atomic|_inv|_wb|invl2|\b(glc|sc0|sc1|scope:)")
MEMORY = re.compile(r"(s_load|global_|buffer_|flat_|scratch_)")


def sample(count, choose, only):
    cases = [case for family in in_module(rocke.instances) for case in family.cases if family.check]
    choose.shuffle(cases)
    seen = set()
    for case in cases:
        flavor = choose.choice([each for each in ("llvm20", "llvm22", "llvm23") if compiler_knows(each, case.arch)])
        if case.family in seen or case.refusal(flavor) or len(seen) == count:
            continue
        text = get_engine("python").lower_llvm(case.kernel, arch=case.arch, flavor=flavor)
        lines = find_compiler(flavor).verdict(text, case.arch).code.assembly.split("\n")
        if sum(map(is_instruction, lines)) <= LONGEST and (not only or only in map(kind_of, lines)):
            seen.add(case.family)
            yield case, flavor, lines


def is_instruction(line):
    return bool(re.match(r"(s|v|ds|global|buffer|flat|scratch)_\w+( |$)", line.strip()))


def kind_of(line):
    return "waits" if WAIT.match(line.strip()) else "s_nop" if line.strip().startswith("s_nop") else None


def outcome(case, flavor, lines):
    """The kind of the report, or else the kernel's statements."""
    source = Source("assembly", "\n".join(lines), flavor=flavor)
    try:
        with warnings.catch_warnings(action="error", category=HazardWarning):
            run = open_device(case.arch, "emulator").load_lowered(case.kernel, source)
        case.family.check(run, case.arch, **case.config)
    except KernelFault as fault:
        return fault.kind
    except HazardWarning:
        return "hazard"
    return run.executable.kernel.program.statements


def why_no_fault(line, around, statements):
    if any(each.name == "require_arrived" for each in statements):
        return "the early use lies on a path, or in lanes, that the check does not run"
    if any(each.name == "count" and each.fields.counter == Queue.LDS for each in statements):
        return "an LDS access passes a barrier, but no other wave touches its bytes in time"
    if re.search("vscnt|storecnt 0", line) or (
        any(map(ORDERING.search, around)) and not re.fullmatch(r"\S+ lgkmcnt.*", line)
    ):
        return "it orders global memory, for a barrier, a fence or an atomic"
    return "other waits cover every use"


def why_no_hazard(before, after, strictly):
    if strictly == "hazard":
        return "it is needed across a join of paths, which is checked only in hand-written code"
    if after[0].startswith("s_sendmsg"):
        return "an erratum of the message that frees registers"
    if MEMORY.match(before[-1]) and MEMORY.match(after[0]):
        return "it ends a run of loads, so that they can be replayed after a page fault"
    if any(each.startswith(("v_pk_", "v_fma_mix")) for each in before[-2:]):
        return "LLVM pads after a packed or mixed operation, as if it placed half a result"
    return "padding beyond the rules"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kernels", type=int, default=24)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["waits", "s_nop"])
    parser.add_argument("--verbose", action="store_true", help="show each removal that is not reported")
    options = parser.parse_args()
    counts = {"waits": Counter(), "s_nop": Counter()}
    for case, flavor, lines in sample(options.kernels, random.Random(options.seed), options.only):
        assert not isinstance(outcome(case, flavor, lines), str), f"{case.id} is flagged as it stands"
        places = [at for at, line in enumerate(lines) if is_instruction(line)]
        code = [lines[at].strip() for at in places]
        for position, (at, line) in enumerate(zip(places, code, strict=True)):
            if not (kind := kind_of(line)) or options.only not in (None, kind):
                continue
            found = outcome(case, flavor, rest := lines[:at] + lines[at + 1 :])
            before, after = code[max(position - 3, 0) : position], code[position + 1 : position + 5]
            if isinstance(found, str):
                counts[kind][f"reported as {found}"] += 1
                continue
            if kind == "waits":
                reason = why_no_fault(line, before + after, found)
            else:
                strictly = outcome(case, flavor, [each for each in rest if ".vgpr_spill_count" not in each])
                reason = why_no_hazard(before, after, strictly)
            counts[kind][reason] += 1
            if options.verbose:
                print(case.id, flavor, reason, *before, f"> {line}", *after, sep="\n    ", flush=True)
    for kind, counted in counts.items():
        print(f"{kind}: {counted.total()} removed")
        for reason, count in counted.most_common():
            print(f"  {count:4} {count / counted.total():4.0%}  {reason}")


if __name__ == "__main__":
    main()
