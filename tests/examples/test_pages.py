"""The code in the README and the manual is an excerpt of an example, or runs beside examples/first_hour."""

import re
import shlex

import pytest

from pytest_rocke import SUITE, cli
from tests.examples.pages import PAGES, assert_shown, blocks, run_python

pytestmark = pytest.mark.rocke(needs=["source"])

every_page = pytest.mark.parametrize("page", PAGES)


def python_of(page):
    """tests/triton runs what needs Triton."""
    return [
        block.code for block in blocks(page, "python") if not block.excerpt_of and "import triton" not in block.code
    ]


@pytest.mark.rocke(needs=["emulator", "cpp", "llvm22"])
@pytest.mark.parametrize("page", list(filter(python_of, PAGES)))
def test_python_runs(pytester, page):
    result = run_python(pytester, python_of(page))
    if page == "emulator":  # whose example leaves out a barrier
        assert_shown(re.sub(r"\w+\.py:\d+", "…", next(blocks(page, "text")).code), result.stdout.str())
    else:
        assert result.ret == 0


@every_page
def test_excerpts_commands_and_links_are_real(page):
    for block in blocks(page):
        assert not block.excerpt_of or block.code in (SUITE / block.excerpt_of).read_text()
    for block in blocks(page, "sh", ""):
        for arguments in re.findall(r"^(?:\w+=\S+ )*rocke ([^>|\n]*)", block.code, re.MULTILINE):
            cli.parse(shlex.split(arguments, comments=True))
    for target, heading in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
