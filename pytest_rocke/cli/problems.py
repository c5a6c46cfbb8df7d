"""What the commands that read receipts have in common."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_rocke.lanes import LanesError
from pytest_rocke.measuring import lcov
from pytest_rocke.plugin.summary import first_few
from pytest_rocke.receipts import ReceiptError
from pytest_rocke.receipts.runs import Problem
from rocke.runtime.measures import Measures

from . import UsageError

MOST_NAMES = 20
RECEIPTS = "a file from --rocke-receipt, or a folder of them"


@contextlib.contextmanager
def bad_input_as_usage_error() -> Iterator[None]:
    try:
        yield
    except (LanesError, ReceiptError) as error:
        raise UsageError(str(error)) from None


def write_coverage(path: Path | None, measures: Measures) -> None:
    if path:
        try:
            lcov.write(path, measures)
        except ValueError as error:
            raise UsageError(f"--cov: {error}") from None


def lines(problems: Iterable[Problem], most: int | None = MOST_NAMES) -> Iterator[str]:
    for title, names in problems:
        yield title
        yield from (f"  {name}" for name in first_few(names, most))


def show(text: Iterable[str]) -> None:
    """A test's name may hold letters that the locale lacks."""
    encoding = sys.stdout.encoding
    for line in text:
        print(line.encode(encoding, "backslashreplace").decode(encoding))
