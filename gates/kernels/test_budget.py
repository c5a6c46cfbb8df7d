"""The compiled kernel keeps to its family's budget: in registers and memory, and in what its launches count."""

import dataclasses

import pytest

from pytest_rocke.checks.counters import assert_within_counter_budget
from pytest_rocke.checks.lowering import Finding, assert_within_budget, attempt
from pytest_rocke.checks.numerics import MachineCheck
from pytest_rocke.plugin import engines
from pytest_rocke.plugin.records import record
from pytest_rocke.plugin.summary import count
from rocke.data.flavors import FLAVORS
from rocke.toolchain.locate import pinned_compiler


@pytest.mark.rocke(builds=["kernel", "llvm"])
def test_llvm_fits_its_budget(request, case, llvm_texts, toolchain):
    assert_fits(request.node, case, toolchain, llvm_texts(), "llvm")


@pytest.mark.rocke(builds="hip")
def test_hip_fits_its_budget(request, case, hip_texts, toolchain):
    assert_fits(request.node, case, toolchain, hip_texts(), "hip")


@pytest.mark.rocke(builds=["kernel", "llvm"], needs=["machine_code"])
def test_llvm_keeps_its_budget_as_machine_code(request, case, flavor, llvm_texts, toolchain):
    assert_keeps(request.node, case, flavor, toolchain, llvm_texts(), "llvm")


@pytest.mark.rocke(builds="hip", needs=["machine_code"])
def test_hip_keeps_its_budget_as_machine_code(request, case, flavor, hip_texts, toolchain):
    assert_keeps(request.node, case, flavor, toolchain, hip_texts(), "hip")


def assert_keeps(item, case, flavor, toolchain, texts, lang):
    for text in texts:
        image = toolchain.code_or_skip(text, case.arch, lang).image
        check = MachineCheck(case, text, lang, flavor, image, toolchain.description)
        for counters in check.counters():
            record(item, "counters", dataclasses.asdict(counters))
        assert_within_counter_budget(case, check.counters(), toolchain.description, check.profiles_with_lines)
        count(item, "within budget", "profiles")


def assert_fits(item, case, toolchain, texts, lang):
    for text in texts:
        try:
            assert_within_budget(case, toolchain.code_or_skip(text, case.arch, lang).resources, toolchain.description)
        except Finding as finding:
            others = other_measures(engines.usable(item.config)[0], case, lang, toolchain.description)
            raise Finding("\n".join([str(finding), *others]), finding.cause) from None
        count(item, "within budget", "code objects")


def other_measures(engine, case, lang, judge):
    """The pinned compilers' numbers tell a kernel that grew from a compiler that changed."""
    for flavor in FLAVORS:
        pinned = pinned_compiler(flavor)
        if not pinned.missing and pinned.description != judge:
            code = pinned.verdict(attempt(engine, case, flavor).text, case.arch, lang).code
            if code:
                used = code.resources._asdict()
                numbers = ", ".join(f"{name} {used[name]}" for name in case.family.budget if name in used)
                yield f"for comparison, the pinned {pinned.compiler} gives {numbers}"
