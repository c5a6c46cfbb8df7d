"""The compiler gates go red on planted bugs."""

import pytest

from pytest_rocke.plugin.gating import GATES
from rocke.data.flavors import FLAVORS
from tests.plugin.conftest import project  # noqa: F401

from .support import program, real, stand_in

# ruff: noqa: F811
pytestmark = pytest.mark.rocke(needs=["llvm22"])

OPTIONS = ("--rocke-backend=python", "--rocke-flavor=llvm22")
ONE = "ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 64}], budget={'vgprs': 32, 'spills': 0})"
EXCHANGE = """
def exchange(arch, barrier):
    b = IRBuilder("exchange")
    x, lane = b.param("x", PtrType(F32, "global")), b.thread_id_x()
    slots = b.smem_alloc(F32, [256], "slots")
    b.smem_store_vN(slots, [lane], b.global_load_f32(x, lane), 1)
    getattr(b, barrier)()
    b.global_store(x, lane, b.vec_extract(b.smem_load_vN(slots, b.const_i32(255), dtype=F32, n=1), 0), align=4)
    return b.kernel
ONE = Family("one", exchange, archs=["gfx942", "gfx1201"], configs=[{"barrier": "sync"}, {"barrier": "s_barrier_bare"}])
"""


def engine_gate(project, name, *arguments, status=0):
    return project.run(
        ".", GATES / "engine", "-k", name, "-c", "tox.ini", "--rocke-backend=python", *arguments, status=status
    )


def test_a_lowering_that_loses_its_waits_is_red(project):
    project.families(EXCHANGE)
    result = project.gates(*OPTIONS, only="test_barriers")
    result.stdout.fnmatch_lines(
        ["barriers waited for: 4 code objects", "left out: 4 as their author places the waits*"]
    )
    waits = r"^.*(fence|waitcnt|wait[._]\w+cnt).*$"
    project.engine("python", f"text if flavor == 'hip' else __import__('re').sub({waits!r}, '', text, flags=8)")
    result = project.gates(*OPTIONS, only="test_llvm_waits", status=1)
    assert result.parseoutcomes()["failed"] == 2
    result.stdout.fnmatch_lines(
        ["*may still be in flight*", "line *: ds_write_b32 *", "line *: s_barrier", "compiled by*"]
    )


def test_a_compiler_that_breaks_the_budget_is_shown_beside_the_pinned_one(project, tmp_path):
    project.families(ONE)
    toolchain = real("llvm22")
    greedy = """sed -i 's/^  ret void/  call void asm sideeffect "", "~{v59}"()\\n&/' kernel.ll"""
    program(tmp_path / "new/clang", "clang version 22.9.0", f'{greedy}; exec "{toolchain.clang}" "$@"')
    program(tmp_path / "new/ld.lld", "LLD 22.9.0", f'exec "{toolchain.linker.path}" "$@"')
    result = project.gates(*OPTIONS, f"--rocke-compiler=llvm22={tmp_path}/new", only="test_budget", status=1)
    result.stdout.fnmatch_lines(
        [
            "*over its budget: vgprs 60, where the budget is 32",
            "compiled by clang 22.9.0 *",
            "for comparison, the pinned clang 22.1.0 gives vgprs ?, spills 0",
        ]
    )


def test_a_datalayout_that_drifts_on_one_target_shows_the_field(project, tmp_path):
    layout = FLAVORS["llvm24"].datalayout
    drifting = f'case "$*" in *gfx950*) l={layout.replace("A5", "A4")};; *) l={layout};; esac'
    stand_in(tmp_path / "new", "24.0.0git", clang=f'{drifting}; echo "target datalayout = \\"$l\\"" > "$output"')
    chosen = ("--rocke-flavor=llvm24", f"--rocke-compiler=llvm24={tmp_path}/new")
    result = engine_gate(project, "test_datalayout", *chosen, status=1)
    result.stdout.fnmatch_lines(["A: llvm24 has A5, the compiler has A4", "on gfx950"])


def test_a_known_difference_is_named_and_a_flavor_with_no_compiler_is_unverified(project):
    result = engine_gate(project, "test_datalayout_is_the_compilers", "--rocke-flavor=llvm22,llvm24", "-rs")
    result.stdout.fnmatch_lines(
        ["datalayouts: 1 with a known difference (an LLVM 22 release adds m:e)", "*unverified*"]
    )


@pytest.mark.rocke(needs=["libllvm"])
def test_a_library_that_disagrees_with_clang_is_red(project, tmp_path, monkeypatch):
    project.families(ONE)
    engine_gate(project, "warm_library", *OPTIONS).stdout.fnmatch_lines(["cross-checked with plain clang: 3 verdicts"])
    monkeypatch.setenv("ROCKE_CACHE_MB", "0")
    monkeypatch.setattr("rocke.toolchain.steps.OPTIMISED", ("-O0",))
    engine_gate(project, "warm_library", *OPTIONS, status=1).stdout.fnmatch_lines(["libLLVM and clang differ on one-*"])


@pytest.mark.rocke(needs=["amd_llvm"])
def test_text_that_only_the_release_takes_is_red_with_amds_llvm(project):
    project.families(ONE.replace("gfx942", "gfx1250"))
    engine_gate(project, "amds_llvm_links_the_llvm22_text", *OPTIONS).stdout.fnmatch_lines(
        ["compiled and linked: 1 LLVM by AMD's build"]
    )
    # The release gave this instruction an eighth operand.
    zero = "<8 x i32> zeroinitializer"
    call = f"call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x64.iu8(i1 0, {zero}, i1 0, {zero}, {zero}, i1 0, i1 0, i1 0)"
    project.engine("python", f"text.replace('ret void', '{call}\\n ret void')")
    project.gates(*OPTIONS, only="test_llvm_compiles")
    result = engine_gate(project, "amds_llvm_links_the_llvm22_text", *OPTIONS, status=1)
    result.stdout.fnmatch_lines(["AMD's LLVM 22* does not take 1 of 1 cases", "one-gfx1250-block_64: *rejects*"])
