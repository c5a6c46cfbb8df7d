"""One wheel and one installation of it for a whole run, however many workers it has.

Building the extension takes minutes, so ROCKE_TEST_WHEEL may name a wheel of this source that is built already.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import filelock
import pytest
from packaging.requirements import Requirement

from pytest_rocke import SUITE

NEEDS_THE_WHEEL = pytest.mark.rocke(needs=["source", "index", "cpp"])


def run(*command, cwd, status=0, **environment):
    """What a command printed. A variable given as None is unset."""
    variables = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    done = subprocess.run(command, cwd=cwd, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == status, done.stdout
    return done.stdout


def dependencies(name):
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from dependencies(requirement.name)


class Installation:
    """An environment outside the checkout, with links to the declared dependencies in this one and to nothing else."""

    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "bin/python"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))

    def create(self, what, **environment):
        venv.create(self.folder, symlinks=True)
        distributions = map(metadata.distribution, set(dependencies("pytest-rocke")))
        tops = {file.parts[0]: each.locate_file(file.parts[0]) for each in distributions for file in each.files}
        for name in tops.keys() - {"..", "__pycache__"}:
            (self.packages / name).symlink_to(tops[name])
        # pytest compiles a plugin's packages for itself, and would not read pip's bytecode.
        install = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", what]
        run(*install, cwd=self.folder, **environment)
        return self

    def pytest(self, *arguments, **keywords):
        return run(self.python, "-I", "-m", "pytest", "-Werror", *arguments, **keywords)

    def rocke(self, *arguments, **keywords):
        return run(self.folder / "bin/rocke", *arguments, **keywords)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, fill)` gives a folder that the first worker to ask has filled."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if base.name.startswith("popen-gw") else base

    def made(name, fill):
        folder, finished = shared / name, shared / f"{name}.finished"
        with filelock.FileLock(shared / f"{name}.lock"):
            if not finished.exists():
                assert not folder.exists(), f"an earlier test failed to make {name}"
                folder.mkdir()
                fill(folder)
                finished.touch()
        return folder

    return made


@pytest.fixture(scope="session")
def repository(made_once):
    """The working tree as a new commit, so that work in progress is tested too."""

    def commit(folder):
        for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=SUITE).split("\0"):
            if (SUITE / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(SUITE / name, folder / name)
        for arguments in (["init"], ["add", "--all"], ["commit", "--message=all"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments, cwd=folder)

    return made_once("repository", commit)


@pytest.fixture(scope="session")
def sdist(made_once, repository):
    build = [sys.executable, "-m", "build", "--sdist", "--no-isolation", "--skip-dependency-check", "--outdir"]
    return next(made_once("sdist", lambda folder: run(*build, folder, cwd=repository)).iterdir())


@pytest.fixture(scope="session")
def wheel(request, made_once):
    """Built from the sdist, with the extension."""
    if given := os.environ.get("ROCKE_TEST_WHEEL"):
        return SUITE / given
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", request.getfixturevalue("sdist")]
    return next(made_once("wheel", lambda folder: run(*build, cwd=folder, ROCKE_NO_CPP="0")).iterdir())


@pytest.fixture(scope="session")
def installation(made_once, wheel):
    """The wheel, installed. Tests share it, so they change nothing in it. Mark them NEEDS_THE_WHEEL."""
    return Installation(made_once("an environment", lambda folder: Installation(folder).create(wheel)))
