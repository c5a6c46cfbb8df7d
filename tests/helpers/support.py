import ml_dtypes
import numpy as np
import pytest

from rocke import I1, I32, PtrType
from rocke.runtime import open_device

emulated = pytest.mark.rocke(needs=["cpp"])
NUMPY = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64, "i32": np.int32}


def pointers(b, *dtypes):
    first = len(b.kernel.params)
    return [b.param(f"p{number}", PtrType(dtype, "global")) for number, dtype in enumerate(dtypes, first)]


def launch(b, *arguments, arch="gfx942", grid=1, block=64):
    open_device(arch, kind="emulator").load(b.kernel)(*arguments, grid=grid, block=block)


def results(b, values, *arguments, arch="gfx942", block=64, dtype=None):
    """Launch, and return an array of (value, thread). The values share a type; an i1 counts as an i32."""
    values = [b.zext(value, I32) if value.type is I1 else value for value in values]
    [out], thread = pointers(b, values[0].type), b.thread_id_x()
    for number, value in enumerate(values):
        b.store(value, out, b.add(thread, b.const_i32(number * block)))
    found = np.zeros((len(values), block), dtype or NUMPY[values[0].type.name])
    launch(b, *arguments, found, arch=arch, block=block)
    return found


def whole_numbers(dtype, *shape):
    """Values that every dtype holds exactly, as it does their short sums."""
    return np.random.default_rng(shape).integers(-8, 9, shape).astype(NUMPY.get(dtype, dtype))


def refusals(*rows):
    """Parametrize over rows of a function of the builder, the error, and a pattern of its text."""
    return pytest.mark.parametrize(("call", "error", "text"), rows, ids=[row[-1] for row in rows])
