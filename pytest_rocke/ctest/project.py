"""Read a project's settings as pytest does, and tell which of its files some lanes need."""

import ast
import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

import pytest

from pytest_rocke import SUITE
from pytest_rocke.golden.store import folder_of
from pytest_rocke.lanes import Lane
from pytest_rocke.lanes.selection import lanes_path
from pytest_rocke.plugin.commands import ALREADY_IMPORTED
from pytest_rocke.plugin.usage import names

INSTALLED = ("rocke", "pytest_rocke")  # a copy in the tree would shadow the installation that it is there to test
LEAVING_OUT = ("--ignore", "--deselect")
_INCLUDING = (".hip", ".cu", ".cpp", ".cc", ".h", ".hpp", ".cuh", ".inc")
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"\n]+)"', re.MULTILINE)


class TreeError(Exception):
    """The message names the cause."""


class Project:
    def __init__(self, config: pytest.Config) -> None:
        self.root = config.rootpath
        self.configuration = config.inipath
        self.lanes_file = lanes_path(config)
        self.goldens = folder_of(config)
        self.families = names(config.getini("rocke_families"))
        self.options: list[str] = config.getini("addopts")
        self.testpaths: list[str] = config.getini("testpaths")
        self.not_entered: list[str] = config.getini("norecursedirs")
        self.import_folders: list[Path] = [*config.getini("pythonpath"), self.root]

    def needs(self, lanes: Iterable[Lane]) -> Iterator[Path]:
        """Files and folders, some of which may not exist. What they themselves use is not among them yet."""
        yield from filter(None, (self.configuration, self.lanes_file, self.goldens, self.root / "conftest.py"))
        if self.root != SUITE:
            yield self.root / "__init__.py"
        yield from self.modules(self.families)
        for lane in lanes:
            for path in lane.paths or self.testpaths or ["."]:
                yield from self._tests(path, lane)
            for word in (*self.options, *lane.options, *filter(None, lane.env.values())):
                if not word.startswith(LEAVING_OUT):
                    yield from self._named_by(word)

    def used_by(self, file: Path) -> Iterator[Path]:
        """What a module imports or names, such as a kernel's file, and what such a file includes."""
        if file.suffix in _INCLUDING:
            yield from (file.parent / name for name in _INCLUDE.findall(file.read_text("utf-8-sig", "replace")))
        elif file.suffix == ".py":
            nodes = _parsed(file)
            yield from self.modules(_imports(nodes))
            yield from _named_beside(file, nodes)

    def _tests(self, pattern: str, lane: Lane) -> Iterator[Path]:
        """The whole top folder, for the conftest.py files, helpers and data around the tests."""
        matches = glob.glob(pattern.partition("::")[0], root_dir=self.root, recursive=True)  # noqa: PTH207
        if not matches and lane.paths and Path(pattern).parts[:1] != ("gates",):  # those come with the installation
            raise TreeError(f"{self.lanes_file}: the lane {lane.name} names {pattern}, which is not in {self.root}")
        for match in map(os.path.normpath, matches):
            if match == ".":
                kept = (path for path in self.root.iterdir() if path.name not in INSTALLED)
                yield from (path for path in kept if not any(fnmatch.fnmatch(path.name, p) for p in self.not_entered))
            else:
                yield self.root / Path(match).parts[0]

    def _named_by(self, word: str) -> Iterator[Path]:
        """As in `--rocke-durations=ci/last.json` or `-p my_plugin`."""
        value = word.rpartition("=")[2]
        if os.path.normpath(value) != ".":
            yield self.root / value
            yield from self.modules([value.removeprefix("-p")])

    def modules(self, dotted_names: Iterable[str]) -> Iterator[Path]:
        """The project's own top-level modules and packages that these names lie in."""
        for parts in {tuple(name.split(".")) for name in dotted_names}:
            if parts[0] in INSTALLED or not all(map(str.isidentifier, parts)):
                continue
            for folder in self.import_folders:
                module = folder.joinpath(*parts)
                if os.path.isfile(f"{module}.py") or (os.path.isdir(module) and any(module.glob("*.py"))):  # noqa: PTH112, PTH113
                    yield from (folder / parts[0], folder / f"{parts[0]}.py")


def _parsed(module: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(module.read_bytes())))
    except (SyntaxError, ValueError):  # a test's data; a module like that fails by itself
        return []


def _named_beside(module: Path, nodes: list[ast.AST]) -> Iterator[Path]:
    """A file that any string names. A plain word may name a folder by chance, so that counts only after a `/`."""
    for node in nodes:
        match node:
            case ast.Constant(value=str(name)) if os.path.isfile(module.parent / name):  # noqa: PTH113
                yield module.parent / name
            case ast.BinOp(op=ast.Div(), right=ast.Constant(value=str(name))) if name.isidentifier():
                if name not in INSTALLED:
                    yield module.parent / name


def _imports(nodes: list[ast.AST]) -> Iterator[str]:
    """The absolute imports of a module, those inside functions and in `pytest_plugins` too."""
    for node in nodes:
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom(level=0, module=str(module)):
                yield module
            case ast.Assign(targets=[ast.Name(id="pytest_plugins")]):
                yield from (str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))


class _Found(Exception):
    """Ends pytest as soon as it has read the settings, so that no conftest.py runs."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> NoReturn:
        self.project = Project(early_config)
        raise self


def _read(*options: str) -> Project:
    try:
        pytest.main(["-p", "pytest_rocke", "--capture=no", ALREADY_IMPORTED, *options], plugins=[_Found()])
    except _Found as found:
        return found.project
    raise TreeError("pytest cannot read the project's configuration")


def bundled() -> Project:
    return _read(f"--config-file={SUITE / 'pytest.toml'}")


def current() -> Project:
    """The project of the working directory; outside any, pytest-rocke's own gates."""
    project = _read()
    return project if project.configuration or project.lanes_file.exists() else bundled()
