"""Find the project that receipts are of, and ask pytest which tests it has."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_rocke.lanes.shards import GTEST_INDEX, GTEST_TOTAL
from pytest_rocke.plugin.requirements import is_demand
from pytest_rocke.results.format import Receipt, ReceiptError, read_receipt
from rocke.toolchain import janitor

_COLLECTED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Project(NamedTuple):
    root: Path
    receipt: Receipt  # whose paths hold in this root

    def collect(self, *arguments: str) -> Receipt:
        """The receipt of a run that only collects."""
        configuration = self.receipt.configuration
        settings = [f"--rootdir={self.root}", *([f"--config-file={configuration}"] if configuration else [])]
        settings.append(f"--override-ini=rocke_lanes={self.root / self.receipt.lanes_file}")
        environment = {
            name: value
            for name, value in os.environ.items()
            if not is_demand(name) and name not in ("PYTEST_ADDOPTS", GTEST_INDEX, GTEST_TOTAL)
        }
        with janitor.temporary_folder() as folder:
            path = Path(folder, "receipt.json")
            settings += [f"--rocke-receipt={path}", f"--override-ini=cache_dir={folder}"]
            only_collect = ["--collect-only", "-qqq", "--continue-on-collection-errors"]
            # With no -P the root is on sys.path, which some projects need; but it must not hide the standard library.
            safe_path = ["-P"] if (self.root / "__init__.py").exists() else []
            command = [sys.executable, *safe_path, "-m", "pytest", *only_collect, *settings, *arguments]
            done = janitor.run(command, cwd=self.root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            if done.returncode not in _COLLECTED or not path.exists():
                output = (done.stderr or done.stdout).decode(errors="replace").strip()
                raise ReceiptError(f"pytest cannot list the tests in {self.root}:\n{output}")
            return read_receipt(path)


def find_project(receipts: Sequence[Receipt]) -> Project:
    """The working folder or one above it, since receipts travel between machines; else where they were made."""
    here = [Project(root, receipt) for root in (Path.cwd(), *Path.cwd().parents) for receipt in receipts]
    there = [Project(Path(receipt.root), receipt) for receipt in receipts]
    for project in (*here, *there):
        marks = list(filter(None, (project.receipt.configuration, project.receipt.lanes_file)))
        is_origin = project in there and project.root.is_dir()
        if all((project.root / mark).is_file() for mark in marks) and (is_origin or (marks and _has_tests(project))):
            return project
    raise ReceiptError(f"run this in the project's root directory; the receipts were made in {receipts[0].root}")


def _has_tests(project: Project) -> bool:
    """Whether the folder is this project and not just some project: one of its files is there, or it has none."""
    own = [name for name in project.receipt.sources if not name.startswith("gates/")]
    return not own or any((base / name).exists() for name in own for base in (project.root, project.root / "src"))
