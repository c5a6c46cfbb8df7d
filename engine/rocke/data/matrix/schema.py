"""The format of a catalog row (rocKE's schema, version 2), its lane maps, and the strict loader."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..dtypes import SPELLINGS
from ..targets import TARGETS

SCHEMA_VERSION = 2

# The intrinsics' arguments other than a, b and c, with their types. The engines pass zero for each.
ARGUMENTS = {
    "cbsz": "i32",
    "abid": "i32",
    "blgp": "i32",
    "opsel": "i1",
    "neg_a": "i1",
    "neg_b": "i1",
    "cmod": "i16",
    "reuse_a": "i1",
    "reuse_b": "i1",
}

Operand = Literal["a", "b", "c", "d"]
Element = tuple[int, int, int]  # block, row, column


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
    AMB: int = 1


class Scale(NamedTuple):
    block_k: int
    a_formats: tuple[str, ...]
    b_formats: tuple[str, ...]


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
    layout_source: Literal["calculator", "agreed", "k_order_open", "disputed"]
    arguments: tuple[tuple[int, tuple[str, ...]], ...]  # (first LLVM major, argument names in order), oldest first
    carriers: tuple[tuple[str, str], ...] = ()  # (dtype, the element type that the intrinsic takes in its place)
    result_stride: int = 1  # 2 where a 16-bit result takes half of a register
    aliases: tuple[str, ...] = ()  # rocKE's builder op ids
    family: Literal["dense", "sparse", "scaled"] = "dense"
    operand_signedness: Literal["signed", "selectable"] | None = None
    scale: Scale | None = None
    index_layout: str | None = None
    auto_select: bool = True

    def dtype(self, operand: Operand) -> str:
        return {"a": self.a_dtype, "b": self.b_dtype, "c": self.c_dtype, "d": self.d_dtype}[operand]

    def slots(self, operand: Operand) -> int:
        """Elements of the operand in one lane."""
        if operand in "ab":
            return self.layout_params.ABK
        return self.dims.M * self.dims.N * self.dims.B // self.wave_size * self.result_stride

    def arguments_at(self, major: int) -> tuple[str, ...]:
        return next(names for first, names in reversed(self.arguments) if first <= major)

    def element(self, operand: Operand, lane: int, slot: int) -> Element | None:
        """What a slot holds, or None if it is unused. A is M x K, B is K x N, C and D are M x N."""
        dims, params = self.dims, self.layout_params
        if operand == "a":
            return _locate(lane, slot, dims.M, dims.B, dims.K, params.ABK, params.AKN)
        if operand == "b":
            block, column, k = _locate(lane, slot, dims.N, dims.B, dims.K, params.ABK, params.BKN)
            return block, k, column
        if slot % self.result_stride:
            return None
        # Blocks go across the lanes as far as those reach, and then on into further slots.
        across = self.wave_size * params.CM // (dims.M * dims.N)
        further, slot = divmod(slot // self.result_stride, params.CM)
        block, column, row = _locate(lane, slot, dims.N, across, dims.M, params.CM, params.CMN)
        return further * across + block, row, column

    def lane_map(self, operand: Operand) -> list[list[Element | None]]:
        slots = range(self.slots(operand))
        return [[self.element(operand, lane, slot) for slot in slots] for lane in range(self.wave_size)]

    @property
    def a_layout(self) -> str:
        return _describe("M", self.dims.M, "K", self.dims.K, self.layout_params.ABK, self.layout_params.AKN)

    @property
    def b_layout(self) -> str:
        return _describe("N", self.dims.N, "K", self.dims.K, self.layout_params.ABK, self.layout_params.BKN)

    @property
    def c_d_layout(self) -> str:
        return _describe("N", self.dims.N, "M", self.dims.M, self.layout_params.CM, self.layout_params.CMN)


def _locate(lane: int, slot: int, width: int, blocks: int, depth: int, held: int, runs: int) -> Element:
    """The one formula behind every layout: (block, position across the lanes, position along the slots).

    `width` adjacent lanes span one axis. Along the other, of length `depth`, a lane holds `held` values in `runs`
    runs, and groups of lanes take turns run by run.
    """
    groups, run = depth // held, held // runs
    group = lane // (width * blocks) % groups
    return lane // width % blocks, lane % width, (slot // run * groups + group) * run + slot % run


def _describe(across: str, width: int, along: str, depth: int, held: int, runs: int) -> str:
    """Each axis as digits, slowest first; L marks a digit of the lane and S one of the slot."""
    return f"{across}{{L{width}}} {along}{{S{runs}, L{depth // held}, S{held // runs}}}"


def load(rows: Iterable[MatrixRow]) -> dict[str, MatrixRow]:
    """The rows by op id and by alias. One bad row fails the load."""
    by_id: dict[str, MatrixRow] = {}
    selectable: dict[tuple[object, ...], str] = {}
    for row in rows:
        problem = _problem(row)
        for name in dict.fromkeys((row.op_id, *row.aliases)):
            if by_id.setdefault(name, row) is not row:
                problem = f"the id {name} is taken"
        dtypes = (row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype)
        for target in row.supported_targets if row.auto_select else ():
            key = (target, row.family, dtypes, row.dims[:3], row.scale and row.scale.block_k)
            if selectable.setdefault(key, row.op_id) != row.op_id:
                problem = f"on {target} it has the selection key of {selectable[key]}"
        if problem:
            raise ValueError(f"matrix catalog row {row.op_id}: {problem}")
    return by_id


def _problem(row: MatrixRow) -> str | None:
    dims, params = row.dims, row.layout_params
    for dtype in (row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype):
        if dtype not in SPELLINGS or SPELLINGS[dtype].canonical != dtype:
            return f"{dtype} is not a canonical dtype name"
    for target in row.supported_targets:
        if target not in TARGETS or TARGETS[target].wave_size != row.wave_size:
            return f"{target} is not a wave{row.wave_size} target"
    if not row.llvm_intrinsic.startswith("llvm.amdgcn."):
        return f"{row.llvm_intrinsic} is not an AMDGPU intrinsic"
    if params.ABK * row.wave_size != dims.N * dims.K * dims.B * dims.R:
        return f"{row.wave_size} lanes of {params.ABK} values do not cover B"
    if params.ABK % params.AKN or params.ABK % params.BKN or params.CM % params.CMN or dims.M % params.CM:
        return "its runs do not divide a lane's values"
    if (row.family == "scaled") != (row.scale is not None):
        return "a scale belongs to scaled rows, and to all of them"
    return None
