"""Views, windows, distributions and sweeps."""

import ml_dtypes
import numpy as np
import pytest

from rocke import BF16, F16, F32, F64, FP4E2M1, FP8E4M3, I8, I16, I32
from rocke import helpers as h
from rocke.helpers import transforms
from tests.helpers.support import NUMPY, emulated, launch, pointers, refusals, results, whole_numbers

# A 16 x 32 tile: a row is (Y0 of 2, thread of 8), and a column (thread of 8, Y1 of 4).
ROWS = h.TileDistributionEncoding(
    Hs=((2, 8), (8, 4)), Ps2RHs_major=((1, 2),), Ps2RHs_minor=((1, 0),), Ys2RHs_major=(1, 2), Ys2RHs_minor=(0, 1)
)


def partitions(b):
    tid, eight = b.thread_id_x(), b.const_i32(8)
    return [[b.div(tid, eight), b.mod(tid, eight)]]


def widths(b, name):
    return {op.attrs.get("vec", 1) for op in b.kernel.body.walk() if name in op.name}


@emulated
@pytest.mark.parametrize("dtype", [F16, BF16, F32, F64], ids=str)
def test_a_tile_passes_through_lds_with_an_odd_run_time_stride(b, dtype):
    (source, target), stride = pointers(b, dtype, dtype), b.param("stride", I32)
    window = h.make_global_view(source, (1, 1), dtype, strides=(stride, 1)).tile((16, 32), (b.const_i32(1), 1))
    staged = h.make_lds_view(b, dtype=dtype, shape=(16, 33)).tile((16, 32), (0, 0))
    distribution, ps = h.make_static_tile_distribution(ROWS), partitions(b)
    staged.store(b, window.load(b, distribution=distribution, ps=ps), ps=ps)
    b.sync()
    [[row, column]] = ps
    turned = h.make_global_view(target, (16, 32), dtype, strides=(1, 16)).tile((16, 32), (0, 0))
    others = [[b.sub(b.const_i32(7), row), column]]
    turned.store(b, staged.load(b, distribution=distribution, ps=others), ps=others)
    x, y = whole_numbers(dtype.name, 17, 35), np.zeros((32, 16), NUMPY[dtype.name])
    launch(b, x, y, 35)
    np.testing.assert_array_equal(y, x[1:, 1:33].T)
    assert widths(b, "global_load") == {2 if dtype is F64 else 4} and widths(b, "global_store") == {1}


@emulated
def test_storage_is_in_the_order_of_the_ys_and_a_shuffle_reorders_it(b):
    window = h.make_tile_window(h.make_naive_tensor_view_packed(*pointers(b, I32), (16, 32), I32), (16, 32), (0, 0))
    loaded = h.load_tile(b, window, distribution=h.make_static_tile_distribution(ROWS), ps=partitions(b))
    swapped = h.TileDistributionEncoding((), ROWS.Hs, ROWS.Ps2RHs_major, ROWS.Ps2RHs_minor, (2, 1), (1, 0))
    shuffled = h.make_static_distributed_tensor(h.make_static_tile_distribution(swapped), I32)
    h.shuffle_tile(shuffled, loaded)
    shuffled.sweep(lambda y, value: b.sub(b.const_i32(0), value))
    x = np.arange(512, dtype=np.int32)
    found, held = results(b, loaded.storage + shuffled.storage, x), x.reshape(2, 64, 4)
    np.testing.assert_array_equal(found[:8], held.transpose(0, 2, 1).reshape(8, 64))
    np.testing.assert_array_equal(found[8:], -held.transpose(2, 0, 1).reshape(8, 64))


@emulated
@pytest.mark.parametrize(("dtype", "code"), [(I8, np.int8), (FP8E4M3, ml_dtypes.float8_e4m3fnuz)], ids=["i8", "fp8"])
def test_a_store_converts_to_the_windows_dtype(b, dtype, code):
    source, target = (
        h.make_global_view(p, (16, 32), p.type.pointee).tile((16, 32), (0, 0)) for p in pointers(b, F32, dtype)
    )
    ps = partitions(b)
    target.store(b, source.load(b, distribution=h.make_static_tile_distribution(ROWS), ps=ps), ps=ps)
    x, y = np.linspace(-200, 200, 512, dtype=np.float32), np.zeros(512, code)
    launch(b, x, y)
    np.testing.assert_array_equal(
        y.astype(float), (np.rint(x.clip(-127, 127)) if dtype is I8 else x).astype(code).astype(float)
    )


@emulated
def test_a_buffer_view_masks_each_element(b):
    source, target = (
        h.make_buffer_view(h.make_buffer_resource(b, p, num_bytes=1024), (16, 32), F16) for p in pointers(b, F16, F16)
    )
    tile = h.load_tile(
        b,
        source.tile((16, 32), (0, 0)),
        distribution=h.make_static_tile_distribution(ROWS),
        ps=partitions(b),
        mask_fn=lambda b, at: b.cmp_le(at[1], at[0]),
    )
    target.tile((16, 32), (0, 0)).store(b, tile, ps=partitions(b))
    b.sync()
    tid = b.thread_id_x()
    target.store_scalar_at(b, tid, source.load_scalar_at(b, tid), mask=b.cmp_eq(tid, b.const_i32(20)))
    x, y = np.arange(1, 513, dtype=np.float16).reshape(16, 32), np.ones((16, 32), np.float16)
    launch(b, x, y)
    np.testing.assert_array_equal(y, np.where(x == 21, x, np.tril(x)))


@emulated
def test_windows_coordinates_and_a_view_of_transforms_agree(b):
    [source], tid = pointers(b, F32), b.thread_id_x()
    view = h.make_global_view(source, (8, 8, 3), F32)
    row, column = partitions(b)[0]
    moved = h.move_tensor_coordinate(b, h.make_tensor_coordinate(b, view.desc, (row, 0, 1)), (0, column, 1))
    chain = transforms.TensorDescriptor.naive("x", lengths=(8, 8, 3)).transform(
        transforms.unmerge("t", ("d0", "d1"), dims=(8, 8))
    )
    values = [
        view.tile((1, 1, 1), (0, 0, 0))
        .move_to(row, 0, 1)
        .shift_by(b, 0, column, 0)
        .load_vec_scalars(b, 0, 0, 0, n=2)[1],
        view.load_scalar_at(b, moved.offset(b)),
        h.view_from_transforms_descriptor(source, chain, coord_order=("t", "d2")).load_scalar(b, (tid, 2)),
    ]
    x = np.arange(192, dtype=np.float32)
    np.testing.assert_array_equal(results(b, values, x), [x[2::3]] * 3)


@emulated
@pytest.mark.parametrize("cache", [True, False])
def test_two_passes_over_a_row(b, cache):
    source, target = (h.make_global_view(p, (1, 512), BF16).tile((1, 512), (0, 0)) for p in pointers(b, BF16, BF16))
    sweep = {"tid": b.thread_id_x(), "block_size": 64, "vec": 4, "elems_per_thread": 8, "row": b.block_id_x()}
    firsts = []
    swept = h.sweep_row_chunks(b, source, **sweep, body=lambda column, values: firsts.append(values[0]), cache=cache)
    assert (len(swept.cached), swept.chunks_per_thread) == (8 * cache, 2)

    def less_the_first(column, chunk, values):
        return [
            b.fsub(value, firsts[chunk]) for value in values or source.load_vec_as_f32(b, sweep["row"], column, n=4)
        ]

    h.pass2_row_chunks(b, target, **sweep, body=less_the_first, cached_f32=swept.cached)
    x = whole_numbers("bf16", 3, 128, 4)
    y = np.zeros_like(x)
    launch(b, x, y, grid=3)
    np.testing.assert_array_equal(y, x - x[..., :1])


@pytest.mark.parametrize(
    ("lengths", "keywords", "expected"),
    [
        ((4, 4), {}, (1, 4)),
        ((8, 4), {}, (0, 8)),
        ((3, 12), {}, (1, 4)),
        ((1, 16), {"max_vec": 4}, (1, 4)),
        ((1, 2), {"min_vec": 4}, (1, 1)),
    ],
)
def test_traits_take_the_longest_run(lengths, keywords, expected):
    encoding = h.TileDistributionEncoding(Hs=[[length] for length in lengths], Ys2RHs_major=(1, 2), Ys2RHs_minor=(0, 0))
    traits = h.make_load_store_traits(h.make_static_tile_distribution(encoding), **keywords)
    assert (traits.vector_dim_y, traits.scalar_per_vector) == expected


def view(b, dtype=F16):
    return h.make_global_view(*pointers(b, dtype), (4, 4), dtype)


def unset():
    return h.make_static_distributed_tensor(h.make_static_tile_distribution(ROWS), F32)


def second_pass(b, **keywords):
    h.pass2_row_chunks(b, view(b).tile((1, 4), (0, 0)), tid=b.lane_id(), block_size=64, vec=2, **keywords)


@refusals(
    (lambda b: view(b).load_scalar(b, [0]), ValueError, "1 indices"),
    (lambda b: view(b).tile((4,), (0, 0)), ValueError, "1 lengths"),
    (lambda b: view(b, FP4E2M1), NotImplementedError, "i32 words"),
    (lambda b: view(b, I16).load_vec_as_f32(b, [0, 0], 2), NotImplementedError, "not i16"),
    (lambda b: view(b).store_scalar(b, [0, 0], b.const_f32(0)), TypeError, "as the view is"),
    (lambda b: view(b).load_scalar_at(b, 0, mask=b.cmp_eq(b.lane_id(), b.lane_id())), ValueError, "make_buffer_view"),
    (
        lambda b: h.TileDistributionEncoding(Hs=((2, 2),), Ys2RHs_major=(1,), Ys2RHs_minor=(0,)),
        ValueError,
        "exactly once",
    ),
    (lambda b: unset().get([1, 3]), KeyError, "has not been set"),
    (lambda b: unset().get([2, 0]), ValueError, "must be within"),
    (lambda b: unset().distribution.calculate_x(b, ys=[0, 0], ps=[b.lane_id()]), ValueError, "for each of its factors"),
    (lambda b: second_pass(b, elems_per_thread=2), ValueError, "body is None"),
    (lambda b: second_pass(b, elems_per_thread=3, body=print), ValueError, "a multiple of vec"),
    (lambda b: second_pass(b, elems_per_thread=2, body=lambda *_: []), ValueError, "values from body"),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
