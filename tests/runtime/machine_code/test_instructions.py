"""Instructions that the compiled samples do not reach, against NumPy. a, b and c are in v2, v3 and v4."""

import numpy as np
import pytest

from tests.runtime.machine_code.support import MACHINE_CODE, X, assembly, device, run

pytestmark = MACHINE_CODE

WORDS = np.random.default_rng(0).integers(1 << 32, size=(3, 64), dtype=np.uint32)
WORDS[:, :4] = [[0, 0xFFFFFFFF, 0x80000000, 5], [7, 1, 0x7FFFFFFF, 5], [0, 31, 32, 5]]
A, B, C = WORDS.astype(np.int64)
LANE = np.arange(64)


def fields(words, bits, signed=False):
    return words.astype(np.uint32).view(f"{'i' if signed else 'u'}{bits // 8}").reshape(64, -1).astype(np.int64)


def joined(parts, bits):
    return (parts % (1 << bits) << bits * np.arange(parts.shape[1])).sum(axis=1)


def signed(words):
    return fields(words, 32, True)[:, 0]


def bits_of(numbers):
    return np.float32(numbers).view(np.uint32)


SCALAR = "s_load_dword s8, s[4:5], 36 | s_load_dword s9, s[4:5], 292 | s_waitcnt 0 | {} | v_mov_b32 v5, s10"
SMALL = "v_bfe_i32 v5, v2, 0, 12 | v_cvt_f32_i32 v5, v5 | v_mul_f32 v5, 0x3e800000, v5"
QUARTERS = (signed(A << 20) >> 20) / 4
# v6 and v7 get floats within ±2, which are exact as halves too.
UNITS = " | ".join(
    f"v_bfe_i32 v{to}, v{to - 4}, 0, 11 | v_cvt_f32_i32 v{to}, v{to} | v_ldexp_f32 v{to}, v{to}, -9" for to in (6, 7)
)
HALVES = f"{UNITS} | v_cvt_f16_f32 v6, v6 | v_cvt_f16_f32 v7, v7"
FRACTIONS = np.c_[signed(A << 21) >> 21, signed(B << 21) >> 21] / 512
SNORM, UNORM = np.int64(np.rint(FRACTIONS.clip(-1, 1) * 32767)), np.int64(np.rint(FRACTIONS.clip(0, 1) * 65535))
# Of the first 40 bytes of x.
DESCRIBED = "s_mov_b64 s[12:13], s[4:5] | s_mov_b32 s14, 40 | s_mov_b32 s15, 0x31027000 | {} | s_waitcnt 0"
COMMON = {
    f"{UNITS} | v_cvt_pknorm_i16_f32 v5, v6, v7": joined(SNORM, 16),
    f"{UNITS} | v_cvt_pknorm_u16_f32 v5, v6, v7": joined(UNORM, 16),
    DESCRIBED.format("s_buffer_load_dword s10, s[12:15], 36") + " | v_mov_b32 v5, s10": A[9],
    DESCRIBED.format("s_mov_b32 s8, 28 | s_buffer_load_dwordx2 s[10:11], s[12:15], s8") + " | v_mov_b32 v5, s11": A[8],
    DESCRIBED.format("s_buffer_load_dwordx2 s[10:11], s[12:15], 36") + " | v_mov_b32 v5, s10": A[9],
    DESCRIBED.format("s_buffer_load_dwordx2 s[10:11], s[12:15], 36") + " | v_mov_b32 v5, s11": 0,
    "v_sad_u8 v5, v2, v3, v4": abs(fields(A, 8) - fields(B, 8)).sum(axis=1) + C,
    "v_sad_hi_u8 v5, v2, v3, v4": (abs(fields(A, 8) - fields(B, 8)).sum(axis=1) << 16) + C,
    "v_sad_u16 v5, v2, v3, v4": abs(fields(A, 16) - fields(B, 16)).sum(axis=1) + C,
    "v_sad_u32 v5, v2, v3, v4": abs(A - B) + C,
    "v_msad_u8 v5, v2, v3, v4": (abs(fields(A, 8) - fields(B, 8)) * (fields(B, 8) != 0)).sum(axis=1) + C,
    "v_lerp_u8 v5, v2, v3, v4": joined((fields(A, 8) + fields(B, 8) + fields(C, 8) % 2) // 2, 8),
    "v_cvt_pk_u16_u32 v5, v2, v3": joined(np.c_[A, B].clip(0, 65535), 16),
    "v_cvt_pk_i16_i32 v5, v2, v3": joined(np.c_[signed(A), signed(B)].clip(-32768, 32767), 16),
    "v_med3_i32 v5, v2, v3, v4": np.median([signed(A), signed(B), signed(C)], axis=0),
    "v_bfm_b32 v5, v2, v3": (1 << A % 32) - 1 << B % 32,
    "v_alignbit_b32 v5, v2, v3, v4": (A << 32 - C % 32) | B >> C % 32,
    "v_mul_hi_i32_i24 v5, v2, v3": (signed(A << 8) >> 8) * (signed(B << 8) >> 8) >> 32,
    "v_pk_sub_u16 v5, v2, v3 clamp": joined((fields(A, 16) - fields(B, 16)).clip(0), 16),
    "v_pk_add_i16 v5, v2, v3 op_sel:[1,0] op_sel_hi:[0,1]": joined(fields(A, 16)[:, ::-1] + fields(B, 16), 16),
    "v_mov_b32 v5, v3 | v_swap_b32 v5, v2": A,
    f"{SMALL} | v_cvt_flr_i32_f32 v5, v5": np.floor(QUARTERS),
    f"{SMALL} | v_cvt_rpi_i32_f32 v5, v5": np.floor(QUARTERS + 0.5),
    f"{SMALL} | v_fract_f32 v5, v5": bits_of(QUARTERS % 1),
    "v_mov_b32 v5, 0x7fc00000 | v_mul_legacy_f32 v5, 0, v5": 0,
    SCALAR.format("s_bitreplicate_b64_b32 s[10:11], s8"): int("".join(2 * bit for bit in f"{A[9]:b}"), 2) % (1 << 32),
    SCALAR.format("s_quadmask_b32 s10, s8"): int("".join(str(int(digit != "0")) for digit in f"{A[9]:x}"), 2),
    SCALAR.format("s_bfe_i32 s10, s8, 0x50003"): signed(A << 24)[9] >> 27,
    SCALAR.format("s_lshl3_add_u32 s10, s8, s9"): 8 * A[9] + B[9],
    SCALAR.format("s_mov_b32 m0, 1 | s_nop 0 | s_movrels_b32 s10, s8"): B[9],
    SCALAR.format("s_mov_b32 s10, 3 | s_cmp_eq_u32 s8, s8 | s_cmovk_i32 s10, 0xfffe"): -2,
}
OWN = {
    "gfx942": {
        f"{HALVES} | v_cvt_pknorm_i16_f16 v5, v6, v7": joined(SNORM, 16),
        f"{HALVES} | v_cvt_pknorm_u16_f16 v5, v6, v7": joined(UNORM, 16),
        f"{HALVES} | v_mov_b32 v5, 0 | v_cvt_norm_i16_f16 v5, v6": SNORM[:, 0] % 65536,
        f"{HALVES} | v_mov_b32 v5, 0 | v_cvt_norm_u16_f16 v5, v6": UNORM[:, 0],
        "v_add_u32_sdwa v5, v2, sext(v3) dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_1 src1_sel:BYTE_3": (
            fields(A, 8)[:, 1] + fields(B, 8, True)[:, 3] << 16
        ),
        "v_mov_b32 v5, v3 | v_add_u16 v5, v2, v2": 2 * A % 65536,
        "v_mov_b32 v5, v3 | v_mad_u16 v5, v2, v2, v4": B & ~0xFFFF | (A % 65536 * A + C) % 65536,
        "v_mov_b32 v5, v3 | s_nop 1 | v_add_u32_dpp v5, v2, v4 row_bcast:15 row_mask:0xa bank_mask:0xf": np.where(
            LANE & 16, A[LANE // 16 * 16 - 1] + C, B
        ),
        "v_add_co_u32 v5, vcc, v2, v3 | s_nop 1 | v_subb_co_u32 v5, vcc, v4, v2, vcc": C - A - (A + B >> 32),
        "s_mov_b32 s10, 9 | s_atomic_add s10, s[4:5], 12 glc | s_waitcnt 0 | v_mov_b32 v5, s10": A[3],
    },
    "gfx1201": {
        DESCRIBED.format("s_buffer_load_i8 s10, s[12:15], 5") + " | v_mov_b32 v5, s10": -1,
        DESCRIBED.format("s_buffer_load_u16 s10, s[12:15], 38") + " | v_mov_b32 v5, s10": A[9] >> 16,
        "v_mov_b32 v5, v3 | v_add_nc_u16 v5.h, v2.l, v4.h": B % 65536 | A + (C >> 16) << 16,
        "v_mov_b32 v5, v3 | v_dual_mov_b32 v2, v5 :: v_dual_add_nc_u32 v5, v2, v3": A + B,
        "v_mov_b32 v5, v3 | v_permlane16_var_b32 v5, v2, v4": A[LANE & ~15 | C % 16],
        "v_mov_b32 v5, v2 | v_swap_b16 v5.l, v5.h": joined(fields(A, 16)[:, ::-1], 16),
        "v_maxmin_u32 v5, v2, v3, v4": np.minimum(np.maximum(A, B), C),
    },
}


@pytest.mark.filterwarnings("ignore::rocke.runtime.HazardWarning")
@pytest.mark.parametrize("arch", OWN)
def test_each_computes_what_numpy_says(arch):
    cases = COMMON | OWN[arch]
    wait = "s_wait_loadcnt 0" if arch == "gfx1201" else "s_waitcnt 0"
    loads = " | ".join(f"global_load_dword v{2 + row}, v1, s[4:5] offset:{256 * row}" for row in range(3))
    store = "global_store_dword v1, v5, s[6:7] | s_add_u32 s6, s6, 256 | s_addc_u32 s7, s7, 0"
    body = " | ".join(f"{loads} | {wait} | {text} | {store}" for text in cases)
    out = np.zeros((len(cases), 64), np.uint32)
    device(arch).load_assembly(assembly(body, arch))(WORDS.copy(), out, grid=1, block=64)
    pairs = zip(cases.items(), out, strict=True)
    assert [text for (text, expected), found in pairs if (np.int64(expected) % (1 << 32) != found).any()] == []


def test_scalar_stores_write_once_whatever_lanes_are_active():
    stores = "s_store_dword s9, s[6:7], 4 | s_mov_b32 s12, 32 | s_store_dwordx4 s[8:11], s[6:7], s12 | s_dcache_wb"
    expected = np.zeros(64, np.int32)
    expected[1], expected[8:12] = X[1], X[:4]
    found = run(f"s_load_dwordx4 s[8:11], s[4:5], 0 | s_mov_b64 exec, 0 | s_waitcnt 0 | {stores}")
    np.testing.assert_array_equal(found, expected)
