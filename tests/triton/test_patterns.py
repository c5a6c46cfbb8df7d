"""What Triton's compiler and its users do that looks like a fault and is none, and the bug that they report most."""

import numpy as np
import pytest

from rocke import assert_close
from rocke.runtime import KernelFault, open_device
from tests.hip.support import line_of, normal

pytestmark = pytest.mark.rocke(needs=["triton", "emulator"])


@pytest.fixture
def device():
    return open_device("gfx942", "emulator")


def small_integers(*shape):
    return np.rint(2 * normal(*shape)).astype(np.float16)


@pytest.mark.parametrize("schedule", [None, 1])
def test_waves_load_copies_that_they_never_use(device, kernels, schedule):
    device.schedule, x = schedule, normal(64)
    device.load_triton(kernels.double_in_place)[(1,)](x, N=64)
    assert_close(x, 2 * normal(64))
    with pytest.raises(KernelFault, match="race"):
        device.load_triton(kernels.take_ticket)[(1,)](normal(1), normal(256))


def test_a_grouped_gemm_follows_host_addresses(device, kernels):
    sizes, matrices = np.int32([[64, 32, 96], [32, 96, 32], [64, 64, 64]]), []
    for m, n, k in sizes:
        matrices += [device.empty((m, k), np.float16), device.empty((k, n), np.float16), device.empty((m, n), "f4")]
        matrices[-3][:], matrices[-2][:] = small_integers(m, k), small_integers(k, n)
    addresses = np.uint64([matrix.ctypes.data for matrix in matrices])
    device.load_triton(kernels.grouped_matmul)[(4,)](addresses, sizes, len(sizes), TILE=32)
    for a, b, c in zip(*[iter(matrices)] * 3, strict=True):
        assert_close(c, np.float32(a) @ np.float32(b), rtol=0, atol=0)


def test_the_staggered_schedule_of_a_gemm_with_eight_warps(device, kernels):
    a, b, c = small_integers(256, 256), small_integers(128, 256), device.empty((256, 128), np.float32)
    options = {"num_warps": 8, "num_stages": 2, "matrix_instr_nonkdim": 16}
    compiled = device.load_triton(kernels.one_large_tile)[(1,)](a, b, c, 256, 256, 128, 64, **options)
    assert "s.setprio" in compiled.asm["llir"], "Triton did not stagger the waves"
    assert_close(c, np.float32(a) @ np.float32(b).T, rtol=0, atol=0)


def test_an_offset_that_wraps_in_32_bits_is_named(device, kernels):
    """The large array costs nothing while it is untouched."""
    x, y, run = np.zeros(2**32 + 2**16, np.uint8), np.ones(64, np.uint8), device.load_triton(kernels.copy_row)[(1,)]
    run(x, y, 2**16, 2**16, WIDEN=True)
    assert not y.any()
    with pytest.raises(KernelFault, match=r"65,536 \* 65,536 is 4,294,967,296, which wraps") as caught:
        run(x, y, 2**16, 2**16, WIDEN=False)
    assert (caught.value.file, caught.value.line) == line_of(kernels.__file__, "the product")


def test_a_remembered_translation_reports_the_same_fault(device, kernels, monkeypatch, tmp_path):
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path))

    def report():
        with pytest.raises(KernelFault, match="out_of_bounds") as caught:
            device.load_triton(kernels.add)[(4,)](*normal(3, 1000), 1000, BLOCK=256, SLACK=1)
        return str(caught.value)

    first = report()
    monkeypatch.setattr("rocke.runtime.emulator.llvm.syntax.parse", None)
    assert report() == first
