"""The code blocks of the README and the manual."""

import re
import shutil
import textwrap
from typing import NamedTuple

from pytest_rocke import SUITE

PAGES = {path.stem: path for path in sorted([*SUITE.glob("README.md"), *SUITE.glob("docs/*.md")])}
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
_EXCERPT = re.compile(r"(?:#|//) (examples/\S+)\n(.*)", re.DOTALL)


class Block(NamedTuple):
    language: str
    code: str
    excerpt_of: str | None


def blocks(page, *languages):
    for _, language, code in _BLOCK.findall(PAGES[page].read_text()):
        if not languages or language in languages:
            excerpt = _EXCERPT.fullmatch(code := textwrap.dedent(code))
            yield Block(language, excerpt[2], excerpt[1]) if excerpt else Block(language, code, None)


def assert_shown(shown, output):
    """Each line that a page shows is part of a line of the output. An ellipsis stands for any text."""
    for line in filter(None, map(str.strip, shown.splitlines())):
        assert re.search(".*".join(map(re.escape, line.split("…"))), output), f"{line!r} is not in:\n{output}"


def run_python(pytester, codes):
    """As one test module, so that both statements and test functions run."""
    shutil.copytree(SUITE / "examples/first_hour", pytester.path, dirs_exist_ok=True)
    pytester.makepyfile(test_page="\n".join([*codes, "def test_the_module_ran(): pass"]))
    return pytester.runpytest_subprocess("--bless", "--rocke-arch=gfx942,gfx1201", "--rocke-flavor=llvm22")
