import functools
import operator

import numpy as np

from rocke import BF16, F16, I8, I16, I32, VectorType

from .arithmetic import COMPARISONS, pair, shift_right
from .conversions import as_type
from .sample import Sample, in_double, ir_type, method


def sum_in_order(v):
    return functools.reduce(operator.add, v.T)


def compared(name, predicate):
    compare = getattr(operator, predicate)
    return Sample(
        f"vector_cmp({predicate}, {name})",
        pair(name),
        lambda b, x, y: [b.vector_cmp(predicate, x, other) for other in (y, x)],
        lambda x, y: [compare(x, y), compare(x, x)],
    )


SAMPLES = [
    *(
        method(f"vector_{name}", pair(t), getattr(operator, name))
        for name in ("add", "sub", "mul")
        for t in ("i32x4", "i8x4", "u8x8", "f32x3", "f16x8", "bf16x4")
    ),
    Sample("vector_binary", pair("i16x2"), lambda b, x, y: b.vector_binary("sub", x, y), operator.sub),
    *(method("vector_and", pair(t), operator.and_) for t in ("i32x2", "i1x4")),
    *(method("vector_or", pair(t), operator.or_) for t in ("i8x4", "i1x4")),
    *(method("vector_shl", f"{t} {t}:shift", operator.lshift) for t in ("i32x2", "i8x4")),
    *(method("vector_lshr", f"{t} {t}:shift", shift_right) for t in ("i32x2", "i8x4", "u8x4")),
    *(method("vector_smax", pair(t), np.maximum) for t in ("i16x2", "i64x2")),
    *(method("vector_smin", pair(t), np.minimum) for t in ("i8x4", "i32x4")),
    *(method("vector_max", pair(t), np.maximum) for t in ("i32x2", "u8x4")),
    *(method("vector_max", pair(t), in_double(np.fmax), tolerance=0) for t in ("f32x4", "f16x2", "bf16x2")),
    *(
        method("vector_fma", f"{t}:whole " * 3, in_double(lambda a, b, c: a * b + c), tolerance=0)
        for t in ("f32x16", "f16x8", "bf16x4")
    ),
    *(method("vector_sum", t, sum_in_order) for t in ("f32x4:small", "f16x8:small", "bf16x2:small", "i32x4", "u8x4")),
    *(method("vector_reduce_max", t, lambda v: v.max(axis=1)) for t in ("i32x4", "u8x8")),
    *(
        method("vector_reduce_max", t, in_double(lambda v: np.fmax.reduce(v, axis=1)), tolerance=0)
        for t in ("f32x4", "f16x8", "bf16x2")
    ),
    *(method("vector_splat", t, lambda v: v[:, None], 4) for t in ("f32", "bf16", "u8", "i1")),
    *(method("vector_select", f"i1x4 {t}x4 {t}x4", np.where) for t in ("f32", "bf16", "i8")),
    method("vector_select", "i1 i32x2 i32x2", lambda mask, a, b: np.where(mask[:, None], a, b)),
    *(compared(t, predicate) for t in ("i32x4", "u8x4") for predicate in COMPARISONS),
    method("vector_trunc", "i32x4", as_type("i8"), I8),
    method("vector_trunc", "i32x4", lambda v: v % 2 == 1, ir_type("i1")),
    method("vector_sext", "i8x4", as_type("i32"), I32),
    method("vector_sext", "i1x4", lambda v: -v.astype(np.int16), I16),
    method("vec_bitcast", "i32x2", lambda v: v.view(np.float16), VectorType(F16, 4)),
    method("vec_bitcast", "i32x3", lambda v: v.view(np.int8), VectorType(I8, 12)),
    method("vec_bitcast", "i8x4", lambda v: v.view(np.int32)[:, 0], I32),
    *(method("vec_extract", t, lambda v: v[:, 2], 2) for t in ("f16x4", "i8x16", "i1x4")),
    method("vec_insert", "bf16x4 bf16", lambda v, x: np.column_stack([v[:, 0], x, v[:, 2:]]), 1),
    *(
        Sample(
            f"vec_pack({t})",
            f"{t} " * count,
            lambda b, *xs: b.vec_pack(xs, xs[0].type),
            lambda *xs: np.column_stack(xs),
        )
        for t, count in (("f32", 1), ("i16", 3), ("f16", 8), ("u8", 4), ("i1", 2))
    ),
    *(
        method("vec_concat", shapes, lambda a, b: np.hstack([a, b]))
        for shapes in ("f16x4 f16x4", "i32x2 i32x3", "i8x8 i8x4")
    ),
    method("vec_cast_f32_to", "f32x2", as_type("bf16"), BF16),
    method("vec_trunc_f32_to_f16", "f32x4", as_type("f16")),
    method("vec_trunc_f32_to_bf16", "f32x8", as_type("bf16")),
    *(method("register_p_from_qk_c", "f32x16", lambda v, t=t: as_type(t.name)(v[:, :8]), t) for t in (F16, BF16)),
]
