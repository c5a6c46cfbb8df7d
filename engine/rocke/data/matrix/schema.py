"""A matrix instruction, which rocKE's schema (version 2) calls a row, and the lane maps that follow from it."""

import re
from typing import Literal, NamedTuple

from ..dtypes import SPELLINGS
from ..targets import TARGETS

SCHEMA_VERSION = 2

# The intrinsics' constant arguments, with their types.
ARGUMENTS = {
    **dict.fromkeys(("cbsz", "abid", "blgp", "a_format", "b_format"), "i32"),
    **dict.fromkeys(("a_scale_set", "b_scale_set", "a_scale_format", "b_scale_format"), "i32"),
    **dict.fromkeys(("opsel", "neg_a", "neg_b", "a_signed", "b_signed", "clamp", "reuse_a", "reuse_b"), "i1"),
    "cmod": "i16",
}
# In the order of the hardware's codes.
FORMATS = ("fp8e4m3", "bf8e5m2", "fp6e2m3", "fp6e3m2", "fp4e2m1")
SCALE_FORMATS = ("e8m0", "e5m3", "fp8e4m3")
UNSIGNED = {"u8": "i8", "u4": "i4"}

LAYOUT_SOURCES = {
    "calculator": "from AMD's Matrix Instruction Calculator",
    "agreed": "the calculator lacks it, and other code bases agree on it",
    "k_order_open": "other code bases agree on the result, but not on how K is numbered",
    "disputed": "other code bases disagree on it, so the row is selectable by name only",
}

Operand = Literal["a", "b", "c", "d", "index", "a_scale", "b_scale"]
Element = tuple[int, int, int]  # block, row, column
LaneMap = list[list[Element | None]]


class Dims(NamedTuple):
    M: int
    N: int
    K: int
    B: int = 1  # independent blocks
    R: int = 1  # copies of each input within the wave
    S: int = 1  # dense values of K for each stored value of A


class LayoutParams(NamedTuple):
    ABK: int  # values of K that one lane covers
    AKN: int  # ... in this many separate runs, for A
    BKN: int  # ... and for B
    AR: int
    BR: int
    CM: int  # rows of one block of C in one lane
    CMN: int  # ... in this many separate runs
    AMB: int = 1  # rows of A in one lane


class Scale(NamedTuple):
    block_k: int
    a_formats: tuple[str, ...]
    b_formats: tuple[str, ...]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The formats that go together: where both operands have a choice, they must make the same one."""
        free = min(len(self.a_formats), len(self.b_formats)) == 1
        return [(a, b) for a in self.a_formats for b in self.b_formats if free or a == b]


class MatrixRow(NamedTuple):
    op_id: str
    llvm_builtin: str
    llvm_intrinsic: str  # with its overload suffixes
    wave_size: int
    supported_targets: tuple[str, ...]
    a_dtype: str
    b_dtype: str
    c_dtype: str
    d_dtype: str
    dims: Dims
    layout_params: LayoutParams
    layout_source: str
    arguments: tuple[tuple[int, tuple[str, ...]], ...]  # (first LLVM major, argument names in order), oldest first
    carriers: tuple[tuple[str, str], ...] = ()  # (dtype, the element type that the intrinsic takes in its place)
    input_words: int = 0  # where the format is an argument: the width of A and B, which narrow formats do not fill
    result_stride: int = 1  # 2 where a 16-bit result takes half of a register
    aliases: tuple[str, ...] = ()  # rocKE's builder op ids
    family: Literal["dense", "sparse", "scaled"] = "dense"
    operand_signedness: Literal["signed", "selectable"] | None = None
    scale: Scale | None = None
    index_runs: int = 0  # as AKN, for the fields of a sparse instruction's index
    auto_select: bool = True
    left_out: tuple[tuple[str, str], ...] = ()  # (a target for which some compiler takes it, why we do not)

    @property
    def m(self) -> int:
        return self.dims.M

    @property
    def n(self) -> int:
        return self.dims.N

    @property
    def k(self) -> int:
        return self.dims.K

    @property
    def extras(self) -> tuple[Operand, ...]:
        """The operands that follow A, B and C."""
        if self.scale:
            return "a_scale", "b_scale"
        return ("index",) if self.index_runs else ()

    def supports(self, target: str) -> bool:
        return target in self.supported_targets

    def dtype(self, operand: Operand) -> str:
        if operand == "index":
            return "u2"
        return "e8m0" if operand in self.extras else getattr(self, f"{operand}_dtype")

    def takes(self, operand: Operand, dtype: str) -> bool:
        """Whether data of this canonical dtype can be the operand."""
        selectable = self.operand_signedness == "selectable"
        return self.dtype(operand) == (UNSIGNED.get(dtype, dtype) if selectable else dtype)

    def slots(self, operand: Operand) -> int:
        """Elements of the operand in one lane."""
        dims, params = self.dims, self.layout_params
        if operand in ("c", "d"):
            return dims.M * dims.N * dims.B // self.wave_size * self.result_stride
        if operand == "index":
            return max(16, self.slots("a"))
        if self.scale and operand in self.extras:
            return max(4, dims.K // self.scale.block_k)
        return params.ABK * params.AMB // dims.S if operand == "a" else params.ABK

    def bits(self, operand: Operand) -> int:
        """The size of a lane's slots together."""
        return self.slots(operand) * (2 if operand == "index" else SPELLINGS[self.dtype(operand)].bits)

    def sets(self, operand: Operand) -> int:
        """How many separate copies of the operand its registers have room for. A constant argument picks one."""
        if operand in self.extras:
            used = sum(element is not None for lane in self.lane_map(operand) for element in lane)
            return self.wave_size * self.slots(operand) // used
        return self.result_stride if operand in ("c", "d") else 1

    def arguments_at(self, major: int) -> tuple[str, ...]:
        return next(names for first, names in reversed(self.arguments) if first <= major)

    def mnemonic(self, target: str) -> str:
        name = re.sub(r"(_tied)?_w32.*", "", self.op_id.removesuffix(f"_{self.a_dtype}_{self.b_dtype}"))
        if TARGETS[target].isa in ("cdna1", "cdna2"):
            return f"v_{name}"
        blocks = f"_{self.dims.B}b" if self.dims.B > 1 else ""
        return "v_" + re.sub(r"(x\d+x\d+)_?", rf"\1{blocks}_", name).removesuffix("_1k")

    def element(self, operand: Operand, lane: int, slot: int, selector: int = 0) -> Element | None:
        """What a slot holds, or None if it is unused. A is M x K, B is K x N, C and D are M x N.

        The column of a sparse A, and of its index, is the first of a group of four. A scale's K counts blocks of K.
        """
        if operand == "a":
            return self._of_a(lane, slot, self.layout_params.AKN)
        if operand == "b":
            return self._of_b(lane, slot)
        if operand == "index":
            chosen, slot = divmod(slot, self.slots("a"))
            return self._of_a(lane, slot, self.index_runs) if chosen == selector else None
        if operand in self.extras:
            return self._of_scale(operand, lane, slot, selector)
        return self._of_result(lane, slot, selector)

    def _of_b(self, lane: int, slot: int) -> Element:
        dims, params = self.dims, self.layout_params
        block, column, k = _locate(lane, slot, dims.N, dims.B, dims.K, params.ABK, params.BKN)
        return block, k, column

    def _of_scale(self, operand: Operand, lane: int, slot: int, selector: int) -> Element | None:
        """An MFMA spreads the blocks of K over the lanes, and a WMMA over the bytes of one lane."""
        group, line = divmod(lane, self.m if operand == "a_scale" else self.n)
        chosen, k = (slot, group) if self.wave_size == 64 else (group, slot)
        if chosen != selector:
            return None
        return (0, line, k) if operand == "a_scale" else (0, k, line)

    def _of_result(self, lane: int, slot: int, selector: int) -> Element | None:
        dims, params = self.dims, self.layout_params
        slot, chosen = divmod(slot, self.result_stride)
        if chosen != selector:
            return None
        # Blocks go across the lanes as far as those reach, and then on into further slots.
        across = self.wave_size * params.CM // (dims.M * dims.N)
        further, slot = divmod(slot, params.CM)
        block, column, row = _locate(lane, slot, dims.N, across, dims.M, params.CM, params.CMN)
        return further * across + block, row, column

    def _of_a(self, lane: int, slot: int, runs: int) -> Element:
        dims, params = self.dims, self.layout_params
        width = dims.M // params.AMB
        held = params.ABK // dims.S
        further, slot = divmod(slot, held)
        block, row, k = _locate(lane, slot, width, dims.B, dims.K // dims.S, held, runs)
        return block, further * width + row, k if dims.S == 1 else k // 2 * 4

    def lane_map(self, operand: Operand, selector: int = 0) -> LaneMap:
        slots = range(self.slots(operand))
        return [[self.element(operand, lane, slot, selector) for slot in slots] for lane in range(self.wave_size)]

    @property
    def a_layout(self) -> str:
        return self._describe_a(self.layout_params.AKN)

    @property
    def index_layout(self) -> str | None:
        return self._describe_a(self.index_runs) if self.index_runs else None

    @property
    def b_layout(self) -> str:
        return f"N{{L{self.n}}} K{_digits(self.k, self.layout_params.ABK, self.layout_params.BKN)}"

    @property
    def c_d_layout(self) -> str:
        return f"N{{L{self.n}}} M{_digits(self.m, self.layout_params.CM, self.layout_params.CMN)}"

    def _describe_a(self, runs: int) -> str:
        params = self.layout_params
        stored = self.dims.S
        rows = f"S{params.AMB}, L{self.m // params.AMB}" if params.AMB > 1 else f"L{self.m}"
        return f"M{{{rows}}} K{_digits(self.k // stored, params.ABK // stored, runs)}"


def _locate(lane: int, slot: int, width: int, blocks: int, depth: int, held: int, runs: int) -> Element:
    """The one formula behind every layout: (block, position across the lanes, position along the slots).

    `width` adjacent lanes span one axis. Along the other, of length `depth`, a lane holds `held` values in `runs`
    runs, and groups of lanes take turns run by run.
    """
    groups = depth // held
    run = held // runs
    group = lane // (width * blocks) % groups
    return lane // width % blocks, lane % width, (slot // run * groups + group) * run + slot % run


def _digits(depth: int, held: int, runs: int) -> str:
    """An axis as digits, slowest first; L marks a digit of the lane and S one of the slot."""
    return f"{{S{runs}, L{depth // held}, S{held // runs}}}"
