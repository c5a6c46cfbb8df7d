"""Buffer descriptors, copies to LDS, atomics, private memory and globals."""

import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from rocke.data.flavors import FLAVORS
from rocke.runtime import KernelFault
from tests.runtime.emulator.support import CLANG, EMULATOR, emulator, hip, llvm, zeros

pytestmark = EMULATOR

DESCRIPTOR = (
    "%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %x, i16 0, i64 %n, i32 {})\n"
)
BUFFER = "ptr addrspace(1) %out, ptr addrspace(1) %x, i64 %n, i32 %voffset, i32 %soffset"
WHERE = "ptr addrspace(8) %rsrc, i32 %voffset, i32 %soffset, i32 0"
X = np.arange(1, 65, dtype=np.int32)


def buffer_kernel(body, arch="gfx942", flags=None):
    return llvm(DESCRIPTOR.format(emulator(arch).target.rsrc_flags if flags is None else flags) + body, BUFFER, arch)


LOAD = f"%v = call <4 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v4i32({WHERE})\nstore <4 x i32> %v, ptr addrspace(1) %out"


@pytest.mark.parametrize(
    ("arch", "flags", "records", "voffset", "soffset", "expected"),
    [
        ("gfx942", None, 256, 16, 8, [7, 8, 9, 10]),
        ("gfx942", None, 34, 16, 8, [7, 8, 0, 0]),
        ("gfx942", None, 2**31 - 2, 2**31, 0, [0, 0, 0, 0]),
        ("gfx942", 0, 256, 0, 0, [0, 0, 0, 0]),
        ("gfx908", None, 32, 16, 8, [7, 8, 9, 10]),
        ("gfx1100", None, 36, 16, 8, [7, 8, 9, 0]),
        ("gfx1100", 0x21014000, 4, 16, 8, [7, 8, 9, 10]),
        ("gfx1250", None, 36, 16, 8, [7, 8, 0, 0]),
    ],
)
def test_the_range_check(arch, flags, records, voffset, soffset, expected):
    run, out = buffer_kernel(LOAD, arch, flags), np.full(4, -1, np.int32)
    run(out, X, records, voffset, soffset, grid=1, block=1)
    assert out.tolist() == expected
    assert bool(run.device.clipped) == (0 in expected and voffset != 2**31)  # the offset of a masked lane


def test_a_negative_scalar_offset_is_not_added_first():
    run, out = buffer_kernel(LOAD), np.ones(4, np.int32)
    run(out, np.arange(128, dtype=np.int32), 512, 256, -64, grid=1, block=1)
    assert not out.any()
    (note,) = run.device.clipped
    assert "<llvm>:4: voffset 256 + soffset 4,294,967,232 (-64 as unsigned" in note


def test_inside_num_records_but_outside_the_array_is_out_of_bounds():
    with pytest.raises(KernelFault, match=r"(?s)byte offset 248.*parameter 'x'.*num_records") as caught:
        buffer_kernel(LOAD)(zeros(4), X, 1024, 248, 0, grid=1, block=1)
    assert (caught.value.kind, caught.value.file, caught.value.line) == ("out_of_bounds", "<llvm>", 4)


def test_stores_and_atomics_past_the_range_vanish():
    x = zeros(8, np.float32)
    store = f"call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> splat (float 5.0), {WHERE})"
    buffer_kernel(store)(None, x, 16, 8, 0, grid=1, block=1)
    add = buffer_kernel(f"call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float 1.0, {WHERE})")
    for voffset in (12, 16):
        add(None, x, 16, voffset, 0, grid=2, block=64)
    assert x.tolist() == [0, 0, 5, 133, 0, 0, 0, 0]


TILES = "\n".join(f"@{name} = addrspace(3) global [256 x i32] poison" for name in "ab")
PLAIN = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @{}, i32 4, i32 0, i32 0)"
MARKED = (
    "call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds"
    "(ptr addrspace(8) %rsrc, ptr addrspace(3) @{}, i32 4, i32 %bytes, i32 0, i32 0, i32 0)"
)
BY_LANE = (
    "call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %{}, i32 0, i32 0)"
)
STEPS = {
    **{
        f"{form}:{tile}": text.format(tile)
        for form, text in {"plain": PLAIN, "marked": MARKED, "lane": BY_LANE}.items()
        for tile in "ab"
    },
    **{f"vm{count}": f"call void @llvm.amdgcn.s.waitcnt(i32 {0xF70 + count})" for count in range(2)},
    **{f"async{count}": f"call void @llvm.amdgcn.s.wait.asynccnt(i16 {count})" for count in range(2)},
    **{f"marks{count}": f"call void @llvm.amdgcn.wait.asyncmark(i16 {count})" for count in range(2)},
    "lgkm0": f"call void @llvm.amdgcn.s.waitcnt(i32 {0xC07F})",
    "mark": "call void @llvm.amdgcn.asyncmark()",
    "fence": 'fence syncscope("workgroup") release',
    "barrier": "call void @llvm.amdgcn.s.barrier()",
    "load": "load i32, ptr addrspace(1) %from",
    "overwrite": "store i32 0, ptr addrspace(3) %a",
}


def copy_and_read(steps, arch="gfx950", before=""):
    """Do the steps, then read tile a."""
    body = f"""%bytes = mul i32 %tid, 4
        %from = getelementptr i32, ptr addrspace(1) %x, i32 %tid
        %to = getelementptr i32, ptr addrspace(1) %out, i32 %tid
        %a = getelementptr i32, ptr addrspace(3) @a, i32 %tid
        %b = getelementptr i32, ptr addrspace(3) @b, i32 %tid
        {chr(10).join(map(STEPS.get, steps.split()))}
        %v = load i32, ptr addrspace(3) %a
        store i32 %v, ptr addrspace(1) %to"""
    out = zeros(32)
    llvm(DESCRIPTOR.format(0x27000) + body, BUFFER, arch, TILES + before)(out, X, 256, 0, 0, grid=1, block=32)
    assert (out == X[:32]).all()


@pytest.mark.parametrize(
    ("arch", "waits", "does_not"),
    [
        ("gfx950", "plain:a vm0", "plain:a lgkm0 barrier"),
        ("gfx950", "plain:a plain:b vm1", "plain:b plain:a vm1"),
        ("gfx950", "plain:a load vm1", "plain:a vm1"),
        ("gfx950", "plain:a fence", "marked:a fence"),
        ("gfx950", "overwrite plain:a vm0", "plain:a overwrite vm0"),
        ("gfx950", "marked:a mark marked:b mark marks1", "marked:b mark marked:a mark marks1"),
        ("gfx950", "marked:a mark marks0", "marked:a marks0"),
        ("gfx1250", "lane:a lane:b async1", "lane:b lane:a async1"),
        ("gfx1250", "lane:a async0", "lane:a fence barrier"),
    ],
)
def test_a_copy_needs_the_wait_that_covers_it(arch, waits, does_not):
    copy_and_read(waits, arch)
    with pytest.raises(KernelFault, match="async copy") as caught:
        copy_and_read(does_not, arch)
    assert caught.value.kind == "race"


def test_clang_20_does_not_wait_for_a_copy_at_a_fence():
    with pytest.raises(KernelFault, match="async copy"):
        copy_and_read("plain:a fence", before=f'\ntarget datalayout = "{FLAVORS["llvm20"].datalayout}"')


def test_twelve_byte_copies_land_in_slots_of_sixteen_and_a_lane_out_of_range_writes_zeros():
    body = """%bytes = mul i32 %tid, 12
        call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %rsrc, ptr addrspace(3) @a, i32 12, i32 %bytes, i32 0, i32 0, i32 0)
        call void @llvm.amdgcn.s.waitcnt(i32 0)
        %from = getelementptr [4 x i32], ptr addrspace(3) @a, i32 %tid
        %to = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %tid
        call void @llvm.memcpy.p1.p3.i64(ptr addrspace(1) %to, ptr addrspace(3) %from, i64 12, i1 false)"""  # noqa: E501
    out = np.ones(64 * 3, np.int32)
    llvm(DESCRIPTOR.format(0x27000) + body, BUFFER, "gfx950", TILES)(out, X, 240, 0, 0, grid=1, block=64)
    assert out.tolist() == X[:60].tolist() + [0] * 132


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("add", 5 + 2016), ("sub", 5 - 2016), ("xchg", 63), ("or", 63), ("and", 0), ("max", 63), ("umin", 0), ("xor", 5)],
)
def test_integer_atomics(operation, expected):
    out = np.int32([5])
    llvm(f"atomicrmw {operation} ptr addrspace(1) %out, i32 %tid monotonic")(out, grid=1, block=64)
    assert out[0] == expected


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        ("double 0.5", np.float64, [64]),
        ("<2 x half> <half 1.0, half 2.0>", np.float16, [128, 256]),
        ("<2 x bfloat> <bfloat 1.0, bfloat -1.0>", ml_dtypes.bfloat16, [128, -128]),
    ],
)
def test_float_atomics(value, dtype, expected):
    out = zeros(len(expected), dtype)
    llvm(f'atomicrmw fadd ptr addrspace(1) %out, {value} syncscope("agent") monotonic')(out, grid=2, block=64)
    assert out.tolist() == expected


@CLANG
def test_a_loop_of_compare_and_exchange():
    run = hip("""__global__ void k(long* x) {
        long old = LOAD(x, RELAXED);
        while (!__hip_atomic_compare_exchange_strong(x, &old, old + TID, __ATOMIC_RELAXED, __ATOMIC_RELAXED, AGENT)) {}
    }""")
    x = np.int64([2**40])
    run(x, grid=3, block=128)
    assert x[0] == 2**40 + 3 * sum(range(128))


@CLANG
def test_structs_calls_local_arrays_tables_and_dynamic_lds():
    run = hip("""
        struct Pair { char tag; double value; };
        __attribute__((constant)) float table[3] = {1, 2.5f, 4};
        __device__ int launches;
        __device__ Pair make(int tag, const float* from) { Pair p; p.tag = tag; p.value = from[tag % 3]; return p; }
        template <int N> __device__ void fill(int (&a)[N]) { for (int i = 0; i < N; ++i) a[i] = i * TID; }
        __global__ void k(Pair* out, Pair bias, int length) {
          extern __shared__ char bytes[];
          int local[5];
          fill(local);
          __builtin_memset(bytes + TID * length, TID, length);
          Pair p = make(TID, table);
          switch (TID % 4) { case 0: p.value += bias.value; break; case 3: p.value += local[TID % 5]; }
          p.tag += bytes[TID * length + length - 1] + __builtin_amdgcn_workgroup_size_x() + launches;
          out[TID] = p;
          if (TID == 0) ++launches;
        }""")
    pair, ids = np.dtype([("tag", "i1"), ("value", "f8")], align=True), np.arange(20)
    out = zeros(20, pair)
    for launches in range(2):
        run(out, np.array((0, 100), pair), 3, grid=1, block=20, dynamic_lds=60)
        assert (out["tag"] == 2 * ids + 20 + launches).all()
    assert (
        out["value"] == np.array([1, 2.5, 4])[ids % 3] + 100 * (ids % 4 == 0) + ids % 5 * ids * (ids % 4 == 3)
    ).all()
    with pytest.raises(KernelFault, match="dynamic LDS array 'bytes', which has 59 bytes"):
        run(out, np.array((0, 100), pair), 3, grid=1, block=20, dynamic_lds=59)


@CLANG
@pytest.mark.parametrize(
    ("body", "kind", "phrase"),
    [
        ("int a[4] = {}; out[TID] = a[TID % (4 + BUG)]", "out_of_bounds", "private array 'a', which has 16 bytes"),
        ("int a[4]; a[TID % 4] = 1; out[TID] = a[(TID + BUG) % 4]", "uninitialized", "private array 'a'"),
        ("int v; if (TID >= BUG) v = 1; out[TID] = v", "uninitialized", "local variable 'v'"),
        ("__shared__ int s[64]; if (!BUG) s[TID] = TID; out[s[TID]] = 1", "uninitialized", "LDS array 's'"),
        ("__shared__ int s; if (!BUG) s = 0; ADD(&s, 1, RELAXED); out[TID] = s", "uninitialized", "LDS array 's'"),
        ("__shared__ int s[64]; s[TID] = 2147483647 + BUG * TID; out[TID] = s[63 - TID]", "overflow", "+ 63"),
        ("union { int i; short h[2]; } u; u.h[0] = 1; out[TID] = u.i & 0xFFFF + BUG", "uninitialized", "'u'"),
        ("out[TID] = (BUG ? (int*)0 : out)[TID]", "out_of_bounds", "null pointer"),
        ("__shared__ int s[64], t[64]; t[TID] = s[TID + BUG * (1 << 21)] = 1", "out_of_bounds", "LDS array 's'"),
    ],
)
def test_faults_in_hip_name_its_line(body, kind, phrase):
    source = f"__global__ void k(int* out) {{\n{body};\n}}"
    hip(source, BUG=0)(zeros(64), grid=1, block=64)
    with pytest.raises(KernelFault) as caught:
        hip(source, BUG=1)(zeros(64), grid=1, block=64)
    assert (caught.value.kind, caught.value.file) == (kind, "kernel.hip")
    assert phrase in str(caught.value) and body in str(caught.value), str(caught.value)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from getrusage")
@pytest.mark.rocke(needs=["source"])
def test_memory_grows_with_what_is_touched_and_not_with_the_array():
    script = Path(__file__).parents[3] / "benchmarks/emulator/memory.py"
    assert int(subprocess.check_output([sys.executable, script], text=True).split()[-2]) < 300
