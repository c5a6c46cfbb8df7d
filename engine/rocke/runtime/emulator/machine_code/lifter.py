"""Turns one instruction into statements.

Each register of the GPU is a fixed `row`, a register of the emulator. A scalar one has its value in every lane.

A handler reads its sources and names its results. They are written together when it is done, so that no result
replaces a source that is still to be read.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from rocke.data.executor.machine import LDS_APERTURE, PRIVATE_APERTURE
from rocke.data.targets import Target

from ...errors import UnsupportedCode
from ..program.code import WORD, Code, Rows, Statement, Word
from ..semantics import types
from ..semantics.floats import Floats
from ..semantics.integers import Integers
from ..semantics.types import Type, float_bits
from .syntax import Instruction, Operand, Parsed, in_banks, is_vector, operand

EXEC = operand("exec")
VCC = operand("vcc")
SCC = Operand("scc", ("scc",))
MODE = "MODE"  # the hardware register, as a row
SWAPPED = "SWAPPED"  # a row with the low word of what the last compare-and-swap of 64 bits offered
FLOATS = {name: type for type, name in types.FLOAT_NAMES.items()}
FLAT_SCRATCH = 1 << 26  # the high word of gfx1250's flat addresses of scratch, apart from the lane
_APERTURES = {
    "src_shared_base": LDS_APERTURE << 32,
    "src_shared_limit": (LDS_APERTURE << 32) | WORD,
    "src_private_base": PRIVATE_APERTURE << 32,
    "src_private_limit": (PRIVATE_APERTURE << 32) | WORD,
    "src_flat_scratch_base_lo": FLAT_SCRATCH << 32,
    "src_flat_scratch_base_hi": FLAT_SCRATCH,
    "null": 0,
    "off": 0,
}
# These change no value.
_HINTS = {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "th", "scope", "matrix_a_reuse", "matrix_b_reuse"}

Half = tuple[str, int]  # of a register
Handler = Callable[["Lifter"], None]
HANDLERS: dict[str, Handler] = {}  # by an instruction's common name
IN_INDEX_MODE = "any vector instruction after s_set_gpr_idx_on"


def handles(names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names.split(), handler))
        return handler

    return register


def bits_of(kind: str) -> int:
    """Of a type in a mnemonic, such as `f16`."""
    return int(kind.lstrip("bfiu"))


@dataclass
class Lifted:
    instruction: Instruction
    parts: tuple[Parsed, ...] = ()  # with the registers' full numbers
    statements: list[Statement] = field(default_factory=list)
    reads: set[Half] = field(default_factory=set)
    writes: set[Half] = field(default_factory=set)
    unmasked: set[str] = field(default_factory=set)  # the vector registers that it writes in all lanes
    may_write: set[Half] = field(default_factory=set)  # one of these, by an index
    queues: tuple[str, ...] = ()  # that it joins
    waits: dict[str, int] = field(default_factory=dict)  # by queue: how many operations may still be under way
    successors: list[int] = field(default_factory=list)  # addresses
    condition: int | None = None  # the row that is not 0 if the first successor is taken
    stores_through: tuple[str, ...] = ()  # the registers of an address that it writes, unless that is in LDS or scratch
    touches_lds: bool = False
    is_copy: bool = False  # to or from LDS


class Lifter(Code):
    current: Parsed
    lifted: Lifted

    def __init__(self, target: Target, site: Instruction) -> None:
        super().__init__(target, site)
        self.is_gfx9 = target.is_gfx9
        self.is_gfx12 = target.isa in ("rdna4", "gfx1250")
        self.mask_words = target.wave_size // 32
        self.registers: dict[str, int] = {}
        # The kernel sets these: its pointers, and what the rest of its code shows about its accesses.
        self.image: Rows = ()
        self.lds: Rows = ()
        self.scratch: Rows = ()
        self.has_scratch = self.has_swaps = False
        self.signalling: set[str] = set()  # the spaces in which a store that looks plain may be atomic
        self.register_counts = {"v": 0, "a": 0}
        self.polls: set[int] = set()  # the addresses of loads that wait for a flag
        self.flushes: set[str] = set()  # the types whose denormals some mode of this kernel flushes
        self.program_counters: dict[str, int] = {}  # the registers with the high word of an `s_getpc`, and its end
        self.argument_words: dict[int, int] = {}  # the rows in which a launch gives these words of the argument block
        self.argument_loads: set[int] = set()  # the addresses of the scalar loads that are known to read that block
        self.state = 0
        self._results: dict[str, int] = {}
        self._heeded: set[str] = set()

    def unsupported(self, what: str) -> NoReturn:
        raise UnsupportedCode(what)

    def lift(self, instruction: Instruction, state: int = 0) -> Lifted:
        """`state` is what earlier instructions have said of the numbers of registers: see `Reach`."""
        lifted = self.begin(instruction)
        self.state = state
        banks = state & 0xFF
        if not instruction.encoding:
            return self.stop(instruction, "trap", "the wave runs out of its code, as it may after undefined behaviour")
        try:
            if not instruction.text:
                self.unsupported("a word that does not decode")
            lifted.parts = tuple(in_banks(part, banks) for part in instruction.parts) if banks else instruction.parts
            for self.current in lifted.parts:
                self._handle()
            self.commit()
        except UnsupportedCode as gap:
            return self.stop(instruction, "refuse", gap.reason)
        for register, _ in lifted.reads | lifted.writes:
            if is_vector(register) and int(register[1:]) >= (count := self.register_counts[register[0]]):
                problem = (
                    f"{instruction.opcode} names {register}, but the kernel's descriptor asks for {count} of those"
                )
                return self.stop(instruction, "registers.beyond", problem)
        return lifted

    def _handle(self) -> None:
        mnemonic = self.current.mnemonic
        self._heeded = set(_HINTS)
        handler = HANDLERS.get(self.current.name) or self.unsupported(f"the instruction {mnemonic}")
        if self.state >> 8 and mnemonic.startswith("v_"):
            handler = HANDLERS[IN_INDEX_MODE]
        try:
            handler(self)
        except (ArithmeticError, LookupError, ValueError):
            # Random bits decode to operands that no assembler would take.
            self.unsupported(f"this form of {mnemonic}")
        for name in sorted(self.current.modifiers.keys() - self._heeded):
            self.unsupported(f"the modifier {name} of {mnemonic}")

    def stop(self, instruction: Instruction, operation: str, remark: str) -> Lifted:
        """An instruction that ends the launch, if it is reached."""
        lifted = self.begin(instruction)
        self.perform(operation, self.number(1, 1) if operation == "refuse" else (), remark=remark)
        lifted.successors = []
        return lifted

    def begin(self, instruction: Instruction) -> Lifted:
        self.site = instruction
        self.lifted = Lifted(instruction, successors=[instruction.end])
        self.statements = self.lifted.statements
        self._results = {}
        self.packed.clear()
        return self.lifted

    # The parts of the instruction

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.current.operands

    def modifier(self, name: str) -> str:
        self._heeded.add(name)
        return self.current.modifiers.get(name, "")

    def field(self, name: str) -> int:
        return int(self.modifier(name) or "0", 0)

    def flag(self, name: str, position: int, default: int = 0) -> int:
        """One of a list such as op_sel:[0,1]."""
        flags = self.modifier(name)[1:-1].split(",")
        return int(flags[position]) if flags[0] and position < len(flags) else default

    def heed(self, *names: str) -> None:
        """For modifiers that are taken from the encoding, or do not matter."""
        self._heeded.update(names)

    # Registers

    def row(self, register: str) -> int:
        if register not in self.registers:
            (self.registers[register],) = self.fresh(1)
        return self.registers[register]

    def get(self, register: str) -> int:
        self.lifted.reads.update(((register, 0), (register, 1)))
        return self.row(register)

    def put(self, register: str, row: int, every_lane: bool = False) -> None:
        self.lifted.writes.update(((register, 0), (register, 1)))
        self._results[register] = row
        if every_lane:
            self.lifted.unmasked.add(register)

    def read(self, source: Operand, kind: str = "b32") -> Rows:
        """As many words as the type takes. A 16-bit type gets the whole word."""
        words = -(-bits_of(kind) // 32)
        if not source.registers:
            return self.number(self._constant(source, kind), words)
        if len(source.registers) < words:
            self.unsupported(f"{source.text} as {bits_of(kind)} bits")
        return tuple(map(self.get, source.registers[:words]))

    def read_all(self, source: Operand) -> Rows:
        return tuple(map(self.get, source.registers))

    def read_word(self, source: Operand) -> Word:
        return self.word(*self.read(source))

    def read_half(self, source: Operand, half: int, kind: str = "b16") -> int:
        if not source.registers:
            return self.constant((self._constant(source, kind) >> (16 * half)) & 0xFFFF)
        self.lifted.reads.add((source.registers[0], half))
        return self.half_of(self.row(source.registers[0]), half)

    def half_of(self, row: int, half: int) -> int:
        return (self.word(row) >> 16 if half else self.word(row) & 0xFFFF).row

    def read_mask(self, source: Operand) -> Rows:
        return self.read(source, f"b{self.target.wave_size}")

    def _constant(self, source: Operand, kind: str) -> int:
        text = source.text
        bits = bits_of(kind)
        if text in _APERTURES:
            return _APERTURES[text]
        if re.fullmatch(r"-?\d+\.\d+", text):
            if kind == "bf16" and "_mix" in self.current.name:  # `op_sel` then picks the upper half
                kind = "f32"
            elif kind == "bf16" and not (self.is_gfx9 or self.current.name.startswith("v_pk_")):
                self.unsupported("an inline constant as a bf16")
            return float_bits(float(text), FLOATS.get(kind, types.DOUBLE if bits == 64 else types.FLOAT))
        if not re.fullmatch(r"-?\d+|-?0x[\da-f]+", text):
            self.unsupported(f"the operand {text}")
        value = int(text, 0)
        if bits == 64 and text.startswith("0x") and value <= WORD and "lit64" not in source.wrappers:
            if kind == "f64":
                return value << 32
            return value - ((value >> 31) << 32) if kind == "i64" else value
        return value

    def write(self, target: Operand, rows: Rows, every_lane: bool = False) -> None:
        if target.text == "null":
            return
        if len(target.registers) < len(rows):
            self.unsupported(f"{target.text} as a destination of {32 * len(rows)} bits")
        for register, row in zip(target.registers, rows, strict=False):
            self.put(register, row, every_lane)

    def write_half(self, target: Operand, half: int, row: int) -> None:
        """The other half stays."""
        (register,) = target.registers[:1] or self.unsupported(f"{target.text} as a destination")
        kept = self.word(self._results.get(register, self.row(register))) & (0xFFFF if half else 0xFFFF0000)
        self.lifted.writes.add((register, half))
        self._results[register] = (kept | (self.word(row) << (16 * half))).row

    def write_votes(self, target: Operand, votes: Rows) -> None:
        """A bit for each lane, which is 0 for the inactive ones."""
        self.write(target, self.compute("ballot", votes, 2)[: self.mask_words])

    def lane_bits(self, mask: Rows) -> Rows:
        return self.compute("lane_bits", (mask[0], mask[-1]))

    def activate(self, lanes: int | None = None) -> None:
        """Those of a mask, or else those of exec."""
        if lanes is None:
            is_active = self.lane_bits(tuple(map(self.row, EXEC.registers[: self.mask_words])))
        else:
            is_active = (self.table([(lanes >> lane) & 1 for lane in self.lanes]),)
        self.perform("activate", is_active)

    def copy(self, targets: Rows, sources: Rows) -> None:
        if not set(targets).isdisjoint(sources):
            sources = self.compute("copy", sources, len(sources))
        for target, source in zip(targets, sources, strict=True):
            self.statements.append(Statement("copy", (target,), (source,), (), self.site))

    def commit(self) -> None:
        masked, whole = {}, {}
        for register, row in self._results.items():
            is_masked = is_vector(register) and register not in self.lifted.unmasked
            if is_masked:
                masked[self.row(register)] = row
            else:
                whole[self.row(register)] = row
        self.assign(tuple(masked), tuple(masked.values()))
        self.copy(tuple(whole), tuple(whole.values()))
        if not self._results.keys().isdisjoint(EXEC.registers):
            self.activate()
        self._results = {}

    def argument_word(self, number: int) -> int:
        if number not in self.argument_words:
            (self.argument_words[number],) = self.fresh(1)
        return self.argument_words[number]

    # Arithmetic

    def integers(self, bits: int) -> Integers:
        return Integers(self, types.integer(bits))

    def floats(self, kind: str) -> Floats:
        return Floats(self, FLOATS[kind])

    def is_not_zero(self, rows: Rows) -> Rows:
        return self.integers(32 * len(rows)).apply("ne", rows, self.number(0, len(rows)))


def words_type(count: int) -> Type:
    return types.vector(count, types.I32)
