"""A wheel, an sdist and a git URL each install outside the checkout, where the design's example passes its gates.

Building the extension takes minutes, so only the wheel has it. That wheel is built from the sdist.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from pytest_rocke import SUITE
from tests.plugin import example

INSTALLS = pytest.mark.rocke(needs=["source", "index"])


def run(*command, cwd, **environment):
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dependencies(name):
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name
            yield from dependencies(requirement.name)


class Installation:
    """A new environment, with links to the declared dependencies in this one and to nothing else."""

    def __init__(self, folder, what, **environment):
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        distributions = map(metadata.distribution, set(dependencies("pytest-rocke")))
        tops = {file.parts[0]: each.locate_file(file.parts[0]) for each in distributions for file in each.files}
        for name in tops.keys() - {"..", "__pycache__"}:
            (self.packages / name).symlink_to(tops[name])
        run(sys.executable, "-m", "pip", "--python", self.bin / "python", "install", what, cwd=folder, **environment)

    def pytest(self, *arguments, cwd):
        return run(self.bin / "python", "-I", "-m", "pytest", "-Werror", *arguments, cwd=cwd)

    def passes_the_example(self, project, *options):
        """Returns what the checking run printed."""
        (project / "my_kernels.py").write_text(example.KERNELS)
        (project / "pytest.ini").write_text(example.CONFIGURATION)
        (project / "test_golden.py").write_text("import rocke\ndef test_it(): assert 'site-packages' in rocke.__file__")
        assert "blessed: 20 new" in self.pytest("--rocke-gates", "--bless", *options, cwd=project)
        output = self.pytest("--rocke-gates", "-v", *options, cwd=project)
        assert "gates/kernels/test_golden.py::test_hip_matches_its_golden[double-gfx942-block_64-python]" in output
        assert "goldens: 20 matched" in output
        assert "toolchain" in run(self.bin / "rocke", "--help", cwd=project)
        return output


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a new commit, so that work in progress is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=SUITE).split("\0"):
        if (SUITE / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SUITE / name, folder / name)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=all"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sdist(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(
        sys.executable,
        "-m",
        "build",
        "--sdist",
        "--no-isolation",
        "--skip-dependency-check",
        "-o",
        folder,
        cwd=repository,
    )
    return next(folder.iterdir())


@INSTALLS
@pytest.mark.rocke(needs=["cpp"])
def test_a_wheel_built_from_the_sdist_has_both_engines(sdist, tmp_path, pytester):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist, cwd=tmp_path, ROCKE_NO_CPP="0")
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "pytest_rocke/goldens/headers/llvm22.golden" in archive.namelist()
        assert not [name for name in archive.namelist() if name.endswith((".pyc", ".cpp"))]
    installation = Installation(tmp_path / "an environment", wheel)
    output = installation.passes_the_example(pytester.path, "--rocke-backend=both", "-n2")
    assert "compared between engines: 4 HIP, 16 LLVM" in output


@INSTALLS
@pytest.mark.parametrize("route", ["sdist", "git"])
def test_a_build_without_the_extension_works_and_skips_cpp_by_name(request, route, repository, pytester):
    what = request.getfixturevalue("sdist") if route == "sdist" else f"git+{repository.as_uri()}"
    installation = Installation(pytester.path / ".venv", what, ROCKE_NO_CPP="1", PIP_NO_CACHE_DIR="1")
    assert not list(installation.packages.glob("rocke_engine*.so"))
    assert "40 for cpp" in installation.passes_the_example(pytester.path)


def test_the_bundled_goldens_are_small():
    assert sum(path.stat().st_size for path in (SUITE / "goldens").rglob("*.golden")) < 5_000_000
