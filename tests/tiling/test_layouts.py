"""Descriptors, layouts and their inspection. Expected maps are written out from the formulas in docs/tiling.md."""

import itertools

import numpy as np
import pytest

from rocke import F16, F32, FP4E2M1, FP6E2M3, I8, I32, TF32, Type, VectorType
from rocke.helpers import tiling as t
from rocke.helpers.tiling.encoding import forward_map
from tests.tiling.support import dense, kernel, launch, rows

WORKED = rows(4, thread_order=[1, 0])
EVERYTHING = t.make_tile_desc(
    shape=[48, 24],
    thread_tile=[2, 3],
    thread_dist=[4, 2],
    thread_order=[1, 0],
    thread_broadcast=[4, 8],
    wave_dist=[2, 2],
    wave_order=[1, 0],
    block_repeat=[3, 2],
    wave_size=64,
)


def everything(thread, register):
    w1, w0, t1, _, t0 = np.unravel_index(thread % 256, (2, 2, 2, 8, 4))
    r0, r1, e0, e1 = np.unravel_index(register, (3, 2, 2, 3))
    return ((r0 * 2 + w0) * 4 + t0) * 2 + e0, ((r1 * 2 + w1) * 2 + t1) * 3 + e1


def test_a_tensor_has_a_span_and_can_be_turned():
    tensor = t.make_tensor_desc([2, 3, 4], [100, 1, 10], F16)
    assert (tensor.rank, tensor.element_span) == (3, 133)
    assert tensor.permute([2, 0, 1]) == t.TensorDesc((4, 2, 3), (10, 100, 1), F16)
    assert t.check_gemm_shapes(dense(F16, 2, 5, 7), dense(F16, 2, 3, 7), dense(F32, 2, 5, 3)) is None


def test_the_formula():
    assert forward_map(WORKED.layout)[17, 2] == (1, 6)
    assert WORKED.layout == t.WarpDistributionEncoding((), ((16,), (4, 4)), ((2, 1),), ((0, 0),), (2,), (1,))
    slots = itertools.product(range(256), range(36))
    assert forward_map(EVERYTHING.layout) == {slot: everything(*slot) for slot in slots}


@pytest.mark.rocke(needs=["emulator"])
def test_emitted_coordinates_follow_the_formula_and_extra_waves_wrap():
    b, thread, out = kernel(I32)
    for axis, value in enumerate(t.emit_tensor_coordinates(b, EVERYTHING.layout, thread, 23)):
        b.store(value, out, b.add(b.mul(thread, b.const_i32(2)), b.const_i32(axis)))
    b.kernel.attrs["workgroup_size"] = 320
    found = np.full((320, 2), -1, np.int32)
    launch(b, found, block=320)
    assert found.tolist() == [list(everything(thread, 23)) for thread in range(320)]


@pytest.mark.rocke(needs=["emulator"])
def test_emitted_positions_add_the_origin_to_every_nth_register():
    b, thread, out = kernel(I32)
    registers = range(0, EVERYTHING.register_count, 5)
    values = sum(t.emit_positions(b, EVERYTHING.layout, thread, (1000, b.const_i32(500)), every=5), ())
    for place, value in enumerate(values):
        b.store(value, out, b.add(b.mul(thread, b.const_i32(len(values))), b.const_i32(place)))
    found = np.full((64, len(registers), 2), -1, np.int32)
    launch(b, found, block=64)
    expected = [[everything(thread, register) for register in registers] for thread in range(64)]
    assert (found - (1000, 500) == expected).all()


@pytest.mark.parametrize(("broadcast", "twin"), [(2, 32), ([1, 2], 1), ([32, 2], 32)])
def test_a_broadcast_makes_copies(broadcast, twin):
    held = forward_map(t.make_tile_desc(shape=[32], thread_dist=[32], thread_broadcast=broadcast, wave_size=64).layout)
    assert [lane for lane in range(64) if held[lane, 0] == (0,)] == [0, twin]


def test_swapping_axes_and_reordering_registers():
    swapped = EVERYTHING.swap_dims(0, 1)
    assert swapped.shape == (24, 48) and forward_map(swapped.layout)[77, 20] == everything(77, 20)[::-1]
    reordered = forward_map(EVERYTHING.reorder_registers([1, 2, 3, 0]).layout)
    assert [reordered[5, register] for register in range(4)] == [everything(5, old) for old in (0, 12, 24, 1)]


@pytest.mark.parametrize(
    ("dtype", "element", "count"), [(F16, F16, 16), (TF32, I32, 16), (FP4E2M1, I32, 2), (FP6E2M3, I32, 3)]
)
def test_a_fragment_is_held_in_its_storage_type(dtype, element, count):
    b, _ = kernel()
    fragment = t.make_fragment(rows(16), dtype)
    assert t.fill_fragment(b, fragment, 0) is None
    assert fragment.value.type is fragment.storage_type is VectorType(element, count)
    assert fragment != t.make_fragment(rows(16), dtype, fragment.value)
    with pytest.raises(AttributeError):
        fragment.dtype = F32


def test_describing_and_rendering_count_every_wave():
    assert t.describe(EVERYTHING.layout) == {
        "num_lanes": 256,
        "num_vector_items": 36,
        "num_repeat": 8,
        "matrix_major_size": 48,
        "matrix_minor_size": 24,
        "hierarchical_lengths": ((3, 2, 4, 2), (2, 2, 2, 3)),
        "replication_lengths": (8,),
    }
    forward = t.render_forward_map(WORKED.layout, axis_names=("M", "K")).splitlines()
    assert len(forward) == 3 + 64 and "(M, K)" in forward[0]
    assert forward[3 + 17].split() == ["17", "|", "1,4", "1,5", "1,6", "1,7"]
    inverse = t.render_inverse_map(WORKED.layout).splitlines()
    assert len(inverse) == 1 + 16 and inverse[1 + 1].split()[2 + 6] == "L17r2"
    assert t.render_inverse_map(EVERYTHING.layout).splitlines()[1 + 8].split()[2] == "L64r0"


def test_classifying_a_change_of_layout():
    source = t.make_tile_desc(shape=[2, 192], thread_tile=[2, 3], thread_dist=[1, 64], wave_size=64)
    target = source.reorder_registers([1, 0]).layout
    assert t.classify_transform(source.layout, target).permutation == (0, 2, 4, 1, 3, 5)
    assert t.classify_transform(rows(4).layout, WORKED.layout).tier == "cross_lane"
    by_lane = {(0, 0): (0,), (0, 1): (1,), (1, 0): (2,), (1, 1): (3,)}
    assert t.classify_transform(by_lane, by_lane | {(1, 0): (3,), (1, 1): (2,)}).permutation is None
    assert [t.reorder_between(source.layout, target, pack=pack).vperm_per_lane for pack in (1, 2)] == [0, 3]
    assert t.reorder_between(target, target, pack=2) is None
    edges = [{}, {"tgt": source.layout}, {"tgt": target}, {"to_space": "lds"}, {"relabel": True}]
    kinds = [t.describe_edge(source.layout, **edge)[0] for edge in edges]
    assert kinds == ["identity", "identity", "reorder", "reposition", "relabel"]


def test_cooperative_tiles():
    widths = [t.cooperative_load_width(*sizes) for sizes in ((128, 32, 4), (32, 16, 4), (24, 16, 4))]
    assert widths == [8, 2, None]
    tile = t.cooperative_load_desc(128, 32, 4, vw=8)
    assert forward_map(tile.layout)[64 * 3 + 16 * 2 + 5, 8 + 3] == (5 * 8 + 3, 16 + 3 * 4 + 2)
    assert t.lds_tile_desc(tile, F16, buffers=2, n_waves=4) == t.make_tensor_desc((256, 32), (1, 256), F16)


def tile(**changes):
    return t.make_tile_desc(**{"shape": [16, 4], "thread_dist": [16, 4], "wave_size": 64} | changes)


REFUSALS = [
    (lambda: t.make_tensor_desc([2, 3], [1], F16), ValueError, "differ in rank"),
    (lambda: t.make_tensor_desc([2, 0], [1, 1], F16), ValueError, r"lengths\[1\] is 0"),
    (lambda: t.make_tensor_desc([2], [1], "f16"), TypeError, "dtype_to_ir_type"),
    (lambda: t.make_tensor_desc([2], [-1], F16).element_span, ValueError, "no span"),
    (lambda: dense(F16, 2, 3).permute([0, 0]), ValueError, "each of the axes once"),
    (lambda: t.make_window(dense(F16, 2, 3), [0]), ValueError, "rank 2"),
    (lambda: t.make_window(dense(F16, 2, 3), [0, 0], [1]), ValueError, "rank 2"),
    (lambda: t.make_window(dense(F16, 2, 3), [0, -1]), ValueError, "at least 0"),
    (lambda: t.check_gemm_shapes(dense(F16, 2), dense(F16, 2)), ValueError, "rank 1"),
    (lambda: t.check_gemm_shapes(dense(F16, 2, 3), dense(F16, 1, 2, 3)), ValueError, "B has rank = 3"),
    (lambda: t.check_gemm_shapes(dense(F16, 2, 3), dense(F16, 3, 2)), ValueError, "B has K = 2, but A has K = 3"),
    (lambda: t.check_gemm_shapes(dense(F16, 2, 3), dense(F16, 4, 3), dense(F32, 2, 5)), ValueError, "C has N = 5"),
    (lambda: tile(shape=[]), ValueError, "at least one axis"),
    (lambda: tile(thread_tile=[1]), ValueError, "one entry for each axis"),
    (lambda: tile(thread_tile=[1, 0]), ValueError, "at least 1"),
    (lambda: tile(thread_tile=[1, 1.0]), TypeError, "an int"),
    (lambda: tile(shape=[16, 8]), ValueError, "on axis 1"),
    (lambda: tile(wave_size=32), ValueError, "64 lanes"),
    (lambda: tile(thread_order=[0]), ValueError, "thread_order"),
    (lambda: tile(wave_order=[0]), ValueError, "wave_order"),
    (lambda: tile(thread_broadcast=[2, 2], wave_size=128), ValueError, r"size in \[64, 4, 1\]"),
    (lambda: WORKED.reorder_registers([1, 0]), ValueError, "longer than 1"),
    (lambda: t.WarpDistributionEncoding((), ((4, 2),), ((1,),), ((0,),), (1,), (0,)), ValueError, "exactly once"),
    (lambda: t.make_fragment(WORKED, F16).value, ValueError, "no value yet"),
    (lambda: t.make_fragment(WORKED, I8, kernel()[1]), ValueError, "vec<i8x4>, but got i32"),
    (lambda: t.make_fragment(WORKED, FP4E2M1), ValueError, "multiple of 8"),
    (lambda: t.make_fragment(WORKED, Type("posit")), TypeError, "scalar IR type"),
    (lambda: t.make_fragment(WORKED.layout, F16), TypeError, "must be a TileDesc"),
    (lambda: t.fill_fragment(kernel()[0], t.make_fragment(WORKED, F16), 0.0), NotImplementedError, "the int 0"),
    (lambda: t.classify_transform(EVERYTHING.layout, EVERYTHING.layout), ValueError, "copies"),
    (lambda: t.classify_transform(rows(4).layout, rows(8).layout), ValueError, "different elements"),
    (lambda: t.classify_transform({(0, 0): (0,), (0, 1): (1,)}, {(0, 0): (0,), (1, 0): (1,)}), ValueError, "lanes"),
    (lambda: t.cooperative_load_desc(32, 16, 4, vw=8), ValueError, "cooperative_load_width"),
]


@pytest.mark.parametrize(("call", "error", "text"), REFUSALS, ids=list(range(len(REFUSALS))))
def test_refusals(call, error, text):
    with pytest.raises(error, match=text):
        call()
