"""The checks of the IR level hold for machine code, and registers have their own."""

import numpy as np
import pytest

from rocke.requirements import requirement_of
from rocke.runtime import KernelFault, Unsupported
from tests.runtime.machine_code.support import MACHINE_CODE, X, assembly, device, run

pytestmark = MACHINE_CODE

STORE = "global_store_dword v1, v2, s[6:7]"
HALF_WAVE = "s_mov_b64 s[8:9], exec | s_mov_b32 exec_hi, 0 | v_mov_b32 v2, 1 | s_mov_b64 exec, s[8:9]"


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("global_store_dword v1, v0, s[6:7] offset:4", "out_of_bounds", "element 64. of parameter 'out'"),
        ("ds_write_b32 v1, v0 offset:260", "out_of_bounds", "the workgroup's LDS, which has 512 bytes"),
        (f"s_load_dword s8, s[4:5], 512 | s_waitcnt 0 | v_mov_b32 v2, s8 | {STORE}", "out_of_bounds", "parameter 'x'"),
        (f"ds_read_b32 v2, v1 | s_waitcnt 0 | {STORE}", "uninitialized", "LDS is read before"),
        (STORE, "uninitialized", "register v2"),
        (f"{HALF_WAVE} | {STORE}", "uninitialized", "(?s)register v2.*lane 32"),
        (f"s_cmp_eq_u32 0, 0 | s_cbranch_scc1 end | v_mov_b32 v2, 1 | end: {STORE}", "uninitialized", "register v2"),
        ("s_mov_b64 exec, s[8:9]", "uninitialized", "(?s)register s8.*which lanes are active"),
        ("s_cbranch_scc1 end | end:", "uninitialized", "(?s)register scc.*decides a branch"),
        ("v_mov_b32 v48, 0", "out_of_bounds", "names v48, but the kernel's descriptor asks for 48"),
        ("s_trap 2", "trap", "at 0x.*s_trap 2"),
        ("s_branch 9999", "trap", "runs out of its code"),
    ],
)
def test_the_fault_is_reported(body, kind, words):
    with pytest.raises(KernelFault, match=words) as caught:
        run(body)
    assert caught.value.kind == kind


def test_unwritten_bits_that_go_nowhere_are_no_fault():
    np.testing.assert_array_equal(run(f"v_lshl_or_b32 v2, v9, 16, v0 | v_and_b32 v2, 0xffff, v2 | {STORE}"), range(64))


def test_a_product_shifts_unwritten_bits_out_by_the_low_zeros_of_the_other_factor():
    body = "v_lshl_or_b32 v2, v9, 16, v0 | s_mov_b32 s8, {} | v_mul_lo_u32 v2, v2, s8 | " + STORE
    np.testing.assert_array_equal(run(body.format(3 << 16)), np.arange(64) * 3 << 16)
    with pytest.raises(KernelFault, match="register v9"):
        run(body.format(3 << 15))


def test_each_half_of_a_register_is_written_apart():
    body = "v_mov_b16 v2.l, 7 | global_store_b{} v1, v2, s[6:7]"
    assert (run(body.format(16), "gfx1201") == 7).all()
    with pytest.raises(KernelFault, match="register v2"):
        run(body.format(32), "gfx1201")


def test_a_widened_scalar_load_is_a_fault_only_if_the_rest_is_used():
    body = "s_load_dword s8, s[4:5], 0 | s_waitcnt 0 | s_and_b32 s8, s8, {} | v_mov_b32 v2, s8 | " + STORE
    out = np.zeros(1, np.int32)
    device().load_assembly(assembly(body.format(0xFFFF)))(np.int16([5]), out, grid=1, block=1)
    assert out[0] == 5
    with pytest.raises(KernelFault, match="out_of_bounds"):
        device().load_assembly(assembly(body.format(0xFFFFFF)))(np.int16([5]), out, grid=1, block=1)


def test_a_view_has_its_own_bounds():
    whole, store = np.zeros(256, np.int32), device().load_assembly(assembly("global_store_dword v1, v0, s[6:7]"))
    store(X, whole, grid=1, block=64)
    with pytest.raises(KernelFault, match="which has 252 bytes"):
        store(X, whole[:63], grid=1, block=64)


@pytest.mark.parametrize(
    ("arch", "memory"), [("gfx90a", "s"), ("gfx1250", "s"), ("gfx1100", "y"), ("gfx950", "(t < 256 - n ? y : x)")]
)
def test_a_race_is_reported_with_its_source_line(arch, memory):
    source = f"""__global__ void k(int* x, int* y, int* out, int n) {{
      __shared__ int s[128]; const int t = threadIdx.x; int* p = {memory};
      p[t] = t; BARRIER; out[t] = p[127 - t];
    }}"""
    arguments = X.copy(), X.copy(), X.copy(), 0
    device(arch).load_hip(source, flags=["-DBARRIER=__syncthreads()"])(*arguments, grid=1, block=128)
    np.testing.assert_array_equal(arguments[2], np.arange(128)[::-1])
    with pytest.raises(KernelFault, match=r"(?s)race.*kernel.hip:3.*at 0x"):
        device(arch).load_hip(source, flags=["-DBARRIER="])(*arguments, grid=1, block=128)


@pytest.mark.parametrize(
    ("instruction", "named"),
    [
        ("v_cubeid_f32 v2, v0, v0, v0", "the instruction v_cubeid_f32"),
        ("v_cvt_sr_fp8_f32 v2, v0, v0", "the instruction v_cvt_sr_fp8_f32"),
        ("buffer_load_dword v2, v0, s[4:7], 0 idxen", "the modifier idxen of buffer_load_dword"),
        (
            "s_bitset1_b32 s5, 18 | buffer_load_dword v2, off, s[4:7], 0 | s_waitcnt 0 | s_bitset0_b32 s5, 18",
            "a buffer descriptor with a stride, a swizzle or an index",
        ),
        (".long 0xffffffff", "a word that does not decode"),
    ],
)
def test_what_is_not_modelled_is_refused_only_when_it_is_reached(instruction, named):
    body = f"s_cmp_eq_u32 0, {{}} | s_cbranch_scc1 end | {instruction} | end: v_mov_b32 v2, 1 | {STORE}"
    assert run(body.format(0)).all()
    with pytest.raises(Unsupported, match=f"{named} .kernel.s:[789]") as caught:
        run(body.format(1))
    assert requirement_of(str(caught.value)) == "machine_code"
