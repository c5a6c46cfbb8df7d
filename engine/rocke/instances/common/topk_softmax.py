"""The router of a mixture of experts: each row's k best logits, in order, their softmax, and their columns.

Of equal logits the leftmost comes first. A workgroup takes a row of `n_per_row`, which N must equal, and holds k votes.
Each is for the best entry that comes after the last winner. A row must have a finite maximum, and k that are not NaN.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import F32, I32, Family, KernelDef, Value, dtype_to_ir_type
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.activations import exp
from rocke.helpers.elements import add, guarded
from rocke.helpers.reduction import State, larger_entry
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, linear, random, specs
from rocke.instances.parts.data import assert_equal, assert_rounded, exact, table
from rocke.runtime import Run

DTYPES = ("f32", "f16", "fp16", "bf16")
MOST_K = 32
NO_COLUMN = 2**31 - 1


@dataclass(frozen=True)
class TopkSoftmaxSpec:
    n_per_row: int
    k: int
    dtype: str = "f32"
    out_dtype: str = "f32"
    block_size: int = 64
    name: str = "rocke_topk_softmax"

    def kernel_name(self) -> str:
        sizes = f"N{self.n_per_row}", f"K{self.k}", f"b{self.block_size}"
        return h.kernel_name_join(self.name, self.dtype, self.out_dtype, *sizes)


def is_valid_spec(spec: TopkSoftmaxSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    most_k = min(MOST_K, spec.n_per_row)
    longest = spec.block_size * h.REGISTER_TILE_MAX_ELEMS_PER_THREAD
    return specs.verdict(
        specs.target_problem(arch),
        specs.one_of("dtype", spec.dtype, DTYPES),
        specs.one_of("out_dtype", spec.out_dtype, DTYPES),
        specs.one_of("block_size", spec.block_size, (32, *specs.BLOCK_SIZES)),
        specs.unless(1 <= spec.n_per_row <= longest, f"n_per_row is {spec.n_per_row}, but must be 1 to {longest}"),
        specs.unless(1 <= spec.k <= most_k, f"k is {spec.k}, but must be 1 to {most_k}"),
    )


def topk_softmax_signature(spec: TopkSoftmaxSpec) -> Signature:
    return specs.signature((f"*{spec.dtype}", "X"), (f"*{spec.out_dtype}", "Y"), ("*i32", "Idx"), ("i32", "M N"))


def topk_softmax_grid(m: int, spec: TopkSoftmaxSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((m, 1))


def build_topk_softmax(spec: TopkSoftmaxSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), spec.block_size, topk_softmax_signature(spec), N={"eq": spec.n_per_row})
    tid = b.thread_id_x()
    row = b.block_id_x()
    x = h.make_global_view(p["X"], (1, spec.n_per_row), dtype_to_ir_type(spec.dtype))
    nothing = [b.const_f32(-math.inf), b.const_i32(NO_COLUMN)]

    def entry(column: Value) -> State:
        inside = b.cmp_lt(column, b.const_i32(spec.n_per_row))
        return guarded(b, inside, lambda: [*x.load_vec_as_f32(b, (row, column), 1), column], nothing)

    def choose(condition: Value, one: State, other: State) -> State:
        return [b.select(condition, *pair) for pair in zip(one, other, strict=True)]

    entries = [entry(add(b, tid, first)) for first in range(0, spec.n_per_row, spec.block_size)]
    buffers = [b.smem_alloc(dtype, [spec.block_size], "votes") for dtype in (F32, I32)]
    start = {"last": b.const_f32(math.inf), "last_column": b.const_i32(-1), "largest": nothing[0]}
    start |= {"total": b.const_f32(0), "own_weight": b.const_f32(0), "own_column": nothing[1]}
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(spec.k), b.const_i32(1), start.items(), "place")
    with loop as (place, [last, last_column, largest, total, *own]):
        best: State = nothing
        for value, column in entries:
            ties = b.land(b.fcmp("oeq", value, last), b.cmp_gt(column, last_column))
            best = choose(b.lor(b.fcmp("olt", value, last), ties), larger_entry(b, (value, column), best), best)
        value, column = h.block_lds_reduce_with_index(
            b, best[0], best[1], buffers[0], buffers[1], tid, block_size=spec.block_size
        )
        b.sync_lds_only()
        largest = b.fmax(largest, value)
        weight = exp(b, b.fsub(value, largest))
        b.scf_yield(value, column, largest, b.fadd(total, weight), *choose(b.cmp_eq(tid, place), (weight, column), own))

    *_, total, weight, column = loop.results
    with b.scf_if(b.cmp_lt(tid, b.const_i32(spec.k))):
        at = linear(b, row, spec.k, tid)
        b.store(b.cast_f32_to(b.fdiv(weight, total), dtype_to_ir_type(spec.out_dtype)), p["Y"], at)
        b.store(column, p["Idx"], at)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_topk_softmax(TopkSoftmaxSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = TopkSoftmaxSpec(**config)
    rows = 5
    x = 4 * random(spec.dtype, rows, spec.n_per_row)
    x[0] = np.round(exact(x[0]))  # ties
    x[1] -= 200  # which a softmax with no shift would turn into 0 / 0
    x[2, :-2] = -np.inf
    x[3, -1] = 5
    y = run.device.empty((rows, spec.k), NUMPY_TYPES[spec.out_dtype])
    columns = run.device.empty((rows, spec.k), np.int32)
    run(x, y, columns, *x.shape, grid=topk_softmax_grid(rows, spec), block=spec.block_size)
    order = np.argsort(-exact(x), axis=1, kind="stable")[:, : spec.k]
    best = np.take_along_axis(exact(x), order, axis=1)
    weights = np.exp(best - best[:, :1])
    assert_equal(columns, order)
    assert_rounded(y, weights / weights.sum(axis=1, keepdims=True))


MOE_TOPK_SOFTMAX = Family(
    "moe_topk_softmax",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "n_per_row k dtype out_dtype block_size",
        (160, 6, "bf16", "f32", 128),
        (8, 2, "f32", "f32", 64),
        (257, 8, "f16", "f16", 64),
        (32, 32, "f32", "bf16", 32),
        (384, 1, "bf16", "bf16", 256),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 40, "lds_bytes": 2048, **counters(conflicts=0, coalescing=0.6, occupancy=7)},
)
