import pytest

from rocke import IRBuilder


@pytest.fixture
def b():
    builder = IRBuilder("helped")
    builder.kernel.attrs["max_workgroup_size"] = 1024
    return builder
