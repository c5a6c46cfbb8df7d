"""Y (W, H) is the transpose of X (H, W), by tiles that pass through LDS, so that both sides move as vectors.

rocKE's kernel takes only whole tiles. This one takes any H and W that are multiples of `vec`. Its lanes read rows that
lie `vec` apart, which no padding by whole vectors spreads over the banks, so the tile is swizzled as well.
"""

from dataclasses import dataclass
from typing import Any

from rocke import Family, KernelDef
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS, MAX_THREADS_PER_BLOCK
from rocke.helpers import tiling as t
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, random, specs, split
from rocke.instances.matmul.loaders import Staged
from rocke.instances.parts.data import assert_equal, table
from rocke.runtime import Run


@dataclass(frozen=True)
class Transpose2DSpec:
    tile_m: int = 64
    tile_n: int = 64
    vec: int = 8
    dtype: str = "f16"
    lds_pad: int = 8
    grid_order: str = "row"  # "row": the grid's x runs along a row of X; "col": down a column
    name: str = "rocke_transpose2d"

    @property
    def block_size(self) -> int:
        return self.tile_m * self.tile_n // self.vec

    def kernel_name(self) -> str:
        sizes = f"{self.tile_m}x{self.tile_n}", f"v{self.vec}", f"p{self.lds_pad}"
        return h.kernel_name_join(self.name, self.dtype, *sizes, self.grid_order)


def is_valid_spec(spec: Transpose2DSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    if problem := specs.one_of("vec", spec.vec, h.IOSpecRule.allowed_vecs):
        return False, problem
    sides = (spec.tile_m, spec.tile_n)
    threads = spec.block_size
    return specs.verdict(
        specs.one_of("dtype", spec.dtype, h.IOSpecRule.allowed_dtypes),
        specs.one_of("grid_order", spec.grid_order, ("row", "col")),
        specs.at_least(0, lds_pad=spec.lds_pad),
        specs.unless(
            all(side > 0 and side % spec.vec == 0 for side in sides), f"the tile {sides} is not in whole vectors"
        ),
        specs.unless(threads <= MAX_THREADS_PER_BLOCK, f"the tile {sides} takes {threads} threads, which is too many"),
        specs.target_problem(arch, lds_bytes=2 * spec.tile_m * (spec.tile_n + spec.lds_pad)),
    )


def transpose2d_signature(spec: Transpose2DSpec) -> Signature:
    return specs.signature((f"*{spec.dtype}", "X Y"), ("i32", "H W"))


def transpose2d_grid(height: int, width: int, spec: Transpose2DSpec) -> tuple[int, int, int]:
    across, down = (width, spec.tile_n), (height, spec.tile_m)
    return h.ceil_div_grid(across, down) if spec.grid_order == "row" else h.ceil_div_grid(down, across)


def build_transpose2d(spec: Transpose2DSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    in_vectors = {"ge": 0, "multiple_of": spec.vec}
    b, p = specs.declare(spec.kernel_name(), spec.block_size, transpose2d_signature(spec), H=in_vectors, W=in_vectors)
    dtype = h.io_ir_type(spec.dtype)
    tid = b.thread_id_x()
    shape = (spec.tile_m, spec.tile_n)
    blocks = (b.block_id_y(), b.block_id_x()) if spec.grid_order == "row" else (b.block_id_x(), b.block_id_y())
    corner = list(map(b.mul, blocks, map(b.const_i32, shape)))
    x = h.make_global_view(p["X"], shape, dtype, strides=(p["W"], 1)).tile(shape, corner)
    y = h.make_global_view(p["Y"], shape[::-1], dtype, strides=(p["H"], 1)).tile(shape[::-1], corner[::-1])
    along = t.by_lanes("write", lambda lane: divmod(lane * spec.vec, spec.tile_n), spec.vec)
    down = t.by_lanes("read", lambda lane: divmod(lane * spec.vec, spec.tile_m)[::-1])
    padded = spec.tile_m, spec.tile_n + spec.lds_pad
    swizzle = t.conflict_free_swizzle(arch, dtype, padded, (along, down))
    staged = Staged(b, "tile", dtype, *padded, padding=0, swizzle=swizzle)
    height = b.sub(p["H"], corner[0])
    width = b.sub(p["W"], corner[1])
    vec = b.const_i32(spec.vec)

    row, run = split(b, tid, spec.tile_n // spec.vec)
    column = b.mul(run, vec)
    with b.scf_if(b.land(b.cmp_lt(row, height), b.cmp_lt(column, width))):
        staged.put(b, row, column, x.load_vec(b, row, column, n=spec.vec))
    b.sync_lds_only()

    column, run = split(b, tid, spec.tile_m // spec.vec)
    row = b.mul(run, vec)
    with b.scf_if(b.land(b.cmp_lt(row, height), b.cmp_lt(column, width))):
        values = staged.elements_down(b, row, column, spec.vec)
        y.store_vec(b, column, row, value=b.vec_pack(values, dtype), n=spec.vec)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_transpose2d(Transpose2DSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = Transpose2DSpec(**config)
    for height, width in ((2 * spec.tile_m + spec.vec, 2 * spec.tile_n - spec.vec), (spec.tile_m, 2 * spec.tile_n)):
        x = random(spec.dtype, height, width)
        y = run.device.empty((width, height), NUMPY_TYPES[spec.dtype])
        run(x, y, height, width, grid=transpose2d_grid(height, width, spec), block=spec.block_size)
        assert_equal(y, x.T)


TRANSPOSE2D = Family(
    "transpose2d",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "tile_m tile_n vec dtype lds_pad grid_order",
        (32, 64, 4, "f16", 2, "row"),
        (64, 64, 8, "f16", 8, "row"),
        (64, 32, 8, "bf16", 0, "col"),
        (16, 24, 2, "bf16", 0, "col"),
        (128, 64, 8, "f16", 4, "row"),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 17408, **counters(conflicts=0, coalescing=0.35, occupancy=8)},
)
