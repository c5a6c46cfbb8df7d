"""Unified attention: prefill and decode in one kernel, over a paged cache of any size, on the matrix cores.

Q and the output are (token, query head, dimension), with the sequences packed. K and V are (page, token, KV head,
dimension). A sequence's queries line up with its last keys, and see no later key. A workgroup takes `block_m` rows,
each a query and one of the heads that share a KV head.

The 2D kernel passes over all the keys of its rows. The 3D kernel passes over one segment of them, and leaves its
maximum, its sum of weights and its undivided sums in f32, for the merge kernel. `unified_launch` chooses between them.
"""

import math
from dataclasses import KW_ONLY, dataclass

from rocke import F32, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke import helpers as h
from rocke.data.targets import TARGETS
from rocke.helpers.activations import LN2, LOG2E
from rocke.helpers.attention import least_block_m
from rocke.helpers.elements import add, guarded, load, unpack
from rocke.helpers.quant import CODES
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.attention import tiled
from rocke.instances.attention.tiled import RESIDENT, RUN, STREAMED, Products, Softmax
from rocke.instances.common import linear, specs, split
from rocke.instances.parts import ragged

Parameters = dict[str, Value]


@dataclass(frozen=True)
class _TiledSpec:
    head_size: int
    block_size: int  # the tokens in a page
    num_query_heads: int
    num_kv_heads: int
    dtype: str
    use_sinks: bool = False  # one more logit for each query head, whose value is zero
    sliding_window: int = 0  # 0 for none
    has_softcap: bool = False
    _: KW_ONLY
    use_alibi: bool = False
    use_qq_bias: bool = False  # an f32 for each pair of a sequence's queries, as far as the square table reaches
    use_fp8: bool = False  # the cache holds fp8 in the target's dialect, to be multiplied by k_scale and v_scale
    block_m: int | None = None  # by default the least that holds one query

    @property
    def group(self) -> int:
        return self.num_query_heads // self.num_kv_heads

    @property
    def rows(self) -> int:
        return self.block_m or least_block_m(self.group)

    @property
    def block_q(self) -> int:
        return self.rows // self.group

    def threads(self, arch: str) -> int:
        return self.rows // RESIDENT * TARGETS[arch].wave_size

    def _name(self, prefix: str, *parts: str) -> str:
        sizes = (
            f"d{self.head_size}",
            f"p{self.block_size}",
            f"h{self.num_query_heads}x{self.num_kv_heads}",
            f"m{self.rows}",
        )
        flags = {"sinks": self.use_sinks, f"w{self.sliding_window}": self.sliding_window, "cap": self.has_softcap}
        flags |= {"alibi": self.use_alibi, "bias": self.use_qq_bias, "fp8": self.use_fp8}
        return h.kernel_name_join(prefix, self.dtype, *sizes, *parts, flags=flags)


@dataclass(frozen=True)
class UnifiedAttention2DTiledSpec(_TiledSpec):
    def kernel_name(self) -> str:
        return self._name("unified_attention_2d")


@dataclass(frozen=True)
class UnifiedAttention3DTiledSpec(_TiledSpec):
    num_segments: int = 8

    def kernel_name(self) -> str:
        return self._name("unified_attention_3d", f"s{self.num_segments}")


TiledSpec = UnifiedAttention2DTiledSpec | UnifiedAttention3DTiledSpec


@dataclass(frozen=True)
class UnifiedAttentionReduceTiledSpec:
    head_size: int
    dtype: str
    num_segments: int = 8

    def kernel_name(self) -> str:
        return h.kernel_name_join("unified_attention_merge", self.dtype, f"d{self.head_size}", f"s{self.num_segments}")


def is_valid_spec(spec: TiledSpec | UnifiedAttentionReduceTiledSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    problem = (
        tiled.matrix_problem(arch, spec.dtype)
        or specs.one_of("head_size", spec.head_size, tiled.HEAD_SIZES)
        or specs.at_least(1, num_segments=getattr(spec, "num_segments", 1))
    )
    if problem or isinstance(spec, UnifiedAttentionReduceTiledSpec):
        return specs.verdict(problem)
    if problem := tiled.heads_problem(spec.num_query_heads, spec.num_kv_heads):
        return False, problem
    return specs.verdict(
        specs.at_least(1, block_size=spec.block_size),
        specs.at_least(0, sliding_window=spec.sliding_window),
        specs.one_of("block_m", spec.rows, (16, 32, 64, 128)),
        specs.at_least(spec.group, block_m=spec.rows),
        specs.unless(not spec.use_fp8 or bool(TARGETS[arch].fp8), f"{arch} cannot convert fp8"),
    )


def unified_attention_signature(spec: TiledSpec) -> Signature:
    """A pointer that the spec does not use may be null."""
    is_2d = isinstance(spec, UnifiedAttention2DTiledSpec)
    return specs.signature(
        (f"*{spec.dtype}", "output_ptr") if is_2d else ("*f32", "segment_sums_ptr segment_max_ptr segment_total_ptr"),
        (f"*{spec.dtype}", "query_ptr"),
        ("*fp8e4m3" if spec.use_fp8 else f"*{spec.dtype}", "key_cache_ptr value_cache_ptr"),
        (f"*{spec.dtype}", "sink_ptr"),
        ("*i32", "block_tables_ptr seq_lens_ptr"),
        ("*f32", "alibi_slopes_ptr qq_bias_ptr"),
        ("*i32", "query_start_len_ptr"),
        ("f32", "scale k_scale v_scale out_scale softcap"),
        ("i32", "num_seqs block_table_stride qq_bias_stride"),
    )


def unified_attention_grid(total_q: int, num_seqs: int, spec: TiledSpec) -> tuple[int, int, int]:
    blocks = ragged.block_count(total_q, num_seqs, spec.block_q)
    if isinstance(spec, UnifiedAttention2DTiledSpec):
        return spec.num_kv_heads, blocks, 1
    return blocks, spec.num_kv_heads, spec.num_segments


class _Workgroup:
    """The rows of one workgroup, and the keys that any of them sees."""

    def __init__(self, b: IRBuilder, p: Parameters, spec: TiledSpec, arch: str, index: Value, kv_head: Value) -> None:
        self.b = b
        self.p = p
        self.spec = spec
        self.kv_head = kv_head
        self.block = block = ragged.own_block(b, index, p["num_seqs"], spec.block_q, p["query_start_len_ptr"])
        self.tiles = Products(b, arch, spec.dtype, spec.head_size, spec.head_size, spec.rows // RESIDENT)
        query, head = split(b, self.tiles.row, spec.group)
        self.query = b.add(block.corner, query)
        self.head = linear(b, kv_head, spec.group, head)
        last = b.smin(add(b, block.corner, spec.block_q), block.length)
        self.has_row = b.cmp_lt(self.query, last)
        self.row = linear(b, b.add(block.start, self.query), spec.num_query_heads, self.head)  # among those of Q
        self.context = b.sub(load(b, p["seq_lens_ptr"], block.item), block.length)
        self.begin = b.const_i32(0)
        self.end = b.add(self.context, last)
        if spec.sliding_window:
            self.begin = b.smax(self.begin, add(b, self.context, block.corner, 1 - spec.sliding_window))

    def attend(self, begin: Value, end: Value) -> Softmax:
        b, p, spec = self.b, self.p, self.spec
        first_entry = b.mul(self.block.item, p["block_table_stride"])
        scale = b.fmul(p["scale"], p["k_scale"]) if spec.use_fp8 else p["scale"]
        slope = load(b, p["alibi_slopes_ptr"], self.head) if spec.use_alibi else None
        keys = self.tiles.rows_in_lds("keys")
        values = self.tiles.columns_in_lds("values")

        def stage(first: Value) -> None:
            with self.tiles.each_run(spec.head_size) as (row, column):
                key = b.add(first, row)
                zeros = b.zero_vec(self.tiles.dtype, RUN)
                k, v = guarded(b, b.cmp_lt(key, end), lambda: self._read(first_entry, key, column), [zeros, zeros])
                keys.put(b, row, column, k)
                values.put_down(b, column, row, v)

        def score(key: Value, dot: Value) -> tuple[Value, Value]:
            logit = b.fmul(dot, scale)
            seen = b.land(b.cmp_lt(key, end), h.causal_mask(b, key, self.context, self.query))
            if spec.sliding_window:
                seen = b.land(seen, h.sliding_window_mask(b, key, self.context, self.query, spec.sliding_window))
            if spec.has_softcap:
                logit = h.apply_softcap_scalar(b, logit, p["softcap"])
            if slope is not None:
                logit = b.fma(slope, b.sitofp_f32(b.sub(key, self.context)), logit)
            return b.fadd(logit, self._bias(key)) if spec.use_qq_bias else logit, seen

        query = self.tiles.resident(p["query_ptr"], b.mul(self.row, b.const_i32(spec.head_size)), self.has_row)
        return tiled.attend(self.tiles, query, keys, values, begin, end, stage, score)

    def _read(self, first_entry: Value, key: Value, column: Value) -> list[Value]:
        """A run of a key, and of its value. Every fp8 is exact as a 16-bit float, so the scales can wait."""
        b, p, spec = self.b, self.p, self.spec
        row = tiled.paged_row(b, p["block_tables_ptr"], first_entry, key, spec.block_size)
        place = row, spec.num_kv_heads * spec.head_size, linear(b, self.kv_head, spec.head_size, column)
        runs = [tiled.read_paged(b, p[cache], *place) for cache in ("key_cache_ptr", "value_cache_ptr")]
        if not spec.use_fp8:
            return runs
        return [
            b.vec_cast_f32_to(b.vec_pack(CODES["fp8"].decode(b, unpack(b, run)), F32), self.tiles.dtype) for run in runs
        ]

    def _bias(self, key: Value) -> Value:
        b = self.b
        side = self.p["qq_bias_stride"]
        column = self.b.sub(key, self.context)
        exists = b.land(b.cmp_lt(self.query, side), b.cmp_ult(column, side))
        return guarded(
            b, exists, lambda: [load(b, self.p["qq_bias_ptr"], linear(b, self.query, side, column))], [b.const_f32(0)]
        )[0]

    def sink(self) -> Value:
        return self.b.cast_to_f32(load(self.b, self.p["sink_ptr"], self.head))

    def output_scale(self) -> Value:
        return self.b.fmul(self.p["out_scale"], self.p["v_scale"]) if self.spec.use_fp8 else self.p["out_scale"]


def _declare(spec: TiledSpec, arch: str) -> tuple[IRBuilder, Parameters]:
    specs.require(spec, is_valid_spec(spec, arch))
    return specs.declare(
        spec.kernel_name(), spec.threads(arch), unified_attention_signature(spec), num_seqs=ragged.ITEM_COUNT
    )


def build_unified_attention_2d_tiled(spec: UnifiedAttention2DTiledSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch)
    group = _Workgroup(b, p, spec, arch, b.block_id_y(), b.block_id_x())
    softmax = group.attend(group.begin, group.end)
    if spec.use_sinks:
        softmax = softmax.with_sink(b, group.sink())
    with b.scf_if(group.has_row):
        group.tiles.store(
            p["output_ptr"], b.mul(group.row, b.const_i32(spec.head_size)), softmax.output(b, group.output_scale())
        )
    return b.kernel


def build_unified_attention_3d_tiled(spec: UnifiedAttention3DTiledSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch)
    group = _Workgroup(b, p, spec, arch, b.block_id_x(), b.block_id_y())
    segment = b.block_id_z()
    all_at_once = spec.num_segments * STREAMED
    trips = b.div(add(b, b.sub(group.end, group.begin), all_at_once - 1), b.const_i32(all_at_once))
    length = b.mul(trips, b.const_i32(STREAMED))
    begin = linear(b, segment, length, group.begin)
    softmax = group.attend(begin, b.smin(b.add(begin, length), group.end))
    if spec.use_sinks:  # the first segment counts it
        softmax = softmax.with_sink(
            b, b.select(b.cmp_eq(segment, b.const_i32(0)), group.sink(), b.const_f32(-math.inf))
        )
    with b.scf_if(group.has_row):
        at = linear(b, group.row, spec.num_segments, segment)
        sums = tiled.times(b, softmax.sums, group.output_scale())
        group.tiles.store(p["segment_sums_ptr"], b.mul(at, b.const_i32(spec.head_size)), sums)
        with b.scf_if(group.tiles.speaks_for_row()):
            b.store(b.fmul(softmax.largest, b.const_f32(LN2)), p["segment_max_ptr"], at)
            b.store(softmax.total, p["segment_total_ptr"], at)
    return b.kernel


def unified_attention_reduce_signature(spec: UnifiedAttentionReduceTiledSpec) -> Signature:
    return specs.signature(
        (f"*{spec.dtype}", "output_ptr"), ("*f32", "segment_sums_ptr segment_max_ptr segment_total_ptr")
    )


def build_unified_attention_reduce_tiled(
    spec: UnifiedAttentionReduceTiledSpec, arch: str = specs.DEFAULT_ARCH
) -> KernelDef:
    """The merge. Launch a workgroup for each token and query head, with a thread for each dimension."""
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), spec.head_size, unified_attention_reduce_signature(spec))
    row = b.block_id_x()
    dimension = b.thread_id_x()
    zero = b.const_f32(0)
    start = [("largest", b.const_f32(-math.inf)), ("total", zero), ("sum", zero)]
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(spec.num_segments), b.const_i32(1), start, "segment")
    with loop as (segment, carried):
        at = linear(b, row, spec.num_segments, segment)
        largest = b.fmul(load(b, p["segment_max_ptr"], at), b.const_f32(LOG2E))
        total = load(b, p["segment_total_ptr"], at)
        part = h.OnlineSoftmaxState(
            largest, total, load(b, p["segment_sums_ptr"], linear(b, at, spec.head_size, dimension))
        )
        merged = h.OnlineSoftmaxState(*carried).merge(b, part)
        b.scf_yield(merged.m, merged.l_sum, merged.acc)
    result = b.cast_f32_to(h.OnlineSoftmaxState(*loop.results).normalize(b), dtype_to_ir_type(spec.dtype))
    b.store(result, p["output_ptr"], linear(b, row, spec.head_size, dimension))
    return b.kernel
