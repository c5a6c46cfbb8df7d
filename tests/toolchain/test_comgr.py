import subprocess
import sys
from pathlib import Path

import pytest

from rocke.core.llvm_profile import default_flavor
from rocke.toolchain import comgr, install

pytestmark = pytest.mark.rocke(needs=["cc"])


def exporting(major):
    return f"void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) {{ *major = {major}; }}"


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Builds a stand-in COMGR, and makes it the installed one."""

    def build(source, *flags):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libamd_comgr.so.3", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
        monkeypatch.delenv("ROCKE_LLVM_FLAVOR", raising=False)

    return build


@pytest.mark.parametrize(("major", "flavor"), [(19, "llvm20"), (21, "llvm20"), (23, "llvm23"), (24, "llvm24")])
def test_the_flavor_follows_the_llvm_inside(library, major, flavor):
    library(exporting(major))
    assert default_flavor() == flavor
    assert comgr.installed().description.endswith(f"libamd_comgr.so.3: LLVM {major}, by LLVMGetVersion")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (exporting(30), "LLVM 30.*llvm24 is assumed"),
        (exporting("*(volatile int *)0"), "status -11.*llvm22 is assumed"),
        ("int unrelated;", "undefined symbol: amd_comgr_create_data.*llvm22 is assumed"),
    ],
    ids=["too new", "crashes", "answers neither way"],
)
def test_a_guess_warns_once(library, source, words):
    library(source)
    with pytest.warns(UserWarning, match=f"{words}; set ROCKE_LLVM_FLAVOR") as caught:
        assert comgr.flavor() == comgr.flavor()
    assert len(caught) == 1


@pytest.mark.rocke(needs=["hip_runtime"])
def test_the_real_comgr_answers_both_ways_from_a_child(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.setenv("ROCM_PATH", str(install.prefix_of("hip-runtime")))
    found = comgr.installed()
    assert (found.major, found.provenance, comgr.flavor()) == (19, "LLVMGetVersion", "llvm20")
    assert "libamd_comgr" not in Path("/proc/self/maps").read_text()
    script = (
        "import ctypes, sys, rocke.toolchain.comgr_probe as p; print(p.preprocessed_major(ctypes.CDLL(sys.argv[1])))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, found.path], text=True) == "19\n"


def test_without_comgr_nothing_is_run_or_even_imported(bare_machine):
    script = f"""
import pathlib, sys
from rocke.toolchain import comgr, rocm
rocm.SYSTEM_ROOT = pathlib.Path({str(bare_machine)!r})
print(comgr.flavor(), comgr.installed(), {{"rocke.toolchain.process", "msgpack", "platformdirs"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "llvm22 None set()\n"
