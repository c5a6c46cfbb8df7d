import linecache

import numpy as np
import pytest

from rocke import F32, IRBuilder, PtrType
from rocke.data.targets import TARGETS
from rocke.runtime import KernelFault, Source, open_device
from rocke.toolchain import find_compiler
from tests.counters.support import COLUMN_READ, TRANSPOSE, access, transpose

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])


def test_a_hip_kernel_is_counted_by_source_line():
    profile = transpose("gfx942")
    (worst,) = profile.most_conflicts()
    # 16 reads of a wave, each in two phases in which 32 lanes want one bank.
    assert (worst.file, worst.line, worst.bank_conflicts) == ("kernel.hip", COLUMN_READ, 16 * 2 * 31)
    assert (worst.lds_bytes, worst.global_bytes, worst.active_share) == (4096, 4096, 1)
    assert (profile.bank_conflicts, profile.coalescing, profile.occupancy) == (992, 1, 8)
    assert profile.total.instructions["barrier"] == 4
    table = [line.split()[:3] for line in str(profile).splitlines()]
    assert ["kernel.hip:9", "992", "1,024"] in table
    assert "out[row * SIDE + x] = tile[x][row];" in str(profile)


@pytest.mark.parametrize(
    ("target", "side", "element", "size"),
    [("gfx942", 32, "float", 4), ("gfx950", 64, "short", 2), ("gfx1201", 32, "double", 8)],
)
def test_the_advice_removes_the_conflict_and_no_less_padding_does(target, side, element, size):
    conflict = transpose(target, 0, side, element).most_conflicts()[0].conflict
    assert conflict.pitch == side * size
    assert f"by {conflict.padding} bytes" in conflict.advice
    pad = conflict.padding // size
    assert transpose(target, pad, side, element).bank_conflicts == 0
    assert all(transpose(target, less, side, element).bank_conflicts for less in range(1, pad))


@pytest.mark.parametrize(("target", "padding"), [("gfx942", 32), ("gfx950", 32), ("gfx1100", 32), ("gfx1201", 16)])
def test_the_advice_for_a_matrix_operand_depends_on_the_target(target, padding):
    def read(pitch):
        lanes = range(TARGETS[target].wave_size)
        return access(target, "read16", [pitch * (lane % 16) + 16 * (lane // 16) for lane in lanes])[0]

    conflict = read(64).conflict
    assert (conflict.pitch, conflict.padding) == (64, padding)
    assert read(64 + padding).bank_conflicts == 0


def test_an_irregular_conflict_gets_no_advice():
    line, _ = access("gfx942", "read4", np.random.default_rng(0).integers(0, 64, 64) * 128)
    assert line.bank_conflicts and not line.conflict.advice


def strided_copy():
    b = IRBuilder("strided")
    x, out, thread = b.param("x", PtrType(F32, "global")), b.param("out", PtrType(F32, "global")), b.thread_id_x()
    with b.scf_if(b.cmp_lt(thread, b.const_i32(48))):
        value = b.global_load_f32(x, b.mul(thread, b.const_i32(32)))
        b.global_store(out, thread, value, align=4)
    return b.kernel


def test_a_builder_kernel_is_counted_by_its_python_lines():
    x, out = np.arange(2048, dtype=np.float32), np.zeros(64, np.float32)
    profile = open_device("gfx942", "emulator", "ir").load(strided_copy()).profile(x, out, grid=1, block=64)
    assert (out[:48] == x[: 48 * 32 : 32]).all()
    (worst,) = profile.least_coalesced()
    assert "global_load_f32" in linecache.getline(worst.file, worst.line)
    assert (worst.cache_lines, worst.fewest_cache_lines, worst.active_share) == (48, 2, 0.75)
    assert profile.coalescing == (2 + 2) / (48 + 2)


ASSEMBLY_BODY = """
    v_lshlrev_b32 v1, 7, v0
    s_mov_b32 s0, 3
again:
    ds_write2_b32 v1, v0, v0 offset1:1
    s_waitcnt lgkmcnt(0)
    s_barrier
    s_sub_u32 s0, s0, 1
    s_cmp_lg_u32 s0, 0
    s_cbranch_scc1 again
    s_endpgm
"""


def assembly(body=ASSEMBLY_BODY):
    """The body, in the frame that clang gives a kernel."""
    text = """@lds = addrspace(3) global [16384 x i8] poison
    define amdgpu_kernel void @k() { call void asm sideeffect "; $0 BODY", "s,~{v7},~{s7}"(ptr addrspace(3) @lds)  ret void }"""  # noqa: E501
    frame = find_compiler("llvm22").verdict(text, "gfx942").code.assembly
    start = frame.index("\nk:\n") + 3
    return frame[:start] + body + frame[frame.index("s_endpgm") + len("s_endpgm") :]


def test_assembly_is_counted_by_its_lines_and_instructions_by_kind():
    text = assembly()
    profile = open_device("gfx942", "emulator").load_assembly(text).profile(grid=2, block=128)
    waves, (worst,) = 4, profile.most_conflicts()
    assert "ds_write2_b32" in text.split("\n")[worst.line - 1]
    assert worst.bank_conflicts == waves * 3 * 2 * 62  # two accesses in each of three trips
    expected = {"vector": 1, "scalar": 1 + 2 * 3, "LDS": 3, "wait": 3, "barrier": 3, "branch": 3 + 1}
    assert profile.total.instructions == {kind: waves * count for kind, count in expected.items()}


def test_code_with_no_source_is_counted_by_address():
    text = """@lds = addrspace(3) global [8192 x i8] poison
    define amdgpu_kernel void @k() {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %at = getelementptr [32 x i32], ptr addrspace(3) @lds, i32 %lane
      store volatile i32 0, ptr addrspace(3) %at
      ret void
    }"""
    image = find_compiler("llvm22").verdict(text, "gfx942").code.image
    profile = open_device("gfx942", "emulator").load_code_object(image).profile(grid=1, block=64)
    (worst,) = profile.most_conflicts()
    assert worst.place.startswith("address 0x") and worst.text.startswith("ds_write_b32")


def test_a_profile_shares_the_variables_of_a_load_at_the_other_level():
    source = """#include <hip/hip_runtime.h>
    __device__ int calls = 10;
    extern "C" __global__ void count(int* out) { *out = ++calls; }"""
    run, out = open_device("gfx942", "emulator", "ir").load_hip(source), np.zeros(1, np.int32)
    run(out, grid=1, block=1)
    run.profile(out, grid=1, block=1)
    run(out, grid=1, block=1)
    assert out[0] == 13 and run.launches == 3


def test_a_profiled_launch_is_checked_like_any_other():
    run = open_device("gfx942", "emulator").load(strided_copy())
    with pytest.raises(KernelFault, match="out_of_bounds"):
        run.profile(np.zeros(8, np.float32), np.zeros(64, np.float32), grid=1, block=64)
    assert run.profile(np.zeros(2048, np.float32), np.zeros(64, np.float32), grid=1, block=64).launches == 1


def test_profiling_adds_up_the_launches_of_each_kernel():
    device = open_device("gfx942", "emulator")
    run = device.load_source(Source("hip", TRANSPOSE, flags=["-DPAD=0", "-DSIDE=32", "-DELEMENT=float"]))
    with device.profiling() as profiles:
        for launch in (run, run, run.profile):
            last = launch(np.zeros(1024, np.float32), np.zeros(1024, np.float32), grid=1, block=(32, 8))
    (profile,) = profiles
    assert last.bank_conflicts == 992
    assert (profile.launches, profile.bank_conflicts) == (3, 3 * 992)


def test_lanes_that_a_descriptor_clips_touch_no_cache_line():
    text = """define amdgpu_kernel void @k(ptr addrspace(1) %x) {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      %offset = mul i32 %lane, 128
      %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %x, i16 0, i64 1280, i32 159744)
      call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 1, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
      ret void
    }"""  # noqa: E501
    run = open_device("gfx942", "emulator").load_source(Source("llvm", text, flavor="llvm22", level="machine"))
    total = run.profile(np.zeros(320, np.int32), grid=1, block=64).total
    assert (total.cache_lines, total.global_bytes) == (10, 40)
