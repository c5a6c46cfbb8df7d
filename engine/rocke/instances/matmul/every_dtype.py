"""A GEMM for every dtype that a target's matrix cores take, with M, N and K fixed at build time.

Fixed sizes let the tiling layer's windows do the clipping, and choose the width of each load. So K may be odd, but
below 8 bits it must fill whole words.
"""

from rocke import Family, IRBuilder, KernelDef, Type
from rocke.core.storage import is_register_packed
from rocke.data.dtypes import DTYPES
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers import tiling as t
from rocke.instances.common import NO_SPILLS, Run, counters, destination, source
from rocke.instances.matmul.loaders import Loader, Matrix, Origin
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, output_like, product
from rocke.instances.matmul.tiles import accumulator, instructions, launch_shape, quarter
from rocke.instances.parts.data import assert_equal

SHAPE = (50, 40, 144)  # M, N and K, each of which ends within a tile
TILE = 32


def build(arch: str, dtype: str, b_dtype: str = "", shape: tuple[int, int, int] = SHAPE, tile: int = TILE) -> KernelDef:
    (m, n, k) = shape
    mma = quarter(arch, (tile, tile), dtype, b_dtype)
    b = IRBuilder("gemm")
    load_a = windowed(b, "A", mma.a_dtype, m, k)
    load_b = windowed(b, "B", mma.b_dtype, n, k)
    pointer = destination(b, "C", mma.c_dtype)
    columns = b.const_i32(n)

    group = Workgroup(b, mma)
    sums = group.multiply(load_a, load_b, b.const_i32(0), b.const_i32(k), buffers=1)
    group.store(sums, Matrix(pointer, b.const_i32(m), columns, columns))
    return b.kernel


def windowed(b: IRBuilder, name: str, dtype: Type, rows: int, columns: int) -> Loader:
    """A new parameter that points to dense rows, and its loader."""
    pointer = source(b, name, dtype)
    tensor = t.make_tensor_desc((rows, columns), (columns, 1), dtype)

    def load(b: IRBuilder, tile: t.TileDesc, origin: Origin) -> t.Fragment:
        window = t.make_window(tensor, origin)
        packed = is_register_packed(dtype.name)
        return t.load_fragment(b, pointer, window, tile, b.thread_id_x(), packed_runs_aligned=packed)

    return load


def check(
    run: Run, arch: str, dtype: str, b_dtype: str = "", shape: tuple[int, int, int] = SHAPE, tile: int = TILE
) -> None:
    m, n, k = shape
    a, b = operand(arch, dtype, m, k), operand(arch, b_dtype or dtype, n, k)
    expected = product(a, b, accumulator(dtype).name)
    c = output_like(expected)
    run(a.memory, b.memory, c, **launch_shape(arch, (tile, tile), m, n))
    assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, str]]:
    """Each dtype by itself, and one pair whose operands number K differently."""
    wanted = [*({"dtype": name} for name in DTYPES), {"dtype": "fp8e4m3", "b_dtype": "fp4e2m1"}]
    return [each for each in wanted if instructions(arch, each["dtype"], each.get("b_dtype", ""))]


GEMM = Family(
    "gemm",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 80, **counters(conflicts=0, coalescing=0.35, occupancy=5)},
)
