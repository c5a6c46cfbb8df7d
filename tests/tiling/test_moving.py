"""Loads, stores and transforms, run on the emulator, which also faults on a false claim of alignment."""

import random

import ml_dtypes
import numpy as np
import pytest

from rocke import BF16, E8M0, F16, F32, F64, FP4E2M1, FP6E2M3, FP8E4M3, I4, I8, I32, I64, TF32, U8, PtrType, type_bits
from rocke.helpers import tiling as t
from tests.tiling.support import accesses, dense, dump, kernel, launch, pack, rows, whole

emulated = pytest.mark.rocke(needs=["emulator"])
ARRAYS = {F16: np.float16, F32: np.float32, F64: np.float64, TF32: np.int32, I64: np.int64}


def codes(dtype, *shape):
    return np.random.default_rng(shape).integers(1, 1 << min(type_bits(dtype), 10), shape)


def in_memory(dtype, values):
    return pack(values, type_bits(dtype)) if type_bits(dtype) < 8 else values.astype(ARRAYS.get(dtype, np.uint8))


def lds(b, tensor, swizzle=False):
    element, count = t.lds_allocation(tensor, swizzle)
    return b.smem_alloc(element, [count])


@emulated
@pytest.mark.parametrize("dtype", [F16, F32, F64, TF32, I64, FP8E4M3, U8, E8M0, I4, FP4E2M1, FP6E2M3], ids=str)
def test_a_ragged_tile_goes_through_lds_and_back(dtype):
    b, thread, source, held, out = kernel(dtype, t.make_fragment(rows(32), dtype).storage_type.elem, dtype)
    window, staged = t.make_window(dense(dtype, 13, 112), (2, 16)), dense(dtype, 16, 128)
    buffer = lds(b, staged)
    t.store_fragment(b, buffer, whole(staged), t.load_fragment(b, source, window, rows(32), thread), thread)
    b.sync()
    again = t.load_fragment(b, buffer, whole(staged), rows(32, thread_order=[1, 0]), thread)
    dump(b, held, again, thread)
    t.store_fragment(b, out, window, again, thread)

    values = codes(dtype, 13, 112)
    tile, kept = np.pad(values[2:, 16:], ((0, 5), (0, 32))), np.ones_like(values)
    registers, result = in_memory(dtype, np.ones_like(tile)), in_memory(dtype, kept)
    launch(b, in_memory(dtype, values), registers, result)
    kept[2:, 16:] = values[2:, 16:]
    assert registers.tobytes() == in_memory(dtype, tile.reshape(16, 4, 32).transpose(1, 0, 2)).tobytes()
    assert result.tobytes() == in_memory(dtype, kept).tobytes()


@emulated
@pytest.mark.parametrize(
    ("stride", "origin", "limit", "expected"),
    [
        (80, 0, 80, (16, 16)),
        (80, 4, 80, (16, 4)),
        (80, 3, 80, (16, 1)),
        (72, 0, 72, (8, 8)),
        (81, 0, 81, (1, 1)),
        (80, 0, 60, (4, 4)),
        (80, 2, 64, (2, 2)),
    ],
)
def test_bytes_move_as_vectors_and_claim_only_the_alignment_that_they_have(stride, origin, limit, expected):
    b, thread, source, out = kernel(I8, I8)
    window = t.make_window(dense(I8, 16, stride), (0, origin), (None, limit))
    dump(b, out, t.load_fragment(b, source, window, rows(16), thread), thread)
    assert accesses(b, "global_load") == {expected}
    values, found = codes(I8, 16, stride).astype(np.int8), np.ones((16, 64), np.int8)
    launch(b, values, found)
    assert (found == np.where(np.arange(stride) < limit, values, 0)[:, origin : origin + 64]).all()


@emulated
@pytest.mark.parametrize("seed", range(40))
def test_random_layouts_strides_and_windows_copy_exactly_the_window(seed):
    rng = random.Random(seed)
    dtype, run, across = rng.choice([I8, F16, F32, F64]), rng.choice([1, 2, 3, 4, 8, 12, 16]), rng.choice([2, 4, 8])
    repeat, shape = rng.choice([1, 2]), [64 // across, across * run]
    shape[1] *= repeat
    layout = {"thread_tile": [1, run], "thread_dist": [shape[0], across], "block_repeat": [1, repeat]}
    tile = t.make_tile_desc(shape=shape, **layout, thread_order=rng.sample([0, 1], 2), wave_size=64)
    origin = [rng.choice([0, 1, 2, 4, 16]) for _ in shape]
    limits = [max(1, start + extent - rng.choice([0, 0, 1, 2, 8])) for start, extent in zip(origin, shape, strict=True)]
    stride = limits[1] + rng.choice([0, 1, -limits[1] % 16, -limits[1] % 16])
    tensor, order = t.make_tensor_desc(limits, (stride, 1), dtype), rng.sample([0, 1], 2)
    tile = tile.swap_dims(0, order[0])

    b, thread, source, out = kernel(dtype, dtype)
    origin_at, bounds_at = (
        [rng.choice([each[axis], b.const_i32(each[axis])]) for axis in order] for each in (origin, limits)
    )
    window = t.make_window(tensor.permute(order), origin_at, [b.const_i32(limits[order[0]]), bounds_at[1]])
    if isinstance(bounds_at[1], int):  # an int bound would trust a run-time origin to lie on the grid
        window = t.make_window(window.tensor, [origin_at[0], origin[order[1]]], window.bounds)
    t.store_fragment(b, out, window, t.load_fragment(b, source, window, tile, thread), thread)
    values = in_memory(dtype, codes(dtype, limits[0], stride))
    found, expected = np.zeros_like(values), np.zeros_like(values)
    launch(b, values.ravel()[: tensor.element_span], found.ravel()[: tensor.element_span])
    inside = np.s_[origin[0] :, origin[1] : limits[1]]
    expected[inside] = values[inside]
    assert (found == expected).all()


def test_alignment_comes_from_the_origins_arithmetic_and_from_the_pointer():
    def claimed(multiple_of=None, align=None, moved=False):
        b, thread = kernel()
        pointer, origin = b.param("p", PtrType(I8, "global"), align=align), b.param("x", I32, multiple_of=multiple_of)
        pointer = b.global_ptr_add(pointer, origin) if moved else pointer
        t.load_fragment(b, pointer, t.make_window(dense(I8, 16, 128), (0, origin)), rows(16), thread)
        return accesses(b, "global_load").pop()[1]

    assert [claimed(), claimed(4), claimed(64), claimed(64, align=2), claimed(64, moved=True)] == [1, 4, 16, 2, 1]


@emulated
def test_run_time_bounds_and_a_batch_axis_in_place():
    """Clipped lanes read nothing, or one workgroup would race with the other's stores."""
    b, thread, data = kernel(F32)
    bounds = (None, b.param("rows", I32), b.param("columns", I32))
    window = t.make_window(dense(F32, 2, 16, 16), (b.block_id_x(), 0, 0), bounds)
    fragment = t.load_fragment(b, data, window, rows(4), thread)
    fragment.value = b.vector_add(fragment.value, fragment.value)
    t.store_fragment(b, data, window, fragment, thread)
    values = codes(F32, 2, 16, 16).astype(np.float32)
    expected = values.copy()
    expected[:, :9, :7] *= 2
    launch(b, values, 9, 7, grid=2)
    assert (values == expected).all()


def test_a_tile_on_the_grid_is_not_clipped():
    b, thread, source = kernel(F16)
    t.load_fragment(b, source, t.make_window(dense(F16, 64, 64), (b.block_id_x(), 32)), rows(8), thread, pad=1)
    assert not any(op.name == "arith.cmp" for op in b.kernel.body.walk())


@emulated
@pytest.mark.parametrize(("dtype", "array"), [(F16, np.float16), (BF16, ml_dtypes.bfloat16)], ids=str)
def test_a_store_narrows_f32_and_strides_alone_transpose(dtype, array):
    b, thread, source, out = kernel(F32, dtype)
    fragment = t.load_fragment(b, source, whole(dense(F32, 16, 12)), rows(3), thread)
    t.store_fragment(b, out, whole(dense(dtype, 12, 16).permute([1, 0])), fragment, thread)
    values, found = np.random.default_rng(0).random((16, 12), np.float32), np.zeros((12, 16), array)
    launch(b, values, found)
    assert (found == values.T.astype(array)).all()


def rotate(b, positions):
    return [positions[0], b.mod(b.add(positions[1], b.mul(positions[0], b.const_i32(4))), b.const_i32(128))]


@emulated
@pytest.mark.parametrize(
    ("swizzle", "origin", "width", "moved"),
    [
        (True, 0, 8, lambda q, p: p ^ 8 * (q % 8)),
        (True, 4, 4, lambda q, p: p ^ 8 * (q % 8)),
        (True, 7, 1, lambda q, p: p ^ 8 * (q % 8)),
        (rotate, 0, 4, lambda q, p: (p + 4 * q) % 128),
    ],
)
def test_a_swizzle_puts_each_byte_where_its_formula_says(swizzle, origin, width, moved):
    b, thread, source, raw, back = kernel(I8, I8, I8)
    staged, zeros = dense(I8, 16, 128), t.make_fragment(rows(32), I8)
    buffer, window = lds(b, staged, swizzle), t.make_window(staged, (0, origin))
    fragment = t.load_fragment(b, source, whole(dense(I8, 16, 64)), rows(16), thread, lds_swizzle=swizzle)
    t.fill_fragment(b, zeros, 0)
    t.store_fragment(b, buffer, whole(staged), zeros, thread)
    b.sync()
    t.store_fragment(b, buffer, window, fragment, thread, lds_swizzle=swizzle)
    b.sync()
    dump(b, back, t.load_fragment(b, buffer, window, rows(16), thread, lds_swizzle=swizzle), thread)
    assert {lanes for lanes, _ in accesses(b, "smem_load")} == {width}
    dump(b, raw, t.load_fragment(b, buffer, whole(staged), rows(32), thread), thread)

    values, image, expected = codes(I8, 16, 64).astype(np.int8), np.ones((16, 128), np.int8), np.zeros((16, 128))
    found, (q, p) = np.zeros_like(values), np.indices(values.shape)
    launch(b, values, image, found)
    expected[q, moved(q, p + origin)] = values
    assert (image == expected).all() and (found == values).all()


def test_allocations():
    padded = t.make_tensor_desc((16, 40), (64, 1), F16)
    assert (t.lds_element_span(padded), t.lds_allocation(padded, True)) == (15 * 64 + 40, (F16, 16 * 64))
    assert [t.lds_allocation(dense(dtype, 4, 16)) for dtype in (TF32, I4, FP6E2M3)] == [(I32, 64), (I32, 8), (I32, 12)]


@emulated
@pytest.mark.parametrize("dtype", [F16, FP4E2M1, FP6E2M3], ids=str)
@pytest.mark.parametrize("order", [(1, 2, 0), (1, 0, 2)])
def test_a_transform_permutes_registers(dtype, order):
    tile = t.make_tile_desc(
        shape=[2, 3072], thread_tile=[2, 16], thread_dist=[1, 64], block_repeat=[1, 3], wave_size=64
    )
    b, thread, source, out = kernel(dtype, dtype if dtype is F16 else I32)
    fragment = t.load_fragment(b, source, whole(dense(dtype, 2, 3072)), tile, thread)
    dump(b, out, t.transform_fragment(b, fragment, tile.reorder_registers(order)), thread)
    values = codes(dtype, 2, 3072)
    by_lane = values.reshape(2, 3, 64, 16).transpose(2, 1, 0, 3)
    found = in_memory(dtype, np.zeros_like(values))
    launch(b, in_memory(dtype, values), found)
    assert found.tobytes() == in_memory(dtype, by_lane.transpose(0, *(1 + digit for digit in order))).tobytes()


def load(tensor, tile, origin=None, bounds=None, buffer=None, **options):
    b, thread, pointer = kernel(tensor.dtype)
    origin = [thread if entry is None else entry for entry in origin or (0,) * tensor.rank]
    bounds = bounds and [thread if entry == "run time" else entry for entry in bounds]
    pointer = b.smem_alloc(*buffer) if buffer else pointer
    return (
        b,
        t.load_fragment(b, pointer, t.make_window(tensor, origin, bounds), tile, thread, **options),
        thread,
        pointer,
    )


def store_as(dtype):
    b, fragment, thread, pointer = load(dense(F16, 16, 16), rows(4))
    t.store_fragment(b, pointer, whole(dense(dtype, 16, 16)), fragment, thread)


def read_past_the_end():
    b, thread = kernel()
    t.lds_read(b, lds(b, dense(F16, 8, 16)), dense(F16, 8, 16), (0, 0), rows(4), thread, n_lanes=64)


SQUARE, NIBBLES = dense(F16, 16, 16), dense(I4, 16, 64)
REFUSALS = [
    (lambda: load(dense(F16, 15, 16), rows(4), pad=1), NotImplementedError, "pads with 0"),
    (lambda: load(dense(F16, 1 << 16, 1 << 16), rows(4)), ValueError, "indices are i32"),
    (lambda: load(dense(F16, 16), rows(4)), ValueError, "more axes"),
    (lambda: load(dense(F16, 2, 16, 16), rows(4), bounds=(1, None, None)), ValueError, "never clipped"),
    (lambda: load(SQUARE, rows(4), packed_runs_aligned=True), ValueError, "leave it out"),
    (lambda: load(NIBBLES, rows(8), (0, None)), ValueError, "run-time origin.*packed_runs_aligned=True"),
    (lambda: load(NIBBLES, rows(8), bounds=(None, "run time")), ValueError, "run-time limit"),
    (lambda: load(NIBBLES, rows(8), (0, 4)), ValueError, "origin 4 must be a multiple of 8"),
    (lambda: load(NIBBLES, rows(8), bounds=(None, 20)), ValueError, "limit 20"),
    (lambda: load(dense(FP6E2M3, 16, 72), rows(16)), ValueError, "stride 72 must be a multiple of 16"),
    (lambda: load(NIBBLES.permute([1, 0]), rows(8)), ValueError, "axis of stride 1"),
    (lambda: load(SQUARE, rows(4), buffer=(F16, [255])), ValueError, "lds_allocation"),
    (lambda: load(SQUARE, rows(4), buffer=(F32, [256])), ValueError, "lds_allocation"),
    (lambda: load(SQUARE, rows(4), buffer=(F16, [256, 1])), ValueError, "lds_allocation"),
    (lambda: load(SQUARE, rows(4), buffer=(F16, [4096]), lds_swizzle=True), ValueError, "at least 64"),
    (lambda: t.lds_allocation(dense(F16, 64, 64).permute([1, 0]), True), ValueError, "last stride of 1"),
    (lambda: t.lds_allocation(NIBBLES, True), NotImplementedError, "pad the rows"),
    (lambda: store_as(F32), NotImplementedError, "f16 to f32"),
    (
        lambda: t.transform_fragment(*load(SQUARE, rows(4))[:2], rows(4, thread_order=[1, 0])),
        NotImplementedError,
        "LDS",
    ),
    (read_past_the_end, ValueError, "not clipped"),
]


@pytest.mark.parametrize(("call", "error", "text"), REFUSALS, ids=list(range(len(REFUSALS))))
def test_refusals(call, error, text):
    with pytest.raises(error, match=text):
        call()
