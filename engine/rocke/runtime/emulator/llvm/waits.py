"""Barriers, wait counters, traps, clocks, and the hints that change nothing."""

import functools

from rocke.data.executor.machine import MAX_NAMED_BARRIERS, Counter, Spaces
from rocke.data.flavors import FLAVORS

from ..program.code import Rows
from ..semantics.values import Value
from .context import Context
from .registry import intrinsic

_WORKGROUP_BARRIER = (0xFFFF, 0xFFFFFFFF)  # -1, as i16 and as i32


def ending_of_copy(context: Context, is_async: bool) -> int:
    """The counters that cover a copy to LDS."""
    if is_async:
        return 1 << Counter.MARKS
    return 1 << Counter.FENCES if fences_cover_copies(context.module.datalayout) else 0


def fences_cover_copies(datalayout: str) -> bool:
    """clang 22 and 23 wait for a plain copy to LDS at a release fence; 20 does not.

    This is all that a translation reads from the layout, and `RememberedText` relies on that.
    """
    return datalayout != FLAVORS["llvm20"].datalayout


def _signal(context: Context, is_split: bool) -> None:
    """After a workgroup release fence, a whole barrier is a `sync`: all waves must reach the same call."""
    is_fenced = bool(context.released) and not is_split
    context.perform("barrier.signal", (), is_fenced, is_split, context.released or Spaces.ALL)
    context.released = Spaces.NONE


@intrinsic("amdgcn.s.barrier", "void ()")
def _barrier(context: Context) -> None:
    _signal(context, is_split=False)
    context.perform("barrier.wait")


def _is_modelled(context: Context, barrier: int) -> bool:
    if barrier and barrier not in _WORKGROUP_BARRIER:
        context.unsupported("cluster and privileged barriers, and a signal to a named barrier by its number")
    return barrier != 0  # which does nothing


@intrinsic("amdgcn.s.barrier.signal", "void (imm)")
def _signal_barrier(context: Context, barrier: int) -> None:
    if _is_modelled(context, barrier):
        _signal(context, is_split=True)


@intrinsic("amdgcn.s.barrier.wait", "void (imm)")
def _wait_at_barrier(context: Context, barrier: int) -> None:
    if 0 < barrier <= MAX_NAMED_BARRIERS:
        context.perform("named.wait")
    elif _is_modelled(context, barrier):
        context.perform("barrier.wait")


def _wait(counter: int, context: Context, newer: int) -> None:
    context.perform("wait", (), counter, newer)


intrinsic("amdgcn.s.wait.loadcnt", "void (imm)")(functools.partial(_wait, Counter.VECTOR_MEMORY))
intrinsic("amdgcn.s.wait.asynccnt", "void (imm)")(functools.partial(_wait, Counter.ASYNC))
intrinsic("amdgcn.s.wait.tensorcnt", "void (imm)")(functools.partial(_wait, Counter.TENSOR))


@intrinsic("amdgcn.s.waitcnt", "void (imm)")
def _wait_for_counters(context: Context, fields: int) -> None:
    at = context.target.wait_word
    high_bits = max(context.target.vmcnt_bits - at.vmcnt_low_bits, 0)
    low = (fields >> at.vmcnt) % (1 << at.vmcnt_low_bits)
    high = (fields >> at.vmcnt_high) % (1 << high_bits)
    _wait(Counter.VECTOR_MEMORY, context, low | (high << at.vmcnt_low_bits))


@intrinsic("amdgcn.asyncmark", "void ()")
def _end_batch(context: Context) -> None:
    context.perform("count", (), Counter.MARKS, 0)


@intrinsic("amdgcn.wait.asyncmark", "void (imm)")
def _wait_for_batches(context: Context, newer: int) -> None:
    _wait(Counter.MARKS, context, newer + 1)  # a copy's own mark follows it too


@intrinsic("trap debugtrap ubsantrap", "void (...)")
def _trap(context: Context) -> None:
    context.perform("trap", remark="the kernel trapped")


@intrinsic("assume", "void (i1)")
def _assume(context: Context, holds: Value) -> None:
    if context.value_of(holds.rows) != 1:
        context.perform("require", holds.rows, remark="the compiler was told to assume what is false")


@intrinsic("readcyclecounter readsteadycounter amdgcn.s.memtime amdgcn.s.memrealtime", "i64 ()")
def _read_clock(context: Context) -> Rows:
    return context.compute("clock", (), 2)


@intrinsic("amdgcn.s.sendmsg", "void (...)")
def _call_host(context: Context) -> None:
    context.unsupported("llvm.amdgcn.s.sendmsg, a call to the host such as device_print or malloc")


@intrinsic("amdgcn.s.alloc.vgpr", "I (...)")
def _allocate_registers(context: Context) -> Rows:
    return context.number(1, context.instruction.type.rows)


# Only copies need a wait here: every other access is complete when it is made.
_WAITS = "s.wait.storecnt s.wait.dscnt s.wait.kmcnt s.wait.expcnt s.wait.samplecnt s.wait.bvhcnt"
_HINTS = """sched.barrier sched.group.barrier iglp.opt wave.barrier s.setprio s.sleep s.nop s.wait.event
    s.wakeup.barrier s.prefetch.inst s.prefetch.data s.buffer.prefetch.data global.prefetch flat.prefetch"""
_NOTES = """donothing sideeffect prefetch experimental.noalias.scope.decl invariant.end dbg.value dbg.declare dbg.assign
    dbg.label"""
intrinsic(" ".join(f"amdgcn.{name}" for name in f"{_WAITS} {_HINTS}".split()), "void (...)")(lambda context: None)
intrinsic(_NOTES, "void (...)")(lambda context: None)
