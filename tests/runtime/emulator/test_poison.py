"""Each source of poison and undefined behaviour in LLVM's LangRef, and 32-bit arithmetic that wraps an address."""

import numpy as np
import pytest

from rocke.runtime import KernelFault, Unsupported
from tests.runtime.emulator.support import CLANG, EMULATOR, emulator, llvm, per_lane, zeros

pytestmark = EMULATOR
LEAST = -(2**31)
AS_FLOAT = "%f = sitofp i32 %x to float\n"
WIDE = "%w = zext i32 %x to i128\n%v = {}\n%r = trunc i128 %v to i32"
LOADED = "store i32 %x, ptr addrspace(1) %out\n"
AFTER = """
!0 = !{i32 0, i32 4, i32 8, i32 9}
define i32 @small(i32 range(i32 -1, 3) %x) { ret i32 %x }
define i32 @same(i32 %x) { ret i32 %x }
define float @finite(float nofpclass(nan inf) %x) { ret float %x }
"""

# What computes %r from %x; an x that is fine, with its r; an x that is not; and words of the report.
POISON = [
    ("%r = add nsw i32 %x, 1", (-1, 0), 2**31 - 1, "which i32 wraps"),
    ("%r = add nuw nsw i32 %x, 1", (1, 2), -1, "which unsigned i32 wraps to 0"),
    ("%r = sub nuw i32 %x, 1", (1, 0), 0, "0 - 1"),
    ("%r = sub nsw i32 %x, 1", (0, -1), LEAST, "wraps"),
    ("%r = mul nuw i32 %x, 2", (2**30, LEAST), LEAST, "wraps"),
    ("%r = mul nsw i32 %x, 2", (-(2**30), LEAST), 2**30, "wraps"),
    ("%r = shl nsw i32 %x, 2", (-1, -4), 2**29, "536,870,912 << 2"),
    ("%r = shl nuw i32 %x, 2", (2**29, LEAST), 2**30, "wraps"),
    ("%r = ashr i32 -8, %x", (31, -1), 32, "shifted by 32 bits"),
    ("%r = lshr exact i32 %x, 2", (8, 2), 9, "exact"),
    ("%r = ashr exact i32 %x, 2", (-8, -2), -9, "exact"),
    ("%r = udiv exact i32 %x, 4", (8, 2), 9, "exact"),
    ("%r = sdiv exact i32 %x, 3", (-9, -3), 8, "exact"),
    ("%r = sdiv i32 %x, -1", (5, -5), LEAST, "does not fit"),
    ("%r = urem i32 7, %x", (4, 3), 0, "division by zero"),
    ("%r = or disjoint i32 %x, 4", (3, 7), 5, "disjoint"),
    ("%w = zext nneg i32 %x to i64\n%r = trunc i64 %w to i32", (3, 3), -3, "nneg"),
    ("%f = uitofp nneg i32 %x to float\n%r = fptoui float %f to i32", (3, 3), -3, "nneg"),
    ("%b = trunc nuw i32 %x to i8\n%r = zext i8 %b to i32", (255, 255), 256, "nuw"),
    ("%b = trunc nsw i32 %x to i8\n%r = sext i8 %b to i32", (-128, -128), 128, "nsw"),
    ("%c = icmp samesign ult i32 %x, 5\n%r = zext i1 %c to i32", (4, 1), -4, "samesign"),
    ("%r = call i32 @llvm.ctlz.i32(i32 %x, i1 true)", (1, 31), 0, "ctlz"),
    ("%r = call i32 @llvm.cttz.i32(i32 %x, i1 true)", (8, 3), 0, "cttz"),
    ("%r = call i32 @llvm.abs.i32(i32 %x, i1 true)", (-8, 8), LEAST, "absolute value"),
    ("%r = extractelement <2 x i32> <i32 5, i32 6>, i32 %x", (1, 6), 2, "indexed by 2"),
    (
        "%v = insertelement <2 x i32> zeroinitializer, i32 1, i32 %x\n%r = extractelement <2 x i32> %v, i32 0",
        (0, 1),
        2,
        "indexed",
    ),
    (AS_FLOAT + "%b = fptosi float %f to i8\n%r = sext i8 %b to i32", (-128, -128), 200, "200.0 is converted"),
    (AS_FLOAT + "%b = fptoui float %f to i16\n%r = zext i16 %b to i32", (65535, 65535), -1, "cannot hold"),
    (AS_FLOAT + "%b = fptoui float %f to i64\n%r = trunc i64 %b to i32", (7, 7), -1, "cannot hold"),
    (AS_FLOAT + "%g = fdiv nnan float %f, %f\n%r = fptosi float %g to i32", (2, 1), 0, "fast-math"),
    (AS_FLOAT + "%g = fdiv ninf float 2.0, %f\n%r = fptosi float %g to i32", (2, 1), 0, "is inf"),
    (AS_FLOAT + "%g = call fast float @llvm.sqrt.f32(float %f)\n%r = fptosi float %g to i32", (4, 2), -4, "fast-math"),
    (AS_FLOAT + "%g = fdiv float %f, %f\n%c = fcmp nnan olt float %g, 2.0\n%r = zext i1 %c to i32", (4, 1), 0, "nan"),
    (
        AS_FLOAT + "%g = fdiv float 2.0, %f\n%h = call float @finite(float %g)\n%r = fptosi float %h to i32",
        (1, 2),
        0,
        "nofpclass",
    ),
    ("%r = call i32 @small(i32 %x)", (-1, -1), 3, r"\[-1, 3\)"),
    ("%r = call range(i32 0, 3) i32 @same(i32 %x)", (2, 2), 3, r"\[0, 3\)"),
    (LOADED + "%r = load i32, ptr addrspace(1) %out, !range !0", (8, 8), 4, r"\[0, 4\), \[8, 9\)"),
    (LOADED + "%p = load ptr, ptr addrspace(1) %out, !nonnull !{}\n%r = ptrtoint ptr %p to i32", (8, 8), 0, "nonnull"),
    (WIDE.format("shl i128 1, %w"), (3, 8), 128, "i128"),
    (WIDE.format("sub nuw i128 %w, 1"), (3, 2), 0, "i128"),
    (WIDE.format("lshr exact i128 %w, 1"), (4, 2), 3, "i128"),
    ("%c = icmp eq i32 %x, 0\n%r = select i1 %c, i32 poison, i32 %x", (3, 3), 0, "undef or poison"),
    ("%c = icmp eq i32 %x, 0\n%r = select i1 %c, i32 undef, i32 %x", (3, 3), 0, "undef or poison"),
    (
        "%v = shufflevector <1 x i32> <i32 4>, <1 x i32> poison, <2 x i32> <i32 0, i32 poison>\n"
        "%r = extractelement <2 x i32> %v, i32 %x",
        (0, 4),
        1,
        "undef or poison",
    ),
    ("%c = icmp sgt i32 %x, 0\ncall void @llvm.assume(i1 %c)\n%r = add i32 %x, 0", (3, 3), 0, "assume what is false"),
    (
        "%p = getelementptr i8, ptr addrspace(1) %out, i32 %x\n%r = add i32 0, 0\n"
        "call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 4, i1 false)",
        (4, 0),
        3,
        "memcpy overlap",
    ),
    (
        "%a = alloca [2 x i32], addrspace(5)\n%p = getelementptr i32, ptr addrspace(5) %a, i32 %x\n"
        "store i64 0, ptr addrspace(5) %a, align 4\ncall void @llvm.lifetime.end.p5(ptr addrspace(5) %a)\n"
        "call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)\nstore i32 3, ptr addrspace(5) %a\n"
        "%r = load i32, ptr addrspace(5) %p",
        (0, 3),
        1,
        "before anything was written",
    ),
]


@pytest.mark.parametrize(("body", "fine", "bad", "words"), POISON, ids=range(len(POISON)))
def test_poison_is_a_fault_where_it_is_used(body, fine, bad, words):
    def launch(text, x):
        out = zeros(2)
        llvm(text, "ptr addrspace(1) %out, i32 %x", before=AFTER)(out, x, grid=1, block=1)
        return out[0]

    assert launch(body + "\nstore i32 %r, ptr addrspace(1) %out", fine[0]) == fine[1]
    with pytest.raises(KernelFault, match=words):
        launch(body + "\nstore i32 %r, ptr addrspace(1) %out", bad)
    if "assume" not in body and "memcpy" not in body:
        launch(body + "\n%frozen = freeze i32 %r\nstore i32 %frozen, ptr addrspace(1) %out", bad)


def test_the_undefined_padding_of_a_vector_may_be_stored():
    out = zeros(4)
    llvm("store <4 x i32> <i32 1, i32 2, i32 3, i32 undef>, ptr addrspace(1) %out")(out, grid=1, block=1)
    assert out[:3].tolist() == [1, 2, 3]


def read_at(index, extension, a, b):
    body = f"""{index}
        %wide = {extension} i32 %i to i64
        %at = getelementptr i32, ptr addrspace(1) %x, i64 %wide
        %v = load i32, ptr addrspace(1) %at
        store i32 %v, ptr addrspace(1) %out"""
    out = zeros(1)
    run = llvm(body, "ptr addrspace(1) %out, ptr addrspace(1) %x, i32 %a, i32 %b")
    run(out, np.arange(64, dtype=np.int32), a, b, grid=1, block=1)
    return out[0]


PRODUCT = "%p = mul i32 %a, %b\n"


@pytest.mark.parametrize(
    ("index", "extension", "a", "b", "words"),
    [
        (
            PRODUCT + "%i = add i32 %p, 3",
            "sext",
            65536,
            65536,
            r"65,536 \* 65,536 is 4,294,967,296.*element 4294967299",
        ),
        (PRODUCT + "%i = add i32 %p, 3", "zext", 65536, 65536, r"\(element 3\) of parameter 'x', and not"),
        (PRODUCT + "%i = or disjoint i32 %p, 3", "sext", 65536, 32768, "element -2147483645"),
        ("%i = add i32 %a, %b", "sext", 2**31 - 1, 1, r"2,147,483,647 \+ 1"),
        ("%i = add i32 %a, %b", "zext", 3 * 10**9, 2**32 - 3 * 10**9 + 5, r"3,000,000,000 \+"),
        ("%i = shl i32 %a, %b", "sext", 2**20, 12, "1,048,576 << 12"),
    ],
)
def test_a_wrap_that_moves_an_access_is_named(index, extension, a, b, words):
    with pytest.raises(KernelFault, match=words) as caught:
        read_at(index, extension, a, b)
    assert (caught.value.kind, caught.value.line) == ("overflow", 3)


@pytest.mark.parametrize("extension", ["sext", "zext"])
@pytest.mark.parametrize(
    ("index", "a", "b", "expected"),
    [
        (PRODUCT + "%i = and i32 %p, 63", 12345, 2654435761, 12345 * 2654435761 % 64),
        (PRODUCT + "%i = lshr i32 %p, 26", 12345, 2654435761, 12345 * 2654435761 % 2**32 >> 26),
        (
            PRODUCT + "%q = udiv i32 %p, 61\n%m = mul i32 %q, 61\n%i = sub i32 %p, %m",
            99991,
            999983,
            99991 * 999983 % 2**32 % 61,
        ),
        (PRODUCT + "%q = add i32 %p, 9\n%i = sub i32 %q, %p", 99991, 999983, 9),
        ("%i = add i32 %a, %b", 10, -3, 7),
        (PRODUCT + "%i = add i32 %p, 50", -4, 10, 10),
        ("%i = sub i32 %a, %b", 2**31 + 5, 2**31 - 16, 21),
    ],
)
def test_what_wraps_on_purpose_is_clean(index, extension, a, b, expected):
    assert read_at(index, extension, a, b) == expected


def test_a_buffer_offset_that_wraps_is_named():
    body = """%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 64, i32 159744)
        %bytes = shl i32 %row, 12
        call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 1, ptr addrspace(8) %rsrc, i32 %bytes, i32 0, i32 0)"""  # noqa: E501
    with pytest.raises(KernelFault, match="1,048,576 << 12"):
        llvm(body, "ptr addrspace(1) %out, i32 %row")(zeros(16), 2**20, grid=1, block=1)


def test_a_median_with_a_nan_is_the_least_of_the_others():
    operands = np.float32([[np.nan, 448, -448], [448, np.nan, -448], [448, -448, np.nan], [3, 1, 2]]).repeat(16, 0)
    body = "%r = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)"
    assert per_lane(body, "float", "f4", *(("float", each) for each in operands.T))[::16].tolist() == [-448] * 3 + [2]


def test_an_i64_is_rounded_to_a_bfloat_once():
    just_above_a_tie = 2**60 + 2**52 + 1
    values = np.resize(np.int64([just_above_a_tie, just_above_a_tie - 1, -just_above_a_tie, 257]), 64)
    rounded = per_lane("%r = sitofp i64 %a to bfloat", "bfloat", "bfloat16", ("i64", values))
    assert rounded[:4].astype(float).tolist() == [2**60 + 2**53, 2**60, -(2**60 + 2**53), 256]


def test_the_sine_of_a_whole_or_half_turn_is_zero():
    turns = np.resize(np.float32([1, 0.5, -3, 0.25]), 64)
    assert per_lane("%r = call float @llvm.amdgcn.sin.f32(float %a)", "float", "f4", ("float", turns))[:4].tolist() == [
        0,
        0,
        0,
        1,
    ]


def test_a_dpp_control_of_rdna_is_refused_on_cdna():
    body = "call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %tid, i32 353, i32 15, i32 15, i1 false)"
    llvm(body, arch="gfx1100")
    with pytest.raises(ValueError, match="gfx942 has no DPP control 0x161"):
        llvm(body)


def test_a_launch_keeps_to_what_hip_and_the_text_require():
    text = "define amdgpu_kernel void @k() {} {{\n  ret void\n}}\n!0 = !{{i32 4, i32 2, i32 1}}"
    run = emulator().load_llvm(text.format("!reqd_work_group_size !0"))
    run(grid=(1, 3), block=(4, 2))
    with pytest.raises(ValueError, match=r"reqd_work_group_size is \(4, 2, 1\)"):
        run(grid=1, block=8)
    with pytest.raises(ValueError, match="65536"):
        run(grid=(1, 1, 65537), block=(4, 2))
    with pytest.raises(Unsupported, match="64 lanes"):
        emulator("gfx1100").load_llvm(text.format('"target-features"="+dpp,+wavefrontsize64"'))


@CLANG
def test_a_copy_of_one_byte_fills_its_word_of_lds():
    source = """__global__ void k(unsigned char* x, int* out) {
      __shared__ int tile[64];
      tile[threadIdx.x] = -1;
      __builtin_amdgcn_global_load_lds((__attribute__((address_space(1))) void*)(x + threadIdx.x),
                                       (__attribute__((address_space(3))) void*)tile, 1, 0, 0);
      __builtin_amdgcn_s_waitcnt(0);
      out[threadIdx.x] = tile[threadIdx.x];
    }"""
    out = zeros(64)
    emulator().load_hip(source)(np.arange(64, dtype=np.uint8), out, grid=1, block=64)
    assert out.tolist() == list(range(64))
