"""gfx1250's named barriers. Each is a variable in LDS that takes no memory, and whose address holds its number."""

from rocke.data.executor.machine import MAX_NAMED_BARRIERS, Spaces

from ..program.code import Rows
from ..semantics import types
from ..semantics.values import Value
from .context import Context
from .registry import intrinsic

_BASE = 0x802000  # as the compiler has it
_NUMBER_BITS = 0x1F * types.NAMED_BARRIER.size


def address_of(context: Context, taken: int, count: int) -> Value:
    """Of `count` barriers, after so many others."""
    if taken + count > MAX_NAMED_BARRIERS:
        context.unsupported(f"more than {MAX_NAMED_BARRIERS} named barriers")
    address = _BASE + (taken + 1) * types.NAMED_BARRIER.size
    return Value(types.pointer(types.LDS), (context.constant(address), context.constant(0)))


def _number(context: Context, barrier: Value) -> Rows:
    address = context.word(barrier.rows[0])
    problem = "a named barrier in ordinary LDS, for which the compiler reserves none; use the builder's named_barrier"
    context.perform("refuse", (((address & ~_NUMBER_BITS) ^ _BASE).row,), remark=problem)
    return (((address & _NUMBER_BITS) >> 4).row,)


@intrinsic("amdgcn.s.barrier.init", "void (P, i32)")
def _initialize(context: Context, barrier: Value, count: Value) -> None:
    context.perform("named.init", _number(context, barrier) + count.rows)


@intrinsic("amdgcn.s.barrier.join", "void (P)")
def _join(context: Context, barrier: Value) -> None:
    context.perform("named.join", _number(context, barrier))


@intrinsic("amdgcn.s.barrier.signal.var", "void (P, i32)")
def _signal(context: Context, barrier: Value, count: Value) -> None:
    context.perform("named.signal", _number(context, barrier) + count.rows, False, True, context.released or Spaces.ALL)
    context.released = Spaces.NONE


@intrinsic("amdgcn.s.barrier.leave", "void (...)")
def _leave(context: Context) -> None:
    context.perform("named.leave")
