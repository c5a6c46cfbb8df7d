"""Find instructions that stand closer than the hardware allows. This needs no launch: it follows every path.

A rule gives the number of wait states that must lie between two instructions. On gfx9 `s_nop n` is n + 1 of them, and
any other instruction is one. On later targets only vector ALU instructions count.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rocke.data.targets import Target

from ..program.kernel import Hazard
from .flow import Flow, least_of
from .lifter import Lifted
from .scalar import hardware_field
from .syntax import is_vector

_EXEC = frozenset({"exec_lo", "exec_hi"})
_MOST_STATES, _LLVM_LOOKS_BACK = 20, 19
_SHAPE = re.compile(r"_(\d+)x\d+x\d+(_\db)?")
_KINDS = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "matrix": r"v_(s?mfma|s?wmma)",
        "dot": r"v_dot",
        "transcendental": r"v_(exp|log|rcp|rsq|sqrt|sin|cos|tanh)_",
        "lane": r"v_(read|readfirst|write)lane",
        "permlane": r"v_permlane",
        "memory": r"(buffer|global|flat|scratch)_",
        "lds": r"ds_",
        "alu": r"v_",
    }.items()
}


class Step:
    """What the rules need to know of an instruction."""

    def __init__(self, lifted: Lifted) -> None:
        self.lifted = lifted
        self.mnemonic, self.name, self.operands, self.modifiers = (lifted.parts or lifted.instruction.parts)[0]
        self.kind = next((kind for kind, pattern in _KINDS.items() if pattern.match(self.name)), "scalar")
        self.is_alu = self.name.startswith("v_")
        self.reads = {register for register, _ in lifted.reads} - _EXEC
        self.writes = {register for register, _ in lifted.writes}

    def registers(self, *positions: int) -> set[str]:
        return {name for position in positions for each in self.operands[position:][:1] for name in each.registers}

    @property
    def addend(self) -> set[str]:
        """A sparse product and a short dot product add to their own result."""
        return self.registers(0 if self.name.startswith(("v_smfma", "v_swmma")) or len(self.operands) < 4 else 3)


class Need(NamedTuple):
    states: int
    registers: set[str]  # none if the rule does not apply
    verb: str = "reads"


Rules = Callable[[Step, Step, str], Iterator[Need]]


def _after_gfx9_alu(first: Step, then: Step, isa: str) -> Iterator[Need]:
    forwards = isa in ("cdna3", "cdna4")  # these hand some results on too late for the next instruction
    read = first.writes & then.reads
    vectors = set(filter(is_vector, read))
    scalars = read - vectors
    exec_ = first.writes & _EXEC
    if then.mnemonic.endswith("_dpp"):
        yield from (Need(2, vectors), Need(5, exec_))
    if then.kind == "matrix":
        yield from (Need(0 if first.kind == "dot" else 2, vectors), Need(4, exec_))
    if then.kind == "memory":
        yield Need(5, scalars)
    if then.kind == "lane":
        yield from (
            Need(4, scalars & then.registers(2)),
            Need(4 * forwards, exec_),
            Need(forwards, vectors & then.registers(1)),
        )
    if then.kind == "permlane":
        yield from (Need(2, vectors), Need(4, exec_))
    if then.name.startswith("v_div_fmas"):
        yield Need(4, scalars & {"vcc_lo", "vcc_hi"})
    if then.is_alu and forwards:
        writes_high_half = re.fullmatch(r"\[.,.,.,1]", first.modifiers.get("op_sel", ""))
        is_placed = first.modifiers.get("dst_sel", "DWORD") != "DWORD" or writes_high_half
        is_late = first.kind == "transcendental" and then.kind != "transcendental"
        yield from (Need(2, scalars), Need(bool(is_placed or is_late), vectors))
    if first.kind == "dot" and then.kind != "matrix":
        yield Need(3, vectors - then.addend if then.name == first.name else vectors)


def _passes(step: Step, isa: str) -> int:
    shape = _SHAPE.search(step.name)
    side = int(shape[1]) if shape else 4
    if side == 4:
        return 2
    is_slow = isa == "cdna2" or step.name.endswith("_f32") or bool(shape and shape[2])
    has_bytes = "f8f6f4" in step.name and min(int(step.modifiers.get(each, 0)) for each in ("cbsz", "blgp")) < 2
    return side // (2 if is_slow or has_bytes else 4)


class _Delays(NamedTuple):
    """From an MFMA to each kind of use."""

    result: int  # by the ALU, or as A or B
    memory: int
    same_addend: int
    part_addend: int
    overwritten_addend: int


def _delays(first: Step, then: Step, isa: str) -> _Delays:
    if "f64" in first.name and "4x4" in first.name:
        return _Delays(6, 9, 4 if then.name == first.name else 0, 4 if "f64" in then.name else 0, 0)
    if "f64" in first.name:
        result, part_addend = (19, 17) if isa == "cdna4" else (11, 9)
        return _Delays(result, 18, 0, part_addend if "f64" in then.name else 0, 0)
    passes = _passes(first, isa)
    if isa == "cdna2":
        return _Delays(passes + 3, passes + 3, 0, passes, passes - 1)
    same = 2 if passes == 2 else 0
    if first.name.endswith("_f32"):
        return _Delays(passes + 2, passes + 2, same, passes * then.name.endswith("_f32"), 0)
    more = isa == "cdna4"
    result = passes + 3 + (more and passes > 2)
    return _Delays(result, result, same, passes + 1 + more, passes - 1)


def _after_mfma(first: Step, then: Step, isa: str) -> Iterator[Need]:
    delays = _delays(first, then, isa)
    if then.kind == "matrix":
        yield Need(delays.result, first.writes & then.registers(1, 2))
        addend_delay = delays.same_addend if then.addend == first.writes else delays.part_addend
        yield Need(addend_delay, first.writes & then.addend)
    else:
        yield Need(delays.result if then.is_alu else delays.memory, first.writes & then.reads)
        yield Need(delays.result, first.writes & then.writes, "overwrites")
        yield Need(delays.overwritten_addend, first.addend & then.writes, "overwrites")


def _on_gfx9(first: Step, then: Step, isa: str) -> Iterator[Need]:
    if first.kind == "matrix" and isa != "cdna1":
        yield from _after_mfma(first, then, isa)
    elif first.is_alu and isa != "cdna1":
        yield from _after_gfx9_alu(first, then, isa)
    elif first.kind == "memory" and then.is_alu and re.search("store_b(96|128)", first.name):
        is_buffer = first.name.startswith("buffer")
        if not (is_buffer and first.operands[-1].registers):
            states = 1 if isa in ("cdna1", "cdna2") else 2
            stored = first.registers(0 if is_buffer else 1)
            yield Need(states, stored & then.writes, "overwrites")
    elif first.kind == "scalar" and then.lifted.is_copy:
        yield Need(1, first.writes & {"m0"})
    elif first.name.startswith("s_setreg") and then.name.startswith(("s_setreg", "s_getreg")):
        is_same = hardware_field(first.lifted.instruction)[0] == hardware_field(then.lifted.instruction)[0]
        yield Need(2 * is_same, {"the same hardware register"}, "uses")


def _on_rdna(first: Step, then: Step, isa: str) -> Iterator[Need]:
    if first.kind == then.kind == "matrix":
        yield Need(1, first.writes & ((then.reads - then.addend) | then.registers(1, 2)))


def _on_gfx1250(first: Step, then: Step, isa: str) -> Iterator[Need]:
    # LLVM pads for nothing that a dual instruction writes.
    written = set() if "_dual_" in then.mnemonic else then.writes
    if first.kind == "transcendental" and then.is_alu and then.kind != "transcendental" and "f64" not in first.name:
        yield Need(1, set(filter(is_vector, first.writes & then.reads)))
        yield Need(1, set(filter(is_vector, first.reads & written)), "overwrites")
    if first.kind == "matrix" and then.is_alu and then.kind != "transcendental" and not first.name.endswith("_f32"):
        formats = (first.modifiers.get(f"matrix_{each}_fmt", "FP8") for each in "ab")
        is_slow = "_iu" in first.name or ("f8f6f4" in first.name and any(each.endswith("8") for each in formats))
        states = (2 if first.name.startswith("v_swmma") else 4) * (2 if is_slow else 1)
        if then.kind == "matrix":
            yield Need(states + 1, first.writes & then.registers(1, 2))
        else:
            yield Need(states, first.writes & then.reads)
            yield Need(states, (first.writes | first.registers(1, 2)) & written, "overwrites")


def _horizon(step: Step, is_gfx9: bool) -> int:
    """No rule that starts with this instruction needs more."""
    if step.kind == "matrix":
        return _MOST_STATES if is_gfx9 else 9
    if not is_gfx9:
        return step.kind == "transcendental"
    if step.is_alu and not all(map(is_vector, step.writes)):
        return 5
    if step.is_alu:
        return 3 if step.kind == "dot" else 2
    return 2 if "store" in step.name or "m0" in step.writes or step.name.startswith("s_setreg") else 0


def hazards(flow: Flow, target: Target, is_compiled: bool) -> list[Hazard]:
    """LLVM pads for only one of the paths to a join, and looks back only so far. Its users can mend neither."""
    is_gfx9 = target.is_gfx9
    rules: Rules = _on_gfx9 if is_gfx9 else _on_gfx1250 if target.isa == "gfx1250" else _on_rdna
    steps = {address: Step(each) for address, each in flow.instructions.items()}
    most = _LLVM_LOOKS_BACK if is_compiled else _MOST_STATES
    horizons = {address: min(_horizon(step, is_gfx9), most) for address, step in steps.items()}
    found: dict[int, tuple[int, Hazard]] = {}  # for each instruction, the worst, with the states that it lacks

    def check(first: Step, then: Step, passed: int, replaced: set[str]) -> None:
        site = then.lifted.instruction
        for states, registers, verb in rules(first, then, target.isa):
            registers = registers - replaced if verb == "reads" else registers
            if registers and states - passed > found.get(site.address, (0,))[0]:
                register = min(registers, key=lambda name: (len(name), name))
                problem = (
                    f"{then.mnemonic} {verb} {register} of {first.mnemonic} after {passed} wait states, "
                    f"and needs {states:d}"
                )
                padding = f"`s_nop {states - passed - 1}`" if is_gfx9 else f"{states - passed} of `v_nop`"
                advice = (
                    f"Put {padding} between the two. The emulator does not show the stale value that a GPU may read."
                )
                found[site.address] = states - passed, Hazard(problem, site, first.lifted.instruction, advice)

    def through(block: list[Lifted], recent: dict[int, int]) -> dict[int, int]:
        """`recent` has the fewest wait states since each instruction that may still matter."""
        if is_compiled and block[0].instruction.address in flow.joins:
            recent = {}
        for each in block:
            address = each.instruction.address
            step = steps[address]
            replaced: set[str] = set()  # by a later instruction, whose own rule then holds
            for earlier in sorted(recent, key=recent.__getitem__):
                check(steps[earlier], step, recent[earlier], replaced)
                replaced |= steps[earlier].writes
            states = int(step.is_alu or (is_gfx9 and bool(each.instruction.encoding)))
            if is_gfx9 and step.name == "s_nop":
                states += each.instruction.word(0) & 15
            recent = {key: passed + states for key, passed in recent.items() if passed + states < horizons[key]}
            if horizons[address]:
                recent[address] = 0
        return recent

    flow.solve(dict[int, int](), through, least_of)
    return [found[address][1] for address in sorted(found)]
