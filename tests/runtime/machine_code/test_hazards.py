"""Too few wait states. The numbers are those of LLVM's GCNHazardRecognizer."""

import numpy as np
import pytest

from rocke.runtime import HazardWarning
from tests.runtime.machine_code.support import MACHINE_CODE, assembly, device

pytestmark = MACHINE_CODE

MFMA = "v_mfma_f32_16x16x16_f16 v[4:7], v[2:3], v[2:3], v[8:11]"
WMMA = "v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[24:31], v[32:39]"
DPP = "v_mov_b32_dpp v3, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf"


@pytest.mark.parametrize(
    ("arch", "first", "then", "states"),
    [
        ("gfx90a", "v_mov_b32 v2, 1", DPP, 2),
        ("gfx942", "v_cmpx_eq_u32 vcc, v0, v1", DPP, 5),
        ("gfx942", "v_mov_b32 v2, 1", MFMA, 2),
        ("gfx90a", "v_readfirstlane_b32 s4, v1", "global_load_dword v2, v1, s[4:5]", 5),
        ("gfx90a", "v_readfirstlane_b32 s8, v1", "v_readlane_b32 s9, v0, s8", 4),
        ("gfx942", "v_cmp_eq_u32 vcc, v0, v1", "v_cndmask_b32 v2, v0, v1, vcc", 2),
        ("gfx942", "v_exp_f32 v2, v0", "v_add_f32 v3, v2, v2", 1),
        ("gfx950", "v_mov_b32 v2, 1", "v_permlane32_swap_b32 v2, v1", 2),
        ("gfx942", "v_dot4_i32_i8 v2, v0, v0, v1", "v_mov_b32 v3, v2", 3),
        ("gfx942", "global_store_dwordx4 v1, v[4:7], s[6:7]", "v_mov_b32 v5, 0", 2),
        ("gfx942", "s_mov_b32 m0, 0", "global_load_lds_dword v1, s[4:5]", 1),
        ("gfx90a", MFMA.replace("_f16", "f16"), "v_mov_b32 v3, v4", 11),
        ("gfx942", MFMA, "v_mov_b32 v3, v4", 7),
        ("gfx950", MFMA, "v_mov_b32 v3, v4", 8),
        ("gfx942", MFMA, "v_mov_b32 v8, 0", 3),
        ("gfx942", MFMA, "v_mfma_f32_16x16x16_f16 v[12:15], v[2:3], v[2:3], v[6:9]", 5),
        (
            "gfx1201",
            "v_wmma_f32_16x16x16_f16 v[8:15], v[2:5], v[2:5], v[8:15]",
            "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[2:5], v[16:23]",
            1,
        ),
        ("gfx1250", WMMA, "v_mov_b32 v2, v8", 4),
        ("gfx1250", "v_rcp_f32 v2, v0", "v_mov_b32 v3, v2", 1),
    ],
)
def test_one_wait_state_too_few_is_a_warning(arch, first, then, states):
    """One kernel has both, so exactly one warning shows that the padded pair gave none."""
    apart = " | v_nop" * 20
    short, enough = (f"{first}{' | v_nop' * count} | {then}{apart}" for count in (states - 1, states))
    with pytest.warns(HazardWarning, match=f"after {states - 1} wait states, and needs {states}") as caught:
        device(arch).load_assembly(assembly(f"{enough} | {short}", arch))
    assert len(caught) == 1


def test_every_path_counts():
    body = f"{MFMA} | s_cbranch_scc1 joined | s_nop 7 | joined: v_mov_b32 v3, v4"
    with pytest.warns(HazardWarning, match="after 1 wait states, and needs 7"):
        device().load_assembly(assembly(body))


def test_an_output_that_overwrites_an_input_is_named():
    source = r"""__global__ void k(const unsigned* x, unsigned* out) {
      unsigned rounded, odd;
      asm volatile("v_bfe_u32 %1, %2, 16, 1\n v_add3_u32 %0, %2, %1, %3"
                   : "=v"(rounded), CONSTRAINT(odd) : "v"(x[threadIdx.x]), "v"(0x7fff));
      out[threadIdx.x] = rounded >> 16;
    }"""
    x, out = np.arange(64, dtype=np.uint32) * 0x1234567, np.zeros(64, np.uint32)
    device("gfx1100").load_hip(source.replace("CONSTRAINT", '"=&v"'))(x, out, grid=1, block=64)
    np.testing.assert_array_equal(out, (x + (x >> 16 & 1) + 0x7FFF) >> 16)
    with pytest.warns(HazardWarning, match=r'(?s)writes operand 1 before it reads operand [23].*"=&v"'):
        device("gfx1100").load_hip(source.replace("CONSTRAINT", '"=v"'))
