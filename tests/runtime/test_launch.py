"""Bad input is refused before a device sees it, with the parameter's name."""

import ml_dtypes
import numpy as np
import pytest

from rocke.data.targets import TARGETS
from rocke.runtime.launch import check_launch
from rocke.runtime.signature import Parameter, Signature

X = np.zeros(8, np.float32)
SCALE = Signature(
    "scale",
    (
        Parameter("x", "pointer", 8, "f32", {"noalias": True}),
        Parameter("y", "pointer", 8, "f32", {"readonly": True, "nonnull": True}),
        Parameter("n", "integer", 4, "i32", {"ge": 0, "multiple_of": 4}),
        Parameter("factor", "float", 2, "f16"),
    ),
    max_threads=256,
    static_lds=1024,
)


def launch(signature=SCALE, arch="gfx942", grid=1, block=64, dynamic_lds=0, **changes):
    values = {"x": X, "y": X.copy(), "n": 8, "factor": 1.0} if signature is SCALE else {}
    return check_launch(signature, TARGETS[arch], [*(values | changes).values()], grid, block, dynamic_lds)


def test_values_become_their_bytes():
    checked = launch(grid=(2, 3), block=np.int64(64))
    assert checked.arguments[0] is X
    assert checked.arguments[2:] == (b"\x08\0\0\0", b"\0\x3c")
    assert (checked.grid, checked.block) == ((2, 3, 1), (64, 1, 1))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"more": 1}, TypeError, r"takes 4 arguments \(x, y, n, factor\), but got 5"),
        ({"x": X.astype(np.float64)}, TypeError, "'x' points to f32.*takes float32, not float64"),
        ({"x": X.astype(">f4")}, TypeError, "'x'.*byte order"),
        ({"x": [1.0]}, TypeError, "'x' is a pointer.*got list"),
        ({"y": None}, ValueError, "'y'.*null"),
        ({"y": X[4:]}, ValueError, "'x' is declared noalias, but 'x' and 'y' share memory"),
        ({"n": 8.0}, TypeError, "'n' takes an integer, but got float"),
        ({"n": 2**31}, ValueError, "'n' holds -2147483648 to 2147483647"),
        ({"n": -4}, ValueError, "'n' is declared at least 0, but got -4"),
        ({"n": 6}, ValueError, "'n' is declared a multiple of 4"),
        ({"factor": X}, TypeError, "'factor' takes a real number"),
        ({"factor": 1e6}, ValueError, "'factor' is float16, which cannot hold"),
        ({"block": (32, 16)}, ValueError, "block has 512 threads.*max_workgroup_size is 256"),
        ({"grid": 0}, ValueError, "grid has one to three sides"),
        ({"grid": 2.0}, TypeError, "grid is an integer"),
        ({"grid": 2**26}, ValueError, "2\\*\\*32 or more threads"),
        ({"dynamic_lds": 65536}, ValueError, "exceed the 65536 of gfx942"),
    ],
)
def test_bad_input_is_named(changes, error, message):
    with pytest.raises(error, match=f"cannot launch scale: .*{message}"):
        launch(**changes)


def test_a_missing_argument_is_named():
    with pytest.raises(TypeError, match="nothing was given for 'n', 'factor'"):
        check_launch(SCALE, TARGETS["gfx942"], [X, X], 1, 64, 0)


def test_fp8_data_must_be_in_the_dialect_of_the_target():
    decode = Signature("decode", (Parameter("x", "pointer", 8, "fp8e4m3"),))
    ocp = np.zeros(4, ml_dtypes.float8_e4m3fn)
    assert launch(decode, "gfx950", x=ocp).arguments[0] is ocp
    with pytest.raises(TypeError, match="on gfx942 it takes float8_e4m3fnuz"):
        launch(decode, "gfx942", x=ocp)
