"""C = op(A) or op(A, B), for any number of elements. A thread takes one vector, and the last takes what is left."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocke import Family, IRBuilder, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.activations import gelu, relu, sigmoid, silu
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, linear, random, specs
from rocke.instances.parts.activations import ACTIVATIONS
from rocke.instances.parts.data import Array, assert_rounded, exact, table
from rocke.runtime import Run

QUICK_GELU_SLOPE = 1.702


class Operation(NamedTuple):
    emit: Callable[..., Value]  # from the builder and each operand, in f32
    reference: Callable[..., Array]


def _quick_gelu(b: IRBuilder, x: Value) -> Value:
    return b.fmul(x, sigmoid(b, b.fmul(x, b.const_f32(QUICK_GELU_SLOPE))))


def _gated(gate: Operation) -> Operation:
    return Operation(lambda b, x, y: b.fmul(gate.emit(b, x), y), lambda x, y: gate.reference(x) * y)


UNARY = {
    "copy": Operation(lambda b, x: x, lambda x: x),
    "neg": Operation(IRBuilder.fneg, np.negative),
    "abs": Operation(IRBuilder.fabs, np.abs),
    "relu": Operation(relu, ACTIVATIONS["relu"].reference),
    "exp2": Operation(IRBuilder.exp2, np.exp2),
    "tanh": Operation(IRBuilder.tanh, np.tanh),
    "sigmoid": Operation(sigmoid, lambda x: 1 / (1 + np.exp(-x))),
    **dict.fromkeys(("silu", "swish"), Operation(silu, ACTIVATIONS["silu"].reference)),
    "quick_gelu": Operation(_quick_gelu, lambda x: x / (1 + np.exp(-QUICK_GELU_SLOPE * x))),
    "gelu_tanh": Operation(gelu, ACTIVATIONS["gelu"].reference),
}
BINARY = {
    "add": Operation(IRBuilder.fadd, np.add),
    "sub": Operation(IRBuilder.fsub, np.subtract),
    "mul": Operation(IRBuilder.fmul, np.multiply),
    "max": Operation(IRBuilder.fmax, np.maximum),
    "min": Operation(IRBuilder.fmin, np.minimum),
    "swiglu": _gated(UNARY["silu"]),
    "geglu": _gated(UNARY["gelu_tanh"]),
}
OPERATIONS = UNARY | BINARY


@dataclass(frozen=True)
class ElementwiseSpec:
    op: str
    dtype: str = "f16"
    block_size: int = 256
    vec: int = 8
    name: str = "rocke_elementwise"

    def kernel_name(self) -> str:
        return h.kernel_name_join(self.name, self.op, self.dtype, f"b{self.block_size}", f"v{self.vec}")


def is_valid_spec(spec: ElementwiseSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    return specs.verdict(
        specs.target_problem(arch),
        specs.one_of("op", spec.op, tuple(OPERATIONS)),
        specs.io_problem(h.IOSpecRule(spec.dtype, spec.block_size, spec.vec)),
    )


def elementwise_signature(spec: ElementwiseSpec) -> Signature:
    return specs.signature((f"*{spec.dtype}", "A B C" if spec.op in BINARY else "A C"), ("i32", "N"))


def elementwise_grid(numel: int, spec: ElementwiseSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((numel, spec.block_size * spec.vec))


def build_elementwise(spec: ElementwiseSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, parameters = specs.declare(spec.kernel_name(), spec.block_size, elementwise_signature(spec))
    *pointers, count = parameters.values()
    *inputs, out = (h.make_global_view(pointer, (1,), h.io_ir_type(spec.dtype)) for pointer in pointers)

    def compute(first: Value, width: int) -> None:
        operands = zip(*(view.load_vec_as_f32(b, [first], width) for view in inputs), strict=True)
        out.store_vec_from_f32(b, [first], [OPERATIONS[spec.op].emit(b, *each) for each in operands])

    first = b.mul(linear(b, b.block_id_x(), spec.block_size, b.thread_id_x()), b.const_i32(spec.vec))
    with b.scf_if_else(b.cmp_ge(b.sub(count, first), b.const_i32(spec.vec))) as (whole, tail):
        with whole:
            compute(first, spec.vec)
        with tail, b.scf_for(first, count, b.const_i32(1), "index") as index:
            compute(index, 1)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_elementwise(ElementwiseSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = ElementwiseSpec(**config)
    for count in (2 * spec.block_size * spec.vec + 4 * spec.vec - 1, 3 * spec.vec, 1):
        inputs = [4 * random(spec.dtype, count, seed=seed) for seed in range(2 if spec.op in BINARY else 1)]
        out = run.device.empty(count, NUMPY_TYPES[spec.dtype])
        run(*inputs, out, count, grid=elementwise_grid(count, spec), block=spec.block_size)
        assert_rounded(out, OPERATIONS[spec.op].reference(*map(exact, inputs)))


COMMON_ELEMENTWISE = Family(
    "common_elementwise",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "op dtype block_size vec",
        ("swiglu", "f16", 256, 4),
        ("geglu", "bf16", 128, 8),
        ("sub", "bf16", 64, 2),
        ("quick_gelu", "f16", 512, 8),
        ("exp2", "f16", 1024, 2),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 72, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.95, occupancy=7)},
)
