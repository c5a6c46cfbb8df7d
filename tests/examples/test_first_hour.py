"""Follow docs/getting-started.md in an empty folder, with the built wheel."""

import os
import shutil

import pytest

from pytest_rocke import SUITE
from tests.conftest import SETTINGS_OF_THE_OUTER_RUN
from tests.examples.pages import assert_shown, blocks
from tests.installation import NEEDS_THE_WHEEL, run

pytestmark = [NEEDS_THE_WHEEL, pytest.mark.rocke(needs=["llvm22", "cmake"])]


def test_each_command_does_what_the_page_says(installation, tmp_path):
    shutil.copytree(SUITE / "examples/first_hour", tmp_path, dirs_exist_ok=True)
    environment = dict.fromkeys(filter(SETTINGS_OF_THE_OUTER_RUN.fullmatch, os.environ))
    environment["PATH"] = os.pathsep.join([str(installation.folder / "bin"), os.environ["PATH"]])
    _installing, *steps = blocks("getting-started", "sh", "text")
    output = ""
    for step in steps:
        if step.language == "text":
            assert_shown(step.code, output)
            continue
        output = ""
        for line in step.code.splitlines():
            command = line.replace("pytest ", "python -m pytest ")  # pytest is linked in, without its script
            output += run("sh", "-c", command, cwd=tmp_path, status=int(line.endswith("# fails")), **environment)
        if "numerics" in step.code:
            assert_shown(next(blocks("README", "text")).code, output)
    assert "reverse" in (tmp_path / "report.html").read_text()
