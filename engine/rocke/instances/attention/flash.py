"""Flash attention, forward, on the matrix cores. Q, K, V and the output are (batch, token, head, dimension).

Each of four waves keeps 16 queries in registers, while tiles of K and V pass through LDS. Both products are made
transposed: scores as (key, query) and the output as (dimension, query). A lane then serves one query throughout, so the
softmax's running maximum and sum are scalars, and the scores feed the second product without passing through LDS.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rocke import F32, I32, Family, IRBuilder, KernelDef, Value, VectorType, assert_close, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers import tiling as t
from rocke.helpers.tiling.encoding import Digit
from rocke.helpers.tiling.registers import join, lane_of, lanes_of
from rocke.instances.attention.reference import TOLERANCE, attend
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
from rocke.instances.matmul.loaders import Matrix, Staged, run_length
from rocke.instances.matmul.tiles import WAVES, copy_tile, deepest
from rocke.instances.parts.activations import LOG2_E
from rocke.instances.parts.teams import kernel

QUERIES, KEYS = 16, 32  # of a wave, and of a trip of its loop


class Head(NamedTuple):
    """The matrices of a workgroup's head."""

    q: Matrix
    k: Matrix
    v: Matrix
    out: Matrix


class Softmax(NamedTuple):
    """What a lane has of its query so far."""

    largest: Value
    total: Value  # of the weights
    sums: Value  # of the weighted values


def build(arch: str, dtype: str, head_dim: int, causal: bool) -> KernelDef:
    if head_dim not in (32, 64, 128):
        raise ValueError(f"head_dim is {head_dim}, but must be 32, 64 or 128")
    work = Workgroup(arch, dtype, head_dim, causal)
    work.store(work.over_the_keys())
    return work.b.kernel


class Workgroup:
    def __init__(self, arch: str, dtype: str, head_dim: int, causal: bool) -> None:
        self.arch = arch
        self.head_dim = head_dim
        self.element = dtype_to_ir_type(dtype)
        self.first = deepest(arch, (KEYS, QUERIES, head_dim), dtype)
        self.second = deepest(arch, (head_dim, QUERIES, KEYS), dtype)
        self.wave_size = self.first.wave_size

        self.b = b = kernel("flash_attention", WAVES * self.wave_size)
        pointers = [*(source(b, name, self.element) for name in "QKV"), destination(b, "out", self.element)]
        self.queries = size(b, "queries")
        self.keys = b.param("keys", I32, ge=self.queries if causal else 1)
        kv_heads = size(b, "kv_heads")
        group = size(b, "group")
        self.scale = b.fmul(b.param("scale", F32), b.const_f32(LOG2_E))
        self.thread = b.thread_id_x()
        self.head = self._find_head(pointers, kv_heads, group)

        corner = b.mul(b.block_id_x(), b.const_i32(WAVES * QUERIES))
        q0 = linear(b, b.div(self.thread, b.const_i32(self.wave_size)), QUERIES, corner)
        self.query = b.add(q0, b.mod(self.thread, b.const_i32(QUERIES)))
        self.q_part = self.head.q.loader(b, self.first.b_desc, (q0, 0))
        self.last_seen, self.end = self._visible_keys(corner, causal)
        self.minus_infinity = b.const_f32(-math.inf)

    def _find_head(self, pointers: list[Value], kv_heads: Value, group: Value) -> Head:
        b = self.b

        def one_head(pointer: Value, tokens: Value, heads: Value, head: Value) -> Matrix:
            stride = b.mul(heads, b.const_i32(self.head_dim))
            start = linear(b, b.mul(b.block_id_z(), tokens), stride, b.mul(head, b.const_i32(self.head_dim)))
            return Matrix(pointer, tokens, None, stride, start)

        head = b.block_id_y()
        q, out = (one_head(pointer, self.queries, b.mul(kv_heads, group), head) for pointer in pointers[::3])
        k, v = (one_head(pointer, self.keys, kv_heads, b.div(head, group)) for pointer in pointers[1:3])
        return Head(q, k, v, out)

    def _visible_keys(self, corner: Value, causal: bool) -> tuple[Value, Value]:
        """The last key that the lane's query sees, and the end of those that any query of the workgroup sees."""
        b = self.b
        last_key = b.sub(self.keys, b.const_i32(1))
        if not causal:
            return last_key, self.keys
        past = b.sub(self.keys, self.queries)
        last_seen = b.add(self.query, past)
        return last_seen, b.smin(self.keys, b.add(b.add(corner, b.const_i32(WAVES * QUERIES)), past))

    def over_the_keys(self) -> Softmax:
        b = self.b
        copy = copy_tile(KEYS, self.head_dim, self.element, self.wave_size)
        turned = copy.swap_dims(0, 1)
        k_uses = (t.reading(self.first.a_desc), t.writing(copy))
        v_uses = (t.reading(layout_of_values(self.first, self.second)), t.writing(turned))
        staged_k = Staged.for_uses(b, "k", self.arch, self.element, (KEYS, self.head_dim), k_uses)
        staged_v = Staged.for_uses(b, "v", self.arch, self.element, (self.head_dim, KEYS), v_uses)

        start = Softmax(self.minus_infinity, b.const_f32(0), b.zero_vec(F32, self.second.c_desc.register_count))
        loop = b.scf_for_iter(b.const_i32(0), self.end, b.const_i32(KEYS), list(start._asdict().items()))
        with loop as (k0, so_far):
            staged_k.store(b, self.head.k.loader(b, copy, (k0, 0)))
            staged_v.store(b, t.make_fragment(turned, self.element, self.head.v.loader(b, copy, (k0, 0)).value))
            b.sync_lds_only()
            b.scf_yield(*self._take_in(Softmax(*so_far), self._scores(staged_k, k0), staged_v))
        return Softmax(*loop.results)

    def _scores(self, staged_k: Staged, k0: Value) -> Value:
        """In base 2, and minus infinity for a key that the query does not see."""
        b = self.b
        first = self.first
        held = first.c_desc.register_count
        zeros = t.make_fragment(first.c_desc, F32, b.zero_vec(F32, held))
        products = first(b, staged_k.load(b, first.a_desc), self.q_part, zeros).value
        raw = b.vector_mul(products, b.vector_splat(self.scale, held))
        numbers = join(b, [key for key, _ in t.emit_positions(b, first.c_layout, self.thread, (k0, 0))])
        seen = b.vector_cmp("le", numbers, b.vector_splat(self.last_seen, held))
        return b.vector_select(seen, raw, b.vector_splat(self.minus_infinity, held))

    def _take_in(self, so_far: Softmax, scores: Value, staged_v: Staged) -> Softmax:
        """Every query sees key 0, so the maximum is finite from the first trip on."""
        b = self.b
        second = self.second
        held = self.first.c_desc.register_count
        largest = b.fmax(so_far.largest, over_a_query(b, b.vector_reduce_max(scores), b.fmax, self.wave_size))
        fade = b.exp2_fast(b.fsub(so_far.largest, largest))
        below = b.vector_sub(scores, b.vector_splat(largest, held))
        weights = join(b, [b.exp2_fast(b.vec_extract(below, register)) for register in range(held)])

        v_layout, p_part = as_operand(b, b.vec_cast_f32_to(weights, self.element), self.first, second)
        faded = b.vector_mul(so_far.sums, b.vector_splat(fade, second.c_desc.register_count))
        sums = second(b, staged_v.load(b, v_layout), p_part, t.make_fragment(second.c_desc, F32, faded))
        b.sync_lds_only()  # the next trip overwrites the tiles
        return Softmax(largest, b.fma(so_far.total, fade, b.vector_sum(weights)), sums.value)

    def store(self, softmax: Softmax) -> None:
        b = self.b
        out = self.head.out
        kept = self.second.c_desc.register_count
        share = b.vector_splat(b.rcp(over_a_query(b, softmax.total, b.fadd, self.wave_size)), kept)
        result = b.vec_cast_f32_to(b.vector_mul(softmax.sums, share), self.element)
        run = run_length(self.second.c_desc, 0, self.element)
        with b.scf_if(b.cmp_lt(self.query, self.queries)):
            starts = t.emit_positions(b, self.second.c_layout, self.thread, (0, 0), every=run)
            for register, (dimension, _) in zip(range(0, kept, run), starts, strict=True):
                index = out.index(b, self.query, dimension)
                b.global_store_vN(out.pointer, index, lanes_of(b, result, register, run), run)


def over_a_query(b: IRBuilder, value: Value, combine: Callable[[Value, Value], Value], wave_size: int) -> Value:
    """Combine the lanes that serve one query, which lie 16 apart."""
    distances = [distance for distance in (16, 32) if distance < wave_size]
    return functools.reduce(lambda so_far, apart: combine(so_far, b.warp_shuffle_xor(so_far, apart)), distances, value)


def layout_of_values(first: t.TileMma, second: t.TileMma) -> t.TileDesc:
    """V as the second product's A, with its keys in the order of `as_operand`."""
    if second.traits.dims.R != 1:
        return second.a_desc
    weights = first.c_desc.swap_dims(0, 1).layout
    further_rows = Digit(0, second.subtiles[0], second.traits.m)
    digits = weights.thread_digits, [further_rows, *weights.register_digits]
    return t.TileDesc(second.a_desc.shape, t.WarpDistributionEncoding.from_digits(2, *digits))


def as_operand(b: IRBuilder, weights: Value, first: t.TileMma, second: t.TileMma) -> tuple[t.TileDesc, t.Fragment]:
    """A layout for V, and the first product's result as the second's B.

    The keys may come in any order that V shares, so as a rule no weight moves. But RDNA3 wants all keys in every lane,
    and its result has the even ones in the lower half of the wave and the odd ones in the upper.
    """
    v_layout = layout_of_values(first, second)
    if second.traits.dims.R == 1:
        return v_layout, t.make_fragment(first.c_desc.swap_dims(0, 1), second.b_dtype, weights)
    count = first.c_desc.register_count
    words = b.vec_bitcast(weights, VectorType(I32, count // 2))
    exchanged = [b.permlanex16(lane_of(b, words, word)) for word in range(count // 2)]
    others = b.vec_bitcast(join(b, exchanged), weights.type)
    lower = b.cmp_lt(b.lane_id(), b.const_i32(16))
    even, odd = b.select(lower, weights, others), b.select(lower, others, weights)
    in_turn = join(b, [lane_of(b, keys, register) for register in range(count) for keys in (even, odd)])
    return v_layout, t.make_fragment(second.b_desc, second.b_dtype, in_turn)


# Batch, queries, keys, heads of K, query heads for each, and the scale. The last overflows a naive softmax.
PROBLEMS = ((1, 70, 103, 1, 2, 0.7), (2, 5, 9, 3, 2, 0.4), (1, 19, 65, 2, 1, 60.0))


def check(run: Run, arch: str, dtype: str, head_dim: int, causal: bool) -> None:
    for batch, queries, keys, kv_heads, group, scale in PROBLEMS:
        q = random(dtype, batch, queries, kv_heads * group, head_dim)
        k, v = (random(dtype, batch, keys, kv_heads, head_dim, seed=seed) for seed in (1, 2))
        out = unwritten(dtype, *q.shape)
        grid = (blocks(queries, WAVES * QUERIES), kv_heads * group, batch)
        run(q, k, v, out, queries, keys, kv_heads, group, scale, grid=grid, block=WAVES * TARGETS[arch].wave_size)
        assert_close(out, attend(q, k, v, scale, causal), rtol=0, atol=TOLERANCE[dtype])


CONFIGS: list[dict[str, Any]] = [
    {"dtype": dtype, "head_dim": head_dim, "causal": causal}
    for head_dim in (32, 64)
    for dtype in ("f16", "bf16")
    for causal in (True, False)
]
FLASH_ATTENTION = Family(
    "flash_attention",
    build,
    archs=DEFAULT_TARGETS,
    configs=CONFIGS,
    check=check,
    budget={**NO_SPILLS, "vgprs": 184, **counters(conflicts=0, coalescing=0.15, occupancy=3)},
)
