"""gfx1250's scaled WMMA instructions: the codes of their formats, and how their operands and scales are packed."""

from dataclasses import dataclass
from typing import ClassVar

from rocke.core.arch.mma import MmaOp
from rocke.core.arch.target import ArchTarget
from rocke.core.dtypes import dtype_info
from rocke.core.refusal import choose
from rocke.core.storage import REGISTER_BITS, BitPacking, FragmentPacking, MatrixFragmentLayout
from rocke.data.matrix import registers, schema

SCALE_FORMATS = {name.removeprefix("fp8"): code for code, name in enumerate(schema.SCALE_FORMATS)}
MATRIX_FORMATS = {name: code for code, name in enumerate(schema.FORMATS)}


@dataclass(frozen=True)
class ScalePacking:
    """`count` scales in one integer, the first in the lowest byte. Each serves `block_k` values of k."""

    count: int
    block_k: int
    element_bits: ClassVar[int] = 8

    @property
    def word_bits(self) -> int:
        return self.count * self.element_bits

    @property
    def llvm_type(self) -> str:
        return f"i{self.word_bits}"


def scaled_matrix_layout(dtype: str, abi_words: int) -> MatrixFragmentLayout:
    """One lane's share of a 16 x 128 operand, in `abi_words` registers."""
    bits = dtype_info(choose("matrix format", dtype_info(dtype).name, MATRIX_FORMATS)).encoded_bits
    fragment = FragmentPacking(BitPacking(bits), 64, REGISTER_BITS, abi_words)
    return MatrixFragmentLayout(fragment, chunk_elements=16 if bits == 8 else 32, lane_groups=2, lanes_per_group=16)


@dataclass(frozen=True)
class ScaledWmmaOp:
    atom: MmaOp
    matrix_formats: tuple[int, int]  # the codes of A and B, here and below
    scale_formats: tuple[int, int]
    scales: ScalePacking

    @property
    def op_id(self) -> str:
        return self.atom.op_id

    @property
    def scale16(self) -> bool:
        return self.scales.block_k == 16

    @property
    def matrix_llvm_types(self) -> tuple[str, str]:
        return registers.passed(self.atom.row, "a").llvm, registers.passed(self.atom.row, "b").llvm

    @property
    def intrinsic(self) -> str:
        return self.atom.row.llvm_intrinsic

    def matrix_layout(self, operand: str) -> MatrixFragmentLayout:
        dtype = self.atom.a_dtype if choose("operand", operand, ("a", "b")) == "a" else self.atom.b_dtype
        return scaled_matrix_layout(dtype, self.atom.row.input_words)

    def scale_packing(self, operand: str) -> ScalePacking:
        choose("operand", operand, ("a", "b"))
        return self.scales


def gfx1250_scaled_wmma(op_id: str) -> ScaledWmmaOp | None:
    """None unless the op is a scaled 16 x 16 x 128 WMMA. The scales are e8m0, as rocKE's op ids say."""
    atom = ArchTarget.from_gfx("gfx1250").mma.by_op_id(op_id.removeprefix("tile."))
    if atom is None or atom.row.scale is None or not atom.row.input_words:
        return None
    formats = (MATRIX_FORMATS[atom.a_dtype], MATRIX_FORMATS[atom.b_dtype])
    e8m0 = SCALE_FORMATS["e8m0"]
    block_k = atom.row.scale.block_k
    return ScaledWmmaOp(atom, formats, (e8m0, e8m0), ScalePacking(atom.k // block_k, block_k))
