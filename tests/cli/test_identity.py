import subprocess

import pytest

from tests.plugin.conftest import project  # noqa: F401
from tests.toolchain.support import rocke

# ruff: noqa: F811
pytestmark = pytest.mark.rocke(needs=["cpp"])

PLANTED = """
ONE = Family("double", build, archs=["gfx942", "gfx1151"], configs=[{"block": 64}])
from rocke.core.engines import CppEngine
lower = CppEngine._lower
CppEngine._lower = lambda *arguments: (lower(*arguments)[0].replace("fmul", "fadd"), [])
"""


def identity(*words, status):
    done = subprocess.run(rocke("identity", *words), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return pytest.LineMatcher(done.stdout.splitlines())


def test_a_projects_cases_agree_at_every_flavor(project):
    project.families()
    assert identity("--ir", status=0).lines == ["4 cases: 20 texts and 0 refusals agree, 0 fail", "RESULT: GREEN"]


def test_a_difference_is_shown_once(project):
    project.families(PLANTED)
    output = identity("--only=block_64", "--flavor=llvm22", "--flavor=hip", status=1)
    output.fnmatch_lines(
        ["*engines differ on double-*", "-*fmul*", "+*fadd*", "(and 1 more like it)", "*4 fail", "RESULT: RED"]
    )


def test_comparing_nothing_is_red(project):
    project.families()
    identity("--only=nothing", status=1).fnmatch_lines(["nothing was compared: no case*", "RESULT: RED"])
    project.families("import rocke.core.extension\nrocke.core.extension.missing_reason = lambda: 'not built'")
    identity(status=1).fnmatch_lines(["nothing was compared: not built", "RESULT: RED"])
