"""out = activation(alpha * x + y), by a grid of any size that strides over the arrays sixteen bytes to a thread."""

from rocke import F32, Family, KernelDef, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, random, source, unwritten
from rocke.instances.parts.access import full_vector
from rocke.instances.parts.activations import ACTIVATIONS
from rocke.instances.parts.data import assert_rounded, exact, ragged_count, table
from rocke.instances.parts.teams import grid_sweep, kernel

BLOCK = 256


def build(arch: str, dtype: str, activation: str) -> KernelDef:
    b = kernel(f"axpy_{activation}", BLOCK)
    t = dtype_to_ir_type(dtype)
    activate = ACTIVATIONS[activation].emit
    x = source(b, "x", t)
    y = source(b, "y", t)
    out = destination(b, "out", t)
    alpha = b.param("alpha", F32)
    for span in grid_sweep(b, BLOCK, full_vector(dtype)):
        pairs = zip(span.load_f32(x), span.load_f32(y), strict=True)
        span.store_f32(out, [activate(b, b.fma(alpha, left, right)) for left, right in pairs])
    return b.kernel


def check(run: Run, arch: str, dtype: str, activation: str) -> None:
    grid = 3
    alpha = 2.5
    count = ragged_count(grid * BLOCK, full_vector(dtype))
    x = random(dtype, count)
    y = random(dtype, count, seed=1)
    out = unwritten(dtype, count)
    run(x, y, out, alpha, count, grid * BLOCK, grid=grid, block=BLOCK)
    assert_rounded(out, ACTIVATIONS[activation].reference(alpha * exact(x) + exact(y)))


ELEMENTWISE = Family(
    "elementwise",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype activation",
        ("f32", "silu"),
        ("f32", "gelu"),
        ("f16", "relu"),
        ("f16", "silu"),
        ("bf16", "relu"),
        ("bf16", "gelu"),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 104, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.95, occupancy=4)},
)
