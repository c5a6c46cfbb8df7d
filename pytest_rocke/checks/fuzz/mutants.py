"""Serialized IR that is nearly right: one use of any op in the table, or a small kernel, after a few edits."""

import re
from collections.abc import Callable, Sequence

from pytest_rocke.checks.choices import Choices
from pytest_rocke.checks.operands import EVERY_TYPE, find_use
from rocke.core.ir import I32, IRBuilder, KernelDef, PtrType, SmemType, Type, Value
from rocke.core.types import DESCRIPTOR
from rocke.data.dtypes import DTYPES, SPACES
from rocke.data.ops import KERNEL_ATTRIBUTES, OPS, PARAMETER

_SIMPLE_OPS = [name for name, row in OPS.items() if not row.regions]
_POWERS = [(1 << power) + nudge for power in (4, 5, 8, 10, 16, 28, 31, 32, 63, 64) for nudge in (-1, 0, 1)]
_INTEGERS = [*map(str, [0, 1, 2, 3, 4, 6, 8, *_POWERS, -1, -129, -(1 << 31), -(1 << 63), -(1 << 63) - 1]), "007", "-0"]
_FLOATS = ["0.0", "-0.0", "1.", ".5", "1e-320", "2e-324", "1e308", "1e309", "65520.0", "1e16", "1e-5", "inf", "-inf"]
_FLOATS += ["nan", "-nan", "nan(0xFFF0000000000001)"]
_STRINGS = [
    "",
    "x",
    "%a0",
    "%",
    "1,2",
    "2, 1, 1",
    "a.py:7",
    "é\\n\\\\:1",
    "{a}",
    "{",
    "\0",
    "😀" * 70,
    *DTYPES,
    *SPACES,
]
_ATTRIBUTES = [
    *(f"i:{text}" for text in _INTEGERS),
    *(f"f:{text}" for text in _FLOATS),
    *(f's:"{text}"' for text in _STRINGS),
    *("b:true", "b:false", "l:[ ]", "l:[ i:1, i:2 ]", "l:[ i:2, i:2, i:1 ]", 'l:[ s:"x", f:1.0 ]', "{ }") * 4,
    'l:[ { name = s:"%a0", type = i:1 } ]',
    "l:[ " * 16 + "]" * 16,
]
_ANY_KEYS = sorted({*KERNEL_ATTRIBUTES, "debug_info", *(key for row in OPS.values() for key in row.attributes)})
_TYPES = [*(t.name for t in EVERY_TYPE), *DTYPES, "vec<i4x8>", "vec<f32x0>", "vec<i8x1024>", "ptr<vec<i1x3>,shared>"]
_TYPES += ["smem<f64, [16384x16384]>", "smem<i1, [3]>", "ptr<u4,global>", "vec<e8m0x4>"]
_NAMES = ["%0", "%a.b", "%a_b", "%entry", "%if", "%.", "%" + "n" * 960, "%" + "n" * 961]
_CHARACTERS = [*' \t\r\n"\\#%@{}()[]<>,:=-.x0\0\x0b\x7f\x85é\u2028\ufeff😀']

Edit = Callable[[str, Choices], str]


def single_op(choices: Choices) -> KernelDef:
    builder = _OneOp("single", capture_loc=False)
    name = choices.pick(_SIMPLE_OPS)
    if use := find_use(name, choices) or find_use(name, choices):
        operands = tuple(builder.operand(f"a{number}", t) for number, t in enumerate(use.resolved.operands))
        builder._append(name, operands, use.resolved.results, dict(use.resolved.attrs), "r")
    return builder.kernel


class _OneOp(IRBuilder):
    def operand(self, name: str, t: Type) -> Value:
        if t is DESCRIPTOR:
            return self.buffer_rsrc(self.param(name, PtrType(I32, "global")), self.const_i32(64))
        return self.smem_alloc(t.elem, t.shape) if isinstance(t, SmemType) else self.param(name, t)


def mutated(text: str, choices: Choices) -> str:
    for _ in range(choices.pick([0, 1, 1, 1, 2, 2, 3, 4])):
        text = choices.pick(_EDITS)(text, choices)
    return text


def _rewrite(pattern: str, replacement: Callable[[re.Match[str], Choices], str]) -> Edit:
    """An edit of one of the places that match."""

    def edit(text: str, choices: Choices) -> str:
        if not (matches := list(re.finditer(pattern, text, re.MULTILINE))):
            return text
        match = choices.pick(matches)
        return text[: match.start()] + replacement(match, choices) + text[match.end() :]

    return edit


def _replace(pattern: str, options: Sequence[str] = ()) -> Edit:
    """By one of the options, or by what stands in another such place."""
    return _rewrite(
        pattern,
        lambda match, choices: choices.pick(
            options if options and not choices.one_in(4) else [each[0] for each in match.re.finditer(match.string)]
        ),
    )


def _entry(keys: Sequence[str], choices: Choices) -> str:
    return f"{choices.pick(keys or _ANY_KEYS)} = {choices.pick(_ATTRIBUTES)}"


def _with_attribute(match: re.Match[str], choices: Choices) -> str:
    """The match ends where a map does, or could, begin."""
    row = OPS.get(match["op"] or "", PARAMETER)
    entry = _entry(_ANY_KEYS if choices.one_in(8) else list(row.attributes), choices)
    return f"{match[0]} {entry}," if match["map"] else f"{match[0]} {{ {entry} }}"


def _rename(text: str, choices: Choices) -> str:
    old = choices.pick(re.findall(r"%\w+", text) or ["%"])
    return re.sub(rf"{old}\b", choices.pick(_NAMES), text)


_LINE = r"^    .*\n"
_EDITS: list[Edit] = [
    _replace(r"%[\w.]+"),
    _replace(r"(?<=i:)-?\d+", _INTEGERS),
    _replace(r"(?<=f:)[^ ,]+", _FLOATS),
    _replace(r'(?<=s:")[^"]*', _STRINGS),
    _replace(r'\b[bifs]:("[^"]*"|[^ ,]+)', _ATTRIBUTES),
    _replace(r"(?<= : )(\w+<.*?>+|\w+)", _TYPES),
    _replace(r"(?<=[<\"])[a-z]+\d+(e\dm\d)?", list(DTYPES)),
    _replace(r"(?<=x)\d+", _INTEGERS),
    _replace(r"(?<=,)[a-z]+(?=>)", list(SPACES)),
    _replace(r"[\w.]+(?= \()", list(OPS)),
    _replace(r"@\w+", ["@entry", "@else", "@int", "@_k", "@main", "@1", "@a.b"]),
    _replace(r"\w+ = [bifs]:[^ ,]+,?", [""]),
    _replace(r"%\w+,? ", ["", "%a0, %a0 "]),
    _replace(_LINE, ["", "cf.return ( )\n", "scf.yield ( )\n", "tile.sync ( )\n", "# note\r\n"]),
    _rewrite(_LINE, lambda match, choices: match[0] * 2),
    _rewrite(f"({_LINE})({_LINE})", lambda match, choices: match[2] + match[1]),
    *[_rewrite(r"((?P<op>[\w.]+) \(.*\)|^    %\w+ : \S+(?= \{|$))(?P<map> \{)?", _with_attribute)] * 3,
    _rewrite(r"^(?=  params)", lambda match, choices: f"  attrs {{ {_entry(list(KERNEL_ATTRIBUTES), choices)} }}\n"),
    _rewrite(r"^(?=  params)", lambda match, choices: "  attrs { debug_info = b:true }\n"),
    _rewrite(r" \(.*$", lambda match, choices: f'{match[0]} @loc "{choices.pick(_STRINGS)}:{choices.pick(_INTEGERS)}"'),
    _rename,
    _replace(r"[\w.%@]+|\S", ["", *_CHARACTERS]),
    _rewrite(r"\b|^", lambda match, choices: choices.pick(_CHARACTERS)),
    lambda text, choices: text[: choices.below(len(text) + 1)],
]
