"""One matrix instruction, an atom, as rocKE's kernels name it: its shape, and each lane's share of its operands."""

from dataclasses import dataclass
from typing import TypeVar

from rocke.core.arch import ArchTarget, LayoutMap, MmaOp
from rocke.core.dtypes import normalize_dtype
from rocke.core.ir import IRBuilder, Value
from rocke.core.refusal import misfit, refuse
from rocke.helpers.distribution import TileDistribution, TileDistributionEncoding

_DTYPE_OF_TAG = {"f32": "fp32", "fp8": "fp8e4m3", "bf8": "bf8e5m2"}
_INPUTS_PER_LANE = {"4x4x4_f16": 4, "16x16x128_fp4": 16, "16x16x96_fp6": 12}  # where that is not m * k / 64
_C_FACTORS = {16: (1, 4, 4, 16), 32: (4, 2, 4, 32)}


@dataclass(frozen=True)
class _Atom:
    m: int
    n: int
    k: int
    a_per_lane: int
    b_per_lane: int
    c_per_lane: int
    dtype_in: str
    dtype_out: str
    name: str  # the op id

    @property
    def d_per_lane(self) -> int:
        return self.c_per_lane

    @property
    def dtype_c(self) -> str:
        return self.dtype_out

    dtype_d = dtype_c

    def emit(self, b: IRBuilder, a: Value, bb: Value, c: Value) -> Value:
        return b.mma(self.name, a, bb, c)

    def zero_acc(self, b: IRBuilder) -> Value:
        return b.zero_vec_f32(self.c_per_lane)


@dataclass(frozen=True)
class MfmaAtom(_Atom):
    """An MFMA for a wave of 64. `emit(b, a, bb, c)` issues it, and `zero_acc(b)` gives an accumulator of zeros."""

    @classmethod
    def _of(cls, tag: str, side: int, k: int) -> "MfmaAtom":
        suffix = f"{side}x{side}x{k}_{tag}"
        inputs = _INPUTS_PER_LANE.get(suffix, side * k // 64)
        sums = max(4, side * side // 64)
        return cls(side, side, k, inputs, inputs, sums, _DTYPE_OF_TAG.get(tag, tag), "f32", f"mfma_f32_{suffix}")

    @classmethod
    def f16_4x4x4(cls) -> "MfmaAtom":
        """16 separate blocks, each of which takes four lanes. It exists from gfx908 on."""
        return cls._of("f16", 4, 4)

    @classmethod
    def f16_16x16x16(cls) -> "MfmaAtom":
        """Each lane gives 4 f16 of A and of B, and holds 4 sums in f32. It exists from gfx908 on."""
        return cls._of("f16", 16, 16)

    @classmethod
    def f16_16x16x32(cls) -> "MfmaAtom":
        """Each lane gives 8 f16 of A and of B, and holds 4 sums in f32. It exists on gfx950."""
        return cls._of("f16", 16, 32)

    @classmethod
    def f16_32x32x8(cls) -> "MfmaAtom":
        """Each lane gives 4 f16 of A and of B, and holds 16 sums in f32. It exists from gfx908 on."""
        return cls._of("f16", 32, 8)

    @classmethod
    def f16_32x32x16(cls) -> "MfmaAtom":
        """Each lane gives 8 f16 of A and of B, and holds 16 sums in f32. It exists on gfx950."""
        return cls._of("f16", 32, 16)

    @classmethod
    def f32_16x16x4(cls) -> "MfmaAtom":
        """Each lane gives 1 f32 of A and of B, and holds 4 sums in f32. It exists from gfx908 on."""
        return cls._of("f32", 16, 4)

    @classmethod
    def f32_32x32x2(cls) -> "MfmaAtom":
        """Each lane gives 1 f32 of A and of B, and holds 16 sums in f32. It exists from gfx908 on."""
        return cls._of("f32", 32, 2)

    @classmethod
    def bf16_16x16x16(cls) -> "MfmaAtom":
        """Each lane gives 4 bf16 of A and of B, and holds 4 sums in f32. It exists from gfx90a on."""
        return cls._of("bf16", 16, 16)

    @classmethod
    def bf16_16x16x32(cls) -> "MfmaAtom":
        """Each lane gives 8 bf16 of A and of B, and holds 4 sums in f32. It exists on gfx950."""
        return cls._of("bf16", 16, 32)

    @classmethod
    def bf16_32x32x8(cls) -> "MfmaAtom":
        """Each lane gives 4 bf16 of A and of B, and holds 16 sums in f32. It exists from gfx90a on."""
        return cls._of("bf16", 32, 8)

    @classmethod
    def bf16_32x32x16(cls) -> "MfmaAtom":
        """Each lane gives 8 bf16 of A and of B, and holds 16 sums in f32. It exists on gfx950."""
        return cls._of("bf16", 32, 16)

    @classmethod
    def fp8_16x16x32(cls) -> "MfmaAtom":
        """Each lane gives 8 fp8 of A and of B, and holds 4 sums in f32. It exists from gfx942 on."""
        return cls._of("fp8", 16, 32)

    @classmethod
    def fp8_32x32x16(cls) -> "MfmaAtom":
        """Each lane gives 8 fp8 of A and of B, and holds 16 sums in f32. It exists from gfx942 on."""
        return cls._of("fp8", 32, 16)

    @classmethod
    def bf8_16x16x32(cls) -> "MfmaAtom":
        """Each lane gives 8 bf8 of A and of B, and holds 4 sums in f32. It exists from gfx942 on."""
        return cls._of("bf8", 16, 32)

    @classmethod
    def bf8_32x32x16(cls) -> "MfmaAtom":
        """Each lane gives 8 bf8 of A and of B, and holds 16 sums in f32. It exists from gfx942 on."""
        return cls._of("bf8", 32, 16)

    @classmethod
    def fp8_16x16x128(cls) -> "MfmaAtom":
        """rocKE's atom for its sizes only. To issue one, call `IRBuilder.mfma_f32_16x16x128_fp4fp6fp8`."""
        return cls._of("fp8", 16, 128)

    @classmethod
    def fp4_16x16x128(cls) -> "MfmaAtom":
        """rocKE's atom for its sizes only. To issue one, call `IRBuilder.mfma_f32_16x16x128_fp4fp6fp8`."""
        return cls._of("fp4", 16, 128)

    @classmethod
    def fp6_16x16x96(cls) -> "MfmaAtom":
        """rocKE's atom for its sizes only. To issue one, call `IRBuilder.mfma_f32_16x16x128_fp4fp6fp8`."""
        return cls._of("fp6", 16, 96)

    @property
    def k_per_xdlops(self) -> int:
        """Composable Kernel's name for `k`."""
        return self.k

    @property
    def is_f4f6(self) -> bool:
        """Whether its inputs are floats of 4 or 6 bits."""
        return self.dtype_in in ("fp4", "fp6")

    @property
    def mfma_cycle(self) -> int:
        """rocKE's figure for the cycles that the instruction takes."""
        if self.m not in _C_FACTORS:
            raise refuse(f"no count of cycles is known for {self.name}", NotImplementedError)
        cycles = 2 * self.n if (self.m, self.k) in ((16, 128), (32, 64)) else self.n
        return cycles // 2 if self.is_f4f6 else cycles

    def lane_to_output(self, b: IRBuilder, lane: Value, i: int) -> tuple[Value, Value]:
        """The row and the column of slot `i` of a lane's accumulator. At 4 x 4 they are within the lane's block."""
        if not 0 <= i < self.c_per_lane:
            raise misfit("lane_to_output", "the slot", i, f"in 0..{self.c_per_lane - 1}")
        column = b.mod(lane, b.const_i32(self.n))
        if self.m not in _C_FACTORS:
            return b.const_i32(i), column
        distribution = TileDistribution(make_c_warp_dstr_encoding(self))
        ys = divmod(i, distribution.Y_lengths[1])
        row, column = distribution.calculate_x(b, ys=ys, ps=[[b.div(lane, b.const_i32(self.n)), column]])
        return row, column


@dataclass(frozen=True)
class WmmaAtom(_Atom):
    """A WMMA for a wave of 32. `emit(b, a, bb, c)` issues it, and `zero_acc(b)` gives an accumulator of zeros."""

    family: str = "wmma"
    wave_size: int = 32

    @classmethod
    def f16_16x16x16(cls) -> "WmmaAtom":
        """The WMMA of f16 with sums in f32, as gfx11 has it."""
        return cls(16, 16, 16, 16, 16, 8, "f16", "f32", "wmma_f32_16x16x16_f16")

    @classmethod
    def bf16_16x16x16(cls) -> "WmmaAtom":
        """The WMMA of bf16 with sums in f32, as gfx11 has it."""
        return cls(16, 16, 16, 16, 16, 8, "bf16", "f32", "wmma_f32_16x16x16_bf16")

    def mma_op(self, arch: str = "gfx1151") -> MmaOp:
        """The catalog's instruction for this atom. It is a ValueError if the target lacks it."""
        op = ArchTarget.from_gfx(arch).mma.by_op_id(self.name)
        if op is None:
            raise refuse(f"{arch} has no {self.name}; choose from ArchTarget.from_gfx({arch!r}).mma")
        return op

    def a_layout(self, arch: str = "gfx1151") -> LayoutMap:
        """Which lane and slot hold each element of A."""
        return self.mma_op(arch).a_layout()

    def b_layout(self, arch: str = "gfx1151") -> LayoutMap:
        """Which lane and slot hold each element of B."""
        return self.mma_op(arch).b_layout()

    def c_layout(self, arch: str = "gfx1151") -> LayoutMap:
        """Which lane and slot hold each element of the accumulator."""
        return self.mma_op(arch).c_layout()

    acc_layout = c_layout


MFMA_F16_ATOMS = (
    MfmaAtom.f16_4x4x4(),
    MfmaAtom.f16_16x16x16(),
    MfmaAtom.f16_16x16x32(),
    MfmaAtom.f16_32x32x8(),
    MfmaAtom.f16_32x32x16(),
)
MFMA_F32_ATOMS = (MfmaAtom.f32_16x16x4(), MfmaAtom.f32_32x32x2())
MFMA_BF16_ATOMS = (
    MfmaAtom.bf16_16x16x16(),
    MfmaAtom.bf16_16x16x32(),
    MfmaAtom.bf16_32x32x8(),
    MfmaAtom.bf16_32x32x16(),
)
MFMA_FP8_ATOMS = (
    MfmaAtom.fp8_16x16x32(),
    MfmaAtom.fp8_32x32x16(),
    MfmaAtom.bf8_16x16x32(),
    MfmaAtom.bf8_32x32x16(),
    MfmaAtom.fp8_16x16x128(),
)
MFMA_MX_ATOMS = (MfmaAtom.fp4_16x16x128(), MfmaAtom.fp6_16x16x96())
MFMA_ATOMS = MFMA_F16_ATOMS + MFMA_F32_ATOMS + MFMA_BF16_ATOMS + MFMA_FP8_ATOMS + MFMA_MX_ATOMS
WMMA_F16_ATOMS = (WmmaAtom.f16_16x16x16(),)
WMMA_BF16_ATOMS = (WmmaAtom.bf16_16x16x16(),)
WMMA_ATOMS = WMMA_F16_ATOMS + WMMA_BF16_ATOMS

Atom = TypeVar("Atom", bound=_Atom)


def _find(atoms: tuple[Atom, ...], dtype: str, shape: tuple[int, int, int]) -> Atom:
    for atom in atoms:
        if (normalize_dtype(atom.dtype_in), (atom.m, atom.n, atom.k)) == (normalize_dtype(dtype), shape):
            return atom
    known = ", ".join(atom.name for atom in atoms)
    raise refuse(f"there is no {'x'.join(map(str, shape))} atom for {dtype!r}; the known ones are {known}")


def mfma_atom(dtype: str, m: int, n: int, k: int) -> MfmaAtom:
    """The MFMA with inputs of this dtype and this shape. If there is none, the error lists those that exist."""
    return _find(MFMA_ATOMS, dtype, (m, n, k))


def wmma_atom(dtype: str, m: int, n: int, k: int) -> WmmaAtom:
    """The WMMA with inputs of this dtype and this shape. If there is none, the error lists those that exist."""
    return _find(WMMA_ATOMS, dtype, (m, n, k))


def c_warp_params(atom: MfmaAtom) -> tuple[int, int, int, int]:
    """A row of the result is (run, group of lanes, slot in the run), and a column is a lane: those four lengths."""
    if atom.m not in _C_FACTORS:
        raise refuse(f"{atom.name} has separate blocks, which no distribution describes", NotImplementedError)
    return _C_FACTORS[atom.m]


def make_c_warp_dstr_encoding(atom: MfmaAtom) -> TileDistributionEncoding:
    """The accumulator's layout. Its P is (lane // n, lane % n), and its Ys are (slot // 4, slot % 4)."""
    *rows, columns = c_warp_params(atom)
    return TileDistributionEncoding(
        Hs=(rows, (columns,)), Ps2RHs_major=((1, 2),), Ps2RHs_minor=((1, 0),), Ys2RHs_major=(1, 1), Ys2RHs_minor=(0, 2)
    )
