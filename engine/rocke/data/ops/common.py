"""Type classes, attributes and refusals that many entries share."""

import functools
from collections.abc import Sequence

from ..dtypes import DTYPES, SPACES
from ..flavors import FLAVORS
from ..refusals import POINTER_KIND
from ..targets import TARGETS, Feature, targets_with
from .schema import (
    TYPE,
    VALUE,
    Attribute,
    Choices,
    Form,
    Not,
    Types,
    choice,
    derived,
    misfit,
    op,
    refuse,
    types,
    when,
    worded,
)

pure = functools.partial(op, traits="pure")

LANES = ("scalar", "vector")
INTEGER_KINDS = ("signed", "unsigned")
HALVES = ("f16", "bf16")
BYTE_TYPES = ("i8", "fp8e4m3", "bf8e5m2")
WHOLE_BYTES = tuple(dtype.name for dtype in DTYPES.values() if dtype.bits >= 8)
FROM_GFX12 = targets_with(Feature.GFX12)
LIKE_GFX1250 = targets_with(Feature.GFX1250)
TO_GFX1250 = f"target {' or '.join(LIKE_GFX1250)}"  # the fix of a refusal

ANY = types("any type")
SCALAR = types("a scalar", shape="scalar")
VECTOR = types("a vector", shape="vector")
STORABLE = types("data of whole bytes", shape=LANES, elem=WHOLE_BYTES)
INTEGERS = types("an integer", "floats have fadd, fcmp and their kin", shape=LANES, kind=INTEGER_KINDS)
BITS = types("an integer or i1", shape=LANES, kind=(*INTEGER_KINDS, "predicate"))
FLOATS = types("f16, bf16, f32 or f64", "integers have add, cmp_lt and their kin", shape=LANES, kind="float")
INDEX = types("i32 or i64", name=("i32", "i64"))
POINTER = types("a pointer", shape="pointer")
DATA_POINTER = types("a pointer to whole bytes", shape="pointer", elem=WHOLE_BYTES)
TILE = types("a tile from smem_alloc", shape="tile").raising(TYPE)
LDS_ADDRESS = types("a tile, an LDS pointer or an i64 from smem_addr_of", place=True)
# The builder sees a descriptor as vec<i32x4>; the verifier knows which of those came from buffer_rsrc.
DESCRIPTOR = types("a buffer descriptor", "make one with buffer_rsrc", name=("vec<i32x4>", "descriptor")).raising(TYPE)

AXIS = {"axis": choice(("x", "y", "z"))}
UNSIGNED_16 = choice(range(1 << 16))
UNSIGNED_32 = choice(range(1 << 32))
CACHE_POLICY = choice(range(32), 0)._replace(error=VALUE)
RESERVED_POLICY = when(
    misfit(VALUE, "cachepolicy", "{cachepolicy}", "one whose low three bits are not 7, which {target} reserves"),
    cachepolicy=(7, 15, 23, 31),
    target=LIKE_GFX1250,
)


def since(flavor: str, /, **tests: Choices) -> Form:
    """Refuse the flavors before this one, whose compilers do not know the op's intrinsic."""
    earlier = [name for name, row in FLAVORS.items() if row.major < FLAVORS[flavor].major]
    return when(
        refuse("unsupported_here", what="this", where="at {flavor}", fix=f"use {flavor} or later"),
        flavor=earlier,
        **tests,
    )


def gfx1250_only(**tests: Choices) -> list[Form]:
    elsewhere = refuse("unsupported_here", what="this", where="on {target}", fix=TO_GFX1250)
    return [when(elsewhere, target=Not(LIKE_GFX1250), **tests), since("llvm23", **tests)]


def one_of(*names: str) -> Types:
    return types(f"{', '.join(names[:-1])} or {names[-1]}", name=names)


def only(base: Types, shape: str) -> Types:
    return base._replace(needed=f"{base.needed}, as a {shape}", properties={**base.properties, "shape": shape})


def alignment(default: str) -> Attribute:
    return choice([1 << power for power in range(29)], default, needed="a power of two")


def describing(value: str) -> dict[str, Attribute]:
    return {"elem_type": derived(f"{value}.elem"), "vec": derived(f"{value}.lanes")}


def not_u8(operand: str, instead: str) -> Form:
    refusal = misfit(TYPE, f"operand '{operand}'", f"{{{operand}.name}}", "signed", f"use {instead}")
    return when(refusal, **{f"{operand}__kind": "unsigned"})


_POINTER_KINDS = {"ptr addrspace(1)": "a global", "ptr addrspace(3)": "an LDS", "ptr": "a flat"}


def space_check(operand: str, *spaces: str) -> list[Form]:
    """The one check of a pointer's address space. It names `addr_space` only where that moved the pointer."""
    accepted = list(dict.fromkeys(SPACES[space].llvm for space in spaces))
    needed = ", ".join(accepted) if len(accepted) > 1 else _POINTER_KINDS[accepted[0]]
    wrong: dict[str, Choices | Not] = {f"{operand}__shape": "pointer", f"{operand}__space": Not(spaces)}

    def refusal(declared: Choices | Not, remark: str, fix: str) -> Form:
        found = f"{{{operand}.llvm}}"
        outcome = refuse("pointer_space", operand=operand, found=found, needed=needed, remark=remark, advice=fix)
        if len(accepted) == 1:
            outcome = worded(POINTER_KIND, outcome)
        return when(outcome, **wrong, **{f"{operand}__declared__space": declared})

    actual = f"{{{operand}.space}}"
    redeclare = f'declare it as PtrType(..., "{spaces[0]}")'
    return [
        refusal(actual, "", redeclare),
        refusal(Not(actual), " (its parameter's addr_space)", f"{redeclare}, with no addr_space"),
    ]


def descriptor_check(operand: str = "rsrc") -> list[Form]:
    refusal = misfit(TYPE, f"operand '{operand}'", "a plain vector", DESCRIPTOR.needed, DESCRIPTOR.fix)
    return [when(refusal, **{f"{operand}__shape": "vector"})]


def exists_on(key: str, targets: Sequence[str], /, **tests: Choices | Not) -> Form:
    """Where the tests hold, the op needs the intrinsic `key`, which only these targets have."""
    listed = [name for name in TARGETS if name in targets]
    return when(
        refuse("not_on_target", key=key, targets=", ".join(listed), target="{target}"), target=Not(listed), **tests
    )


def call(result: str, intrinsic: str, *arguments: str) -> str:
    """An LLVM call. A bare operand's name is passed with its type."""
    passed = (f"{{{text}.type}} {{{text}}}" if text.isidentifier() else text for text in arguments)
    return f"call {result} @llvm.{intrinsic}({', '.join(passed)})"


def builtin(name: str, *arguments: str) -> str:
    """A HIP call of `__builtin_<name>`. A bare name is an operand or an attribute."""
    passed = (f"{{{text}}}" if text.isidentifier() and text not in ("true", "false") else text for text in arguments)
    return f"__builtin_{name}({', '.join(passed)})"
