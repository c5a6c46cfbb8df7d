"""The lowered text computes the right numbers, with no race or stray access."""

import pytest

from pytest_rocke.checks.lowering import HIP, built
from pytest_rocke.checks.numerics import assert_computes, assert_source_computes


@pytest.mark.rocke(builds="kernel")
def test_llvm_computes_the_right_numbers(case, flavor, llvm_texts, device):
    for text in llvm_texts():
        assert_computes(case, device, text, flavor)


@pytest.mark.rocke(builds="kernel")
def test_hip_computes_the_right_numbers(case, hip_texts, device):
    for text in hip_texts():
        assert_computes(case, device, text, HIP)


@pytest.mark.rocke(builds=["hip", "llvm"])
def test_source_computes_the_right_numbers(case, device):
    assert_source_computes(case, device, built(case))
