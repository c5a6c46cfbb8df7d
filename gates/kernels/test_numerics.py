"""The lowered text computes the right numbers, with no race or stray access."""

from pytest_rocke.lowering import HIP
from pytest_rocke.numerics import assert_computes


def test_llvm_computes_the_right_numbers(case, flavor, llvm_texts, device):
    for text in llvm_texts():
        assert_computes(case, device, text, flavor)


def test_hip_computes_the_right_numbers(case, hip_texts, device):
    for text in hip_texts():
        assert_computes(case, device, text, HIP)
