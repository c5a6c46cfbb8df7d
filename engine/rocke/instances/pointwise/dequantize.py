"""out = scale * (code - zero point), where each group of adjacent codes has a scale. Only u8 has zero points."""

import numpy as np

from rocke import F32, I32, U8, Family, KernelDef, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, counters, destination, random, source, unwritten
from rocke.instances.parts.access import full_vector, load
from rocke.instances.parts.codes import CODES, numpy_type, supported
from rocke.instances.parts.data import assert_rounded, exact, ragged_count, table
from rocke.instances.parts.teams import grid_sweep, kernel

BLOCK = 256


def build(arch: str, code: str, dtype: str) -> KernelDef:
    b = kernel(f"dequantize_{code}", BLOCK)
    lanes = full_vector(dtype)
    (t, _, decode) = CODES[code]
    x = source(b, "x", t)
    out = destination(b, "out", dtype_to_ir_type(dtype))
    scales = source(b, "scales", F32)
    zero_points = source(b, "zero_points", U8) if code == "u8" else None
    group_size = b.param("group_size", I32, gt=0, multiple_of=lanes)
    for span in grid_sweep(b, BLOCK, lanes):
        group = b.div(span.first, group_size)
        values = decode(b, span.load(x))
        if zero_points is not None:
            zero_point = b.uitofp_f32(load(b, zero_points, group))
            values = [b.fsub(value, zero_point) for value in values]
        scale = load(b, scales, group)
        span.store_f32(out, [b.fmul(value, scale) for value in values])
    return b.kernel


def check(run: Run, arch: str, code: str, dtype: str) -> None:
    grid = 3
    group_size = 40
    generator = np.random.default_rng(0)
    count = ragged_count(grid * BLOCK, full_vector(dtype))
    every_code = np.arange(256, dtype=np.uint8).view(numpy_type(arch, code))
    x = generator.choice(every_code[np.isfinite(every_code)], count)
    out = unwritten(dtype, count)
    scales = random("f32", blocks(count, group_size))
    zero_points = generator.integers(256 if code == "u8" else 1, size=scales.shape, dtype=np.uint8)
    factors = (scales, zero_points) if code == "u8" else (scales,)
    run(x, out, *factors, group_size, count, grid * BLOCK, grid=grid, block=BLOCK)
    group = np.arange(count) // group_size
    assert_rounded(out, scales[group] * (exact(x) - zero_points[group]), atol=0)


DEQUANTIZE = Family(
    "dequantize",
    build,
    archs=DEFAULT_TARGETS,
    configs=supported(
        table(
            "code dtype",
            ("fp8", "f16"),
            ("fp8", "bf16"),
            ("bf8", "f32"),
            ("u8", "f16"),
            ("u8", "bf16"),
            ("u8", "f32"),
            ("i8", "f16"),
            ("i8", "f32"),
        )
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 40, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.85, occupancy=7)},
)
