"""The cases that a command works on: the project's families as pytest finds them, or else the bundled ones."""

import argparse

import pytest

from pytest_rocke.plugin import families
from pytest_rocke.plugin.usage import names
from rocke.data.targets import TARGETS
from rocke.family import Case, Family

from . import UsageError


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", metavar="SUBSTR[,...]", help="cases whose id contains one of these")
    parser.add_argument("--arch", default="", metavar="A[,...]", help="cases of these targets")


def selected(arguments: argparse.Namespace) -> list[Case]:
    archs = names(arguments.arch)
    parts = names(arguments.only) or [""]
    if unknown := [arch for arch in archs if arch not in TARGETS]:
        raise UsageError(f"unknown target {unknown[0]!r}; the targets are {', '.join(TARGETS)}")
    cases = (case for family in _families() for case in family.cases)
    return [case for case in cases if case.arch in (archs or TARGETS) and any(part in case.id for part in parts)]


class _Reader:
    """Stops pytest as soon as it has read the project's configuration."""

    found: list[Family] | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        try:
            self.found = families.load(config)
        except pytest.UsageError as error:
            raise UsageError(str(error)) from None
        return 0


def _families() -> list[Family]:
    reader = _Reader()
    pytest.main(["--assert=plain", "--capture=no"], plugins=[reader])
    if reader.found is None:
        raise UsageError("the pytest configuration cannot be read")
    if reader.found:
        return reader.found
    from rocke import instances

    return families.in_module(instances)
