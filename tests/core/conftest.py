import pytest

from rocke import IRBuilder


@pytest.fixture
def b():
    return IRBuilder("k")


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("ROCKE_BACKEND", "ROCKE_ARCH_DOMAIN", "ROCKE_LLVM_FLAVOR", "ROCKE_DEBUG_LOC", "ROCKE_CPP_STRICT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["llvm22", "hip"])
def lower(request, engine):
    """Lowers a kernel; a test that takes it runs for both languages in both engines."""

    def lower(kernel, arch="gfx942"):
        if request.param == "hip":
            return engine.lower_hip(kernel, arch=arch)
        return engine.lower_llvm(kernel, arch=arch, flavor=request.param)

    lower.lang = "hip" if request.param == "hip" else "llvm"
    return lower
