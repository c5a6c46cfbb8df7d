"""A real compiler verifies the text, compiles it, and links it with no undefined symbol."""

import pytest


@pytest.mark.rocke(builds=["kernel", "llvm"])
def test_llvm_compiles_and_links(case, llvm_texts, toolchain):
    for text in llvm_texts():
        toolchain.compile_or_skip(text, case.arch)


@pytest.mark.rocke(builds=["kernel", "hip"])
def test_hip_compiles_and_links(case, hip_texts, toolchain):
    for text in hip_texts():
        toolchain.compile_or_skip(text, case.arch, lang="hip")
