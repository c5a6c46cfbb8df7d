"""Find the arrays that a kernel may store to. The race detector need not watch the reads of the others.

Each register has a set of the objects that its value may come from, a bit for each number.
"""

import functools
import operator
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .flow import Flow
from .lifter import Lifted
from .memory import constant_words
from .syntax import is_vector

ANYTHING = 1  # the null object's bit: a pointer that came from memory


class Origins(NamedTuple):
    active: dict[str, int]
    inactive: dict[str, int]  # what the other lanes of vector registers may hold

    def merge(self, other: "Origins") -> "Origins":
        return Origins(_merged(self.active, other.active), _merged(self.inactive, other.inactive))


def _merged(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return one | {name: bits | one.get(name, 0) for name, bits in other.items()}


def _union(origins: Mapping[str, int], registers: Iterable[str]) -> int:
    return functools.reduce(operator.or_, (origins.get(name, 0) for name in registers), 0)


class Sources(NamedTuple):
    registers: dict[str, int]  # at the start
    words: dict[int, int]  # of the argument block
    arguments: int  # the bit of that block
    image: int


def _results(each: Lifted, origins: Mapping[str, int], sources: Sources) -> dict[str, int]:
    written = {register for register, _ in each.writes}
    (_, name, operands, _) = each.parts[0]
    if (words := constant_words(each.parts[0])) and _union(origins, operands[1].registers) == sources.arguments:
        return {
            register: sources.words.get(word, 0) for word, register in zip(words, operands[0].registers, strict=True)
        }
    if each.queues:  # a single word of global memory is no pointer
        return dict.fromkeys(written, ANYTHING if len(written) > 1 or not name.startswith("global") else 0)
    bits = sources.image if name == "s_getpc_b64" else _union(origins, (register for register, _ in each.reads))
    has_moved = bits & sources.arguments and not name.startswith("s_mov")
    return dict.fromkeys(written, ANYTHING if has_moved else bits)


def stored_to(flow: Flow, sources: Sources) -> int:
    stored = 0

    def through(block: list[Lifted], before: Origins) -> Origins:
        nonlocal stored
        active = dict(before.active)
        inactive = before.inactive
        for each in filter(operator.attrgetter("parts"), block):
            if each.stores_through:
                stored |= _union(active, each.stores_through) or ANYTHING
            for register, bits in _results(each, active, sources).items() if each.writes else ():
                kept = active if register in each.unmasked else inactive
                active[register] = 0 if register.startswith(("exec", "scc")) else bits | kept.get(register, 0)
            active.update((register, ANYTHING) for register, _ in each.may_write)
            if ("exec_lo", 0) in each.writes or ("exec_hi", 0) in each.writes:
                inactive = {register: bits for register, bits in active.items() if bits and is_vector(register)}
        return Origins(active, inactive)

    flow.solve(Origins(sources.registers, {}), through, Origins.merge)
    return stored
