"""A run with no GPU says so: elsewhere the emulator stands in, and nothing would skip for want of hardware."""

import numpy as np
import pytest

from pytest_rocke.plugin.summary import count
from rocke import F32, IRBuilder, PtrType, assert_close
from rocke.runtime import open_device
from rocke.runtime.gpu import survey


@pytest.mark.rocke(needs=["gpu"])
def test_a_real_gpu_runs_a_kernel(request):
    b = IRBuilder("square")
    x = b.param("x", PtrType(F32, "global"))
    i = b.add(b.mul(b.block_id_x(), b.const_i32(64)), b.thread_id_x())
    value = b.global_load_f32(x, i)
    b.global_store(x, i, b.fmul(value, value), align=4)

    data = np.arange(256, dtype=np.float32)
    expected = data**2
    device = open_device(survey().choose().arch, kind="gpu")
    device.load(b.kernel)(data, grid=4, block=64)
    assert_close(data, expected)
    count(request.node, "executed", f"on the {device.kind}")
