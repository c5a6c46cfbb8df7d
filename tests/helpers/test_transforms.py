import numpy as np
import pytest

from rocke import I32, I64
from rocke.helpers import transforms as t
from rocke.helpers.elements import load
from tests.helpers.support import emulated, pointers, refusals, results

THREAD = np.arange(64)


def line():
    return t.TensorDescriptor.naive("line", lengths=[1], coord_names=["x"])


STEPS = {
    "pass_through": ([t.pass_through("t", "x")], THREAD, None),
    "pad": ([t.pad("x", lo=3, hi=9), t.pass_through("t", "x")], THREAD, (THREAD >= 3) & (THREAD < 9)),
    "pad_after_its_reader": (
        [t.pass_through("u", "x"), t.pass_through("t", "u"), t.pad("u", lo=3, hi=9)],
        THREAD,
        (THREAD >= 3) & (THREAD < 9),
    ),
    "pad_dynamic": ([t.pad_dynamic("t", lo=5), t.pass_through("t", "x")], THREAD, THREAD >= 5),
    "embed": (
        [t.embed(["t"], "x", strides=[2], offset=-4, lo=0, hi=20)],
        2 * THREAD - 4,
        (THREAD >= 2) & (THREAD < 12),
    ),
    "embed_dynamic": ([t.embed_dynamic(["t"], "x", [3], 1)], 3 * THREAD + 1, None),
    "slice": ([t.slice_("t", begin=4, end=8, into="x")], THREAD + 4, None),
    "offset_and_modulo": ([t.offset("t", offset_length=3), t.modulo("t", modulus=5, into="x")], (THREAD + 3) % 5, None),
    "left_and_right_pad": (
        [t.left_pad("t", left_pad=2, into="x"), t.right_pad("x", low_length=7)],
        THREAD - 2,
        (THREAD >= 2) & (THREAD < 9),
    ),
    "freeze_and_insert": ([t.freeze("x", low_idx=6), t.insert("t", length=64)], 6, None),
    "xor": (
        [
            t.unmerge_div_mod("t", ["p", "q"], dims=(0, 8)),
            t.xor_t(["p", "q"], ["r", "s"], length1=4),
            t.merge(["r", "s"], into="x", dims=(8, 8)),
        ],
        THREAD ^ (THREAD // 8 % 4),
        None,
    ),
}


@emulated
@pytest.mark.parametrize(("steps", "offsets", "valid"), STEPS.values(), ids=STEPS)
def test_each_step(b, steps, offsets, valid):
    descriptor = line().transform(*steps)
    assert descriptor.upper_names == ("t",)
    offset, test = descriptor.offset(b, t=b.thread_id_x())
    assert (test is None) == (valid is None)
    found = results(b, [offset] if test is None else [offset, test])
    np.testing.assert_array_equal(found[0], offsets)
    if valid is not None:
        np.testing.assert_array_equal(found[1], valid)


def magic_dynamic(upper, into, dims):
    return t.unmerge_magic_dynamic(upper, into, [(*t.calculate_magic_numbers(length), length) for length in dims[1:]])


@emulated
@pytest.mark.parametrize("unmerge", [t.unmerge, t.unmerge_magic, magic_dynamic])
def test_the_patches_of_a_padded_convolution(b, unmerge):
    image = t.TensorDescriptor.naive("image", lengths=(3, 5, 6), coord_names=("n", "h", "w")).transform(
        t.embed(("row", "r"), "h", strides=(1, 1), offset=-1, lo=0, hi=5),
        t.embed(("column", "s"), "w", strides=(1, 1), offset=-1, lo=0, hi=6),
        unmerge("m", ("n", "row", "column"), dims=(3, 5, 6)),
    )
    assert image.upper_names == ("r", "s", "m")
    old = {"m": b.thread_id_x(), "r": 0, "s": b.const_i32(1)}
    moved = image.move(b, image.offset(b, **old)[0], old, {"m": b.const_i32(20), "s": 1})
    offset, valid, row = results(b, [*moved, image.unmerge_lower(b, m=old["m"])["row"]])
    numbers = np.pad(np.arange(90).reshape(3, 5, 6), ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    np.testing.assert_array_equal(np.where(valid, offset, -1), numbers[:, :5, 2:].ravel()[20:84])
    np.testing.assert_array_equal(row, THREAD // 6 % 5)


@emulated
def test_magic_division_is_exact_up_to_two_to_the_31(b):
    numbers = np.int32([*range(30), *np.random.default_rng(0).integers(0, 2**31, 30), *range(2**31 - 4, 2**31)])
    divisors, number = [1, 2, 3, 7, 641, 65537, 2**30 + 1, 2**31 - 1], load(b, *pointers(b, I32), b.thread_id_x())
    quotients = [t.do_magic_division(b, number, *t.calculate_magic_numbers(divisor)) for divisor in divisors]
    np.testing.assert_array_equal(results(b, quotients, numbers), [numbers // divisor for divisor in divisors])


@emulated
def test_a_paged_offset_passes_32_bits_and_reads_no_table_entry_past_the_last(b):
    [table], stride = pointers(b, I32), b.param("stride", I32)
    cache = t.DynamicTensorDescriptor.create("cache", coord_names=("block", "slot"), strides=(stride, 3)).transform(
        t.unmerge("token", ("page", "slot"), dims=(0, 16)),
        t.indirect("page", into="block", table=table, base=b.const_i32(1), max_idx=b.const_i32(4), default_value=2),
    )
    offset, valid = cache.offset_i64(b, "block", token=b.thread_id_x())
    assert offset.type is I64 and valid is None
    [found] = results(b, [offset], np.int32([0, 70000, 5, 2**20]), 2**16, dtype=np.int64)
    np.testing.assert_array_equal(found, np.repeat([70000, 5, 2**20, 2], 16) * 2**16 + THREAD % 16 * 3)


@refusals(
    (lambda b: line().offset(b, y=0), ValueError, "got no 'x'"),
    (lambda b: line().transform(t.pass_through("x", "y"), t.pass_through("y", "x")).offset(b), ValueError, "wait for"),
    (lambda b: t.TensorDescriptor.naive("x", lengths=(2, 2), coord_names="aa"), ValueError, "a name of its own"),
    (lambda b: t.merge(["a", "b"], into="x", dims=[4]), ValueError, "1 dims"),
    (lambda b: t.unmerge("x", ["a", "b"], dims=[4, 0]), ValueError, "at least 1"),
    (lambda b: t.calculate_magic_numbers(0), ValueError, "the divisor is 0"),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
