from xml.etree import ElementTree

import pytest

SOURCE = """
@pytest.mark.rocke(flavors=["llvm22"], archs=["gfx942"])
def test_rejected(toolchain, arch):
    toolchain.compile_or_skip("this is <not> IR", arch)

@pytest.mark.rocke(needs=["gfx1250"])
def test_skipped(): pass

def test_plain(): pass
"""


def properties(project):
    cases = ElementTree.parse(project.pytester.path / "junit.xml").iter("testcase")
    return {case.get("name"): {each.get("name"): each.get("value") for each in case.iter("property")} for case in cases}


@pytest.mark.rocke(needs=["llvm22", "emulator"])
@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_verdicts_reach_the_junit_xml(project, workers):
    project.families()
    project.test(SOURCE)
    only = "test_it or (block_64 and not hip and not cpp)"
    narrow = ["--rocke-arch=gfx942", "--rocke-flavor=llvm22", "--rocke-device=emulator"]
    project.gates("--bless", "--junitxml=junit.xml", workers, *narrow, only=only, status=1)
    found = properties(project)

    linked = found["test_llvm_compiles_and_links[double-gfx942-block_64-llvm22]"]
    assert linked["rocke.verdict"] == "accepted llvm for gfx942 at llvm22"
    assert "lds_bytes=0 scratch_bytes=0 spills=0" in linked["rocke.resources"]
    assert found["test_rejected[gfx942-llvm22]"]["rocke.verdict"].startswith("rejected llvm for gfx942 at llvm22: ")
    executed = found["test_llvm_computes_the_right_numbers[double-gfx942-block_64-llvm22]"]
    assert executed == {"rocke.checked": "executed on the emulator"}
    golden = found["test_llvm_matches_its_golden[double-gfx942-block_64-llvm22-python]"]
    assert golden["rocke.golden"].startswith("offered families/double.ll")
    assert found["test_skipped"] == {"rocke.missing": "gfx1250"}
    assert found["test_plain"] == {}
