"""A real compiler verifies the text, compiles it, and links it with no undefined symbol."""

import pytest

from pytest_rocke.checks.lowering import Finding


@pytest.mark.rocke(builds=["kernel", "llvm"])
def test_llvm_compiles_and_links(case, llvm_texts, toolchain):
    assert_links(case, toolchain, llvm_texts(), "llvm")


@pytest.mark.rocke(builds=["kernel", "hip"])
def test_hip_compiles_and_links(case, hip_texts, toolchain):
    assert_links(case, toolchain, hip_texts(), "hip")


def assert_links(case, toolchain, texts, lang):
    for text in texts:
        if not toolchain.compile_or_skip(text, case.arch, lang).kernels:
            advice = 'name an instance of a template with Source("hip", text, name="sum<256>")'
            raise Finding(f"{case.id} compiles to no kernel at all; {advice}", "no kernel")
