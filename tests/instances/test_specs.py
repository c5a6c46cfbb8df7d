"""The kernels that are built from specs: their reasons, and what no single launch of the gates shows."""

import dataclasses

import numpy as np
import pytest

from rocke import assert_close, instances
from rocke.helpers.spec import ptr_type_str
from rocke.instances.attention import mla, packed, unified, unified_checks
from rocke.instances.attention.unified_launch import (
    UnifiedAttentionProblem,
    run_unified_attention,
    supports_native_unified_attention,
)
from rocke.instances.common import (
    elementwise,
    mfma_gemm,
    moe_sorting,
    random,
    rmsnorm2d,
    smoothquant,
    topk_softmax,
    transpose,
)
from rocke.instances.matmul import grouped, moe_experts
from rocke.instances.parts.data import exact
from rocke.instances.recurrent import gdn_decode, kda_chunkwise
from rocke.instances.rows import layer_norm_backward
from rocke.runtime import open_device

emulated = pytest.mark.rocke(needs=["cpp"])

# A module's builder, a spec that it takes on gfx950, and changes that spoil the spec, each with words of its reason.
SPECS = {
    elementwise.build_elementwise: (
        elementwise.ElementwiseSpec("add"),
        {"op is 'cube'": {"op": "cube"}, "vec is 3": {"vec": 3}},
    ),
    rmsnorm2d.build_rmsnorm2d: (
        rmsnorm2d.RMSNorm2DSpec(1024),
        {"n_per_block is 1000": {"n_per_block": 1000}, "waves of 64": {"wave_size": 32}, "dtype": {"dtype": "f32"}},
    ),
    smoothquant.build_smoothquant: (
        smoothquant.SmoothQuantSpec(1024),
        {"elems_per_thread is 128": {"n_per_block": 32768}, "out_dtype is 'u8'": {"out_dtype": "u8"}},
    ),
    transpose.build_transpose2d: (
        transpose.Transpose2DSpec(),
        {"vec is 0": {"vec": 0}, "2048 threads": {"vec": 2}, "whole vectors": {"tile_m": 12}, "LDS": {"lds_pad": 2000}},
    ),
    topk_softmax.build_topk_softmax: (
        topk_softmax.TopkSoftmaxSpec(64, 4),
        {"k is 33": {"k": 33}, "must be 1 to 3": {"n_per_row": 3}, "block_size is 48": {"block_size": 48}},
    ),
    mfma_gemm.build_mfma_gemm: (
        mfma_gemm.MfmaGemmSpec(32, 32, 32),
        {"K is 48": {"K": 48}, "16 x 32": {"tile_n": 32}, "2..31 elements": {"M": 2**16, "N": 2**16}},
    ),
    moe_sorting.build_moe_sort_scatter: (
        moe_sorting.MoeSortingSpec(9, 2, 8),
        {"experts is 257": {"experts": 257}, "topk is 0": {"topk": 0}},
    ),
    unified.build_unified_attention_2d_tiled: (
        unified.UnifiedAttention2DTiledSpec(32, 16, 8, 2, "fp16"),
        {
            "evenly": {"num_kv_heads": 3},
            "head_size is 80": {"head_size": 80},
            "at least 32": {"num_query_heads": 64, "block_m": 16},
        },
    ),
    unified.build_unified_attention_3d_tiled: (
        unified.UnifiedAttention3DTiledSpec(32, 16, 8, 2, "bf16"),
        {"num_segments is 0": {"num_segments": 0}, "sliding_window is -1": {"sliding_window": -1}},
    ),
    packed.build_packed_attention_dq: (
        packed.PackedAttentionSpec(32, 2, 2),
        {"waves is 3": {"waves": 3}, "0 heads": {"num_kv_heads": 0}},
    ),
    mla.build_mla_prefill_fwd: (
        mla.MlaPrefillSpec(2, 64, 32, 64),
        {"r_kv is 40": {"r_kv": 40}, "d_v is 96": {"d_v": 96}},
    ),
    kda_chunkwise.build_kda_chunkwise: (
        kda_chunkwise.KdaChunkwiseSpec(32),
        {"chunk is 64": {"chunk": 64}, "head_v_dim is 96": {"head_v_dim": 96}},
    ),
    gdn_decode.build_gdn_decode: (
        gdn_decode.GdnDecodeSpec(2, 4),
        {"cannot share": {"num_k_heads": 3}, "gate_kind": {"gate_kind": "lstm"}},
    ),
    layer_norm_backward.build_layer_norm_backward: (
        layer_norm_backward.LayerNormBackwardSpec(512),
        {"max_columns is 9000": {"max_columns": 9000}},
    ),
}


@pytest.mark.parametrize("build", SPECS, ids=lambda build: build.__name__)
def test_a_wrong_spec_gets_its_reason_and_no_kernel(build):
    (spec, changes), is_valid_spec = SPECS[build], build.__globals__["is_valid_spec"]
    assert is_valid_spec(spec) == (True, "ok") and build(spec).body.ops
    wrong = [(dataclasses.replace(spec, **change), "gfx950", reason) for reason, change in changes.items()]
    for spoilt, arch, reason in [*wrong, (spec, "gfx999", "unknown target 'gfx999'")]:
        assert not is_valid_spec(spoilt, arch)[0]
        with pytest.raises(ValueError, match=f"^invalid {type(spec).__name__}: .*{reason}"):
            build(spoilt, arch)


@pytest.mark.parametrize(
    ("module", "spec", "arch", "reason"),
    [
        (mfma_gemm, mfma_gemm.MfmaGemmSpec(32, 32, 32), "gfx942", "kpack=True: gfx942 has no"),
        (rmsnorm2d, rmsnorm2d.RMSNorm2DSpec(1024), "gfx1151", "waves of 32"),
        (smoothquant, smoothquant.SmoothQuantSpec(1024, out_dtype="fp8e4m3"), "gfx90a", "use i8"),
        (
            unified,
            unified.UnifiedAttention2DTiledSpec(32, 16, 8, 2, "fp16", use_fp8=True),
            "gfx1151",
            "cannot convert fp8",
        ),
        (kda_chunkwise, kda_chunkwise.KdaChunkwiseSpec(chunk=32), "gfx942", "bytes of LDS"),
        (kda_chunkwise, kda_chunkwise.KdaChunkwiseSpec(), "gfx1250", "so short a chunk"),
    ],
    ids=list(range(6)),
)
def test_a_spec_may_suit_only_some_targets(module, spec, arch, reason):
    assert module.is_valid_spec(spec, "gfx950")[0]
    assert reason in module.is_valid_spec(spec, arch)[1]


def test_a_signature_lists_the_kernels_parameters_in_rockes_order():
    spec = smoothquant.SmoothQuantSpec(1024, "fp16")
    listed, kernel = smoothquant.smoothquant_signature(spec), smoothquant.build_smoothquant(spec)
    assert (
        [each["name"] for each in listed]
        == [each.name for each in kernel.params]
        == ["X", "SmScale", "QY", "YScale", "M", "N", "eps"]
    )
    assert [each["type"] for each in listed] == [*map(ptr_type_str, ("f16", "f32", "i8", "f32")), "i32", "i32", "f32"]


@pytest.fixture
def emulator():
    return open_device("gfx942", kind="emulator")


@emulated
def test_a_launch_with_other_sizes_than_the_specs_is_refused(emulator):
    run, x = emulator.load(rmsnorm2d.build_rmsnorm2d(rmsnorm2d.RMSNorm2DSpec(1024), "gfx942")), random("f16", 2, 2048)
    with pytest.raises(ValueError, match="'N'"):
        run(x, x[0].copy(), x.copy(), 2, 2048, 0.1, grid=2, block=256)


@emulated
@pytest.mark.parametrize("op", elementwise.OPERATIONS)
def test_every_elementwise_op(emulator, op):
    elementwise.check(emulator.load(elementwise.build("gfx942", op=op, vec=2)), "gfx942", op=op, vec=2)


# The quick gates run a family's first config alone, and these families' others are other kernels or other features.
VARIED = [
    instances.PACKED_ATTENTION_BACKWARD,
    instances.UNIFIED_ATTENTION_2D,
    instances.UNIFIED_ATTENTION_3D,
    instances.MOE_SORTING,
    instances.GDN_DECODE,
    instances.RMSNORM2D,
]


@emulated
@pytest.mark.parametrize(
    "case", [case for family in VARIED for case in family.cases if case.arch == "gfx942"], ids=lambda case: case.id
)
def test_every_config_of_a_varied_family_on_one_target(emulator, case):
    case.family.check(emulator.load(case.family.build(case.arch, **case.config)), case.arch, **case.config)


@emulated
def test_a_mixture_of_experts_from_logits_to_output(emulator):
    tokens, experts, topk, hidden, inner = 45, 6, 2, 40, 48
    router, sorting = topk_softmax.TopkSoftmaxSpec(experts, topk), moe_sorting.MoeSortingSpec(tokens, topk, experts, 64)
    logits, x, down = (
        random("f32", tokens, experts),
        random("f16", tokens, hidden),
        random("f16", experts, hidden, inner),
    )
    gate, up = (random("f16", experts, inner, hidden, seed=seed) for seed in (1, 2))
    ids, sorted_tokens, slots = np.zeros((3, tokens * topk), np.int32)
    weights, sorted_weights, out = (np.zeros(size, np.float32) for size in (tokens * topk, tokens * topk, x.shape))
    sorted_tokens, (histogram, offsets, counts, counter) = (
        sorted_tokens.copy(),
        (np.zeros(experts, np.int32) for _ in range(4)),
    )

    def launch(build, spec, *arguments, grid):
        emulator.load(build(spec, "gfx942"))(*arguments, grid=grid, block=64)

    launch(topk_softmax.build_topk_softmax, router, logits, weights, ids, tokens, experts, grid=tokens)
    over_pairs, outputs = moe_sorting.moe_sort_histogram_grid(sorting), (sorted_tokens, slots, sorted_weights)
    launch(moe_sorting.build_moe_sort_histogram, sorting, ids, histogram, ids.size, experts, grid=over_pairs)
    launch(moe_sorting.build_moe_sort_scan, sorting, histogram, offsets, counts, experts, grid=1)
    launch(
        moe_sorting.build_moe_sort_scatter,
        sorting,
        ids,
        weights,
        offsets,
        counter,
        *outputs,
        tokens,
        topk,
        experts,
        grid=over_pairs,
    )
    run, grid = (
        emulator.load(moe_experts.build("gfx942", "f16", 32, 1)),
        moe_experts.moe_experts_grid(ids.size, experts, inner, 32),
    )
    run(
        x,
        gate,
        up,
        down,
        offsets,
        counts,
        sorted_tokens,
        sorted_weights,
        out,
        experts,
        hidden,
        inner,
        grid=grid,
        block=256,
    )

    shares = np.exp(logits) * (logits >= np.sort(logits)[:, [-topk]])
    gates, ups = (np.einsum("th,eih->tei", exact(x), exact(each)) for each in (gate, up))
    each_expert = np.einsum("tei,ehi->teh", gates / (1 + np.exp(-gates)) * ups, exact(down))
    assert_close(out, np.einsum("te,teh->th", shares / shares.sum(1, keepdims=True), each_expert), rtol=0, atol=0.02)


def test_a_table_of_groups_refuses_what_the_kernel_cannot_take():
    for sizes, reason in (([(4, 4, 12)], "multiple of 8"), ([(2**16, 2**15, 8)], "32 bits")):
        with pytest.raises(ValueError, match=reason):
            grouped.group_table(sizes, (32, 32), "f16")


DECODE = UnifiedAttentionProblem(2, 2, 4, 2, 32, 32, 1, 530, "fp16", use_sinks=True, softcap=1.5, num_cus=4)


class TestUnifiedAttention:
    @emulated
    @pytest.mark.parametrize(("path", "launches"), [(None, 2), ("2d", 1)])
    def test_a_long_decode_is_split_and_merged_unless_told_otherwise(self, emulator, path, launches):
        batch = unified_checks.example(DECODE.spec(), "gfx942", lengths=((1, 530), (1, 40)))
        assert_close(
            run_unified_attention(emulator, DECODE, batch, path), unified_checks.expected(batch, 0), rtol=0, atol=5e-4
        )
        assert emulator.launches == launches

    def test_the_selector_reads_the_problem(self):
        assert (DECODE.num_queries_per_kv, DECODE.total_num_q_blocks_upper_bound, DECODE.spec().num_segments) == (
            2,
            2,
            8,
        )
        changes = [
            {},
            {"max_seqlen_k": 512},
            {"sliding_window": 9},
            {"total_q": 55},
            {"total_q": 56},
            {"target_ctas": 3},
        ]
        paths = [dataclasses.replace(DECODE, **each).select_path() for each in changes]
        assert paths == ["3d", "2d", "2d", "3d", "2d", "2d"]
        assert dataclasses.replace(DECODE, max_seqlen_q=256).spec("2d").rows == 128

    def test_the_caches_dialect_must_be_the_targets(self):
        fnuz = dataclasses.replace(DECODE, use_fp8=True, fp8_fnuz=True)
        assert [supports_native_unified_attention(fnuz, arch)[0] for arch in ("gfx942", "gfx950")] == [True, False]

    @pytest.mark.parametrize(
        ("change", "reason"),
        [
            ({"sinks": None}, "the shape of sinks is None"),
            ({"alibi_slopes": np.zeros(4, np.float32)}, "the shape of alibi_slopes"),
            ({"softcap": 0}, "has_softcap=True"),
            ({"k_scale": 2}, "for an fp8 cache"),
            ({"seqused_k": np.int32([65, 1])}, "has pages for 64"),
            ({"cu_seqlens_q": np.int32([0, 3, 2])}, "never fall"),
        ],
        ids=list(range(6)),
    )
    def test_a_batch_that_is_not_the_kernels_is_refused(self, change, reason):
        batch = unified_checks.example(DECODE.spec(), "gfx942", lengths=((1, 9), (1, 4)))
        with pytest.raises(ValueError, match=reason):
            dataclasses.replace(batch, **change).require_fit(DECODE.spec())
