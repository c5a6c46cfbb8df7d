"""Loads, stores, atomics and fences."""

import itertools
from typing import NamedTuple

from rocke.data.executor.machine import Scope, Spaces
from rocke.data.executor.operations import FLOAT_ATOMICS, INTEGER_ATOMICS

from ..program.code import Rows
from ..semantics import types
from ..semantics.bits import to_words
from ..semantics.integers import Integers, resize
from ..semantics.memory import (
    LONGEST_UNROLLED,
    Address,
    address,
    atomic,
    copy,
    fill,
    load,
    load_words,
    size_of,
    store_words,
)
from ..semantics.types import Type
from ..semantics.values import Value
from .context import Context
from .registry import instruction, intrinsic

_SCOPES = {
    **dict.fromkeys(("singlethread", "wavefront"), Scope.WAVE),
    "workgroup": Scope.WORKGROUP,
    **dict.fromkeys(("agent", ""), Scope.DEVICE),
}
_SPACE_TAGS = ("amdgpu-as", "amdgpu-synchronize-as")  # in LLVM 20, and from 21 on
_SPACES = {"global": Spaces.GLOBAL, "local": Spaces.LDS}


class Ordering(NamedTuple):
    acquire: bool
    release: bool
    scope: Scope


def _ordering(context: Context) -> Ordering:
    orderings = context.instruction.orderings
    scope = context.instruction.scope.removesuffix("one-as").rstrip("-")
    if scope not in _SCOPES:
        context.unsupported(f'syncscope("{scope}")')
    both = "acq_rel" in orderings or "seq_cst" in orderings
    return Ordering(both or "acquire" in orderings, both or "release" in orderings, _SCOPES[scope])


def _accessed(context: Context, pointer: Value, type: Type) -> Address:
    instruction = context.instruction
    found = address(context, pointer, size_of(type), instruction.align or type.align)
    if aimed_at := context.object_of(pointer.rows):
        aimed_at.accessed_as.add(type.text)
    if instruction.orderings:
        return found.having(**_ordering(context)._asdict())
    is_volatile = "volatile" in instruction.flags
    padded = type.kind in ("struct", "array")
    return found.having(is_volatile=is_volatile, padded=padded) if is_volatile or padded else found


@instruction("load")
def _load(context: Context, pointer: Value) -> Rows:
    type = context.instruction.type
    source = _accessed(context, pointer, type)
    if type.kind == "int" and type.bits > 64:  # it usually holds a struct, which need not fill it
        source = source.having(padded=True)
    return atomic(context, "load", source, type) if context.instruction.orderings else load(context, source, type)


@instruction("store")
def _store(context: Context, value: Value, pointer: Value) -> None:
    target = _accessed(context, pointer, value.type)
    if context.instruction.orderings:
        atomic(context, "store", target, value.type, value)
    else:
        store_words(context, target, to_words(context, _with_padding_defined(context, value)))


def _with_padding_defined(context: Context, value: Value) -> Value:
    """clang stores a vector of three as one of four, whose last element is undefined."""
    undefined = context.undefined_bits.keys()
    if undefined.isdisjoint(value.rows) or undefined >= set(value.rows):
        return value
    return Value(
        value.type, tuple(context.constant(context.known[row]) if row in undefined else row for row in value.rows)
    )


@instruction("atomicrmw")
def _update(context: Context, pointer: Value, value: Value) -> Rows:
    name = "".join(context.instruction.flags[-1:])
    if name not in INTEGER_ATOMICS and name not in FLOAT_ATOMICS:
        context.unsupported(f"atomicrmw {name}")
    return atomic(context, name, _accessed(context, pointer, value.type), value.type, value)


@instruction("cmpxchg")
def _compare_and_exchange(context: Context, pointer: Value, expected: Value, new: Value) -> Rows:
    context.require(new.type.kind in ("int", "ptr"), f"expected integers, but found {new.type}")
    old = Value(new.type, atomic(context, "cmpxchg", _accessed(context, pointer, new.type), new.type, new, expected))
    integers = Integers(context, types.integer(new.type.bits))
    return old.rows + integers.apply("eq", to_words(context, old), to_words(context, expected))


@instruction("fence")
def _fence(context: Context) -> None:
    spaces = Spaces.NONE
    for tag, space in itertools.pairwise(context.note("!mmra")):
        if tag in _SPACE_TAGS:
            spaces |= _SPACES.get(space, Spaces.NONE)
    fence(context, _ordering(context), spaces or Spaces.ALL)


def fence(context: Context, ordering: Ordering, spaces: Spaces) -> None:
    context.perform("fence", (), *ordering, spaces)
    if ordering.release and ordering.scope == Scope.WORKGROUP:
        context.released |= spaces


@intrinsic("amdgcn.av.load.b128", "<4 x i32> (P, ...)")
def _load_sixteen(context: Context, pointer: Value) -> Rows:
    return load_words(context, address(context, pointer, 16))


@intrinsic("amdgcn.av.store.b128", "void (P, <4 x i32>, ...)")
def _store_sixteen(context: Context, pointer: Value, value: Value) -> None:
    store_words(context, address(context, pointer, 16), value.rows)


intrinsic("memset memset.inline", "void (P, i8, I, ...)")(fill)


@intrinsic("memmove", "void (P, P, I, ...)")
def _move(context: Context, target: Value, source: Value, length: Value) -> None:
    size = context.value_of(length.rows)
    if size is None or size > LONGEST_UNROLLED:
        context.unsupported(f"a memmove of run-time size, or of more than {LONGEST_UNROLLED} bytes")
    copy(context, target, source, length, context.instruction.argument_aligns)


@intrinsic("memcpy memcpy.inline", "void (P, P, I, ...)")
def _copy(context: Context, target: Value, source: Value, length: Value) -> None:
    if _may_overlap(context, target, source):
        integers = Integers(context, types.integer(target.type.bits))
        distance = integers.magnitude(integers.apply("sub", target.rows[:-1], source.rows[:-1]))
        count = resize(context, length.rows, length.type.bits, integers.bits)
        tests = integers.apply("eq", distance, integers.number(0)) + integers.apply("uge", distance, count)
        context.perform("require", context.compute("or", tests), remark="the two sides of a memcpy overlap")
    copy(context, target, source, length, context.instruction.argument_aligns)


def _may_overlap(context: Context, target: Value, source: Value) -> bool:
    """Unoptimised text copies every struct to and from locals, where the test would only cost time."""
    one, other = context.object_of(target.rows), context.object_of(source.rows)
    kinds = {each.kind for each in (one, other) if each}
    if target.type.bits != source.type.bits:
        return False
    return one is other or kinds <= {"parameter", "global"} or (None in (one, other) and "private" not in kinds)
