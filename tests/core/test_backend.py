import shutil
import sys

import pytest

from rocke import BackendError, BackendMismatch, lower_kernel_to_llvm, resolve_backend
from rocke.core import backend, extension
from rocke.core.arch import ArchTarget, arch_from_isa, known_arches
from rocke.core.lowering.llvm import LlvmLowering
from rocke.data import fingerprint
from rocke.data.targets import TARGETS, compiler_knows

needs_cpp = pytest.mark.rocke(needs=["cpp"])


@pytest.fixture
def no_extension(monkeypatch):
    monkeypatch.setitem(sys.modules, "rocke_engine", None)
    backend.reset_cpp_fallbacks()


@pytest.fixture
def python_engine_is_off_by_a_byte(monkeypatch):
    module = LlvmLowering.module
    monkeypatch.setattr(LlvmLowering, "module", lambda *arguments: module(*arguments).replace("ret void", "ret  void"))


def test_the_backend_is_the_argument_then_the_variable_then_cpp(monkeypatch):
    assert resolve_backend() == "cpp"
    monkeypatch.setenv("ROCKE_BACKEND", " Both ")
    assert (resolve_backend(), resolve_backend("PYTHON")) == ("both", "python")
    with pytest.raises(BackendError, match="the known ones are python, cpp, both"):
        resolve_backend("rust")


@needs_cpp
def test_the_backend_chooses_the_engine(b, monkeypatch, python_engine_is_off_by_a_byte):
    assert "ret void" in lower_kernel_to_llvm(b.kernel, arch="gfx942")
    monkeypatch.setenv("ROCKE_BACKEND", "python")
    assert "ret  void" in lower_kernel_to_llvm(b.kernel, arch="gfx942")
    monkeypatch.setenv("ROCKE_BACKEND", "both")
    with pytest.raises(BackendMismatch, match=r"line 6:\npython:   ret  void\n   cpp:   ret void"):
        lower_kernel_to_llvm(b.kernel, arch="gfx942")


@needs_cpp
@pytest.mark.parametrize("name", ["cpp", "both"])
def test_a_refusal_never_falls_back(b, monkeypatch, name):
    monkeypatch.setenv("ROCKE_BACKEND", name)
    backend.reset_cpp_fallbacks()
    b.scf_yield()
    with pytest.raises(ValueError, match="scf_yield"):
        lower_kernel_to_llvm(b.kernel, arch="gfx942")
    assert backend.cpp_fallbacks() == []


def test_a_missing_extension_falls_back_with_one_warning(b, no_extension):
    with pytest.warns(RuntimeWarning, match="not built") as caught:
        assert len({lower_kernel_to_llvm(b.kernel, arch="gfx942") for _ in range(2)}) == 1
    assert len(caught) == 1
    assert [name for name, _ in backend.cpp_fallbacks()] == ["k"]


@pytest.mark.parametrize("setting", [("ROCKE_CPP_STRICT", "1"), ("ROCKE_BACKEND", "both")])
def test_a_missing_extension_is_an_error_where_it_was_promised(b, no_extension, monkeypatch, setting):
    monkeypatch.setenv(*setting)
    with pytest.raises(BackendError, match="not built"):
        lower_kernel_to_llvm(b.kernel, arch="gfx942")


@pytest.mark.rocke(needs=["cpp", "source"])
@pytest.mark.parametrize(
    ("folder", "file"), [("TABLES", "flavors.py"), ("SOURCES", "engine/llvm.cpp"), ("SOURCES", "preload/preload.c")]
)
def test_a_stale_extension_is_refused(b, monkeypatch, tmp_path, folder, file):
    monkeypatch.setattr(fingerprint, folder, shutil.copytree(getattr(fingerprint, folder), tmp_path / "copy"))
    monkeypatch.setattr(extension, "load", extension.load.__wrapped__)
    lower_kernel_to_llvm(b.kernel, arch="gfx942")
    with (tmp_path / "copy" / file).open("a") as edited:
        edited.write("\n")
    with pytest.raises(extension.StaleExtensionError, match=f"other {folder.lower()}; run `make setup`"):
        lower_kernel_to_llvm(b.kernel, arch="gfx942")


def test_unknown_names_list_the_known_ones(b, engine):
    with pytest.raises(ValueError, match=r"unknown target 'gfx9000'; the known ones are gfx908, .*, gfx1250$"):
        engine.lower_hip(b.kernel, arch="gfx9000")
    with pytest.raises(ValueError, match="unknown flavor 'hip'; the known ones are llvm20, llvm22, llvm23, llvm24"):
        engine.lower_llvm(b.kernel, arch="gfx942", flavor="hip")
    with pytest.raises(ValueError, match="unknown engine 'rust'; the known ones are python, cpp"):
        backend.get_engine("rust")
    with pytest.raises(ValueError, match="needs arch=, one of gfx908"):
        lower_kernel_to_llvm(b.kernel)


def test_the_flavor_is_the_argument_then_the_variable(b, engine, monkeypatch):
    monkeypatch.setenv("ROCKE_LLVM_FLAVOR", "llvm20")
    assert "-p8:128:128-" in engine.lower_llvm(b.kernel, arch="gfx942")
    assert '"e-m:e-' in engine.lower_llvm(b.kernel, arch="gfx942", flavor="llvm23")
    monkeypatch.setenv("ROCKE_LLVM_FLAVOR", "llvm21")
    with pytest.raises(ValueError, match="unknown ROCKE_LLVM_FLAVOR 'llvm21'"):
        engine.lower_llvm(b.kernel, arch="gfx942")


@pytest.mark.parametrize("name", known_arches())
@pytest.mark.rocke(flavors=["llvm23"])
def test_the_target_table_says_what_the_compiler_says(name, toolchain):
    target = ArchTarget.from_gfx(name)

    def using(size):
        return f"""@lds = addrspace(3) global [{size} x i8] undef
                   define amdgpu_kernel void @k() {{\n store volatile i8 0, ptr addrspace(3) @lds\n ret void\n}}"""

    code = toolchain.compile_or_skip(using(target.lds_capacity_bytes), name)
    assert f".wavefront_size: {target.wave_size}\n" in code.assembly
    assert "exceeds limit" in toolchain.verdict(using(target.lds_capacity_bytes + 1), name).reason


def test_compilers_know_the_targets_that_the_table_says(flavor, toolchain):
    text = "define amdgpu_kernel void @k() {\n ret void\n}"
    toolchain.compile_or_skip(text, "gfx942")
    known = [name for name in TARGETS if toolchain.verdict(text, name).status == "accepted"]
    assert known == [name for name in TARGETS if compiler_knows(flavor, name)]


def test_arch_from_isa():
    assert arch_from_isa(ArchTarget.from_gfx("gfx11-generic").isa_triple) == "gfx11-generic"
    assert arch_from_isa("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-") == "gfx90a"
