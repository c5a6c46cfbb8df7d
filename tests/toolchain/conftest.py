import os

import pytest

from rocke.toolchain import find_compiler, rocm

from .support import INSTALLABLE, real, stand_in


@pytest.fixture(params=INSTALLABLE)
def compiler(request, monkeypatch):
    """A real compiler that is really asked."""
    monkeypatch.setenv("ROCKE_CACHE_MB", "0")
    return real(request.param)


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No compiler anywhere, and an empty cache."""
    for name in list(os.environ):
        if name.startswith(("ROCM_", "ROCKE_COMPILER_", "ROCKE_CACHE_", "ROCKE_LLVM_", "LD_LIBRARY_PATH")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(rocm, "SYSTEM_ROOT", tmp_path)
    return tmp_path


@pytest.fixture
def scripted(bare_machine, monkeypatch):
    """Makes a toolchain of shell scripts."""

    def make(**scripts):
        monkeypatch.setenv("ROCKE_LLVM_BIN", str(stand_in(bare_machine / "my tools", **scripts)))
        return find_compiler("llvm22")

    return make
