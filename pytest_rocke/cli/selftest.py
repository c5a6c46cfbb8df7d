"""Run all of pytest-rocke's own gates, with its bundled families and goldens, from any folder.

Every other argument goes to pytest. One that starts with gates/ names a part of the suite, wherever that is installed;
--deselect takes the same names.
"""

import argparse
import itertools

import pytest

from pytest_rocke import SUITE
from pytest_rocke.plugin.commands import ALREADY_IMPORTED

from . import FINDING, HOLDS, WRONG_USE, UsageError

EXAMPLE = "rocke selftest -n auto --rocke-require=cpp,llvm22"
TAKES_ANY_OPTION = True

STATUSES: dict[int, int] = {
    pytest.ExitCode.OK: HOLDS,
    pytest.ExitCode.USAGE_ERROR: WRONG_USE,
    pytest.ExitCode.NO_TESTS_COLLECTED: WRONG_USE,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [pytest options] [gates/PATH ...]"


def run(arguments: argparse.Namespace) -> int:
    given: list[str] = arguments.others
    if "--bless" in given:
        raise UsageError("the bundled goldens are what a selftest checks; bless them with pytest, in a checkout")
    paths, options = [], []
    for before, word in itertools.pairwise(["", *given]):
        if word.startswith("gates/") and before != "--deselect":
            paths.append(str(SUITE / word))
        else:
            options.append(word)
    settings = [f"--config-file={SUITE / 'pytest.toml'}", f"--rootdir={SUITE}", "-pno:cacheprovider", ALREADY_IMPORTED]
    return STATUSES.get(pytest.main([*settings, *(paths or [str(SUITE / "gates")]), *options]), FINDING)
