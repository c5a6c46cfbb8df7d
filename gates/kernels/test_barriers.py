"""In the compiled code, a wave's LDS stores are complete before it arrives at a barrier."""

import pytest

from pytest_rocke.checks.lowering import Finding
from pytest_rocke.plugin.summary import count
from rocke.toolchain.barriers import has_barrier, unwaited_stores


def assert_waited(item, case, toolchain, texts, lang):
    for text in texts:
        assembly = toolchain.code_or_skip(text, case.arch, lang).assembly
        if unwaited := unwaited_stores(assembly):
            lines = assembly.splitlines()
            pairs = [f"line {at}: {' '.join(lines[at - 1].split())}" for at in unwaited[0]]
            headline = f"{case.id}: an LDS store may still be in flight at a barrier, in the code from {lang.upper()}"
            raise Finding("\n".join([headline, *pairs, f"compiled by {toolchain.description}"]), "unwaited store")
        # A workgroup of one wave needs no barrier, and the compiler drops it.
        count(item, "barriers waited for", "code objects" if has_barrier(assembly) else "with none left to check")


@pytest.mark.rocke(builds=["kernel", "llvm"])
def test_llvm_waits_for_lds_stores_at_barriers(request, case, llvm_texts, toolchain):
    assert_waited(request.node, case, toolchain, llvm_texts(), "llvm")


@pytest.mark.rocke(builds=["kernel", "hip"])
def test_hip_waits_for_lds_stores_at_barriers(request, case, hip_texts, toolchain):
    assert_waited(request.node, case, toolchain, hip_texts(), "hip")
