"""The gate for machine code, and --rocke-level, in a user's project."""

import pytest

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])
ONE = "ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 64}], check=check)"
GATE = "test_machine_code and llvm22"
BARE_BARRIER = """
def build(arch, block):
    b = IRBuilder("reverse")
    x, i = b.param("x", PtrType(I32, "global")), b.thread_id_x()
    tile = b.smem_alloc(I32, [128])
    b.smem_store_vN(tile, [i], b.global_load_i32(x, i), 1)
    b.s_barrier_bare()
    mirrored = b.smem_load_vN(tile, b.sub(b.const_i32(127), i), dtype=I32, n=1)
    b.global_store(x, i, b.vec_extract(mirrored, 0), align=4)
    return b.kernel

def check(run, arch, block):
    x = np.arange(128, dtype=np.int32)
    run(x, grid=1, block=128)
    assert_close(x, np.arange(128, dtype=np.int32)[::-1])
"""


def test_every_change_runs_one_compiler_for_each_case(project):
    project.families(ONE)
    result = project.gates("-m", "not exhaustive", only="test_machine_code")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["run as machine code: 1 HIP, 1 LLVM"])


def test_a_missing_wait_passes_as_ir_and_fails_as_machine_code(project):
    project.families(BARE_BARRIER, ONE)
    project.gates("--rocke-level=machine", only="test_numerics and llvm22")
    project.gates(only=GATE, status=1).stdout.fnmatch_lines(
        [
            "the IR of one-gfx942-block_64 is right, but not the machine code that clang 22* made of its LLVM",
            "missing_wait in kernel 'reverse'*",
            "*my_kernels.py:*: earlier *",
        ]
    )


def test_a_kernel_that_is_wrong_at_both_levels_is_not_blamed_on_the_compiler(project):
    project.families(ONE)
    project.engine("python", "text.replace('fmul', 'fsub')")
    project.gates(only=f"{GATE} and test_llvm", status=1).stdout.fnmatch_lines(["the IR of one-* is wrong, and so is*"])


def test_the_option_sets_the_level_and_a_gap_skips_for_machine_code(project):
    project.test("""
        pytestmark = pytest.mark.rocke(archs=["gfx942"])

        def test_level(device):
            assert device.load_hip("__global__ void k() {}").executable.front_end.level == "machine"

        def test_gap(device):
            device.load_hip('__global__ void k() { asm volatile("s_setkill 0"); }')(grid=1, block=1)
    """)
    result = project.run("--rocke-level=machine", "--rocke-device=emulator", "-rs")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["skipped: 1 for machine_code", "*the instruction s_setkill*"])
