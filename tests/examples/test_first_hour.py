"""Follow docs/getting-started.md in an empty folder, with the built wheel."""

import shutil

import pytest

from pytest_rocke import SUITE
from tests.examples.pages import blocks, follow
from tests.installation import NEEDS_THE_WHEEL

pytestmark = [NEEDS_THE_WHEEL, pytest.mark.rocke(needs=["llvm22", "cmake"])]


def test_each_command_does_what_the_page_says(installation, tmp_path):
    shutil.copytree(SUITE / "examples/first_hour", tmp_path, dirs_exist_ok=True)
    follow(blocks("getting-started", "sh", "text"), tmp_path, installation.folder / "bin")
    assert "reverse" in (tmp_path / "report.html").read_text()
