"""Write commands that a person can paste, from the one that started this run."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pytest

from pytest_rocke.plugin import engines

# Options of one run as a whole, with whether a separate word after them is their value.
OF_THE_RUN = {
    "--bless": False,
    "--bless-in-ci": False,
    "--lf": False,
    "--last-failed": False,
    "--junitxml": True,
    "--junit-xml": True,
    "--basetemp": True,
    "--rocke-shard": True,
    "--rocke-receipt": True,
}
OF_MANY_TESTS = {"-k": True, "-n": True, "--numprocesses": True, "--dist": True, "--tx": True}
# For a pytest that the `rocke` command starts in its own process.
ALREADY_IMPORTED = "-Wignore:Module already imported:pytest.PytestAssertRewriteWarning"


def to_bless(config: pytest.Config) -> str:
    return _command(config.invocation_params.dir, (*_arguments(config, OF_THE_RUN), "--bless"))


def to_repeat(config: pytest.Config, test_name: str) -> str:
    """Selects by -k, because in a user's project a gate's id is not a path. The closing bracket makes it exact."""
    return _command(config.invocation_params.dir, (*_arguments(config, OF_THE_RUN | OF_MANY_TESTS), "-k", test_name))


def _arguments(config: pytest.Config, dropped: dict[str, bool]) -> Iterator[str]:
    words = map(str, config.invocation_params.args)
    for word in words:
        option = word.partition("=")[0] if word.startswith("--") else word[:2]
        if option not in dropped:
            yield word
        elif word == option and dropped[option]:
            next(words, None)
    if engines.backend() and not config.option.rocke_backend:
        yield f"--rocke-backend={engines.backend()}"


def _command(folder: Path, arguments: Sequence[str]) -> str:
    words = [*_pytest(folder), *arguments]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@functools.cache
def _pytest(folder: Path) -> Collection[str]:
    python = Path(sys.executable)
    started_by_name = Path(sys.argv[0]).stem == "pytest"  # `python -m pytest` has another sys.path
    if started_by_name and shutil.which("pytest") == shutil.which("pytest", path=python.parent) is not None:
        return ["pytest"]
    nearby = python.is_relative_to(folder) and python.parent != folder
    return [str(python.relative_to(folder) if nearby else python), "-m", "pytest"]
