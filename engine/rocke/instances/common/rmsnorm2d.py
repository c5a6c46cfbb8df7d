"""Y = X * Gamma / sqrt(mean(X * X) + eps), with a workgroup to each row of `n_per_block`, which N must equal.

A thread keeps its share of the row in registers, unless that is too long, and then reads it twice.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import Family, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, random, specs
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.runtime import Run


@dataclass(frozen=True)
class RMSNorm2DSpec:
    n_per_block: int
    block_size: int = 256
    vec: int = 4
    dtype: str = "f16"
    save_inv_rms: bool = False  # in `dtype`
    wave_size: int = 64
    name: str = "rocke_rmsnorm2d"

    def kernel_name(self) -> str:
        sizes = f"N{self.n_per_block}", f"b{self.block_size}", f"v{self.vec}"
        return h.kernel_name_join(self.name, self.dtype, *sizes, flags={"inv_rms": self.save_inv_rms})


def is_valid_spec(spec: RMSNorm2DSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    return specs.verdict(
        specs.target_problem(arch, spec.wave_size),
        specs.io_problem(h.IOSpecRule(spec.dtype, spec.block_size, spec.vec, spec.n_per_block)),
    )


def rmsnorm2d_signature(spec: RMSNorm2DSpec) -> Signature:
    arrays = "X Gamma Y InvRms" if spec.save_inv_rms else "X Gamma Y"
    return specs.signature((f"*{spec.dtype}", arrays), ("i32", "M N"), ("f32", "eps"))


def rmsnorm2d_grid(m: int, spec: RMSNorm2DSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((m, 1))


def build_rmsnorm2d(spec: RMSNorm2DSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), spec.block_size, rmsnorm2d_signature(spec), N={"eq": spec.n_per_block})
    tid = b.thread_id_x()
    row = b.block_id_x()
    shape = (1, spec.n_per_block)
    x, gamma, y = (
        h.make_global_view(p[name], shape, h.io_ir_type(spec.dtype)).tile(shape, (at, 0))
        for name, at in (("X", row), ("Gamma", 0), ("Y", row))
    )
    share = spec.n_per_block // spec.block_size
    sweep: dict[str, Any] = {"tid": tid, "block_size": spec.block_size, "vec": spec.vec, "elems_per_thread": share}

    squares: list[Value] = []

    def add_squares(column: Value, values: list[Value]) -> None:
        squares.append(h.tree_reduce(b, b.fadd, [b.fmul(value, value) for value in values]))

    swept = h.sweep_row_chunks(b, x, **sweep, body=add_squares, cache=not h.row_norm_needs_two_pass(share))
    own = h.tree_reduce(b, b.fadd, squares)
    partials = b.smem_alloc_f32([spec.block_size // spec.wave_size], "partials")
    total = h.block_lds_reduce_with_wave_prologue(
        b, own, partials, tid, block_size=spec.block_size, wave_size=spec.wave_size
    )
    scale = b.rsqrt(b.fma(total, b.const_f32(1 / spec.n_per_block), p["eps"]))
    if spec.save_inv_rms:
        with b.scf_if(b.cmp_eq(tid, b.const_i32(0))):
            h.store_scalar_from_f32(b, p["InvRms"], row, scale, dtype=spec.dtype)

    def normalize(column: Value, chunk: int, cached: list[Value]) -> list[Value]:
        values = cached or x.load_vec_as_f32(b, 0, column, n=spec.vec)
        gains = gamma.load_vec_as_f32(b, 0, column, n=spec.vec)
        return [b.fmul(b.fmul(value, scale), gain) for value, gain in zip(values, gains, strict=True)]

    h.pass2_row_chunks(b, y, **sweep, body=normalize, cached_f32=swept.cached)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_rmsnorm2d(RMSNorm2DSpec(**config, wave_size=TARGETS[arch].wave_size), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = RMSNorm2DSpec(**config)
    rows = 5
    epsilon = 0.01
    x = random(spec.dtype, rows, spec.n_per_block)
    gamma = random(spec.dtype, spec.n_per_block)
    x[0] = 0
    x[1, -1] = 40
    y = run.device.empty(x.shape, NUMPY_TYPES[spec.dtype])
    saved = run.device.empty((rows, 1), NUMPY_TYPES[spec.dtype])
    outputs = [y, saved] if spec.save_inv_rms else [y]
    run(x, gamma, *outputs, *x.shape, epsilon, grid=rmsnorm2d_grid(rows, spec), block=spec.block_size)
    scale = 1 / np.sqrt(np.mean(exact(x) ** 2, axis=1, keepdims=True) + epsilon)
    assert_rounded(y, exact(x) * scale * exact(gamma), atol=0)
    if spec.save_inv_rms:
        assert_rounded(saved, scale, atol=0)


RMSNORM2D = Family(
    "rmsnorm2d",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "n_per_block block_size vec dtype save_inv_rms",
        (1536, 256, 2, "f16", True),
        (4096, 256, 4, "bf16", False),
        (512, 64, 8, "f16", False),
        (4608, 64, 8, "bf16", True),
        (2048, 1024, 2, "bf16", True),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 112, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.95, occupancy=4)},
)
