"""Find what would stop a CTest tree from working once it has moved and its source is gone."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

ENTRIES = "CTestTestfile.cmake"
PROJECT = "project"
EXCUSE = "# rocke: outside"

CONFIGURATIONS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

_WORD = re.compile(r"""[^\s"'=,;()\[\]{}]+""")
_ABSOLUTE = re.compile(r"(?:^|:)(?:~?/[\w.]|[A-Za-z]:[\\/]|\\\\\w)")
# In code a string is taken for a path only if it can hardly be anything else, and devices are on every machine.
_ABSOLUTE_IN_CODE = re.compile(r"(?!/dev/|/proc/|/sys/)(?:~?/[\w.-][\w. -]*/[\w.]|[A-Za-z]:[\\/]\w)")
_CLIMB = re.compile(r"__file__\)(?:\.resolve\(\)|\.absolute\(\))?((?:\.parent\b|\.parents\[\d+\])+)")
_CMAKE_VARIABLE = re.compile(r"(?<!\\)\$\{(?!rocke_)\w+\}")

Problems = Iterator[tuple[int, str]]


def problems(tree: Path) -> list[str]:
    """One line for each, as `file:line: what is wrong`."""
    found = []
    for path in sorted(tree.rglob("*")):
        name = path.relative_to(tree)
        if path.is_symlink():
            found += [f"{name.as_posix()}: {problem}" for problem in _of_link(tree, name)]
        elif path.is_file() and (judge := _JUDGES.get(path.name) or _JUDGES.get(path.suffix)):
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            excused = _excused(text)
            kept = sorted({(line, problem) for line, problem in judge(text, name) if line not in excused})
            found += [f"{name.as_posix()}:{line}: {problem}" for line, problem in kept]
    return found


def _excused(text: str) -> set[int]:
    """An INI file has no comments at the ends of lines, so one that stands alone speaks for the next."""
    lines = enumerate(text.split("\n"), 1)
    return {number + line.lstrip().startswith(EXCUSE) for number, line in lines if EXCUSE in line}


def _leaves(folder: Path, reference: str) -> bool:
    """The project's own parent is not carried, so to reach it is to leave."""
    reached = Path(os.path.normpath(folder / reference.replace("\\", "/")))
    return reached.parts[:1] == ("..",) or (folder.is_relative_to(PROJECT) and not reached.is_relative_to(PROJECT))


def _of_link(tree: Path, name: Path) -> Iterator[str]:
    target = (tree / name).readlink()
    if target.is_absolute() or _leaves(name.parent, str(target)):
        yield f"the link to {target} leaves the tree"
    elif not (tree / name).exists():
        yield f"the link leads to {target}, which is not in the tree"


def _of_words(lines: list[str], folder: Path) -> Problems:
    for number, line in enumerate(lines, 1):
        for word in _WORD.findall(re.sub(r"(^|\s)#.*", "", line)):
            if _ABSOLUTE.search(word):
                yield number, f"{word} is an absolute path"
            elif any(_leaves(folder, part) for part in word.split(":") if ".." in part):
                yield number, f"{word} leaves the tree"


def _of_entries(text: str, name: Path) -> Problems:
    lines = text.split("\n")
    yield from _of_words(lines, name.parent)
    for number, line in enumerate(lines, 1):
        yield from ((number, f"ctest gives {variable} no value") for variable in _CMAKE_VARIABLE.findall(line))


def _of_configuration(text: str, name: Path) -> Problems:
    """Other tools keep their settings in the same files."""
    lines = []
    ours = False
    for line in text.split("\n"):
        ours = "pytest" in line if line.startswith("[") else ours
        lines.append(line if ours else "")
    return _of_words(lines, name.parent)


def _of_lanes(text: str, name: Path) -> Problems:
    is_lanes_file = re.search(r"""^\W*lanes["']?\s*:""", text, re.MULTILINE)
    return _of_words(text.split("\n") if is_lanes_file else [], Path(PROJECT))


def _of_python(text: str, name: Path) -> Problems:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):  # a test's data; a module like that fails by itself
        return
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n" not in node.value:
            if _ABSOLUTE_IN_CODE.match(node.value):
                yield node.lineno, f"{node.value} is an absolute path"
            elif node.value.startswith("../") and _leaves(name.parent, node.value):
                yield node.lineno, f"{node.value} leaves the tree"
    for climb in _CLIMB.finditer(text):
        steps = sum(int(index or 0) + 1 for index in re.findall(r"\.parent(?:s\[(\d+)\])?", climb[1]))
        if _leaves(name.parent, "../" * (steps - 1)):
            yield text.count("\n", 0, climb.start()) + 1, f"{climb[1]} of __file__ leaves the tree"


_JUDGES = {
    ENTRIES: _of_entries,
    **dict.fromkeys(CONFIGURATIONS, _of_configuration),
    ".yaml": _of_lanes,
    ".yml": _of_lanes,
    ".py": _of_python,
}
