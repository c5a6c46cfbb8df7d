"""The small functions of our headers, each against NumPy, and what the headers cost those who need none."""

import os

import numpy as np
import pytest

from rocke import IRBuilder, lower_kernel_to_hip
from rocke.runtime import KernelFault
from rocke.toolchain import cache, find_compiler, steps

from .support import printed

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"], archs=["gfx942", "gfx1201"])

X, Y = np.random.default_rng(0).integers(0, 2**32, (2, 32), np.uint64)
LANE = np.arange(32, dtype=np.uint64)


def each(function, *arrays):
    return [function(*map(int, values)) for values in zip(*arrays, strict=True)]


def signed(x, bits=32):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def mask(votes):
    return sum(int(vote) << lane for lane, vote in enumerate(votes))


def dot(x, y, bits, signs):
    fields = [[word >> at & (1 << bits) - 1 for at in range(0, 32, bits)] for word in (x, y)]
    return int(
        np.dot(
            *(
                [signed(field, bits) if sign else field for field in row]
                for row, sign in zip(fields, signs, strict=True)
            )
        )
    )


# An expression of the unsigned x and y in 32 lanes, and its low 32 bits.
IN_EVERY_HIP = {
    "__shfl(x, 5, 8)": X[LANE // 8 * 8 + 5],
    "__shfl_up(x, 3, 16)": X[np.where(LANE % 16 >= 3, LANE - 3, LANE)],
    "__shfl_down(x, 3, 16)": X[np.where(LANE % 16 < 13, LANE + 3, LANE)],
    "__shfl_xor(x, 9, 8)": X[np.where(LANE & 8, LANE ^ 9, LANE)],
    "__ballot(x & 1)": mask(X & 1),
    "__all(x > 1) + 2 * __all(x & 1) + 4 * __any(x & 1) + 8 * __any(x == 1)": 5,
    "__popc(x) + 100 * __clz(x >> 9) + 10000 * __ffs(x)": each(
        lambda x: x.bit_count() + 100 * (32 - (x >> 9).bit_length()) + 10000 * (x & -x).bit_length(), X
    ),
    "__umulhi(x, y)": X * Y >> 32,
    "__mulhi(x, y)": each(lambda x, y: signed(x) * signed(y) >> 32, X, Y),
    "__mul24(x, y)": each(lambda x, y: signed(x, 24) * signed(y, 24), X, Y),
    "__funnelshift_l(x, y, 7)": (Y << 32 | X) >> 25,
    "__byte_perm(x, y, 0x1740)": X & 255 | (Y & 255) << 8 | Y >> 24 << 16 | (X >> 8 & 255) << 24,
    "__float2int_rn(x % 16 / 2.f) + 100 * __float2int_ru(x % 16 / 2.f)": np.rint(X % 16 / 2)
    + 100 * np.ceil(X % 16 / 2),
    "1000 * (erfcf(x % 9 / 4.f) + sqrtf(y % 7)) > 2000": (Y % 7 >= 4)
    | (Y % 7 == 3) & (X % 9 < 4)
    | (Y % 7 == 2) & (X % 9 < 2),
    "blockDim.x + 100 * gridDim.y + 1000 * isnan(logf(-1.f - x))": 1132,
    "(make_uint2(x, y) * 3u - make_uint2(y, x)).y": 3 * Y - X,
}
IN_OURS = {
    "make_uint2(x, 1) == make_uint2(x, y & 1)": Y % 2,
    "__reduce_add_sync(0xFFull << (t & 24), x)": X.reshape(4, 8).sum(axis=1).repeat(8),
    "__reduce_max_sync(0xFFFFFFFFull, y)": Y.max(),
    "__match_any_sync(0xFFFFFFFFull, x % 3)": [mask(x % 3 == X % 3) for x in X],
    "__syncthreads_or(x & 1) + 2 * __syncthreads_and(x & 1)": 1,
    "tile.ballot(x & 1) + 256 * tile.meta_group_rank()": [
        mask(X[at // 8 * 8 :][:8] & 1) + at // 8 * 256 for at in range(32)
    ],
    "tile.shfl_down(x, 1)": X[np.where(LANE % 8 < 7, LANE + 1, LANE)],
    "__half_raw(hsqrt(half(x % 99)) + half(0.5)).x": (np.sqrt(np.float16(X % 99)) + np.float16(0.5)).view(np.uint16),
    "std::min(x, std::numeric_limits<unsigned>::max() / 2)": np.minimum(X, 2**31 - 1),
    "apply(fabsf, x % 9 - 4.f)": abs(X % 9 - 4.0),
    "__builtin_amdgcn_sbfe(x, 5, 7) + __builtin_amdgcn_ubfe(y, 30, 7)": each(
        lambda x, y: signed(x >> 5, 7) + (y >> 30), X, Y
    ),
    "__builtin_amdgcn_udot8(x, y, -500, true)": each(
        lambda x, y: min(dot(x, y, 4, (0, 0)) + 2**32 - 500, 2**32 - 1), X, Y
    ),
    "SIGNED_DOT": each(lambda x, y: dot(x, y, 8, (1, 1)) + 7, X, Y),
    "__builtin_mul_overflow(x >> 16, y >> 15, &spare)": (X >> 16) * (Y >> 15) >= 2**32,
    "__builtin_bit_cast(unsigned, __builtin_amdgcn_cvt_pkrtz(x % 2048 + 2048, -1e9f))": 0xFBFF6800 + X % 2048 // 2,
}
OURS = """#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
__device__ float apply(float (*function)(float), float x) { return function(x); }
#define tile cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block())
#ifdef __GFX9__
#define SIGNED_DOT __builtin_amdgcn_sdot4(x, y, 7, false)
#else
#define SIGNED_DOT __builtin_amdgcn_sudot4(true, x, true, y, 7, false)
#endif"""


def kernel(expressions, before=""):
    stores = "".join(f"out[{32 * row} + t] = {expression};\n" for row, expression in enumerate(expressions))
    return f"""#include <hip/hip_runtime.h>\n{before}
    __global__ void k(const unsigned* xs, const unsigned* ys, unsigned* out) {{
      __shared__ unsigned staged[32];
      unsigned t = threadIdx.x, spare;
      staged[31 - t] = xs[31 - t];
      __syncthreads();
      const unsigned x = staged[t], y = ys[t];
      if (x == y) printf("%u twice", x);
      assert(x != y);
      {stores}}}"""


def assert_computes(run, expressions):
    out = np.zeros((len(expressions), 32), np.uint32)
    run(np.uint32(X), np.uint32(Y), out, grid=1, block=32)
    for (expression, expected), found in zip(expressions.items(), out, strict=True):
        assert found.tolist() == [int(value) % 2**32 for value in np.broadcast_to(expected, 32)], expression
    with pytest.raises(KernelFault, match="trap"):
        run(np.uint32(X), np.uint32(X), out, grid=1, block=32)


def test_the_functions(device):
    assert_computes(device.load_hip(kernel(IN_EVERY_HIP | IN_OURS, OURS)), IN_EVERY_HIP | IN_OURS)


@pytest.mark.rocke(needs=["llvm20", "hip_headers"])
@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("arch", ["gfx90a"])
def test_rocms_own_headers_agree_and_their_library_calls_run(device, level):
    prefix = os.environ["HIP_PATH"]
    headers = "--target=x86_64-linux-gnu", f"--rocm-path={prefix}", "-isystem", f"{prefix}/include"
    assert_computes(device.load_llvm(printed(kernel(IN_EVERY_HIP), "gfx90a", "llvm20", level, headers)), IN_EVERY_HIP)


def test_our_own_hip_text_reads_no_header(arch):
    text = lower_kernel_to_hip(IRBuilder("k").kernel, arch=arch) + "#ifdef __ROCKE_DEVICE\n#error read\n#endif\n"
    assert find_compiler("llvm22").verdict(text, arch, "hip").status == "accepted"


@pytest.mark.parametrize("header", ["wave.h", "complex"])
def test_the_headers_are_part_of_every_cache_key(monkeypatch, header):
    read = type(steps.HEADERS).read_bytes
    before = cache._logic.__wrapped__()
    monkeypatch.setattr("pathlib.Path.read_bytes", lambda path: read(path) + b"\n" * (path.name == header))
    assert cache._logic.__wrapped__() != before
