"""out[token] = table[ids[token]], for a table of any size: the row's offset is computed in 64 bits.

A wave copies each row. A negative id is padding, and gives a row of zeros.
"""

import numpy as np

from rocke import I64, Family, IRBuilder, KernelDef, dtype_to_ir_type, type_bytes
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, counters, destination, source
from rocke.instances.parts.access import full_vector, load
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.rows import Row, shapes

FOUR_GIB = 1 << 32


def build(arch: str, dtype: str, id_type: str) -> KernelDef:
    b = IRBuilder("embedding")
    t = dtype_to_ir_type(dtype)
    rows = source(b, "table", t)
    ids = source(b, "ids", dtype_to_ir_type(id_type))
    out = destination(b, "out", t)
    token = Row(b, arch, "wave", full_vector(dtype))
    [out] = token.of(out)
    sweep = token.sweep()

    chosen = load(b, ids, token.index)
    chosen = chosen if chosen.type is I64 else b.sext(chosen, I64)
    with b.scf_if_else(b.cmp_lt(chosen, b.const_i64(0))) as (padding, word):
        with padding:
            zero = b.cast_f32_to(b.const_f32(0), t)
            for span in sweep:
                span.store(out, [zero] * span.width)
        with word:
            row_bytes = b.zext(b.mul(token.pitch, b.const_i32(type_bytes(t))), I64)
            row = b.global_ptr_add(rows, b.mul(chosen, row_bytes))
            for span in sweep:
                span.store(out, span.load(row))
    return b.kernel


def check(run: Run, arch: str, dtype: str, id_type: str) -> None:
    """The table is over 4 GiB, of which only the pages that are looked up are ever touched."""
    for shape in shapes(arch, "wave", full_vector(dtype)):
        expected = shape.random(dtype)
        out = shape.output(NUMPY_TYPES[dtype])
        height = FOUR_GIB // (shape.pitch * out.itemsize) + 100
        ids = np.resize([height - 1, -1, 0, height // 2, *range(height - 60, height - 3, 3)], shape.rows)
        rows = np.zeros((height, shape.pitch), out.dtype)
        rows[ids[ids >= 0], : shape.columns] = expected[ids >= 0]
        expected[ids < 0] = 0
        shape.launch(run, rows, ids.astype(np.int64 if id_type == "i64" else np.int32), out)
        assert_equal(out, shape.pad(expected))


EMBEDDING = Family(
    "embedding",
    build,
    archs=DEFAULT_TARGETS,
    configs=table("dtype id_type", ("f16", "i32"), ("f16", "i64"), ("bf16", "i64"), ("f32", "i32"), ("f32", "i64")),
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.8, occupancy=8)},
)
