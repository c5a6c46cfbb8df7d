"""Find inline assembly that writes an output before it reads an input, where the compiler gave the two one register.

The compiler may do so unless the output is marked early-clobber, with `&`.
"""

import re
from collections.abc import Iterator

from ..program.kernel import Hazard
from .flow import Flow
from .lifter import Lifted
from .syntax import Parsed, parse

_STATEMENT = re.compile(r'\basm (?:\w+ )*"([^"]*)", "([^"]*)"')
_ESCAPE = re.compile(r"\\([0-9A-F]{2})")
_OPERAND = re.compile(r"\$\{?(\d+)(?::\w\})?")


def _template(text: str) -> list[Parsed]:
    lines = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text).splitlines()
    words = (re.split(";|//", line)[0].split() for line in lines)
    return [parse(" ".join(each))[0] for each in words if each and not each[0].endswith(":")]


def _in_match(template: list[Parsed], constraints: list[str], lifted: list[Lifted]) -> Iterator[Hazard]:
    written: dict[str, tuple[int, Lifted]] = {}  # by register: the output, and what wrote it
    for line, each in zip(template, lifted, strict=True):
        pairs = zip(line.operands, each.parts[0].operands, strict=False)
        named = [(int(found[1]), real) for given, real in pairs if (found := _OPERAND.fullmatch(given.text))]
        for number, register in ((number, register) for number, real in named for register in real.registers):
            constraint = "".join(constraints[number:][:1])
            is_free_input = not constraint.startswith("=") and not constraint.isdecimal()
            if is_free_input and register in written:
                output, writer = written[register]
                problem = (
                    f"inline assembly writes operand {output} before it reads operand {number}, and both are {register}"
                )
                advice = f'Mark operand {output} as early-clobber: "=&{constraints[output][1:]}".'
                yield Hazard(problem, each.instruction, writer.instruction, advice)
                return
        for number, real in named:
            if "".join(constraints[number:][:1]).startswith("="):
                written.update({name: (number, each) for name in real.registers if (name, 0) in each.writes})


def hazards(flow: Flow, llvm_text: str) -> Iterator[Hazard]:
    """A statement is known by its run of mnemonics, since the compiler keeps that together."""
    for text, constraints in sorted(set(_STATEMENT.findall(llvm_text)) if " asm " in llvm_text else ()):
        template = _template(text)
        if len(template) < 2 or not re.search("=[^&]", constraints):
            continue
        names = [line.name for line in template]
        for block in flow.blocks.values():
            found = [each.parts[0].name if each.parts else "" for each in block]
            for start in (start for start in range(len(block)) if found[start : start + len(names)] == names):
                yield from _in_match(template, constraints.split(","), block[start : start + len(names)])
