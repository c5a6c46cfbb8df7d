"""Each missing wait, beside the kernel that has it."""

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.machine_code.support import FIRST_LINE, MACHINE_CODE, X, device, run

pytestmark = MACHINE_CODE

LOAD = "global_load_dword v2, v1, s[4:5]"
NEXT = "global_load_dword v3, v1, s[4:5] offset:256"
STORE = "global_store_dword v1, v2, s[6:7]"
MIRROR = f"{LOAD} | v_xor_b32 v3, 0x1fc, v1 | s_waitcnt vmcnt(0) | ds_write_b32 v1, v2"
FLAT = (
    "v_lshlrev_b32 v4, 2, v0 | v_mov_b32 v5, 0 | v_lshl_add_u64 v[4:5], s[4:5], 0, v[4:5] | flat_load_dword v2, v[4:5]"
)
# The target, the code with {} for the wait, the wait that does, one that does not, and the result.
WAITS = {
    "the later of two loads": (
        *("gfx942", f"{LOAD} | {NEXT} | {{}} | v_add_u32 v2, v2, v3 | {STORE}"),
        *("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", X[:64] + X[64:]),
    ),
    "the earlier of two loads": (
        *("gfx1100", f"{LOAD} | {NEXT} | {{}} | {STORE}"),
        *("s_waitcnt vmcnt(1)", "s_waitcnt lgkmcnt(0)", X[:64]),
    ),
    "a store counts on gfx9": (
        *("gfx90a", f"{LOAD} | global_store_dword v1, v0, s[6:7] | {{}} | {STORE}"),
        *("s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)", X[:64]),
    ),
    "a store does not count later": (
        *("gfx1201", f"{LOAD} | global_store_dword v1, v0, s[6:7] | {{}} | {STORE}"),
        *("s_wait_loadcnt 0", "s_wait_loadcnt 1", X[:64]),
    ),
    "scalar loads land in any order": (
        *("gfx942", f"s_load_dword s8, s[4:5], 0 | s_load_dword s9, s[4:5], 4 | {{}} | v_mov_b32 v2, s8 | {STORE}"),
        *("s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(1)", X[[0] * 64]),
    ),
    "so do flat loads on gfx9": (
        *("gfx942", f"{FLAT} | {NEXT} | s_waitcnt lgkmcnt(0) | {{}} | {STORE}"),
        *("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", X[:64]),
    ),
    "an overwritten result": (
        *("gfx1250", f"{LOAD} | {{}} | v_mov_b32 v2, v0 | {STORE}"),
        *("s_wait_loadcnt 0", "s_wait_dscnt 0", np.arange(64)),
    ),
    "the next trip of a loop": (
        "gfx942",
        f"s_mov_b32 s8, 2 | v_mov_b32 v2, 0 | again: {{}} | {STORE} | {LOAD}"
        " | s_sub_u32 s8, s8, 1 | s_cbranch_scc0 again",
        *("s_waitcnt vmcnt(0)", "s_nop 0", X[:64]),
    ),
    "an LDS store at a barrier": (
        *("gfx1100", f"{MIRROR} | {{}} | s_barrier | ds_read_b32 v2, v3 | s_waitcnt lgkmcnt(0) | {STORE}"),
        *("s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)", X[::-1]),
    ),
    "an LDS load at a barrier": (
        "gfx942",
        f"{MIRROR} | s_waitcnt lgkmcnt(0) | s_barrier | ds_read_b32 v2, v3 | {{}} | s_barrier | ds_write_b32 v1, v0"
        f" | s_waitcnt lgkmcnt(0) | {STORE}",
        *("s_waitcnt lgkmcnt(0)", "s_nop 0", X[::-1]),
    ),
    "the earlier of two LDS stores": (
        "gfx950",
        f"{MIRROR} | ds_swizzle_b32 v4, v0 | {{}} | s_barrier | ds_read_b32 v2, v3 | s_waitcnt lgkmcnt(0) | {STORE}",
        *("s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(2)", X[::-1]),
    ),
    "a copy to LDS": (
        "gfx942",
        f"s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v1, s[4:5] | {{}} | ds_read_b32 v2, v1"
        f" | s_waitcnt lgkmcnt(0) | {STORE}",
        *("s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)", X[:64]),
    ),
}


@pytest.mark.parametrize("name", WAITS)
def test_the_report_names_the_wait_that_would_do(name):
    arch, body, enough, too_little, expected = WAITS[name]
    np.testing.assert_array_equal(run(body.format(enough), arch, len(expected)), expected)
    with pytest.raises(KernelFault) as caught:
        run(body.format(too_little), arch, len(expected))
    assert caught.value.kind == "missing_wait"
    assert f"`{enough}`" in str(caught.value)


def test_the_report_shows_both_instructions_and_their_lines():
    with pytest.raises(KernelFault) as caught:
        run(f"{LOAD} | {STORE}")
    assert (caught.value.file, caught.value.line) == ("kernel.s", FIRST_LINE + 1)
    pytest.LineMatcher(str(caught.value).splitlines()).fnmatch_lines(
        [
            "*global_store_dword reads v2 while global_load_dword*",
            "*at 0x*: global_store_dword v1, v2*",
            "*kernel.s:6: earlier*",
        ]
    )


@pytest.mark.parametrize(
    "body",
    [
        f"{LOAD} | s_cmp_eq_u32 0, 0 | s_cbranch_scc1 end | {STORE} | end: s_waitcnt vmcnt(0) | {STORE}",
        f"{NEXT.replace('v3', 'v2')} | {LOAD} | s_waitcnt vmcnt(0) | {STORE}",
        f"{LOAD} | s_waitcnt 0 | ds_write_b32 v1, v2 | s_barrier | ds_read_b32 v2, v1 | s_waitcnt 0 | {STORE}",
    ],
    ids=["a path that is not taken", "a load over a load", "a wave's own LDS store"],
)
def test_what_needs_no_wait(body):
    np.testing.assert_array_equal(run(body), X[:64])


def test_a_missing_wait_can_be_allowed():
    allowing = device()
    allowing.allow("missing_wait", reason="the load is long done")
    np.testing.assert_array_equal(run(f"{LOAD} | {STORE}", on=allowing), X[:64])
    np.testing.assert_array_equal(run(f"{LOAD} | {STORE} ; rocke: allow(missing_wait) long done"), X[:64])


def test_the_compiler_counts_no_load_within_inline_assembly():
    source = """__global__ void k(int* x) {
      int v;
      asm volatile("global_load_dword %0, %1, off\\n" WAIT : "=&v"(v) : "v"(x + threadIdx.x) : "memory");
      x[threadIdx.x] = v + 1;
    }"""
    x, automatic = X.copy(), device()
    automatic.level = None
    automatic.load_hip(source.replace("WAIT", '"s_waitcnt vmcnt(0)"'))(x, grid=1, block=128)
    np.testing.assert_array_equal(x, X + 1)
    with pytest.raises(KernelFault, match=r"(?s)missing_wait.*kernel.hip:4.*kernel.hip:3"):
        automatic.load_hip(source.replace("WAIT", ""))(x, grid=1, block=128)


@pytest.mark.parametrize("first", [FLAT, f"{FLAT} | s_waitcnt 0 | ds_write_b32 v1, v2 | ds_read_b32 v2, v1"])
def test_flat_accesses_that_fill_the_counter_prove_the_oldest_done(first):
    """Compilers rely on this after 15 volatile loads, for which they wait on `vmcnt` alone."""
    more = [f"flat_load_dword v{10 + each}, v[4:5] | s_waitcnt vmcnt(0)" for each in range(15)]
    np.testing.assert_array_equal(run(" | ".join([first, *more, STORE])), X[:64])
    with pytest.raises(KernelFault, match="missing_wait"):
        run(" | ".join([first, *more[1:], STORE]))
