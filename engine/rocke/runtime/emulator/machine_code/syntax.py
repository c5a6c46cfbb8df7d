"""Take LLVM's text of an instruction apart, and give the names of all targets one spelling."""

import functools
import re
from typing import NamedTuple

from ...errors import UnsupportedCode
from ..program.places import Location
from .lines import LineTable

_TOKEN = re.compile(r"(,?)\s*((?:[^\s,\[(]|\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\))+)")
_MODIFIER = re.compile(r"(\w+):(.*)")
_WRAPPED = re.compile(r"(neg|abs|sext|lit|lit64)\((.*)\)")
_REGISTERS = re.compile(r"(v|s|a|ttmp)(?:(\d+)|\[(\d+):(\d+)\])(?:\.([lh]))?")
_PAIRS = {name: (f"{name}_lo", f"{name}_hi") for name in ("vcc", "exec", "flat_scratch")}
_SINGLES = {"m0", *(half for pair in _PAIRS.values() for half in pair)}
# In this order. The names that remain are gfx9's, but for sizes, which are in bits.
_RENAMINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(_e32|_e64)?(_sdwa|_dpp)?$", ""),
        (r"^v_(dual|s)_", "v_"),
        (r"^(v_mad)_nc_(.64_.32)", r"\1_plain_\2"),
        (r"_(nc|num)(?=_)", ""),
        (r"^([sv]_(?:add|sub|subrev))_co_ci_", r"\1_ci_"),
        (r"^([sv]_)(?:(add)c|(sub)b(rev)?)(?:_co)?_", r"\1\2\3\4_ci_"),
        (r"^(s_\w+|v_mad)_co_", r"\1_"),
        (r"_(and|or)_not([01])_", lambda found: f"_{found[1]}n{int(found[2]) + 1}_"),
        (r"^s_(get|set|swap)_pc_i64", r"s_\1pc_b64"),
        (r"^ds_(?:read|load)(2|_2addr)?(st64|_stride64)?", lambda found: _lds("load", found)),
        (r"^ds_(?:write|store)(2|_2addr)?(st64|_stride64)?(?=_)", lambda found: _lds("store", found)),
        (r"_dword(?:x(\d+))?$", lambda found: f"_b{32 * int(found[1] or 1)}"),
        (r"(?<=load)(_lds)?_([us]?)(byte|short)", lambda found: (found[1] or "") + _narrow(found[2], found[3])),
        (r"(?<=store)_(byte|short)", lambda found: _narrow("", found[1])),
        (r"_(d16(?:_hi)?)_([biu]\d+)$", r"_\2_\1"),
    )
]


def _lds(action: str, found: re.Match[str]) -> str:
    return f"ds_{action}{'2' if found[1] else ''}{'st64' if found[2] else ''}"


def _narrow(sign: str, size: str) -> str:
    return "_" + {"": "b", "u": "u", "s": "i"}[sign] + ("8" if size == "byte" else "16")


class Operand(NamedTuple):
    text: str  # without what is wrapped around it
    registers: tuple[str, ...] = ()
    half: int | None = None
    wrappers: frozenset[str] = frozenset()  # of neg, abs, sext, lit and lit64


class Parsed(NamedTuple):
    mnemonic: str
    name: str  # the same on every target
    operands: tuple[Operand, ...]
    modifiers: dict[str, str]


class Instruction(NamedTuple):
    """A `Site`."""

    address: int
    encoding: bytes
    text: str  # empty if it does not decode
    table: LineTable

    def __str__(self) -> str:
        return f"{self.address:#x}: {self.text or self.encoding.hex(' ')}"

    @property
    def end(self) -> int:
        return self.address + len(self.encoding)

    @property
    def opcode(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def parts(self) -> tuple[Parsed, ...]:
        """Two for a dual instruction."""
        return parse(self.text)

    def word(self, index: int) -> int:
        return int.from_bytes(self.encoding[4 * index :][:4], "little")

    def frames(self) -> list[Location]:
        return self.table.frames(self.address)

    def malformed(self, problem: str) -> Exception:
        return UnsupportedCode(problem)


def is_vector(register: str) -> bool:
    return register[0] in "va" and register[1].isdigit()


@functools.cache
def _common_name(mnemonic: str) -> str:
    for pattern, replacement in _RENAMINGS:
        mnemonic = pattern.sub(replacement, mnemonic, count=1)
    return mnemonic


@functools.lru_cache(1 << 12)
def operand(text: str) -> Operand:
    wrappers = set()
    while True:
        if found := _WRAPPED.fullmatch(text):
            wrapper, text = found.groups()
        elif text.startswith("|"):
            wrapper = "abs"
            text = text.strip("|")
        elif text.startswith("-") and not text[1:2].isdigit():
            wrapper = "neg"
            text = text[1:]
        else:
            break
        wrappers.add(wrapper)
    if not (found := _REGISTERS.fullmatch(text)):
        return Operand(text, _PAIRS.get(text, (text,) if text in _SINGLES else ()), None, frozenset(wrappers))
    file, only, first, last, half = found.groups()
    registers = tuple(f"{file}{number}" for number in range(int(only or first), int(only or last) + 1))
    return Operand(text, registers, "lh".index(half) if half else None, frozenset(wrappers))


@functools.lru_cache(1 << 16)
def parse(text: str) -> tuple[Parsed, ...]:
    return tuple(map(_parse_one, re.sub(r"/\*.*?\*/", "", text).split(" :: ")))


def _parse_one(text: str) -> Parsed:
    mnemonic, _, rest = text.partition(" ")
    operands: list[Operand] = []
    modifiers = {}
    for comma, token in _TOKEN.findall(rest):
        if found := _MODIFIER.fullmatch(token):
            modifiers[found[1]] = found[2]
        elif comma or not operands:
            operands.append(operand(token))
        else:
            modifiers[token] = "1"
    return Parsed(mnemonic, _common_name(mnemonic), tuple(operands), modifiers)


def _slots(parsed: Parsed) -> list[int | None]:
    """For each operand, the field of `s_set_vgpr_msb` that applies: 0 to 2 are the sources, and 3 is the result."""
    name = parsed.name
    if name.startswith("buffer"):
        return [3, 0]
    if name.startswith("v_"):
        if name.startswith("v_cmp"):
            return [*[None] * (len(parsed.operands) - 2), 0, 1]
        return [3, None, 0, 1, 2] if re.search("_c[oi]_u32|div_scale|v_mad_.64", name) else [3, 0, 1, 2]
    returns = re.search("load|_rtn|permute|swizzle", name) or "RETURN" in parsed.modifiers.get("th", "")
    return [3, 0, 1, 2] if returns else [0, 1, 2]


def in_banks(parsed: Parsed, banks: int) -> Parsed:
    operands = list(parsed.operands)
    for position, (each, slot) in enumerate(zip(parsed.operands, _slots(parsed), strict=False)):
        if slot is not None and each.registers and is_vector(each.registers[0]):
            first = 256 * ((banks >> (2 * slot)) & 3)
            operands[position] = each._replace(registers=tuple(f"v{first + int(name[1:])}" for name in each.registers))
    return parsed._replace(operands=tuple(operands))
