import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from rocke import assert_close

DATA = np.linspace(-3, 3, 1001)
FLOATS = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2fnuz]


@pytest.mark.parametrize("dtype", FLOATS)
def test_rounding_to_the_dtype_is_close_and_a_wrong_value_is_not(dtype):
    actual = DATA.astype(dtype)
    assert_close(actual, DATA)
    actual[900] = 1.5
    with pytest.raises(
        AssertionError, match=r"1 of 1001 values are off.*\n  worst at \[900\]: actual 1.5, expected 2.4"
    ):
        assert_close(actual, DATA)


def test_each_dtype_has_its_own_tolerance():
    assert_close(np.float16([1.0]), [1.0005])
    with pytest.raises(AssertionError):
        assert_close(np.float32([1.0]), [1.0005])
    assert_close(np.float32([1.0]), [1.0005], rtol=1e-3)
    assert_close(np.int32([4]), [5], atol=1)


SHARED = np.arange(4.0)
TRAPS = {
    "nan": ([np.nan], [1.0], "NaN"),
    "nan_on_both_sides": ([np.nan], [np.nan], "NaN"),
    "infinite_expected": ([1.0], [np.inf], "off by inf"),
    "opposite_infinities": ([-np.inf], [np.inf], "off by inf"),
    "empty": ([], [], "nothing was compared"),
    "broadcast": ([1.0, 1.0], [1.0], r"\(2,\) and expected is \(1,\)"),
    "same_array": (SHARED, SHARED, "share memory"),
    "view": (SHARED, SHARED.reshape(2, 2).ravel(), "share memory"),
    "zeros_for_tiny_data": (np.zeros(2, np.float32), np.float32([1e-7, 2e-7]), "2 of 2"),
    "large_integers": (np.int64([2**62]), np.int64([2**62 + 1]), "off by 1"),
    "unsigned_wrap": (np.uint8([0]), np.uint8([255]), "off by 255"),
    "integer_against_float": (np.int32([10**7]), [10**7 + 1.0], "off by 1"),
    "masked": (np.ma.array([1.0, 9.0], mask=[0, 1]), [1.0, 2.0], "off by 7"),
    "scalar": (1.0, 2.0, "off by 1"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_it_is_not_fooled(trap):
    actual, expected, message = TRAPS[trap]
    with pytest.raises(AssertionError, match=message):
        assert_close(actual, expected)


def test_equal_infinities_and_disjoint_views_are_close():
    assert_close([np.inf, -np.inf], [np.inf, -np.inf])
    ones = np.ones(8)
    assert_close(ones[::2], ones[1::2])


def test_it_says_where_the_wrong_values_lie():
    actual = np.ones((8, 8))
    actual[2:4, 5:] = 0
    with pytest.raises(AssertionError, match=r"(?s)6 of 64 values.*within \[2:4, 5:8\]"):
        assert_close(actual, np.ones((8, 8)))


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="atol must be finite"):
        assert_close([1.0], [2.0], atol=np.inf)
    with pytest.raises(TypeError, match="real numbers"):
        assert_close(None, 2.0)


def test_importing_rocke_loads_no_numpy():
    source = "import sys; from rocke import Family, assert_close; assert not {'numpy', 'pytest'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", source], check=True)
