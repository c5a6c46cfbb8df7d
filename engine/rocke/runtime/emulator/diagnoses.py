"""For each cause of a fault: its kind, what happened, and what to do about it."""

import functools
import math
import operator
import struct
from typing import NamedTuple

from rocke.data.executor import findings
from rocke.data.executor.findings import Finding
from rocke.data.executor.machine import Scope, Space
from rocke.data.executor.operations import OPERATIONS, Access, Check, Trait

from .program.code import Statement
from .regions import FREED, NOWHERE, NULL
from .scene import Scene

_ARITHMETIC = {
    "add": ("+", operator.add),
    "sub": ("-", operator.sub),
    "mul": ("*", operator.mul),
    "shl": ("<<", operator.lshift),
}
# By whether the earlier access was released, and whether the later one follows an acquire.
_BETWEEN_WORKGROUPS = {
    (False, False): (
        "Two workgroups are ordered only by a release after the earlier access and an acquire before the later one, "
        "both at agent scope, and both are missing. Relaxed atomics order nothing."
    ),
    (False, True): (
        "The release is missing: after the earlier access, its workgroup needs a release at agent scope, "
        "such as __threadfence(), before it signals."
    ),
    (True, False): (
        "The acquire is missing: between seeing the signal and the later access, its workgroup needs an acquire "
        "at agent scope, such as __threadfence()."
    ),
    (True, True): (
        "There is a release and an acquire, but the acquire does not follow a read of what was signalled after that "
        "release. Look at their order, and at the flag's value and scope."
    ),
}
_USE_AN_ATOMIC = "To update one place from many threads, use an atomic."


class Diagnosis(NamedTuple):
    kind: str
    problem: str
    advice: str = ""


def _signed(value: int, bits: int) -> int:
    return (value + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))


@functools.singledispatch
def diagnose(cause: findings.Cause, finding: Finding, scene: Scene) -> Diagnosis:
    raise TypeError(f"{cause} is no fault")


@diagnose.register
def _out_of_bounds(cause: findings.OutOfBounds, finding: Finding, scene: Scene) -> Diagnosis:
    access = f"a {cause.size}-byte {scene.action(finding.place)}"
    region = scene.region(cause.extent)
    where = scene.where(cause.extent, cause.offset)
    if region.blame:
        return Diagnosis("out_of_bounds", f"{access} at {where}, {region.blame[0]}", region.blame[1])
    if region.lack == NULL:
        pairs = zip(scene.launch.signature.parameters, scene.launch.arguments, strict=True)
        nulls = [repr(parameter.name) for parameter, given in pairs if given is None]
        advice = f"None was passed for {', '.join(nulls)}." if nulls else ""
        return Diagnosis("out_of_bounds", f"{access} at offset {cause.offset:,} from a null pointer", advice)
    if region.lack == NOWHERE:
        problem = f"{access} at {cause.offset % (1 << 64):#x}, through a pointer that belongs to no buffer"
        advice = (
            "The device knows an array from when a launch, device.empty or device.address_of has shown it, "
            "and until Python frees it."
        )
        return Diagnosis("out_of_bounds", problem, advice)
    if region.lack == FREED:
        advice = "Keep a reference to an array for as long as a pointer into it is used."
        return Diagnosis("out_of_bounds", f"{access} at {where}, which Python has freed", advice)
    extent = region.extent
    if extent.axes and 0 <= cause.offset <= extent.size - cause.size:
        advice = "The kernel sees the memory under a view. Give it the strides too, or pass np.ascontiguousarray of it."
        return Diagnosis("out_of_bounds", f"{access} at {where}, which lies in a gap of that strided view", advice)
    advice = "Its size is the launch's dynamic_lds=." if "dynamic LDS" in region.name else ""
    if scene.statement(finding.place).fields.clipped:
        advice = "Its buffer descriptor did not stop it: num_records reaches beyond the array, as Triton's does."
    return Diagnosis("out_of_bounds", f"{access} at {where}, which has {extent.size - region.lead:,} bytes", advice)


@diagnose.register
def _misaligned(cause: findings.Misaligned, finding: Finding, scene: Scene) -> Diagnosis:
    align = scene.statement(finding.place).fields.align
    access = f"a {cause.size}-byte {scene.action(finding.place)}"
    where = scene.where(cause.extent, cause.offset)
    is_view = scene.region(cause.extent).pointer % align != 0
    advice = "The array is a view that starts off that alignment." if is_view else ""
    return Diagnosis("misaligned", f"{access} claims {align}-byte alignment, but is at {where}", advice)


def _is_atomic(access: Statement) -> bool:
    return bool(OPERATIONS[access.name].traits & Trait.ATOMIC)


@diagnose.register
def _race(cause: findings.Race, finding: Finding, scene: Scene) -> Diagnosis:
    assert finding.other
    sides = [scene.statement(place) for place in (finding.place, finding.other)]
    fields: list[Access] = [side.fields for side in sides]
    is_one_line = scene.listing.frames(sides[0].site) == scene.listing.frames(sides[1].site)
    is_between_groups = finding.place.group != finding.other.group
    if scene.is_machine_code and fields[1].counters:
        return _early_access(findings.EarlyAccess(cause.extent, cause.offset), finding, scene)
    narrowest = min(each.scope for each in fields)
    if all(map(_is_atomic, sides)) and narrowest != Scope.DEVICE:
        reach = "wave" if narrowest == Scope.WAVE else "workgroup"
        advice = f"An atomic of {reach} scope is atomic only within its {reach}. Give both agent scope."
    elif all(each.is_volatile for each in fields) and all(side.name == "store" for side in sides):
        advice = f"volatile does not make a read and a write one step, so an update can be lost. {_USE_AN_ATOMIC}"
    elif is_between_groups:
        advice = _BETWEEN_WORKGROUPS[cause.released, cause.acquired] + (f" {_USE_AN_ATOMIC}" if is_one_line else "")
    elif cause.passed_barrier:
        space = "LDS" if scene.region(cause.extent).extent.space == Space.LDS else "global memory"
        advice = f"A barrier lies between the two, but its fences do not cover {space}. Use one that orders all memory."
    elif is_one_line:
        advice = (
            "Both are on one line. Put a barrier between the trips of its loop, or between its load and its store. "
            + _USE_AN_ATOMIC
        )
    else:
        advice = "Put a barrier between the two."
    return Diagnosis(
        "race", f"two waves touch {scene.where(cause.extent, cause.offset)}, and nothing orders them", advice
    )


@diagnose.register
def _early_access(cause: findings.EarlyAccess, finding: Finding, scene: Scene) -> Diagnosis:
    assert finding.other
    if scene.is_machine_code:
        what = scene.action(finding.other)
        wait = scene.statement(finding.other).remark
        problem = f"{scene.where(*cause)} is touched while an earlier {what} may be under way, so the two race"
        advice = f"The wave that issued the {what} needs `{wait}`, and other waves need a barrier after that wait."
        return Diagnosis("missing_wait", problem, f"{advice} A barrier itself waits for nothing.")
    advice = "The wave that issued the copy must wait for it; other waves need a barrier after that wait."
    return Diagnosis("race", f"{scene.where(*cause)} is touched while an async copy of it is under way", advice)


@diagnose.register
def _missing_wait(cause: findings.MissingWait, finding: Finding, scene: Scene) -> Diagnosis:
    problem, wait = scene.statement(finding.place).remark.split("\n")
    return Diagnosis("missing_wait", problem, f"Put `{wait.format(cause.newer)}` between the two.")


@diagnose.register
def _beyond_registers(cause: findings.BeyondRegisters, finding: Finding, scene: Scene) -> Diagnosis:
    advice = "The hardware reads register 0 there, and drops writes. Raise .amdhsa_next_free_vgpr."
    return Diagnosis("out_of_bounds", scene.statement(finding.place).remark, advice)


@diagnose.register
def _unwritten(cause: findings.Unwritten, finding: Finding, scene: Scene) -> Diagnosis:
    return Diagnosis("uninitialized", f"{scene.where(*cause)} is read before anything was written there")


@diagnose.register
def _undefined(cause: findings.Undefined, finding: Finding, scene: Scene) -> Diagnosis:
    literal = "a value that the text gives as undef or poison is used"
    return Diagnosis("uninitialized", scene.statement(finding.place).remark or literal)


@diagnose.register
def _poison(cause: findings.Poison, finding: Finding, scene: Scene) -> Diagnosis:
    statement = scene.statement(finding.place)
    if statement.name == "poison_if":
        (double,) = struct.unpack("<d", cause.left.to_bytes(8, "little"))
        problem = statement.remark.format(unsigned=cause.left, signed=_signed(cause.left, 64), double=double)
        return Diagnosis("overflow", problem)
    name = statement.name.partition(".")[0]
    bits = statement.fields.bits
    is_signed = name in ("sdiv", "srem", "ashr") or cause.broken == Check.NO_SIGNED_WRAP
    left, right = (_signed(value, bits) if is_signed else value for value in (cause.left, cause.right))
    if name == "or":
        return Diagnosis("overflow", f"{left:#x} and {right:#x} have bits in common, but their or is marked disjoint")
    if cause.broken == Check.EXACT:
        return Diagnosis("overflow", f"the {name} of {left:,} by {right:,} is marked exact, but leaves a remainder")
    if cause.broken != Check.DEFINED:
        sign, function = _ARITHMETIC[name]
        exact = function(left, right)
        type = f"i{bits}" if is_signed else f"unsigned i{bits}"
        held = _signed(exact, bits) if is_signed else exact % (1 << bits)
        return Diagnosis("overflow", f"{left:,} {sign} {right:,} is {exact:,}, which {type} wraps to {held:,}")
    if name in ("shl", "lshr", "ashr"):
        return Diagnosis("overflow", f"an i{bits} is shifted by {cause.right:,} bits")
    if right:
        return Diagnosis("overflow", f"{left:,} divided by {right} does not fit in i{bits}")
    return Diagnosis("trap", f"division by zero, of {left:,}")


@diagnose.register
def _wrapped(cause: findings.Wrapped, finding: Finding, scene: Scene) -> Diagnosis:
    assert finding.use
    sign, function = _ARITHMETIC.get(scene.statement(finding.place).name.partition(".")[0], _ARITHMETIC["add"])
    exact = function(cause.left, cause.right)
    problem = (
        f"{cause.left:,} {sign} {cause.right:,} is {exact:,}, which wraps in 32 bits; "
        f"so the {scene.action(finding.use)} is at {scene.where(cause.extent, cause.offset)}, "
        f"and not at {scene.offset(cause.extent, cause.wide_offset)}"
    )
    advice = "Widen an operand to 64 bits before this step: .to(tl.int64) in Triton, or a cast to size_t in HIP."
    return Diagnosis("overflow", problem, advice)


@diagnose.register
def _different_barriers(cause: findings.DifferentBarriers, finding: Finding, scene: Scene) -> Diagnosis:
    advice = "All waves of a workgroup that have not returned must reach the same call."
    return Diagnosis("barrier_divergence", "two waves meet at different barriers", advice)


@diagnose.register
def _missed_barrier(cause: findings.MissedBarrier, finding: Finding, scene: Scene) -> Diagnosis:
    advice = "All threads of a workgroup that have not returned must reach the same call."
    return Diagnosis("barrier_divergence", "lanes of one wave are at different barriers", advice)


@diagnose.register
def _second_signal(cause: findings.SecondSignal, finding: Finding, scene: Scene) -> Diagnosis:
    advice = "A wave must wait for the barrier between two of its signals."
    return Diagnosis("barrier_divergence", "a wave signals a barrier again before it has completed", advice)


@diagnose.register
def _endless_barrier(cause: findings.EndlessBarrier, finding: Finding, scene: Scene) -> Diagnosis:
    return Diagnosis("barrier_divergence", "every wave waits at a barrier that some have not signalled")


@diagnose.register
def _step_limit(cause: findings.StepLimit, finding: Finding, scene: Scene) -> Diagnosis:
    if cause.polling and cause.unstarted:
        units = scene.target.units
        most = scene.most_resident
        problem = (
            f"the launch hangs. It has {math.prod(scene.launch.grid):,} workgroups, but at most {most:,} can be "
            f"resident at once ({most // units} on each of {units} compute units), and those wait for the rest"
        )
        advice = "Workgroups that wait for one another must all fit. Launch fewer, and let each loop over its work."
        return Diagnosis("step_limit", problem, advice)
    problem = f"no wave has ended in {scene.step_limit:,} steps"
    if cause.polling:
        problem += "; this one polls memory that does not change"
    return Diagnosis("step_limit", problem, "If it only needs longer, raise device.step_limit or ROCKE_STEP_LIMIT.")


@diagnose.register
def _trap(cause: findings.Trap, finding: Finding, scene: Scene) -> Diagnosis:
    return Diagnosis("trap", scene.statement(finding.place).remark)


@diagnose.register
def _wrong_lane_mask(cause: findings.WrongLaneMask, finding: Finding, scene: Scene) -> Diagnosis:
    problem = f"a _sync function has the mask {cause.mask:#x}, but the active lanes that pass it are {cause.lanes:#x}"
    advice = (
        "ROCm aborts the kernel here. A mask names exactly the lanes that call with it; __activemask() gives those."
    )
    if cause.mask == 0xFFFFFFFF:
        advice += f" A wave of {scene.target.name} has {scene.target.wave_size} lanes."
    return Diagnosis("lane_mask", problem, advice)


@diagnose.register
def _lost_votes(cause: findings.LostVotes, finding: Finding, scene: Scene) -> Diagnosis:
    problem = f"a ballot is narrowed, and loses the votes {cause.high_word << 32:#x} of lanes 32 to 63"
    return Diagnosis("lane_mask", problem, "Keep a ballot in 64 bits, and count it with __popcll or __ffsll.")
