"""Copy through buffer descriptors. Their range check handles the ragged end, so the kernel has no branch.

Each thread issues all its `depth` loads before its first store, so that they are in flight together.
"""

from rocke import F32, Family, KernelDef
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    blocks,
    counters,
    destination,
    linear,
    random,
    size,
    source,
    unwritten,
)
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.teams import kernel

BLOCK = 256


def build(arch: str, words: int, depth: int) -> KernelDef:
    b = kernel("buffer_copy", BLOCK)
    x = source(b, "x", F32)
    out = destination(b, "out", F32)
    # Targets differ on a vector that straddles the end of its buffer, so none may.
    byte_count = size(b, "byte_count", multiple_of=4 * words)
    from_x, to_out = b.buffer_rsrc(x, byte_count), b.buffer_rsrc(out, byte_count)

    # The whole offset goes in voffset, because not every target counts soffset in the range check.
    first = b.mul(linear(b, b.block_id_x(), BLOCK * depth, b.thread_id_x()), b.const_i32(4 * words))
    offsets = [first, *(b.add(first, b.const_i32(4 * words * BLOCK * step)) for step in range(1, depth))]
    zero = b.const_i32(0)
    loaded = [b.buffer_load_vN(from_x, offset, zero, F32, words) for offset in offsets]
    for offset, value in zip(offsets, loaded, strict=True):
        b.buffer_store_vN(to_out, offset, zero, value)
    return b.kernel


def check(run: Run, arch: str, words: int, depth: int) -> None:
    count = (2 * BLOCK * depth + 77) * words
    x = random("f32", count)
    out = unwritten("f32", count)
    run(x, out, x.nbytes, grid=blocks(count, words * BLOCK * depth), block=BLOCK)
    assert_equal(out, x)


BUFFER_COPY = Family(
    "buffer_copy",
    build,
    archs=DEFAULT_TARGETS,
    configs=table("words depth", (4, 4), (4, 1), (2, 4), (1, 4), (1, 8)),
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.95, occupancy=8)},
)
