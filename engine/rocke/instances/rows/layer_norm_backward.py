"""The gradients of layer norm, from those of its output, and the means and scales that `layer_norm` kept.

With n = (x - mean) * scale and g = dy * gamma, dx = scale * (g - mean(g) - n * mean(g * n)). The workgroups take rows
in turn. A thread keeps the same columns throughout, so it sums their dgamma and dbeta in registers, and adds those to
the f32 results with atomics at the end. The caller zeroes them.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import F32, Family, KernelDef, Value, dtype_to_ir_type
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.elements import add, guarded, load, weighted_sum
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, random, specs
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.runtime import Run

MOST_COLUMNS_PER_THREAD = 32


@dataclass(frozen=True)
class LayerNormBackwardSpec:
    max_columns: int  # a launch may have fewer, in whole vectors
    dtype: str = "f16"
    block_size: int = 256
    vec: int = 4
    name: str = "layer_norm_backward"

    def kernel_name(self) -> str:
        return h.kernel_name_join(self.name, self.dtype, f"N{self.max_columns}", f"b{self.block_size}", f"v{self.vec}")


def is_valid_spec(spec: LayerNormBackwardSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    rule = h.IOSpecRule(spec.dtype, spec.block_size, spec.vec, allowed_dtypes=("f16", "bf16", "f32"))
    most = spec.block_size * MOST_COLUMNS_PER_THREAD
    return specs.verdict(
        specs.target_problem(arch),
        specs.io_problem(rule),
        specs.unless(
            spec.vec <= spec.max_columns <= most, f"max_columns is {spec.max_columns}, but must be {spec.vec} to {most}"
        ),
    )


def layer_norm_backward_signature(spec: LayerNormBackwardSpec) -> Signature:
    arrays = (f"*{spec.dtype}", "x dy gamma dx"), ("*f32", "means scales dgamma dbeta")
    return specs.signature(*arrays, ("i32", "rows columns workgroups"))


def build_layer_norm_backward(spec: LayerNormBackwardSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    bounds = {"columns": {"ge": 1, "le": spec.max_columns, "multiple_of": spec.vec}, "workgroups": {"ge": 1}}
    b, p = specs.declare(spec.kernel_name(), spec.block_size, layer_norm_backward_signature(spec), **bounds)
    tid = b.thread_id_x()
    zero = b.const_f32(0)
    dtype = dtype_to_ir_type(spec.dtype)
    x, dy, gamma, dx = (
        h.make_global_view(p[name], (1, 1), dtype, strides=(p["columns"], 1)) for name in ("x", "dy", "gamma", "dx")
    )
    starts = [
        weighted_sum(b, [tid], [spec.vec], first) for first in range(0, spec.max_columns, spec.block_size * spec.vec)
    ]
    chunks = {column: b.cmp_lt(column, p["columns"]) for column in starts}

    def read(view: h.TensorView, row: Value) -> list[Value]:
        """This thread's columns, with zeros for those that the row lacks."""
        loads = (
            (inside, functools.partial(view.load_vec_as_f32, b, (row, column), spec.vec))
            for column, inside in chunks.items()
        )
        return [value for inside, chunk in loads for value in guarded(b, inside, chunk, [zero] * spec.vec)]

    gains = read(gamma, b.const_i32(0))
    per_column = b.rcp(b.sitofp_f32(p["columns"]))
    buffers = [b.smem_alloc_f32([spec.block_size], "partials") for _ in range(2)]
    sums = [(name, b.zero_vec_f32(len(gains))) for name in ("dgamma", "dbeta")]
    loop = b.scf_for_iter(b.block_id_x(), p["rows"], p["workgroups"], sums, "row")
    with loop as (row, [dgamma, dbeta]):
        mean = load(b, p["means"], row)
        scale = load(b, p["scales"], row)
        slopes = read(dy, row)
        normal = [b.fmul(b.fsub(value, mean), scale) for value in read(x, row)]
        scaled = list(map(b.fmul, slopes, gains))
        own = h.tree_reduce(b, b.fadd, scaled), h.tree_reduce(b, b.fadd, list(map(b.fmul, scaled, normal)))
        totals = h.block_lds_reduce_pair(b, *own, buffers[0], buffers[1], tid, block_size=spec.block_size)
        shift, tilt = (b.fmul(total, per_column) for total in totals)
        results = [b.fmul(scale, b.fsub(g, b.fma(n, tilt, shift))) for g, n in zip(scaled, normal, strict=True)]
        for chunk, (column, inside) in enumerate(chunks.items()):
            with b.scf_if(inside):
                dx.store_vec_from_f32(b, (row, column), results[chunk * spec.vec : (chunk + 1) * spec.vec])
        b.sync_lds_only()
        slope_vector = b.vec_pack(slopes, F32)
        b.scf_yield(b.vector_fma(slope_vector, b.vec_pack(normal, F32), dgamma), b.vector_add(dbeta, slope_vector))

    for chunk, (column, inside) in enumerate(chunks.items()):
        with b.scf_if(inside):
            for name, vector in zip(("dgamma", "dbeta"), loop.results, strict=True):
                for lane in range(spec.vec):
                    b.global_atomic_add(p[name], add(b, column, lane), b.vec_extract(vector, chunk * spec.vec + lane))
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_layer_norm_backward(LayerNormBackwardSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = LayerNormBackwardSpec(**config)
    for rows, columns, workgroups in ((7, spec.max_columns, 3), (2, spec.max_columns // 2 + spec.vec, 3)):
        x = random(spec.dtype, rows, columns)
        dy = random(spec.dtype, rows, columns, seed=1)
        gamma = random(spec.dtype, columns)
        x[1] += 3
        dy[0] = x[0] * gamma + gamma  # so that neither mean is near zero
        means = exact(x).mean(axis=1, keepdims=True).astype(np.float32)
        scales = (1 / np.sqrt(exact(x).var(axis=1, keepdims=True) + 0.01)).astype(np.float32)
        dx = run.device.empty((rows, columns), NUMPY_TYPES[spec.dtype])
        dgamma = np.zeros(columns, np.float32)
        dbeta = np.zeros(columns, np.float32)
        run(
            x,
            dy,
            gamma,
            dx,
            means,
            scales,
            dgamma,
            dbeta,
            rows,
            columns,
            workgroups,
            grid=workgroups,
            block=spec.block_size,
        )
        normal = (exact(x) - means) * scales
        scaled = exact(dy) * exact(gamma)
        tilt = (scaled * normal).mean(axis=1, keepdims=True)
        assert_rounded(dx, scales * (scaled - scaled.mean(axis=1, keepdims=True) - normal * tilt))
        assert_rounded(dgamma, (exact(dy) * normal).sum(axis=0))
        assert_rounded(dbeta, exact(dy).sum(axis=0))


LAYER_NORM_BACKWARD = Family(
    "layer_norm_backward",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "max_columns dtype block_size vec",
        (200, "f16", 64, 2),
        (1024, "f32", 256, 4),
        (768, "bf16", 128, 8),
        (4096, "f16", 256, 4),
        (1536, "bf16", 512, 2),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 152, "lds_bytes": 4096, **counters(conflicts=0, coalescing=0.25, occupancy=3)},
)
