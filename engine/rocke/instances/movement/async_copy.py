"""Reverse an array through LDS. While one tile is written out, the next is copied in without passing any register.

Each workgroup strides over the tiles with two stages of LDS. One barrier a trip says both that every wave's part of
this tile has landed, and that every wave has finished with the other stage.

| Loader | Targets | Addressed by | Waited for with |
|---|---|---|---|
| global | gfx9 | a pointer, and one place in LDS for the wave | vmcnt |
| buffer | gfx9 | a descriptor, likewise | vmcnt |
| marked | gfx9, from llvm23 | a descriptor, likewise | asyncmark |
| per_lane | gfx1250 | a pointer, and a place in LDS for each lane | asynccnt |
"""

from collections.abc import Callable
from typing import Any

from rocke import F32, Family, IRBuilder, KernelDef, Value
from rocke.core.arch import ArchTarget
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, linear, random, size, source, unwritten
from rocke.instances.parts.access import Span
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.teams import kernel

STAGES = 2
WAITS: dict[str, Callable[[IRBuilder], None]] = {
    "global": lambda b: b.s_waitcnt(vmcnt=0),
    "buffer": lambda b: b.s_waitcnt(vmcnt=0),
    "marked": IRBuilder.wait_asyncmark,
    "per_lane": IRBuilder.s_wait_asynccnt,
}


def build(arch: str, loader: str, words: int, block: int) -> KernelDef:
    b = kernel(f"reverse_by_{loader}_copy", block)
    x = source(b, "x", F32)
    out = destination(b, "out", F32)
    vectors, workgroups = size(b, "vectors"), size(b, "workgroups")
    stages = b.smem_alloc(F32, [STAGES * block * words], "stages")
    thread = b.thread_id_x()
    zero = b.const_i32(0)
    width = b.const_i32(words)
    vector_bytes = b.const_i32(4 * words)

    def fetch(tile: Value, stage: Value) -> None:
        vector = b.add(tile, thread)
        slot = linear(b, stage, block, thread)
        if loader == "per_lane":
            with b.scf_if(b.cmp_lt(vector, vectors)):
                b.global_load_async_to_lds(x, b.mul(vector, width), stages, [b.mul(slot, width)], width_bytes=4 * words)
            return
        offset = b.mul(vector, vector_bytes)
        place = b.smem_ptr_add(b.smem_addr_of(stages), b.mul(b.readfirstlane(slot), vector_bytes))
        if loader == "global":
            with b.scf_if(b.cmp_lt(vector, vectors)):
                b.global_load_lds(x, offset, place, 4 * words)
        else:  # the descriptor checks the bound
            copy = b.async_buffer_load_lds if loader == "buffer" else b.buffer_load_lds_async
            copy(b.buffer_rsrc(x, b.mul(vectors, vector_bytes)), place, offset, zero, words)
        if loader == "marked":
            b.asyncmark()

    first = b.mul(b.block_id_x(), b.const_i32(block))
    stride = b.mul(workgroups, b.const_i32(block))
    mirrored = b.sub(b.const_i32(block - 1), thread)
    last = b.sub(vectors, b.const_i32(1))
    fetch(first, zero)
    with b.scf_for_iter(first, vectors, stride, [("stage", zero)], "tile") as (tile, (stage,)):
        WAITS[loader](b)
        b.sync_lds_only()
        other = b.xor(stage, b.const_i32(1))
        fetch(b.add(tile, stride), other)
        vector = b.add(tile, mirrored)
        with b.scf_if(b.cmp_lt(vector, vectors)):
            data = b.smem_load_vN_f32(stages, b.mul(linear(b, stage, block, mirrored), width), n=words)
            values = [b.vec_extract(data, lane) for lane in reversed(range(words))]
            Span(b, b.mul(b.sub(last, vector), width), words).store(out, values)
        b.scf_yield(other)
    return b.kernel


def check(run: Run, arch: str, loader: str, words: int, block: int) -> None:
    grid = 3
    for vectors in (10 * block + 77, block + 1):
        x = random("f32", vectors * words)
        out = unwritten("f32", vectors * words)
        run(x, out, vectors, grid, grid=grid, block=block)
        assert_equal(out, x[::-1])


def configs(arch: str) -> list[dict[str, Any]]:
    memory = ArchTarget.from_gfx(arch).memory
    if memory.has_async_global_lds:
        kinds = [("per_lane", words) for words in (4, 2, 1)]
    else:
        widths = [words for words in (4, 1) if words <= memory.async_lds_max_dwords]
        kinds = [(loader, words) for loader in ("global", "buffer", "marked") for words in widths]
    return table("loader words block", *((*kind, block) for block in (256, 512) for kind in kinds))


def refusals(arch: str, flavor: str, loader: str, **config: int) -> type[Exception] | None:
    return ValueError if loader == "marked" and flavor in ("llvm20", "llvm22") else None


ASYNC_COPY = Family(
    "async_copy",
    build,
    archs=[arch for arch in DEFAULT_TARGETS if configs(arch)],
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 16384, **counters(conflicts=0, coalescing=0.6, occupancy=8)},
    refusals=refusals,
)
