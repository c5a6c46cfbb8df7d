import importlib

import pytest


@pytest.fixture
def kernels():
    """Imported only once the requirement is known to be met, so that the tests are collected without Triton."""
    return importlib.import_module(f"{__package__}.kernels")


@pytest.fixture(autouse=True)
def fusion_as_by_default(monkeypatch):
    """Triton 3.9 warns unless it is told."""
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
