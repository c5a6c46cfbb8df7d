"""Parts of attention kernels: masks, a running softmax, a paged cache, and the choice between the 2D and 3D kernels.

A 2D kernel gives each block of queries one workgroup. A 3D kernel also splits the keys into segments, so that a few
long sequences can fill a GPU, and a second kernel merges the segments.
"""

from dataclasses import dataclass

from rocke.core.ir import IRBuilder, Value
from rocke.helpers.elements import Index, as_value, weighted_sum
from rocke.helpers.spec import ceil_div, next_power_of_two

_SHORT_CONTEXT, _LONG_PREFILL, _MOST_SEGMENTS = 512, 256, 128


def causal_mask(b: IRBuilder, key_pos: Value, context_len: Value, query_pos: Value) -> Value:
    """Whether the key is not after the query, which sits at `context_len + query_pos`."""
    return b.cmp_le(key_pos, b.add(context_len, query_pos))


def sliding_window_mask(
    b: IRBuilder, key_pos: Value, context_len: Value, query_pos: Value, sliding_window: Index
) -> Value:
    """Whether the key is less than a window before the query. This alone is not causal."""
    return b.cmp_lt(b.sub(b.add(context_len, query_pos), key_pos), as_value(b, sliding_window))


def apply_softcap_scalar(b: IRBuilder, score: Value, softcap: Value) -> Value:
    """softcap * tanh(score / softcap), which keeps a score between -softcap and softcap."""
    return b.fmul(softcap, b.tanh(b.fdiv(score, softcap)))


def softmax_shift(b: IRBuilder, largest: Value) -> Value:
    """What to take from scores before `exp2`: their maximum, or 0 while all are masked, as -inf - -inf is NaN."""
    return b.select(b.fcmp("ogt", largest, b.const_f32(float("-inf"))), largest, b.const_f32(0))


def softmax_share(b: IRBuilder, total: Value) -> Value:
    """1 / total, or 0 for a row that saw no key."""
    return b.select(b.fcmp("oeq", total, b.const_f32(0)), total, b.rcp(total))


@dataclass(frozen=True)
class OnlineSoftmaxState:
    """With weights exp2(score - m), `l_sum` sums the weights and `acc` the weighted values. Start at (-inf, 0, 0)."""

    m: Value
    l_sum: Value
    acc: Value

    def update(self, b: IRBuilder, score: Value, value: Value) -> "OnlineSoftmaxState":
        """The state after one more key, which has this score and this value."""
        return self.merge(b, OnlineSoftmaxState(score, b.const_f32(1), value))

    def merge(self, b: IRBuilder, other: "OnlineSoftmaxState") -> "OnlineSoftmaxState":
        """The state over the keys of both."""
        largest = b.fmax(self.m, other.m)
        shift = softmax_shift(b, largest)
        fade, weight = b.exp2(b.fsub(self.m, shift)), b.exp2(b.fsub(other.m, shift))
        total, sums = (
            b.fma(own, fade, b.fmul(weight, new)) for own, new in ((self.l_sum, other.l_sum), (self.acc, other.acc))
        )
        return OnlineSoftmaxState(largest, total, sums)

    def normalize(self, b: IRBuilder) -> Value:
        """The weighted mean of the values so far, or 0 if there was no key."""
        return b.fmul(self.acc, softmax_share(b, self.l_sum))


@dataclass(frozen=True)
class PagedKvDescriptor:
    """A cache of (block, token, head, dimension), with strides in elements. Its offsets have 32 bits."""

    block_size: int
    stride_0: int
    stride_1: int
    stride_2: int
    stride_3: int

    def offset(self, b: IRBuilder, physical_block: Index, token_in_block: Index, kv_head: Index, dim: Index) -> Value:
        """The index of one element in the cache."""
        strides = self.stride_0, self.stride_1, self.stride_2, self.stride_3
        return weighted_sum(b, (physical_block, token_in_block, kv_head, dim), strides)

    def block_base_from_table(
        self,
        b: IRBuilder,
        *,
        block_table: Value,
        seq_idx: Index,
        tile_idx: Index,
        block_table_stride: Index,
        kv_head: Index,
    ) -> Value:
        """The offset of one head's first element in block `tile_idx` of a sequence."""
        block = b.global_load_i32(block_table, weighted_sum(b, [seq_idx], [block_table_stride], tile_idx))
        return self.offset(b, block, 0, kv_head, 0)


@dataclass(frozen=True)
class Attention2DConfig:
    """The tile sizes and waves of a 2D kernel, as `select_2d_config` chooses them."""

    BLOCK_M: int  # rows of a workgroup: queries times the heads that share a head of K
    BLOCK_Q: int
    TILE_SIZE: int
    num_warps: int
    num_stages: int
    waves_per_eu: int = 2


@dataclass(frozen=True)
class Attention3DConfig:
    """The tile size, segments and waves of a 3D kernel, as `select_3d_config` chooses them."""

    TILE_SIZE: int
    NUM_SEGMENTS_PER_SEQ: int
    num_warps: int
    num_stages: int
    waves_per_eu: int = 2


def least_block_m(num_queries_per_kv: int) -> int:
    return max(16, next_power_of_two(num_queries_per_kv))


# The three rules take rocKE's keywords, of which each reads only some.
def use_2d_kernel(
    *,
    head_size: int,
    sliding_window: int,
    all_decode: bool,
    max_seqlen_q: int,
    max_seqlen_k: int,
    target_num_prgms: int,
    num_2d_prgms: int,
) -> bool:
    """Splitting the keys pays only if they are many, and the 2D kernel has too few workgroups to fill the GPU."""
    return sliding_window > 0 or max_seqlen_k <= _SHORT_CONTEXT or num_2d_prgms > target_num_prgms


def select_2d_config(
    *,
    block_size: int,
    head_size: int,
    sliding_window: int,
    all_decode: bool,
    max_seqlen_q: int,
    max_seqlen_k: int,
    num_queries_per_kv: int,
    num_2d_prgms: int,
) -> Attention2DConfig:
    """Choose a 2D kernel's sizes: one block of the cache at a time to decode, and more rows for a long prefill."""
    rows = least_block_m(num_queries_per_kv)
    tile = 64
    warps = 2
    stages = 1
    if all_decode:
        tile = block_size
        stages = 2 if head_size > 128 else 3
    if max_seqlen_q >= _LONG_PREFILL:
        rows = max(rows, 128)
        warps = 4
    return Attention2DConfig(rows, rows // num_queries_per_kv, tile, warps, stages)


def select_3d_config(
    *, head_size: int, block_size: int, element_size: int, max_seqlen_k: int, target_num_prgms: int, num_2d_prgms: int
) -> tuple[Attention3DConfig, Attention3DConfig]:
    """The configs of the kernel for the segments, and of the one that merges them."""
    least = 16 if block_size <= 16 else 8
    segments = min(max(next_power_of_two(ceil_div(target_num_prgms, num_2d_prgms)), least), _MOST_SEGMENTS)
    merging_warps = 1 if segments == least else 2
    return Attention3DConfig(block_size, segments, 2, 1), Attention3DConfig(block_size, segments, merging_warps, 1)
