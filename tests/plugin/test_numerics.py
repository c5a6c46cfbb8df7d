"""The `device` fixture and the numerics gate, in a user's project."""

import pytest

pytestmark = pytest.mark.rocke(needs=["emulator"])
ONE = "ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 64}], check=%s)"
LLVM = "test_llvm_computes and llvm22"
CLIPPED = """
def build(arch, block):
    b = IRBuilder("shifted")
    x, n = b.param("x", PtrType(F32, "global")), b.param("n", I32)
    i = b.add(b.mul(b.block_id_x(), b.const_i32(block)), b.thread_id_x())
    rsrc, offset = b.buffer_rsrc(x, b.mul(n, b.const_i32(4))), b.add(b.mul(i, b.const_i32(4)), b.const_i32(64))
    value = b.buffer_load(rsrc, offset, b.const_i32(-64), F32)
    with b.scf_if(b.cmp_lt(i, n)):
        b.global_store(x, i, b.fadd(value, value), align=4)
    return b.kernel
"""


@pytest.mark.rocke(needs=["llvm22"])
def test_each_distinct_text_is_executed_once_and_counted(project):
    project.families()
    project.gates("-n2", only="test_numerics").stdout.fnmatch_lines(["executed: 20 on the emulator"])


def test_an_engine_that_lowers_wrongly_is_red(project):
    project.families()
    project.engine("third", "text.replace('fmul', 'fadd')")
    project.gates(only=LLVM, status=1).stdout.fnmatch_lines(["*AssertionError: 999 of 1000*"])


def test_a_fault_shows_the_author_s_line(project):
    project.families()
    project.edit("b.cmp_lt", "b.cmp_le", "my_kernels.py")
    result = project.gates(only=LLVM, status=1)
    result.stdout.fnmatch_lines(
        ["*out_of_bounds in kernel 'double'*", "*my_kernels.py:11: load by*", "*b.global_store(x*"]
    )
    result.stdout.no_fnmatch_line("*<llvm>*")


def test_wrong_numbers_with_no_fault_list_the_clipped_accesses(project):
    project.families(CLIPPED, ONE % "check")
    result = project.gates(only=LLVM, status=1)
    result.stdout.fnmatch_lines(["*Nothing faulted*", "*my_kernels.py:*soffset 4,294,967,232*", "*b.buffer_load(rsrc*"])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "never launched its kernel"),
        ("run(x, 64, grid=1, block=64)", "would pass with launches that do nothing"),
        ("x[:] = 0; run(x, 64, grid=1, block=64); assert not x.any()", "would pass with launches that do nothing"),
        (
            "with contextlib.suppress(AssertionError): run(x, 65, grid=2, block=64)\n    check(run, arch, block)",
            "swallowed a fault",
        ),
    ],
)
def test_a_check_that_cannot_fail_is_red(project, body, message):
    weak = f"import contextlib\ndef weak(run, arch, block):\n    x = np.ones(64, np.float32)\n    {body}"
    project.families(weak, ONE % "weak")
    project.gates(only=LLVM, status=1).stdout.fnmatch_lines([f"the check of one-gfx942-block_64 {message}*"])


def test_an_output_from_np_empty_does_not_look_like_a_check_that_cannot_fail(project):
    project.families(
        "def build(arch, block):\n    b = IRBuilder('ids')\n    x = b.param('x', PtrType(I32, 'global'))",
        "    b.global_store(x, b.thread_id_x(), b.thread_id_x(), align=4)\n    return b.kernel",
        "def check(run, arch, block):\n    x = np.empty(64, np.int32)\n    run(x, grid=1, block=64)",
        "    assert_close(x, np.arange(64, dtype=np.int32))",
        ONE % "check",
    )
    project.gates(only="test_llvm_computes").stdout.fnmatch_lines(["executed: 4 on the emulator"])


def test_a_case_without_a_check_is_listed_as_not_executed(project):
    project.families(ONE % "None")
    project.gates(only="test_numerics", status=5).stdout.fnmatch_lines(["left out: 5 not executed as one has no check"])


def test_what_is_not_modelled_is_a_named_skip_even_if_the_check_catches_it(project):
    text = "define amdgpu_kernel void @k() { call void @llvm.amdgcn.novel() ret void }"
    more = f"def more(run, arch, block):\n    try: run.device.load_llvm({text!r})\n    except Exception: pass"
    project.families(more, "    check(run, arch, block)", ONE % "more")
    project.gates("-rs", only=LLVM).stdout.fnmatch_lines(["skipped: 1 for emulator", "*llvm.amdgcn.novel*"])
    project.gates("--rocke-require=emulator", only=LLVM, status=1)


def test_the_device_fixture_follows_the_target_and_the_option(project):
    project.families()
    project.test("""
        from my_kernels import build, check
        def test_it(device, arch):
            assert (device.kind, device.arch) == ("emulator", arch)
            check(device.load(build(arch, 64)), arch, 64)
    """)
    project.run("--rocke-device=emulator").stdout.fnmatch_lines(["executed: 7 on the emulator"])
    project.run("--rocke-device=emulator", "--rocke-require=gpu", status=1)
    project.run("--rocke-device=cpu", status=4)


def test_without_the_extension_the_device_skips_for_the_emulator(project, monkeypatch):
    monkeypatch.setattr("rocke.core.extension.missing_reason", lambda: "it is not built")
    project.test("def test_it(device): pass")
    project.run("--rocke-device=emulator").stdout.fnmatch_lines(["skipped: 7 for emulator"])
