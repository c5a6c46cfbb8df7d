"""out = activation(alpha * x + y), sixteen bytes to a thread, with a scalar loop for the ragged tail."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, assert_close, dtype_to_ir_type, type_bytes
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, destination, linear, random, size, source, unwritten

BLOCK = 256
LOG2_E = 1.4426950408889634


def relu(b: IRBuilder, value: Value) -> Value:
    return b.fmax(value, b.const_f32(0.0))


def silu(b: IRBuilder, value: Value) -> Value:
    return b.fdiv(value, b.fadd(b.const_f32(1.0), b.exp2(b.fmul(value, b.const_f32(-LOG2_E)))))


ACTIVATIONS: dict[str, tuple[Callable[[IRBuilder, Value], Value], Callable[[Any], Any]]] = {
    "relu": (relu, lambda x: np.maximum(x, 0)),
    "silu": (silu, lambda x: x / (1 + np.exp(-x))),
}


def build(arch: str, dtype: str, activation: str) -> KernelDef:
    b = IRBuilder(f"axpy_{activation}_{dtype}")
    t = dtype_to_ir_type(dtype)
    lanes = 16 // type_bytes(t)
    x, y, out = source(b, "x", t), source(b, "y", t), destination(b, "out", t)
    alpha, count = b.param("alpha", F32), size(b, "count")

    def compute(left: Value, right: Value) -> Value:
        total = b.fma(alpha, b.cast_to_f32(left), b.cast_to_f32(right))
        return b.cast_f32_to(ACTIVATIONS[activation][0](b, total), t)

    first = b.mul(linear(b, b.block_id_x(), BLOCK, b.thread_id_x()), b.const_i32(lanes))
    with b.scf_if_else(b.cmp_le(b.add(first, b.const_i32(lanes)), count)) as (whole, ragged):
        with whole:
            xs, ys = b.global_load_vN(x, first, t, lanes), b.global_load_vN(y, first, t, lanes)
            results = [compute(b.vec_extract(xs, lane), b.vec_extract(ys, lane)) for lane in range(lanes)]
            b.global_store_vN(out, first, b.vec_pack(results, t), lanes)
        with ragged, b.scf_for(first, count, b.const_i32(1), "i") as i:
            left, right = (b.global_load(pointer, i, t, align=type_bytes(t)) for pointer in (x, y))
            b.store(compute(left, right), out, i)
    return b.kernel


def check(run: Run, arch: str, dtype: str, activation: str) -> None:
    count = 5003
    x, y, out = random(dtype, count), random(dtype, 1, count)[0], unwritten(dtype, count)
    run(x, y, out, 1.5, count, grid=blocks(x.nbytes, 16 * BLOCK), block=BLOCK)
    expected = ACTIVATIONS[activation][1](1.5 * x.astype(np.float64) + y.astype(np.float64))
    assert_close(out, expected.astype(out.dtype))


ELEMENTWISE = Family(
    "elementwise",
    build,
    archs=DEFAULT_TARGETS,
    configs=[
        {"dtype": "f32", "activation": "silu"},
        {"dtype": "f16", "activation": "relu"},
        {"dtype": "bf16", "activation": "relu"},
    ],
    check=check,
    budget={**NO_SPILLS, "vgprs": 48},
)
