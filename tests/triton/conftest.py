import importlib

import pytest


@pytest.fixture
def kernels():
    """Imported only once the requirement is known to be met, so that the tests are collected without Triton."""
    return importlib.import_module(f"{__package__}.kernels")


@pytest.fixture(autouse=True)
def triton_settings(monkeypatch, made_once):
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")  # Triton 3.9 warns unless it is told
    # The user's cache may hold these kernels with the paths of another checkout.
    monkeypatch.setenv("TRITON_CACHE_DIR", str(made_once("triton-cache", lambda folder: None)))
