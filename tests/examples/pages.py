"""The code blocks of the README and the manual, and what a reader does with them."""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from pytest_rocke import SUITE
from tests.conftest import SETTINGS_OF_THE_OUTER_RUN
from tests.installation import run

PAGES = {
    path.relative_to(SUITE).as_posix().removeprefix("docs/").removesuffix(".md"): path
    for path in sorted([*SUITE.glob("README.md"), *SUITE.glob("docs/**/*.md")])
}
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
_EXCERPT = re.compile(r"(?:#|//) (examples/\S+)\n(.*)", re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|//) (\w+\.\w+)\n")


class Block(NamedTuple):
    language: str
    code: str
    excerpt_of: str | None = None
    file_name: str | None = None  # under which the reader is to save it


def blocks(page, *languages, section=None):
    text = PAGES[page].read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    for _, language, indented in _BLOCK.findall(text):
        if languages and language not in languages:
            continue
        code = textwrap.dedent(indented)
        if excerpt := _EXCERPT.fullmatch(code):
            yield Block(language, excerpt[2], excerpt_of=excerpt[1])
        elif named := _FILE_NAME.match(code):
            yield Block(language, code, file_name=named[1])
        else:
            yield Block(language, code)


def assert_shown(shown, output):
    """Each line that a page shows is part of a line of the output. An ellipsis stands for any text."""
    for line in filter(None, map(str.strip, shown.splitlines())):
        assert re.search(".*".join(map(re.escape, line.split("…"))), output), f"{line!r} is not in:\n{output}"


def repair(path, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] == sign) for sign in "-+")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(steps, folder, programs=Path(sys.executable).parent, **variables):
    """Save each named file, run each command, and look for each text in what the commands before it printed.

    A diff repairs the last file. The last commands then run again, and none may fail.
    """
    environment = dict.fromkeys(filter(SETTINGS_OF_THE_OUTER_RUN.fullmatch, os.environ)) | variables
    environment["PATH"] = os.pathsep.join([str(programs), os.environ["PATH"]])

    def output_of(line, status):
        command = re.sub("^pytest ", "python -m pytest ", line)  # an installation links pytest in, without its script
        return run("sh", "-c", command, cwd=folder, status=status, **environment)

    commands, output, saved = [], "", None
    for step in steps:
        if step.file_name:
            saved = folder / step.file_name
            saved.write_text(step.code)
        elif step.language == "sh":
            commands = [line for line in step.code.splitlines() if not re.match("pip |rocke toolchain ", line)]
            output = "".join(output_of(line, int(line.endswith("# fails"))) for line in commands)
        elif step.language == "text":
            assert_shown(step.code, output)
        elif step.language == "diff":
            repair(saved, step.code)
            for line in commands:
                output_of(line, 0)


def run_python(pytester, codes):
    """As one test module, so that both statements and test functions run."""
    shutil.copytree(SUITE / "examples/first_hour", pytester.path, dirs_exist_ok=True)
    pytester.makepyfile(test_page="\n".join([*codes, "def test_the_module_ran(): pass"]))
    return pytester.runpytest("-s", "--bless", "--rocke-arch=gfx942,gfx1201", "--rocke-flavor=llvm22")
