"""A copy of the checkout with its own extension, in which one file at a time is changed."""

import contextlib
import filecmp
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nanobind

from .mutant import Mutant
from .table_bugs import TABLES

ROOT = Path(__file__).parents[2]
RECORD = Path("record.pickle")
PRINT_TEMPLATES = """
from rocke.data.ops import OPS
print([form.outcome for row in OPS.values() for form in (*row.llvm, *row.hip) if isinstance(form.outcome, str)])
print([[each.default for each in row.attributes.values()] for row in OPS.values()])
"""


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = folder / ".venv/bin/python"
        listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
        for name in listed.splitlines():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not (folder / name).exists() or not filecmp.cmp(ROOT / name, folder / name, shallow=False):
                shutil.copy(ROOT / name, folder / name)
                if name.startswith(("engine/", "gates/", "pytest_rocke/")):
                    (folder / RECORD).unlink(missing_ok=True)
        for path in [*folder.glob("[egp]*/**/*.py"), *folder.glob("engine/**/*.?pp")]:
            if not (ROOT / path.relative_to(folder)).exists():
                path.unlink()
        # Our libraries come as a plain folder, so that the editable install among them does not lead back here.
        venv.create(folder / ".venv", symlinks=True)
        paths = [folder, folder / "engine", folder / "build", sysconfig.get_path("purelib")]
        next(folder.glob(".venv/lib/*/site-packages")).joinpath("scratch.pth").write_text("\n".join(map(str, paths)))
        settings = {"SKBUILD": 2, "CMAKE_BUILD_TYPE": "Release", "Python_EXECUTABLE": sys.executable}
        settings["nanobind_DIR"] = nanobind.cmake_dir()
        self._run("cmake", "-GNinja", "-Sengine/cpp", "-Bbuild", *(f"-D{key}={each}" for key, each in settings.items()))
        self._build()
        self._templates = self._run(self.python, "-c", PRINT_TEMPLATES)

    def prepare(self) -> Any:
        return self._trial()

    def judge(self, mutant: Mutant) -> dict[str, str] | None:
        """None if the change is to a table but not to anything that it emits."""
        with self._planted(mutant):
            try:
                in_a_template = mutant.path.startswith(f"{TABLES}/ops")
                if in_a_template and self._run(self.python, "-c", PRINT_TEMPLATES) == self._templates:
                    return None
                self._build()
                self._run(self.python, "-c", "import rocke.instances")
            except subprocess.CalledProcessError as error:
                return {"outcome": "does not build", "detail": error.output[-600:]}
            try:
                return self._trial(mutant.kind, mutant.path, str(mutant.lines[0]), str(mutant.lines[-1]))
            except subprocess.CalledProcessError as error:
                return {"outcome": "survived", "detail": f"no gate gave a verdict: {error.output[-600:]}"}

    @contextlib.contextmanager
    def _planted(self, mutant: Mutant) -> Iterator[None]:
        path = self.folder / mutant.path
        original = path.read_bytes()

        def write(source: bytes) -> None:
            path.write_bytes(source)
            # Bytecode of the same size and second would pass for current.
            Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)

        write(mutant.source)
        try:
            yield
        finally:
            write(original)

    def _trial(self, *arguments: str) -> Any:
        return json.loads(self._run(self.python, "-m", "benchmarks.mutation.trial", *arguments).splitlines()[-1])

    def _build(self) -> None:
        self._run("cmake", "--build", "build")

    def _run(self, *command: str | Path) -> str:
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "ROCKE_ARCH_DOMAIN": "error", "PYTHONHASHSEED": "0"}
        return subprocess.check_output(command, cwd=self.folder, env=environment, stderr=subprocess.STDOUT, text=True)
