"""The code that a real compiler makes computes the right numbers, with no race, stray access or missing wait."""

import dataclasses

import pytest

from pytest_rocke.checks.numerics import MachineCheck
from pytest_rocke.plugin.records import record
from pytest_rocke.plugin.summary import count


@pytest.mark.rocke(builds=["kernel", "llvm"], needs=["machine_code"])
def test_llvm_is_right_as_machine_code(request, case, flavor, llvm_texts, toolchain):
    assert_computes(request.node, case, flavor, toolchain, llvm_texts(), "llvm")


@pytest.mark.rocke(builds=["kernel", "hip"], needs=["machine_code"])
def test_hip_is_right_as_machine_code(request, case, flavor, hip_texts, toolchain):
    assert_computes(request.node, case, flavor, toolchain, hip_texts(), "hip")


def assert_computes(item, case, flavor, toolchain, texts, lang):
    for text in texts:
        image = toolchain.code_or_skip(text, case.arch, lang).image
        check = MachineCheck(case, text, lang, flavor, image, toolchain.description)
        for counters in check.counters():
            record(item, "counters", dataclasses.asdict(counters))
        if item.config.option.rocke_profile and (lang == "llvm" or check.own):
            check.profiles_with_lines(for_listeners=True)
        count(item, "run as machine code", lang.upper())
