"""The compiled kernel uses no more registers and memory than its family allows."""

from pytest_rocke.lowering import assert_within_budget
from pytest_rocke.summary import count


def test_llvm_fits_its_budget(request, case, llvm_texts, toolchain):
    for text in llvm_texts():
        assert_within_budget(case, toolchain.resources_or_skip(text, case.arch), toolchain.description)
        count(request.node, "within budget", "code objects")
