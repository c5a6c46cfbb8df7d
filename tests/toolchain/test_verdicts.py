"""Real compilers, through their warm library and as plain processes."""

import subprocess
import sys

import pytest

from rocke.data.targets import TARGETS
from rocke.toolchain import Cell, CompileError, sweep

from .support import hip, kernel, lds, mfma, real

MISSPELT = "declare i32 @llvm.amdgcn.misspelt() memory(none) nounwind willreturn"
BAD_TEXTS = {
    "syntax": (kernel("frobnicate"), "expected instruction opcode"),
    "misspelt intrinsic": (
        kernel("%x = call i32 @llvm.amdgcn.misspelt()\n store volatile i32 %x, ptr addrspace(1) %p", MISSPELT),
        "undefined symbol: llvm.amdgcn.misspelt",
    ),
    "misspelt intrinsic, unused": (kernel("%x = call i32 @llvm.amdgcn.misspelt()", MISSPELT), "llvm.amdgcn.misspelt"),
    "misspelt intrinsic, undeclared": (kernel("%x = call i32 @llvm.amdgcn.misspelt()"), "llvm.amdgcn.misspelt"),
    "undefined variable": (
        kernel("store i32 1, ptr addrspace(1) @nowhere", "@nowhere = external addrspace(1) global i32"),
        "undefined symbol: nowhere",
    ),
    "use before definition, unused": (kernel("%a = add i32 %b, 1\n %b = add i32 1, 1"), "does not dominate"),
    "operand type": (mfma(operand="<4 x i16>"), "ntrinsic"),
    "immediate out of range": (mfma(cbsz=99), "invalid cbsz"),
    "variable as immediate": (mfma(cbsz="%lane"), "immarg"),
    "too much LDS": (lds(80000), "exceeds limit (65536)"),
    "inline assembly": (kernel('call void asm sideeffect "v_nonsense", ""()'), "invalid instruction"),
    "malformed datalayout": (kernel(top='target datalayout = "what"'), "kernel.ll:2"),
}


@pytest.fixture(params=["library", "plain"])
def judge(request, compiler):
    return compiler if request.param == "library" else compiler.plain


@pytest.mark.parametrize("fault", BAD_TEXTS)
def test_bad_text_is_rejected_with_the_cause(judge, fault):
    text, cause = BAD_TEXTS[fault]
    verdict = judge.verdict(text, "gfx942")
    assert (verdict.status, verdict.failure, verdict.code) == ("rejected", "error", None)
    assert cause in verdict.reason
    assert "bug report" not in verdict.reason


def test_an_intrinsic_is_judged_by_target(judge):
    assert judge.verdict(mfma(), "gfx942").status == "accepted"
    assert "Cannot select" in judge.verdict(mfma(), "gfx1100").reason


def test_every_target_is_accepted_from_its_first_clang_on(compiler):
    verdicts = sweep(compiler, [Cell(kernel(), arch) for arch in TARGETS], jobs=1)
    known = ["accepted" if target.first_clang <= compiler.major else "cannot_judge" for target in TARGETS.values()]
    assert [verdict.status for verdict in verdicts] == known


@pytest.mark.parametrize("arch", ["gfx11-generic", "gfx90a:sramecc+:xnack-"])
def test_generic_targets_and_features(judge, arch):
    assert judge.verdict(kernel(), arch).status == "accepted"
    assert judge.verdict(hip(), arch, "hip").status == "accepted"


@pytest.mark.parametrize(("text", "lang"), [(kernel(), "llvm"), (hip(), "hip")], ids=["llvm", "hip"])
@pytest.mark.parametrize("arch", ["gfx9999", "native"])
def test_an_unknown_target_cannot_be_judged(compiler, text, lang, arch):
    verdict = compiler.verdict(text, arch, lang)
    assert verdict.status == "cannot_judge"
    assert f"does not know the target {arch}" in verdict.reason


@pytest.mark.parametrize("name", ["a b", "größe", "1", "a;b", "v0", "true"])
def test_any_kernel_name_is_accepted(compiler, name):
    assert list(compiler.verdict(kernel(name=f'"{name}"'), "gfx942").code.kernels) == [name]


def test_dynamic_lds_and_unused_declarations_are_not_undefined_symbols(judge):
    top = "@dynamic = external addrspace(3) global [0 x i8]\ndeclare void @never_called()"
    assert judge.verdict(kernel("store volatile i8 1, ptr addrspace(3) @dynamic", top), "gfx942").status == "accepted"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (hip("nonsense;"), "kernel.hip:3:3: error: use of undeclared identifier 'nonsense'"),
        (hip("int never = 0; if (never) f();", "__attribute__((device)) void f();"), "undefined symbol: _Z1fv"),
        (hip("p[1] = __builtin_amdgcn_permlane64(p[2]);"), "needs target feature"),
    ],
    ids=["syntax", "idle call to an undefined function", "builtin of another target"],
)
def test_bad_hip_is_rejected(judge, source, cause):
    verdict = judge.verdict(source, "gfx942", "hip")
    assert verdict.status == "rejected"
    assert cause in verdict.reason


def test_hip_to_llvm_keeps_what_optimisation_would_erase(compiler):
    source = hip("__attribute__((shared)) int unwritten[4]; p[1] = unwritten[p[0]];")
    text = compiler.hip_to_llvm(source, "gfx942")
    assert "unwritten" in text and "!DILocation(line: 3" in text
    assert text == compiler.hip_to_llvm(source, "gfx942")
    with pytest.raises(CompileError, match="undeclared identifier"):
        compiler.hip_to_llvm(hip("nonsense;"), "gfx942")


def test_a_real_crash_costs_one_verdict():
    permlane = "%x = call i32 @llvm.amdgcn.permlane64(i32 %lane)\n store volatile i32 %x, ptr addrspace(1) %p"
    for toolchain in (real("llvm22"), real("llvm22").plain):
        verdict = toolchain.verdict(kernel(permlane), "gfx942")
        assert (verdict.status, verdict.failure) == ("rejected", "crash")
        assert "crashed (SIGSEGV)" in verdict.reason
        assert toolchain.verdict(kernel(permlane), "gfx1100").status == "accepted"


def test_a_real_time_out_costs_one_verdict(judge, monkeypatch):
    endless = kernel('call void asm sideeffect ".rept 9000\\0A.rept 9000\\0A.set x, 1\\0A.endr\\0A.endr", ""()')
    with monkeypatch.context() as patch:
        patch.setenv("ROCKE_COMPILER_TIMEOUT", "0.3")
        verdict = judge.verdict(endless, "gfx942")
    assert (verdict.status, verdict.failure) == ("rejected", "timeout")
    assert "timed out after 0.3 s" in verdict.reason
    assert judge.verdict(kernel(), "gfx942").status == "accepted"


def test_resources_are_read_from_the_linked_object(judge):
    clobber = kernel('call void asm sideeffect "", "~{v39},~{a7},~{s50}"()')
    used = judge.verdict(clobber, "gfx942").code.resources
    assert (used.vgprs, used.agprs, used.lds_bytes, used.scratch_bytes, used.spills) == (48, 8, 0, 0, 0)
    assert 51 <= used.sgprs <= 57  # the target reserves up to six more
    code = judge.verdict(lds(1000, "small") + lds(3000, "large").partition("\n")[2], "gfx1100").code
    assert code.image[:4] == b"\x7fELF" and code.image[16] == 3  # ET_DYN
    assert (code.kernels["small"].lds_bytes, code.resources.lds_bytes) == (1000, 3000)


def test_spills_and_scratch_are_counted(compiler):
    loads = "".join(f"%v{n} = load volatile <32 x i32>, ptr addrspace(1) %p\n" for n in range(6))
    stores = "".join(f"store volatile <32 x i32> %v{n}, ptr addrspace(1) %p\n" for n in range(6))
    used = compiler.verdict(kernel(loads + stores), "gfx942").code.resources
    assert used.spills >= 6 * 32 - 128  # 1024 threads leave each lane 128 registers
    assert used.scratch_bytes >= 4 * (6 * 32 - 128)


def test_a_sweep_agrees_with_single_verdicts(compiler):
    # The last text compiles, and only the linker objects to it; it must not take its batch with it.
    unlinkable = kernel('call void asm sideeffect "s_mov_b32 s0, nowhere@rel32@lo", ""()')
    cells = [Cell(text, arch) for text in (kernel(), mfma(), mfma(99), unlinkable) for arch in ("gfx942", "gfx1100")]
    cells.append(Cell(hip(), "gfx942", "hip"))
    steps = []
    swept = sweep(compiler, cells, jobs=2, advance=lambda: steps.append(1))
    assert [verdict.status for verdict in swept] == [compiler.verdict(*cell).status for cell in cells]
    assert [verdict.status for verdict in swept].count("accepted") == 4
    assert "undefined symbol: nowhere" in swept[6].reason
    assert len(steps) == len(cells)


def test_no_llvm_is_loaded_into_the_asking_process(monkeypatch):
    assert real("llvm22").library
    monkeypatch.setenv("ROCKE_CACHE_MB", "0")
    script = f"""
from pathlib import Path
from rocke.toolchain import find_compiler
print(find_compiler("llvm22").verdict({kernel()!r}, "gfx942").status, "LLVM" in Path("/proc/self/maps").read_text())
"""
    done = subprocess.run([sys.executable, "-X", "dev", "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("accepted False\n", "")
