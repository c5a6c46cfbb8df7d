"""Families that build HIP source or LLVM text get the gates that apply to them, and no others."""

import re

import pytest

from rocke.toolchain import find_compiler

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"])

HIP = """
extern "C" __attribute__((global)) void reverse(float* x) {
  __attribute__((shared)) float tile[128];
  int i = __builtin_amdgcn_workitem_id_x();
  tile[i] = x[i];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  x[i] = tile[127 - i];
}
"""
FAMILY = """
from pathlib import Path
from rocke.runtime import Source

def reversed_(run, arch):
    x = np.arange(128, dtype=np.float32)
    run(x, grid=1, block=128)
    assert_close(x, np.arange(128, dtype=np.float32)[::-1])

text = Path("kernel.txt").read_text()
REVERSE = Family("reverse", lambda arch: %s, archs="gfx942", check=reversed_, budget={"lds_bytes": 512})
"""
OPTIONS = ("--rocke-flavor=llvm22", "-v")


@pytest.fixture
def given(project):
    def write(text, built="text"):
        (project.pytester.path / "kernel.txt").write_text(text)
        project.families(FAMILY % built)

    return write


def as_llvm(source):
    return find_compiler("llvm22").hip_to_llvm(source, "gfx942")


def gates_of(result, outcome):
    return sorted(re.findall(rf"::test_(\w+)\[reverse\S* .*{outcome}", result.stdout.str()))


@pytest.mark.parametrize(("lang", "translate"), [("hip", str), ("llvm", as_llvm)])
def test_only_the_gates_that_apply_are_collected(project, given, lang, translate):
    given(translate(HIP))
    project.gates("--bless", only="golden")
    result = project.gates(*OPTIONS, "--rocke-backend=both", only="")
    compiled = ["compiles_and_links", "fits_its_budget", "is_right_as_machine_code", "waits_for_lds_stores_at_barriers"]
    others = ["source_computes_the_right_numbers", "source_matches_its_golden"]
    assert gates_of(result, "PASSED") == [f"{lang}_{gate}" for gate in compiled] + others
    result.assert_outcomes(passed=8)
    result.stdout.no_fnmatch_line("left out*")


@pytest.mark.parametrize("translate", [str, as_llvm])
@pytest.mark.parametrize(
    ("old", "new", "only", "message"),
    [
        ("__builtin_amdgcn_s_barrier();", "", "numerics", "*kernel.hip:[58]: *"),
        ("127 - i", "i", "numerics", "*values are off*"),
        ("x[i] = tile", "x[i] = 2 * tile", "golden", "*the text differs from the golden*reverse-gfx942*"),
        ("tile[128]", "tile[129]", "budget", "*lds_bytes 516, where the budget is 512*"),
        ("x[i] = ", "__attribute__((device)) float f(); x[i] = f() * ", "compile", "*undefined*"),
    ],
)
def test_each_gate_goes_red(project, given, translate, old, new, only, message):
    given(translate(HIP))
    project.gates("--bless", only="golden")
    given(translate(HIP.replace(old, new)))
    project.gates(*OPTIONS, only=f"test_{only}", status=1).stdout.fnmatch_lines([message])


def test_a_golden_of_llvm_text_holds_no_locations(project, given):
    given(as_llvm(HIP))
    project.gates("--bless", only="golden")
    assert b"kernel.hip" not in b"".join(project.tree().values())
    given(as_llvm("\n\n" + HIP))
    project.gates(only="golden").stdout.fnmatch_lines(["goldens: 1 matched"])


@pytest.mark.parametrize(
    ("change", "built", "flavors"),
    [
        (str, "text", "22 23 24"),
        (lambda text: text.replace("clang version", "built by"), "text", "22 23 24"),
        (lambda text: re.sub("clang version|target datalayout.*", "", text), "text", "20 22 23 24"),
        (lambda text: text.replace("clang version", "").replace('"amdgcn-', '"amdgpu9.42-'), "text", "23 24"),
        (lambda text: text, "Source('llvm', text, flavor='llvm23')", "23"),
    ],
)
def test_llvm_text_is_judged_by_the_compilers_that_can_read_it(project, given, change, built, flavors):
    given(change(as_llvm(HIP)), built)
    listed = project.gates("--collect-only", "-q", only="test_compile").stdout.str()
    assert re.findall(r"gfx942-llvm(\d+)", listed) == flavors.split()


def test_a_file_keeps_its_name_in_faults_and_its_path_out_of_goldens(project, given):
    given("\ufeff" + HIP.replace("__builtin_amdgcn_s_barrier();", "").replace("\n", "\r\n"), "Path('kernel.txt')")
    project.gates(only="numerics", status=1).stdout.fnmatch_lines(["*kernel.txt:5: store*"])
    project.gates("--bless", only="golden")
    assert b"tile[127 - i]" in project.tree()["by-name/reverse-gfx942.golden"]


def test_a_template_is_compiled_only_if_an_instance_is_named(project, given):
    template = HIP.replace('extern "C"', "template <int N>").replace("128", "N")
    given(template)
    project.gates(*OPTIONS, only="test_compile", status=1).stdout.fnmatch_lines(["*compiles to no kernel at all*"])
    given(template, "Source('hip', text, name='reverse<128>')")
    project.gates(*OPTIONS, only="test_compile or budget or numerics").stdout.fnmatch_lines(["*3 passed*"])


def test_a_source_names_one_of_several_kernels(project, given):
    several = HIP + HIP.replace("reverse", "keep").replace("127 - i", "i")
    given(several, "Source('hip', text, name='reverse')")
    project.gates(only="numerics")
    given(several, "Source('hip', text, name='keep')")
    project.gates(only="numerics", status=1)


@pytest.mark.parametrize(
    ("built", "message"),
    [
        ("None", "*the build of odd-gfx950 gave None, not a KernelDef or HIP source or LLVM text"),
        ("build(arch, 64)", "*odd-gfx950 builds a KernelDef, but the first case of its family HIP source"),
    ],
)
def test_a_build_that_gives_something_else_is_told_so(project, built, message):
    project.families(f"A = Family('odd', lambda arch: 'x' if arch < 'gfx950' else {built}, archs=['gfx942', 'gfx950'])")
    project.gates("--bless", only="golden", status=1).stdout.fnmatch_lines([message])


def test_a_test_that_takes_an_engine_gets_only_what_an_engine_lowers(project):
    project.families(
        "A = Family('a', lambda arch: build(arch, 64), archs='gfx942')", "B = Family('b', str, archs='gfx942')"
    )
    project.test("""
        def test_all(case): pass
        def test_lowered(case, engine): pass
        @pytest.mark.rocke(builds="hip")
        def test_hip(case): pass
    """)
    listed = project.run("--collect-only", "-q", "--rocke-backend=python").stdout.str()
    assert re.findall(r"test_(\w+\[\w)", listed) == ["all[a", "all[b", "lowered[a", "hip[b"]
