"""out = activation(gate) * up, as in SwiGLU and GeGLU. Each row of the input is a row of gate, then a row of up."""

from rocke import Family, KernelDef, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    blocks,
    counters,
    destination,
    linear,
    random,
    size,
    source,
    unwritten,
)
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.activations import ACTIVATIONS
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.instances.parts.teams import kernel

BLOCK = 128


def build(arch: str, dtype: str, activation: str) -> KernelDef:
    b = kernel(f"gated_{activation}", BLOCK)
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    activate = ACTIVATIONS[activation].emit
    x = source(b, "x", t)
    out = destination(b, "out", t)
    hidden = size(b, "hidden", multiple_of=lanes)
    row = b.block_id_y()
    vector = linear(b, b.block_id_x(), BLOCK, b.thread_id_x())
    width = b.const_i32(lanes)
    with b.scf_if(b.cmp_lt(vector, b.div(hidden, width))):
        column = b.mul(vector, width)
        gate = linear(b, row, b.add(hidden, hidden), column)
        gates, ups = (Span(b, first, lanes).load_f32(x) for first in (gate, b.add(gate, hidden)))
        results = [b.fmul(activate(b, value), up) for value, up in zip(gates, ups, strict=True)]
        Span(b, linear(b, row, hidden, column), lanes).store_f32(out, results)
    return b.kernel


def check(run: Run, arch: str, dtype: str, activation: str) -> None:
    rows = 5
    vectors = 2 * BLOCK + 37
    hidden = vectors * full_vector(dtype)
    x = random(dtype, rows, 2, hidden)
    out = unwritten(dtype, rows, hidden)
    x *= 4
    run(x, out, hidden, grid=(blocks(vectors, BLOCK), rows), block=BLOCK)
    assert_rounded(out, ACTIVATIONS[activation].reference(exact(x[:, 0])) * exact(x[:, 1]))


GATED_ACTIVATION = Family(
    "gated_activation",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype activation", ("bf16", "silu"), ("f16", "silu"), ("f16", "gelu"), ("f32", "gelu"), ("f32", "relu")
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 104, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.75, occupancy=4)},
)
