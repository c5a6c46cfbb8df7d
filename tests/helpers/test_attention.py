import dataclasses

import numpy as np
import pytest

import rocke
from rocke import F32, I32
from rocke import helpers as h
from rocke.helpers.elements import load
from tests.helpers.support import emulated, pointers, results, whole_numbers


@emulated
def test_a_windowed_and_capped_softmax_over_a_paged_cache(b):
    """Each thread is a query. The first keys are masked for most of them, and all are for the last."""
    (scores, cache, table), query, context = pointers(b, F32, F32, I32), b.thread_id_x(), b.const_i32(2)
    paged, masked = rocke.PagedKvDescriptor(4, 8, 2, 1, 1), b.const_f32(-np.inf)
    state = rocke.OnlineSoftmaxState(masked, b.const_f32(0), b.const_f32(0))
    for key in range(12):
        at = b.const_i32(key)
        base = paged.block_base_from_table(
            b, block_table=table, seq_idx=1, tile_idx=key // 4, block_table_stride=3, kv_head=1
        )
        value = load(b, cache, b.add(base, paged.offset(b, 0, key % 4, 0, 0)))
        seen = b.land(rocke.causal_mask(b, at, context, query), rocke.sliding_window_mask(b, at, context, query, 5))
        score = rocke.apply_softcap_scalar(b, load(b, scores, at), b.const_f32(3))
        state = state.update(b, b.select(seen, score, masked), value)
    x, memory, blocks = whole_numbers("f32", 12), whole_numbers("f32", 5, 4, 2), np.int32([[0, 0, 0], [4, 0, 2]])
    [found] = results(b, [state.normalize(b)], x, memory, blocks)
    distance = np.arange(2, 66)[:, None] - np.arange(12)
    weights = np.where((distance >= 0) & (distance < 5), 2 ** (3 * np.tanh(x / 3.0)), 0)
    expected = weights @ memory[blocks[1], :, 1].ravel() / np.maximum(weights.sum(1), 1e-30)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


PROBLEM = {
    "head_size": 128,
    "sliding_window": 0,
    "all_decode": True,
    "max_seqlen_q": 1,
    "max_seqlen_k": 513,
    "num_2d_prgms": 480,
}


@pytest.mark.parametrize(
    ("change", "is_2d"),
    [({}, False), ({"sliding_window": 1}, True), ({"max_seqlen_k": 512}, True), ({"num_2d_prgms": 481}, True)],
)
def test_the_choice_of_kernel(change, is_2d):
    assert h.use_2d_kernel(**PROBLEM | change, target_num_prgms=480) == is_2d


@pytest.mark.parametrize(
    ("change", "group", "config"),
    [
        ({}, 4, (16, 4, 32, 2, 3, 2)),
        ({"head_size": 256}, 24, (32, 1, 32, 2, 2, 2)),
        ({"all_decode": False, "max_seqlen_q": 255}, 3, (16, 5, 64, 2, 1, 2)),
        ({"all_decode": False, "max_seqlen_q": 256}, 8, (128, 16, 64, 4, 1, 2)),
    ],
)
def test_the_2d_config(change, group, config):
    assert (
        dataclasses.astuple(h.select_2d_config(**PROBLEM | change, block_size=32, num_queries_per_kv=group)) == config
    )


@pytest.mark.parametrize(
    ("page", "programs", "segments", "warps"), [(16, 480, 16, 1), (32, 480, 8, 1), (32, 14, 64, 2), (32, 1, 128, 2)]
)
def test_the_3d_config(page, programs, segments, warps):
    parts, merge = h.select_3d_config(
        head_size=64, block_size=page, element_size=2, max_seqlen_k=4096, target_num_prgms=480, num_2d_prgms=programs
    )
    assert (parts, merge) == (h.Attention3DConfig(page, segments, 2, 1), h.Attention3DConfig(page, segments, warps, 1))


def test_the_two_tensor_descriptors_are_where_rocke_has_them():
    assert rocke.TensorDescriptor is h.transforms.TensorDescriptor
    assert h.TensorDescriptor is h.tensor_view.TensorDescriptor
    assert rocke.MfmaAtom is h.MfmaAtom and not hasattr(rocke, "nothing")
