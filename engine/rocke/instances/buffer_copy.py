"""Copy through buffer descriptors. Their range check handles the ragged end, so the kernel has no branch."""

from rocke import F32, Family, IRBuilder, KernelDef, assert_close
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, destination, linear, random, size, source, unwritten

BLOCK, STEPS = 256, 4


def build(arch: str, words: int) -> KernelDef:
    b = IRBuilder(f"buffer_copy_x{words}")
    x, out = source(b, "x", F32), destination(b, "out", F32)
    # Targets differ on a vector that straddles the end of its buffer, so none may.
    byte_count = size(b, "byte_count", multiple_of=4 * words)
    from_x, to_out = b.buffer_rsrc(x, byte_count), b.buffer_rsrc(out, byte_count)

    # The whole offset goes in voffset, because not every target counts soffset in the range check.
    first, zero = linear(b, b.block_id_x(), BLOCK * STEPS, b.thread_id_x()), b.const_i32(0)
    offsets = [linear(b, first, 4 * words, 4 * words * BLOCK * step) for step in range(STEPS)]
    loaded = [b.buffer_load_vN(from_x, offset, zero, F32, words) for offset in offsets]
    for offset, value in zip(offsets, loaded, strict=True):
        b.buffer_store_vN(to_out, offset, zero, value)
    return b.kernel


def check(run: Run, arch: str, words: int) -> None:
    count = 2500 * words
    x, out = random("f32", count), unwritten("f32", count)
    run(x, out, x.nbytes, grid=blocks(count, words * BLOCK * STEPS), block=BLOCK)
    assert_close(out, x, rtol=0, atol=0)


BUFFER_COPY = Family(
    "buffer_copy",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"words": 1}, {"words": 4}],
    check=check,
    budget={**NO_SPILLS, "vgprs": 32},
)
