"""Turn an op's form into a format string, in which only the names of values are left to fill in."""

import functools
import re
from typing import NamedTuple

from rocke.core.facts import PLACEHOLDER, Facts
from rocke.core.signature import Resolved
from rocke.core.type_facts import SPELLERS
from rocke.core.types import PtrType
from rocke.data.ops.schema import Refuse

# The holes of a format string. Each operand has one, from OPERANDS on.
BASE = "{0}"
INDENT = "{1}"
KERNEL = "{2}"
OPERANDS = 3


class Absence(NamedTuple):
    """An intrinsic that the target lacks."""

    message: str
    key: str
    op: str


class Template(NamedTuple):
    text: str
    named: bool  # whether it has results or temporaries, and so needs a base name
    last_label: str  # the suffix of the LLVM block that is open after it, if it starts one


def value_name(language: str, base: str) -> str:
    # The prefix keeps HIP names clear of every keyword and macro.
    return f"%{base}" if language == "llvm" else f"v_{base}"


def temporary_name(language: str, base: str, suffix: str) -> str:
    return f"%{base}.{suffix}" if language == "llvm" else f"t_{base}_{suffix}"


def facts_for(resolved: Resolved, language: str, target: str, flavor: str) -> Facts:
    facts = resolved.facts()
    facts.language = language
    facts.target = target
    facts.flavor = flavor
    return facts


def absence(facts: Facts) -> Absence | None:
    outcome = facts.first(facts.row.exists)
    if not isinstance(outcome, Refuse):
        return None
    return Absence(str(facts.refusal(outcome)), facts.render(dict(outcome.arguments)["key"]), facts.row.name)


class _Expansion:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.language = facts.language
        self.casts: dict[str, str] = {}
        self.defines_result = False

    def expand(self, template: str) -> str:
        pieces = PLACEHOLDER.split(template)
        pieces[::2] = (text.replace("{", "{{").replace("}", "}}") for text in pieces[::2])
        pieces[1::2] = (self.placeholder(name) if name else "{{" for name in pieces[1::2])
        return "".join(pieces)

    def placeholder(self, name: str) -> str:
        facts = self.facts
        if name[0] == "@":
            return self.expand(facts.text(name))
        if name[0] == "%":
            return temporary_name(self.language, BASE, name[1:])
        if name == "result":
            self.defines_result = True
            return value_name(self.language, BASE)
        if name == "kernel":
            return KERNEL
        if " as " in name:
            return self.cast(*name.split(" as "))
        position = int(name[1:]) if re.fullmatch(r"#\d+", name) else facts.positions.get(name)
        return facts.text(name) if position is None else f"{{{OPERANDS + position}}}"

    def cast(self, operand: str, path: str) -> str:
        found, needed = (SPELLERS[self.language](self.facts.type(each)) for each in (operand, path))
        text = self.placeholder(operand)
        if found == needed:
            return text
        to_pointer = isinstance(self.facts.type(path), PtrType)
        if self.language == "hip":
            return f"({needed}){text}" if to_pointer else f"__builtin_bit_cast({needed}, {text})"
        name = temporary_name("llvm", BASE, f"{operand}.cast")
        self.casts[operand] = f"{name} = {'inttoptr' if to_pointer else 'bitcast'} {found} {text} to {needed}"
        return name


@functools.lru_cache(maxsize=1 << 14)
def compile_template(resolved: Resolved, language: str, target: str, flavor: str) -> Template:
    facts = facts_for(resolved, language, target, flavor)
    form = facts.check(getattr(resolved.row, language))
    assert form is not None, f"no {language} form of {resolved.row.name} applies"
    expansion = _Expansion(facts)
    lines = [line for line in expansion.expand(form).split("\n") if line]
    if len(resolved.results) == 1 and not expansion.defines_result:
        declared = f"{facts.text('result.type')} " if language == "hip" else ""
        lines[-1] = f"{declared}{value_name(language, BASE)} = {lines[-1]}"

    text, last_label = "", ""
    for line in (*expansion.casts.values(), *lines):
        if language == "llvm" and line.endswith(":"):
            last_label = line[line.index(".") : -1]
            text += f"{line[1:]}\n"
        else:
            text += f"{INDENT}{line}{';' if language == 'hip' else ''}\n"
    return Template(text, BASE in text, last_label)
