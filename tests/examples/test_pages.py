"""The manual's code is an excerpt of an example, or runs beside examples/first_hour. `make site` checks its links."""

import re
import shlex

import pytest

from pytest_rocke import SUITE, cli
from tests.examples.pages import PAGES, assert_shown, blocks, run_python

pytestmark = pytest.mark.rocke(needs=["source"])

# The plugin and `rocke run` set these for the code that they run.
INTERNAL_VARIABLES = {"ROCKE_ARCHS", "ROCKE_COVERAGE", "ROCKE_PROFILE", "ROCKE_RUN_JOURNAL", "ROCKE_RUN_SOCKET"}


def python_of(page):
    """Other tests run the README, the pages of faults, and what needs Triton."""
    if page in ("README", "triton") or page.startswith("faults/"):
        return []
    return [block.code for block in blocks(page, "python") if not block.excerpt_of]


@pytest.mark.rocke(needs=["emulator", "cpp", "llvm22"])
@pytest.mark.parametrize("page", list(filter(python_of, PAGES)))
def test_python_runs(pytester, page):
    result = run_python(pytester, python_of(page))
    assert result.ret == 0
    if page == "counters":
        assert_shown(next(blocks(page, "text")).code, result.stdout.str())


@pytest.mark.parametrize("page", PAGES)
def test_excerpts_and_commands_are_real(page):
    for block in blocks(page):
        assert not block.excerpt_of or block.code in (SUITE / block.excerpt_of).read_text()
    for block in blocks(page, "sh"):
        for arguments in re.findall(r"^(?:\w+=\S+ )*rocke ([^>|\n]*)", block.code, re.MULTILINE):
            cli.parse(shlex.split(arguments, comments=True))


def test_each_option_that_a_page_names_exists(pytestconfig):
    for path in PAGES.values():
        for option in re.findall(r"--rocke-[a-z-]+", path.read_text()):
            pytestconfig.getoption(option)  # raises ValueError for an unknown one


def test_the_reference_has_the_variables_that_the_code_reads():
    files = [path for folder in ("engine/rocke", "pytest_rocke") for path in (SUITE / folder).rglob("*.py")]
    read = {name for path in files for name in re.findall(r'"(ROCKE_\w*[A-Z])"', path.read_text())}
    listed = set(re.findall(r"`(ROCKE_\w+)`", PAGES["commands"].read_text()))
    assert read - listed == INTERNAL_VARIABLES
    assert listed - read == {"ROCKE_NO_CPP", "ROCKE_PYTHON"}  # which the build and CTest read
