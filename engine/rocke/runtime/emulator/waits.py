"""Barriers, wait counters, traps, and the hints that change nothing."""

import functools

from rocke.data.flavors import FLAVORS

from .code import Rows
from .context import Context
from .registry import intrinsic

VECTOR_MEMORY, ASYNC, MARKS, FENCES = range(4)  # the executor's `Counter`
_WORKGROUP_BARRIER = (0xFFFF, 0xFFFFFFFF)  # -1, as i16 and as i32


def fence_waits_for_copies(context: Context) -> bool:
    """clang 22 and 23 wait for a plain copy to LDS at a release fence; clang 20 does not."""
    return context.module.datalayout != FLAVORS["llvm20"].datalayout


@intrinsic("amdgcn.s.barrier", "void ()")
def _barrier(context: Context) -> None:
    """After a workgroup release fence it is a `sync` or `__syncthreads`: all waves must reach the same call."""
    context.code.perform("barrier.signal", (), 0, context.after_release, False)
    context.code.perform("barrier.wait")
    context.after_release = False


def _half_barrier(name: str, fields: tuple[bool, ...], context: Context, barrier: int) -> None:
    if barrier in _WORKGROUP_BARRIER:
        context.code.perform(name, (), 0, *fields)
    elif barrier:  # barrier 0 does nothing
        context.unsupported("cluster, named and privileged barriers")


intrinsic("amdgcn.s.barrier.signal", "void (imm)")(functools.partial(_half_barrier, "barrier.signal", (False, True)))
intrinsic("amdgcn.s.barrier.wait", "void (imm)")(functools.partial(_half_barrier, "barrier.wait", ()))


def _wait(counter: int, context: Context, newer: int) -> None:
    context.code.perform("wait", (), 0, counter, newer)


intrinsic("amdgcn.s.wait.loadcnt", "void (imm)")(functools.partial(_wait, VECTOR_MEMORY))
intrinsic("amdgcn.s.wait.asynccnt", "void (imm)")(functools.partial(_wait, ASYNC))


@intrinsic("amdgcn.s.waitcnt", "void (imm)")
def _wait_for_counters(context: Context, fields: int) -> None:
    is_gfx9 = context.target.isa.startswith("cdna")
    _wait(VECTOR_MEMORY, context, fields & 0xF | fields >> 10 & 0x30 if is_gfx9 else fields >> 10 & 0x3F)


@intrinsic("amdgcn.asyncmark", "void ()")
def _end_batch(context: Context) -> None:
    context.code.perform("count", (), 0, MARKS)


@intrinsic("amdgcn.wait.asyncmark", "void (imm)")
def _wait_for_batches(context: Context, newer: int) -> None:
    _wait(MARKS, context, newer + 1)  # a copy's own mark follows it too


@intrinsic("trap debugtrap ubsantrap", "void (...)")
def _trap(context: Context) -> None:
    context.code.perform("trap")


@intrinsic("amdgcn.s.sendmsg", "void (...)")
def _call_host(context: Context) -> None:
    context.unsupported("llvm.amdgcn.s.sendmsg, a call to the host such as device_print or malloc")


@intrinsic("amdgcn.s.alloc.vgpr", "I (...)")
def _allocate_registers(context: Context) -> Rows:
    return context.code.number(1, context.instruction.type.rows)


# Only copies need a wait here: every other access is complete when it is made.
_WAITS = "s.wait.storecnt s.wait.dscnt s.wait.kmcnt s.wait.expcnt s.wait.samplecnt s.wait.bvhcnt s.wait.tensorcnt"
_HINTS = """sched.barrier sched.group.barrier iglp.opt wave.barrier s.setprio s.sleep s.nop s.wait.event
    s.wakeup.barrier s.prefetch.inst s.prefetch.data s.buffer.prefetch.data global.prefetch flat.prefetch"""
_NOTES = """lifetime.start lifetime.end assume donothing sideeffect prefetch experimental.noalias.scope.decl
    invariant.end dbg.value dbg.declare dbg.assign dbg.label"""
intrinsic(" ".join(f"amdgcn.{name}" for name in f"{_WAITS} {_HINTS}".split()), "void (...)")(lambda context: None)
intrinsic(_NOTES, "void (...)")(lambda context: None)
