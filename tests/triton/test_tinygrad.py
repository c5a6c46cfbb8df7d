"""tinygrad's kernels, in its LLVM text and in its HIP. They share a lane with Triton's, as another heavy peer's."""

import numpy as np
import pytest

from rocke import assert_close
from tests.hip.support import normal

pytestmark = pytest.mark.rocke(needs=["tinygrad", "emulator", "llvm22"], archs=["gfx942", "gfx1100", "gfx1201"])


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


def convolve(image, weights):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    return np.maximum(np.einsum("nchwij,ocij->nohw", windows, weights), 0)


# For each: tinygrad's function, NumPy's, the type and the shapes.
PROGRAMS = {
    "softmax": (lambda x: x.softmax(), softmax, "float32", [(6, 256)]),
    "matmul": (lambda a, b: a.matmul(b, dtype="float32"), np.matmul, "float16", [(64, 48), (48, 32)]),
    "convolution": (lambda x, w: x.conv2d(w, padding=1).relu(), convolve, "float32", [(2, 3, 9, 9), (4, 3, 3, 3)]),
    "scan": (
        lambda x: (x.sin() * x.tanh()).float().cumsum(1),
        lambda x: (np.sin(x) * np.tanh(x)).cumsum(1),
        "float32",
        [(3, 50)],
    ),
    "argmax": (lambda x: x.argmax(1).float(), lambda x: x.argmax(1), "bfloat16", [(5, 100)]),
}


@pytest.fixture(params=["llvm", "hip"])
def realise(request, device, monkeypatch):
    """Runs each kernel of tinygrad's schedule on our device."""
    monkeypatch.setenv("DEV", "NULL")  # or tinygrad goes looking for hardware
    from tinygrad import Tensor, codegen, helpers
    from tinygrad.renderer.cstyle import HIPRenderer
    from tinygrad.renderer.llvmir import AMDLLVMRenderer
    from tinygrad.runtime.support import compiler_amd, compiler_llvm

    class NoCompiler:
        def __init__(self, arch):
            self.compile_cached = str.encode

    monkeypatch.setattr(compiler_llvm, "AMDLLVMCompiler", NoCompiler)
    monkeypatch.setattr(compiler_amd, "HIPCompiler", NoCompiler)
    renderer = {"llvm": AMDLLVMRenderer, "hip": HIPRenderer}[request.param](helpers.Target("AMD", arch=device.arch))

    def realise(function, arrays):
        inputs = [Tensor.empty(*array.shape, dtype=array.dtype.name) for array in arrays]
        memory = {tensor.uop.base: array for tensor, array in zip(inputs, arrays, strict=True)}
        result = function(*inputs).contiguous()
        with helpers.Context(NO_MEMORY_PLANNER=1):
            schedule = result.schedule_linear()
        for call in schedule.src:
            program = codegen.to_program(call.src[0], renderer)
            buffers = [call.src[1 + index].base for index in program.arg.globals]
            arguments = [
                memory.setdefault(each, np.full(each.numel() * each.dtype.itemsize, 255, np.uint8)) for each in buffers
            ]
            run = getattr(device, f"load_{request.param}")(program.src[2].arg)
            run(*arguments, grid=program.arg.global_size, block=program.arg.local_size)
        return memory[result.uop.base].view(np.float32).reshape(result.shape)

    return realise


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_numbers(realise, name):
    function, reference, dtype, shapes = PROGRAMS[name]
    arrays = [normal(*shape, dtype=dtype) for shape in shapes]
    expected = reference(*(array.astype(np.float32) for array in arrays))
    assert_close(realise(function, arrays), expected.astype(np.float32), atol=1e-4)
