"""One step of decoding: each sequence has one new query, and its keys and values lie in the blocks of a paged cache.

Memory sets the pace, so this runs on the vector units. A workgroup serves one head of K and V, for all the query heads
that share it. Its threads form teams, in which each lane has 8 dimensions; each team takes tokens in turn and keeps a
softmax of its own, and at the end they merge in LDS. Every sequence has at least one token.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocke import F32, I32, Family, IRBuilder, KernelDef, Value, assert_close, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.elements import add
from rocke.helpers.tiling.registers import lanes_of
from rocke.instances.attention.paged_cache import RUN, PagedCache
from rocke.instances.attention.reference import TOLERANCE, attend
from rocke.instances.common import (
    NO_SPILLS,
    blocks,
    counters,
    destination,
    linear,
    random,
    size,
    source,
    split,
    unwritten,
)
from rocke.instances.parts.activations import LOG2_E
from rocke.instances.parts.teams import kernel
from rocke.runtime import Run

BLOCK = 128
HALF = RUN // 2  # the f32 in one access to LDS


def kernel_name(cache: PagedCache, group: int) -> str:
    sizes = "x".join(map(str, (*cache.block_shape[1:], group)))
    return f"paged_decode_{cache.dtype}_{sizes}_{cache.loader}{64 if cache.is_64_bit else 32}"


def build_decode(cache: PagedCache, group: int) -> KernelDef:
    """The kernel for `group` query heads to each head of the cache. It is the same for every target."""
    element = dtype_to_ir_type(cache.dtype)
    team_size = cache.head_dim // RUN
    heads = range(group)
    teams = BLOCK // team_size
    if not 1 <= group <= teams:
        raise ValueError(f"group is {group}, but must be 1 to {teams} for heads of {cache.head_dim} dimensions")
    b = kernel(kernel_name(cache, group), BLOCK)
    q, memory = source(b, "Q", element), source(b, "cache", element)
    table = source(b, "table", I32)
    lengths = source(b, "lengths", I32)
    out = destination(b, "out", element)
    table_stride = size(b, "table_stride")
    scale = b.fmul(b.param("scale", F32), b.const_f32(LOG2_E))

    kv_head = b.block_id_x()
    sequence = b.block_id_y()
    (team, lane) = split(b, b.thread_id_x(), team_size)
    first = b.mul(linear(b, sequence, cache.kv_heads, kv_head), b.const_i32(group * cache.head_dim))
    dimension = b.mul(lane, b.const_i32(RUN))
    places = [b.add(b.add(first, dimension), b.const_i32(head * cache.head_dim)) for head in heads]
    queries = [times(b, widened(b, b.global_load_vN(q, place, element, RUN)), scale) for place in places]

    empty = {"largest": b.const_f32(-math.inf), "total": b.const_f32(0), "sums": b.zero_vec(F32, RUN)}
    state = [(f"{name}{head}", value) for head in heads for name, value in empty.items()]
    loop = b.scf_for_iter(team, b.global_load_i32(lengths, sequence), b.const_i32(teams), state, "token")
    with loop as (token, carried):
        page, slot = split(b, token, cache.page)
        block = b.global_load_i32(table, linear(b, sequence, table_stride, page))
        k_run = linear(b, linear(b, slot, cache.kv_heads, kv_head), team_size, lane)
        v_run = b.add(k_run, b.const_i32(cache.page * cache.kv_heads * team_size))
        key, value = (widened(b, cache.read(b, memory, block, run)) for run in (k_run, v_run))
        updated: list[Value] = []
        for head in heads:
            score = b.vector_sum(b.vector_mul(queries[head], key))
            for bit in range(team_size.bit_length() - 1):
                score = b.fadd(score, b.warp_shuffle_xor(score, 1 << bit))
            updated += merged(b, Softmax(*carried[3 * head : 3 * head + 3]), score, None, value)
        b.scf_yield(*updated)

    # Neighbouring lanes put the halves of their runs side by side. Padding gives each head other banks than the last.
    shared = b.smem_alloc(F32, [group, 2 * BLOCK + team_size, HALF], "sums")
    pairs = b.smem_alloc(F32, [group, teams + 1, 2], "pairs")  # each team's maximum and total
    zero = b.const_i32(0)
    for head in heads:
        largest, total, sums = loop.results[3 * head : 3 * head + 3]
        for half in range(2):
            where = [b.const_i32(head), add(b, b.thread_id_x(), half * BLOCK), zero]
            b.smem_store_vN(shared, where, lanes_of(b, sums, half * HALF, HALF), HALF)
        with b.scf_if(b.cmp_eq(lane, zero)):
            b.smem_store_vN(pairs, [b.const_i32(head), team, zero], b.vec_pack([largest, total], F32), 2)
    b.sync_lds_only()

    with b.scf_if(b.cmp_lt(team, b.const_i32(group))):  # now a team takes a head
        merge = b.scf_for_iter(zero, b.const_i32(teams), b.const_i32(1), list(empty.items()), "other")
        with merge as (other, so_far):
            pair = b.smem_load_vN(pairs, team, other, zero, dtype=F32, n=2)
            thread = linear(b, other, team_size, lane)
            halves = (b.smem_load_vN(shared, team, add(b, thread, at), zero, dtype=F32, n=HALF) for at in (0, BLOCK))
            sums = b.vec_concat(*halves)
            b.scf_yield(*merged(b, Softmax(*so_far), b.vec_extract(pair, 0), b.vec_extract(pair, 1), sums))
        _, total, sums = merge.results
        place = linear(b, b.thread_id_x(), RUN, first)
        b.global_store_vN(out, place, b.vec_cast_f32_to(times(b, sums, b.rcp(total)), element), RUN)
    return b.kernel


class Softmax(NamedTuple):
    """Over some tokens, with weights exp2(score - largest): the sum of the weights, and of the weighted values."""

    largest: Value
    total: Value
    sums: Value


def merged(b: IRBuilder, old: Softmax, largest: Value, total: Value | None, sums: Value) -> Softmax:
    """`old` with further tokens. A `total` of None stands for one token, whose score is `largest`."""
    raised = b.fmax(old.largest, largest)
    fade, weight = (b.exp2_fast(b.fsub(each, raised)) for each in (old.largest, largest))
    added = weight if total is None else b.fmul(total, weight)
    weighted = b.vector_fma(old.sums, b.vector_splat(fade, RUN), times(b, sums, weight))
    return Softmax(raised, b.fma(old.total, fade, added), weighted)


def widened(b: IRBuilder, run: Value) -> Value:
    return b.vec_pack([b.cast_to_f32(b.vec_extract(run, each)) for each in range(RUN)], F32)


def times(b: IRBuilder, run: Value, factor: Value) -> Value:
    return b.vector_mul(run, b.vector_splat(factor, RUN))


def launch(
    run: Run,
    built_for: PagedCache,
    q: NDArray[Any],
    cache: NDArray[Any],
    table: NDArray[np.int32],
    lengths: NDArray[np.int32],
    scale: float,
) -> NDArray[Any]:
    """Attention for `q`, which is (sequence, head, dimension). A row of `table` lists a sequence's blocks.

    It raises ValueError, and launches nothing, if the kernel cannot address the whole cache, or a token is not in it.
    """
    group = q.shape[1] // built_for.kv_heads
    if q.shape != (wanted := (len(lengths), group * built_for.kv_heads, built_for.head_dim)):
        raise ValueError(f"q has the shape {q.shape}, but these lengths and this cache need {wanted}")
    if run.signature.name != (name := kernel_name(built_for, group)):
        raise ValueError(f"the loaded kernel is {run.signature.name}, but these arguments are for {name}")
    built_for.check(cache)
    _check_table(table, lengths, built_for.page, len(cache))
    out = unwritten(built_for.dtype, *q.shape)
    run(q, cache, table, lengths, out, table.shape[1], scale, grid=(built_for.kv_heads, len(q)), block=BLOCK)
    return out


def _check_table(table: NDArray[np.int32], lengths: NDArray[np.int32], page: int, count: int) -> None:
    """Past its row a sequence would read the next one's blocks, and a block outside the cache may read as zeros."""
    for sequence, (row, length) in enumerate(zip(table, lengths.tolist(), strict=True)):
        if not 1 <= length <= len(row) * page:
            raise ValueError(f"sequence {sequence} has {length} tokens, but must have 1 to {len(row) * page}")
        if outside := [block for block in row[: blocks(length, page)].tolist() if not 0 <= block < count]:
            raise ValueError(f"sequence {sequence} uses block {outside[0]}, but the cache has {count} blocks")


class Problem(NamedTuple):
    q: NDArray[Any]
    cache: NDArray[Any]
    table: NDArray[np.int32]
    lengths: NDArray[np.int32]
    scale: float

    def expected(self) -> NDArray[Any]:
        outputs = []
        for q, row, length in zip(self.q, self.table, self.lengths, strict=True):
            k, v = np.concatenate(self.cache[row], axis=1)[:, :length]
            outputs.append(attend(q[None], k, v, self.scale))
        return np.concatenate(outputs)


def problem(layout: PagedCache, group: int, cache_bytes: int, scale: float = 0.7) -> Problem:
    """Sequences whose blocks are shuffled over both ends of a cache. The rest is never touched, and takes no memory."""
    lengths = np.array([5, 3 * layout.page + 7, 2 * layout.page], np.int32)
    q = random(layout.dtype, len(lengths), layout.kv_heads * group, layout.head_dim)
    cache = np.zeros((blocks(cache_bytes, layout.block_bytes), *layout.block_shape), q.dtype)
    table = np.array([[-1, 5, -6, 4], [2, -3, 0, -2], [-4, 1, 3, -5]], np.int32) % len(cache)
    cache[table] = random(layout.dtype, *table.shape, *layout.block_shape)
    return Problem(q, cache, table, lengths, scale)


def build(arch: str, group: int, **cache: Any) -> KernelDef:
    return build_decode(PagedCache(kv_heads=3, **cache), group)


def check(run: Run, arch: str, group: int, **cache: Any) -> None:
    """The cache is as large as the kernel can address, or else over 4 GiB, so that a narrower offset would show."""
    layout = PagedCache(kv_heads=3, **cache)
    cache_bytes = layout.reach - layout.reach % layout.block_bytes if layout.reach else 2**32 + 2**20
    for scale in (0.7, 60.0):  # the second overflows a naive softmax
        given = problem(layout, group, cache_bytes, scale)
        assert_close(launch(run, layout, *given), given.expected(), rtol=0, atol=TOLERANCE[layout.dtype] / 2)


MANY = 1_000_000  # blocks, for which the loaders take 64-bit addresses
CONFIGS: list[dict[str, Any]] = [
    {"dtype": "f16", "head_dim": 64, "group": 2, "page": 16, "loader": "buffer", "blocks": MANY},
    {"dtype": "f16", "head_dim": 64, "group": 4, "page": 16, "loader": "buffer"},
    {"dtype": "bf16", "head_dim": 128, "group": 3, "page": 32, "loader": "global", "blocks": MANY},
    {"dtype": "f16", "head_dim": 128, "group": 1, "page": 16, "loader": "global"},
    {"dtype": "bf16", "head_dim": 32, "group": 2, "page": 32, "loader": "indexed"},
    {"dtype": "bf16", "head_dim": 32, "group": 4, "page": 16, "loader": "buffer", "blocks": MANY},
]
PAGED_DECODE = Family(
    "paged_decode",
    build,
    archs=DEFAULT_TARGETS,
    configs=CONFIGS,
    check=check,
    budget={**NO_SPILLS, "vgprs": 152, **counters(conflicts=0, coalescing=0.45, occupancy=2)},
)
