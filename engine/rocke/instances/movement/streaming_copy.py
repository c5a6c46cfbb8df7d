"""A non-temporal copy: data that will not be used again soon is kept from pushing other data out of the caches.

`streams` says which side that is: the source, the destination or both. Only gfx942 and gfx950 take the hint.
"""

from rocke import STREAMING_ARCHS, Family, KernelDef, TemporalHint, dtype_to_ir_type
from rocke.instances.common import NO_SPILLS, Run, counters, destination, random, source, unwritten
from rocke.instances.parts.access import full_vector
from rocke.instances.parts.data import assert_equal, ragged_count
from rocke.instances.parts.teams import grid_sweep, kernel

BLOCK = 256


def build(arch: str, dtype: str, streams: str) -> KernelDef:
    b = kernel("streaming_copy", BLOCK)
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    reads, writes = (
        TemporalHint.STREAMING if streams in (side, "both") else TemporalHint.DEFAULT
        for side in ("source", "destination")
    )
    for span in grid_sweep(b, BLOCK, lanes):
        if span.width == lanes:
            vector = b.global_load_vN(x, span.first, t, lanes, temporal_hint=reads)
            b.global_store_vN(out, span.first, vector, lanes, temporal_hint=writes)
        else:
            span.store(out, span.load(x))
    return b.kernel


def check(run: Run, arch: str, dtype: str, streams: str) -> None:
    grid = 3
    count = ragged_count(grid * BLOCK, full_vector(dtype))
    x = random(dtype, count)
    out = unwritten(dtype, count)
    run(x, out, count, grid * BLOCK, grid=grid, block=BLOCK)
    assert_equal(out, x)


STREAMING_COPY = Family(
    "streaming_copy",
    build,
    archs=STREAMING_ARCHS,
    configs=[
        {"dtype": dtype, "streams": streams}
        for dtype in ("f32", "bf16")
        for streams in ("both", "source", "destination")
    ],
    check=check,
    budget={**NO_SPILLS, "vgprs": 16, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.95, occupancy=8)},
)
