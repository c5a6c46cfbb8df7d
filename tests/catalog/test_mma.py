"""What `IRBuilder.mma` takes, refuses and emits."""

import re

import numpy as np
import pytest

from rocke import F16, F32, IRBuilder, PtrType, Type, VectorType
from rocke.core.arch import MmaOp
from rocke.data.matrix import ROWS_BY_ID
from rocke.runtime import KernelFault, Unsupported

SCALED = "mfma_scale_f32_16x16x128_f8f6f4"
FP4_PAIR = "wmma_scale_f32_16x16x128_f8f6f4_fp4e2m1_fp4e2m1"


def kernel(op, operands, **keywords):
    """`operands` are types such as `f16x4 i32`. Each comes from its own pointer, and the result goes to the last."""
    b = IRBuilder("k")
    types = [
        VectorType(Type(name), int(lanes)) if lanes else Type(name)
        for name, _, lanes in (word.partition("x") for word in operands.split())
    ]
    pointers = [b.param(f"p{number}", PtrType(Type("i8"), "global")) for number in range(len(types) + 1)]
    lane = b.thread_id_x()
    values = [b.global_load(pointer, lane, t) for pointer, t in zip(pointers, types, strict=False)]
    method = isinstance(op, str) and "attrs" not in keywords and getattr(b, op, None)
    b.global_store(pointers[-1], lane, method(*values, **keywords) if method else b.mma(op, *values, **keywords))
    return b.kernel


ACCEPTED = [
    ("gfx942", "mfma_f32_16x16x32_fp8", "fp8e4m3x8 i32x2 f32x4", {}, 2, r"fp8\.fp8\(i64 "),
    ("gfx942", "mfma_f32_32x32x16_bf8", "i64 i64 f32x16", {}, 0, r"bf8\.bf8\(i64 "),
    ("gfx942", "mfma_f32_16x16x4_f32", "f32 f32x1 f32x4", {}, 1, r"16x16x4f32\(float "),
    ("gfx942", "mfma_f64_4x4x4_f64", "f64 f64 f64x1", {}, 2, r"bitcast double .* to <1 x double>"),
    ("gfx942", "mfma_f32_16x16x8_xf32", "tf32x2 tf32x2 f32x4", {}, 2, r"xf32\(<2 x float> "),
    ("gfx950", SCALED, "i32x8 i32x8 f32x4 i32 i32", {"a_format": "fp4e2m1", "b_format": "fp4e2m1"}, 0, "i32 4, i32 4"),
    ("gfx950", "mfma_f32_16x16x128_fp4fp6fp8", "fp8e4m3x32 i32x8 f32x4", {}, 1, r"(, i32 0){6}\)"),
    ("gfx950", f"{SCALED}_fp6e2m3_fp4e2m1", "i32x6 i32x8 f32x4 i32 i32", {}, 0, "i32 2, i32 4"),
    ("gfx1151", "wmma_i32_16x16x16_iu8", "u8x16 i32x4 i32x8", {}, 1, r"v4i32\(i1 false, .*, i1 true, "),
    ("gfx1250", "wmma_gfx1250_f32_16x16x64_fp8_bf8", "i32x8 bf8e5m2x32 f32x8", {}, 1, r"64\.fp8\.bf8"),
    (
        *("gfx1250", "wmma_gfx1250_f32_16x16x128_fp6_fp6_scale_e8m0_e8m0_k16", "i32x16 i32x12 f32x8 i64 i64"),
        *({}, 0, r"scale16\S*\(i32 2, "),
    ),
    (
        *("gfx1250", MmaOp.of(ROWS_BY_ID[FP4_PAIR], scale_format="e4m3"), "i32x8 i32x8 f32x8 i32 i32"),
        *({}, 0, r"(i32 0, i32 2, i32 %\w+, ){2}"),
    ),
]


@pytest.mark.parametrize(("target", "op", "operands", "keywords", "casts", "pattern"), ACCEPTED)
def test_other_shapes_get_one_bitcast(engine, target, op, operands, keywords, casts, pattern):
    text = engine.lower_llvm(kernel(op, operands, **keywords), arch=target, flavor="llvm22")
    assert text.count("bitcast") == casts
    assert re.search(pattern, text)


@pytest.mark.rocke(flavors=["llvm22"])
@pytest.mark.parametrize(("target", "op", "operands", "keywords"), [case[:4] for case in ACCEPTED])
def test_other_shapes_link(toolchain, target, op, operands, keywords):
    from rocke.core.backend import get_engine

    engine, built = get_engine("python"), kernel(op, operands, **keywords)
    toolchain.compile_or_skip(engine.lower_llvm(built, arch=target, flavor="llvm22"), target)
    toolchain.compile_or_skip(engine.lower_hip(built, arch=target), target, "hip")


@pytest.mark.parametrize(
    ("target", "op", "operands", "message"),
    [
        ("gfx942", "mfma_f32_16x16x16_f16", "bf16x4 f16x4 f32x4", "'a' .* is vec<bf16x4>, but must be vec<f16x4>"),
        ("gfx942", "mfma_f32_16x16x16_f16", "f16x4 f16x8 f32x4", "'b' .* is vec<f16x8>"),
        ("gfx942", "mfma_f32_16x16x16_f16", "f16x4 f16x4 i32x4", "'c' .* is vec<i32x4>"),
        ("gfx942", "mfma_f32_16x16x32_fp8", "bf8e5m2x8 i64 f32x4", "must be vec<fp8e4m3x8>"),
        ("gfx942", "mfma_i32_16x16x32_i8", "u8x8 i8x8 i32x4", "must be vec<i8x8>"),
        ("gfx950", f"{SCALED}_fp4e2m1_fp4e2m1", "i32x6 i32x4 f32x4 i32 i32", "must be vec<i32x4>"),
        ("gfx950", "mfma_f32_16x16x8_xf32", "tf32x2 tf32x2 f32x4", "gfx950"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gfx950 has no")
def test_lowering_refuses_another_format_or_width(engine, target, op, operands, message):
    built = kernel(op, operands)
    for lower in (engine.lower_llvm, engine.lower_hip):
        with pytest.raises(ValueError, match=message):
            lower(built, arch=target)


@pytest.mark.parametrize(
    ("op", "operands", "keywords", "message"),
    [
        ("mfma_f32_9x9", "f32 f32 f32", {}, "no op_id"),
        ("mfma_f32_16x16x8_xf32", "f32x2 tf32x2 f32x4", {}, "cvt_f32_to_tf32"),
        ("smfmac_f32_16x16x32_f16", "f16x4 f16x8 f32x4", {}, "has 3 operands, but takes 4"),
        (SCALED, "i32x8 i32x8 f32x4 f32 i32", {}, "'a_scale' .* must be i32"),
        (SCALED, "i32x8 i32x8 f32x4 i32 i32", {"b_format": "fp4e2m1"}, "mixed pair"),
        (SCALED, "i32x4 i32x8 f32x4 i32 i32", {}, "is 128, but must be 256"),
        (FP4_PAIR, "i32x8 i32x8 f32x8 i32 i32", {"attrs": {"a_scale_format": "e5m3"}}, "two fp4 operands"),
        ("wmma_i32_16x16x16_iu8", "i8x16 i8x16 i32x8", {"attrs": {"a_signed": False}}, "a_signed, for i8,"),
    ],
)
def test_the_builder_refuses(op, operands, keywords, message):
    with pytest.raises(ValueError, match=message):
        kernel(op, operands, **keywords)


@pytest.mark.rocke(archs=["gfx942"], needs=["emulator", "llvm22"])
@pytest.mark.parametrize("via", ["llvm", "hip"])
def test_register_p_from_qk_c_rounds_the_first_eight(device, via):
    b = IRBuilder("k")
    source, destination = b.param("c", PtrType(F32, "global")), b.param("p", PtrType(F16, "global"))
    c = b.global_load(source, b.const_i32(0), VectorType(F32, 16))
    b.global_store(destination, b.const_i32(0), b.register_p_from_qk_c(c, F16))
    with pytest.raises(ValueError, match="f16 or bf16"):
        b.register_p_from_qk_c(c, F32)
    values, found = np.arange(16, dtype=np.float32) / 7, np.zeros(8, np.float16)
    device.load(b.kernel, via=via, flavor="llvm22")(values, found, grid=1, block=1)
    np.testing.assert_array_equal(found, values[:8].astype(np.float16))


def launch(device, text, *operands):
    result = np.zeros((64, 4), np.float32)
    device.load_llvm(text)(*(array.view(np.uint8) for array in (*operands, result)), grid=1, block=64)
    return result


@pytest.mark.rocke(archs=["gfx950"], engines=["python"], needs=["emulator"])
class TestOnTheEmulator:
    ZEROS = np.zeros((64, 4), np.float32)

    def test_constant_zero_scales_mean_one_and_loaded_zeros_do_not(self, device, engine):
        ones, zero = np.full((64, 32), 0x38, np.uint8), np.zeros(64, np.int32)
        text = engine.lower_llvm(kernel(SCALED, "i32x8 i32x8 f32x4 i32 i32"), arch="gfx950")
        assert (launch(device, text, ones, ones, self.ZEROS, zero, zero + 0x7F) == 128 * 2.0**-127).all()
        constant = re.sub(r"(i32 0, i32) %\w+", r"\1 0", text)
        assert (launch(device, constant, ones, ones, self.ZEROS, zero, zero) == 128).all()

    def test_a_selector_picks_the_byte_of_a_scale(self, device, engine):
        ones, scale = np.full((64, 32), 0x38, np.uint8), np.full(64, 0x7F81807F, np.int32)
        text = engine.lower_llvm(kernel(SCALED, "i32x8 i32x8 f32x4 i32 i32"), arch="gfx950")
        text = re.sub(r"i32 0(, i32 %\w+, )i32 0(, i32 %)", r"i32 1\1i32 2\2", text)
        assert (launch(device, text, ones, ones, self.ZEROS, scale, scale) == 128 * 2 * 4).all()

    def test_sparse_rows_read_only_what_the_index_names(self, device, engine):
        text = engine.lower_llvm(kernel("smfmac_f32_16x16x32_f16", "f16x4 f16x8 f32x4 i32"), arch="gfx950")
        a, b = np.ones((64, 4), np.float16), np.tile(np.float16([1, 2, np.nan, 4]), (64, 2))
        index = np.full(64, 0xCC44, np.int32)  # set 0 names 0 and 1, and set 1 names 0 and 3
        assert (launch(device, text, a, b, self.ZEROS, index) == 8 * 3).all()
        assert (launch(device, text.replace("i32 0, i32 0)", "i32 0, i32 1)"), a, b, self.ZEROS, index) == 8 * 5).all()
        with pytest.raises(Unsupported, match="does not increase"):
            launch(device, text, a, b, self.ZEROS, index * 0)
        poisoned = re.sub(r"(%\w+ = call .*smfmac.*i32) (%\w+)", r"%bad = shl i32 \2, 32\n\1 %bad", text)
        with pytest.raises(KernelFault):
            launch(device, poisoned, a, b, self.ZEROS, index)
