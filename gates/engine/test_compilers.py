"""Second opinions on the compile gate's verdicts."""

import random

import pytest

from pytest_rocke.checks.lowering import Finding, assert_same
from pytest_rocke.plugin import compilers
from pytest_rocke.plugin.families import later_configs
from pytest_rocke.plugin.summary import count
from rocke.data.targets import DEFAULT_TARGETS
from rocke.requirements import MissingRequirement
from rocke.toolchain import Cell, sweep
from rocke.toolchain.vendor import find_amd_llvm

SAMPLE = 6

pytestmark = pytest.mark.rocke(builds="kernel")


def outcome(verdict):
    """What must not depend on how the compiler was reached."""
    if not verdict.code:
        return f"{verdict.status}\n"
    instructions = (line for line in verdict.code.assembly.splitlines(keepends=True) if line.startswith("\t"))
    return f"{verdict.code.resources}\n" + "".join(line for line in instructions if not line.startswith("\t."))


def test_the_warm_library_agrees_with_plain_clang(request, flavor, compilable_cases, text_of):
    compiler = compilers.compiler(request.config, flavor)
    if compiler.missing or not getattr(compiler, "library", None):
        reason = f"{flavor} is judged by plain clang alone, so there is nothing to cross-check"
        raise MissingRequirement(flavor if compiler.missing else "libllvm", compiler.missing or reason)
    generator = random.Random(flavor)
    for case in generator.sample(compilable_cases, min(SAMPLE, len(compilable_cases))):
        text = text_of(case)
        # A foreign target and a cut text bring rejections into the sample.
        for cell in (Cell(text, case.arch), Cell(text, generator.choice(DEFAULT_TARGETS)), Cell(text[:-99], case.arch)):
            warm, plain = (outcome(judge.verdict(*cell)) for judge in (compiler, compiler.plain))
            headline = f"libLLVM and clang differ on {case.id} for {cell.arch}, with {compiler.description}"
            assert_same(warm, plain, headline, ("libLLVM", "clang"))
            count(request.node, "cross-checked with plain clang", "verdicts")


@pytest.mark.rocke(flavors=["llvm22"], needs=["amd_llvm"])
def test_amds_llvm_links_the_llvm22_text(request, compilable_cases, text_of):
    later = later_configs(request.config)
    assert_amds_llvm_links(request, [case for case in compilable_cases if case not in later], text_of)


@pytest.mark.exhaustive
@pytest.mark.rocke(flavors=["llvm22"], needs=["amd_llvm"])
def test_amds_llvm_links_every_config(request, compilable_cases, text_of):
    assert_amds_llvm_links(request, compilable_cases, text_of)


def assert_amds_llvm_links(request, compilable_cases, text_of):
    compiler = find_amd_llvm()
    verdicts = sweep(compiler, [Cell(text_of(case), case.arch) for case in compilable_cases])
    failures = []
    for case, verdict in zip(compilable_cases, verdicts, strict=True):
        if verdict.status == "accepted":
            count(request.node, "compiled and linked", "LLVM by AMD's build")
        else:
            failures.append(f"{case.id}: {verdict.reason}")
    if failures:
        headline = f"{compiler.description} does not take {len(failures)} of {len(verdicts)} cases"
        raise Finding("\n".join([headline, *failures[:10]]), "AMD's LLVM")
