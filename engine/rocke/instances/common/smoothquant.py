"""Scale each column by SmScale, and quantise each row with a scale of its own: X * SmScale is about YScale * QY.

A workgroup takes a row of `n_per_block`, which N must equal, and keeps it in registers between the two passes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import F32, Family, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, counters, random, specs
from rocke.instances.parts import codes
from rocke.instances.parts.data import assert_equal, table
from rocke.runtime import Run


@dataclass(frozen=True)
class SmoothQuantSpec:
    n_per_block: int
    dtype: str = "f16"
    out_dtype: str = "i8"
    block_size: int = 256
    vec: int = 4
    save_yscale: bool = True
    wave_size: int = 64
    name: str = "rocke_smoothquant"

    def kernel_name(self) -> str:
        sizes = f"N{self.n_per_block}", f"b{self.block_size}", f"v{self.vec}"
        return h.kernel_name_join(self.name, self.dtype, self.out_dtype, *sizes, flags={"yscale": self.save_yscale})


def is_valid_spec(spec: SmoothQuantSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    most = h.REGISTER_TILE_MAX_ELEMS_PER_THREAD
    return specs.verdict(
        specs.target_problem(arch, spec.wave_size),
        specs.io_problem(h.IOSpecRule(spec.dtype, spec.block_size, spec.vec, spec.n_per_block, most)),
        specs.unless(*h.validate_quant_out_dtype(spec.out_dtype, arch)),
    )


def smoothquant_signature(spec: SmoothQuantSpec) -> Signature:
    arrays = (f"*{spec.dtype}", "X"), ("*f32", "SmScale"), (f"*{spec.out_dtype}", "QY")
    return specs.signature(*arrays, ("*f32", "YScale") if spec.save_yscale else None, ("i32", "M N"), ("f32", "eps"))


def smoothquant_grid(m: int, spec: SmoothQuantSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((m, 1))


def build_smoothquant(spec: SmoothQuantSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), spec.block_size, smoothquant_signature(spec), N={"eq": spec.n_per_block})
    tid = b.thread_id_x()
    row = b.block_id_x()
    shape = (1, spec.n_per_block)
    code = h.quant_ir_type(spec.out_dtype)
    x = h.make_global_view(p["X"], shape, h.io_ir_type(spec.dtype)).tile(shape, (row, 0))
    factors = h.make_global_view(p["SmScale"], shape[1:], F32)
    out = h.make_global_view(p["QY"], shape, code)

    chunks: dict[Value, list[Value]] = {}  # by their first column

    def smooth(column: Value, values: list[Value]) -> None:
        chunks[column] = list(map(b.fmul, values, factors.load_vec_as_f32(b, [column], spec.vec)))

    share = spec.n_per_block // spec.block_size
    h.sweep_row_chunks(b, x, tid=tid, block_size=spec.block_size, vec=spec.vec, elems_per_thread=share, body=smooth)
    own = h.tree_reduce(b, b.fmax, [b.fabs(value) for values in chunks.values() for value in values])
    partials = b.smem_alloc_f32([spec.block_size // spec.wave_size], "partials")
    largest = h.block_lds_reduce_with_wave_prologue(
        b, own, partials, tid, block_size=spec.block_size, combine="max", wave_size=spec.wave_size
    )
    scale = b.fdiv(b.fmax(largest, p["eps"]), b.const_f32(h.quant_max_abs(spec.out_dtype, arch=arch)))
    if spec.save_yscale:
        with b.scf_if(b.cmp_eq(tid, b.const_i32(0))):
            b.store(scale, p["YScale"], row)

    inverse = b.rcp(scale)
    for column, values in chunks.items():
        scaled = [b.fmul(value, inverse) for value in values]
        out.store_vec(
            b, (row, column), h.pack_quant_chunk_local_f32(b, scaled, q_ty=code, out_dtype=spec.out_dtype), spec.vec
        )
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_smoothquant(SmoothQuantSpec(**config, wave_size=TARGETS[arch].wave_size), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    """Every step is one correctly rounded operation in f32, so the codes must be exact."""
    spec = SmoothQuantSpec(**config)
    rows = 5
    epsilon = np.float32(0.001)
    x = random(spec.dtype, rows, spec.n_per_block)
    factors = 2 + random("f32", spec.n_per_block)
    x[0] = 0
    x[1, -1] = -9
    x[2, 0] = 7
    code = spec.out_dtype[:3]
    out = run.device.empty(x.shape, codes.numpy_type(arch, code))
    scales = run.device.empty((rows, 1), np.float32)
    outputs = [out, scales] if spec.save_yscale else [out]
    run(x, factors, *outputs, *x.shape, epsilon, grid=smoothquant_grid(rows, spec), block=spec.block_size)
    smoothed = x.astype(np.float32) * factors
    scale = np.maximum(abs(smoothed).max(axis=1, keepdims=True), epsilon) / codes.largest(arch, code)
    expected = smoothed * (1 / scale)
    assert_equal(out, (expected if codes.is_float(code) else np.rint(expected)).astype(out.dtype))
    if spec.save_yscale:
        assert_equal(scales, scale)


def configs(arch: str) -> list[dict[str, Any]]:
    listed = table(
        "n_per_block dtype out_dtype block_size vec save_yscale",
        (2048, "f16", "fp8e4m3", 256, 4, True),
        (1024, "bf16", "bf8e5m2", 64, 8, False),
        (2048, "f16", "i8", 256, 4, True),
        (768, "bf16", "i8", 128, 2, True),
        (4096, "f16", "i8", 512, 8, False),
        (512, "bf16", "i8", 64, 8, True),
        (4096, "bf16", "i8", 1024, 4, True),
    )
    return [config for config in listed if h.validate_quant_out_dtype(config["out_dtype"], arch)[0]]


SMOOTHQUANT = Family(
    "smoothquant",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 48, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.55, occupancy=7)},
)
