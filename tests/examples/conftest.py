import shutil

import pytest

from pytest_rocke import SUITE


@pytest.fixture
def example(pytester):
    """Copies a folder of examples/ to where the inner pytest runs."""
    return lambda name: shutil.copytree(SUITE / "examples" / name, pytester.path, dirs_exist_ok=True)
