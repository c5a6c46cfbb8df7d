"""Keep the findings of the running test, and tell those that it expected from those that it swallowed.

Python does not say which handler caught an exception, but a traceback starts at the frame that holds the handler. A
finding counts as expected if the code of that frame, or of the test, names its class.
"""

import contextlib
import inspect
import io
import os
import pickle
import tempfile
import threading
import unittest
from collections.abc import Iterator
from types import CodeType
from typing import IO, Any, NamedTuple

import pytest

from rocke.runtime import Device, listeners

SWALLOWED = "This did not end the test: a thread, a pool or a broad `except` swallowed it."

# Whatever type these are given, they fail unless something was raised. That will do for a failure, but not for a skip.
_DEMANDS = frozenset(("raises", "RaisesGroup", "assertRaises", "assertRaisesRegex"))
# The modules that catch for a thread or a pool, and the ways to get an exception from them without raising it.
_POOLS = ("threading", "concurrent.", "multiprocessing.", "asyncio.")
_ASKS_A_POOL = frozenset(("exception", "gather", "excepthook", "apply_async", "map_async", "starmap_async"))


class Noted(NamedTuple):
    error: BaseException
    expected_by: tuple[str, ...]
    in_own_thread: bool  # the one that runs the test


class Watch(listeners.Listener):
    def __init__(self) -> None:
        self._noted: list[Noted] = []
        self._process = os.getpid()
        self._thread = threading.get_ident()
        self._resources = contextlib.ExitStack()
        self._from_forks: IO[bytes] | None = None
        self._read_up_to = 0

    def listen(self) -> None:
        self._thread = threading.get_ident()
        if self._process != os.getpid():  # pytest-forked runs the test itself in a fork
            self._process = os.getpid()
            self._from_forks = None
            self._read_up_to = 0
        if self._from_forks is None:
            self._from_forks = self._resources.enter_context(tempfile.TemporaryFile("a+b", buffering=0))  # noqa: SIM115
            if self not in listeners.current():
                self._resources.enter_context(listeners.listening(self))

    def close(self) -> None:
        self._resources.close()

    def raised(self, device: Device, error: BaseException) -> None:
        # Where a test runs a pytest of its own, a finding belongs to the inner one.
        watches = [each for each in listeners.current() if hasattr(each, "true_ending")]
        if watches[-1] is self:
            self.note(error, ("faults",))

    def note(self, error: BaseException, expected_by: tuple[str, ...]) -> None:
        if os.getpid() == self._process:
            self._noted.append(Noted(error, expected_by, threading.get_ident() == self._thread))
        elif self._from_forks:
            with contextlib.suppress(pickle.PicklingError, TypeError):
                self._from_forks.write(pickle.dumps((error, expected_by)))

    def forget(self, reported: BaseException) -> None:
        chain = [id(error) for error in _chain(reported)]
        for noted in [noted for noted in self._noted if id(noted.error) in chain]:
            self._noted.remove(noted)

    def true_ending(self, item: pytest.Item, ending: BaseException | None) -> BaseException | None:
        """How a test ends, if by itself it ends so. A failure outweighs a skip, and a skip outweighs a pass."""
        if ending is not None:
            self.forget(ending)
        noted = self._noted
        self._noted = []
        noted += self._noted_by_forks()
        if ending is not None and not _is_skip(ending):
            return ending
        lost = [each.error for each in noted if not _is_expected(each, item)]
        if failures := [error for error in lost if not _is_skip(error)]:
            failures[0].add_note(SWALLOWED)
            return failures[0]
        return ending or next(iter(lost), None)

    def _noted_by_forks(self) -> Iterator[Noted]:
        """The workers of a process pool inherit this object, and append to its file."""
        if self._from_forks and (size := os.fstat(self._from_forks.fileno()).st_size - self._read_up_to):
            written = io.BytesIO(os.pread(self._from_forks.fileno(), size, self._read_up_to))
            self._read_up_to += size
            while written.tell() < size:
                error, expected_by = pickle.load(written)
                yield Noted(error, expected_by, in_own_thread=False)


def _is_skip(error: BaseException) -> bool:
    return isinstance(error, unittest.SkipTest | pytest.skip.Exception)


def _chain(error: BaseException) -> list[BaseException]:
    """The error, and those that it was raised from or holds."""
    found = [error]
    for each in found:
        inner = [each.__cause__, *each.exceptions] if isinstance(each, BaseExceptionGroup) else [each.__cause__]
        found += [other for other in inner if other is not None and all(other is not known for known in found)]
    return found


def _is_expected(noted: Noted, item: pytest.Item) -> bool:
    error = noted.error
    names, values = _mentions_of_test(item)
    came_back = False
    is_demanded = not names.isdisjoint(_DEMANDS)
    if error.__traceback__:
        catcher = error.__traceback__.tb_frame
        module = catcher.f_globals.get("__name__", "")
        if module == "unittest.case":  # which hands it to pytest later
            return True
        if module.startswith(_POOLS) and names.isdisjoint(_ASKS_A_POOL):
            return False
        own = set(_names_in(catcher.f_code))
        names |= own
        is_demanded = module.startswith("_pytest.") or not own.isdisjoint(_DEMANDS)
        values += [*catcher.f_locals.values(), *map(catcher.f_globals.get, own)]
        # A failure that came back to the test's own frames was seen there, in whichever thread it began.
        came_back = catcher.f_code is getattr(getattr(item, "function", None), "__code__", None)
    ours = [kind for kind in type(error).__mro__ if kind.__module__.startswith("rocke.")]
    if not names.isdisjoint((*noted.expected_by, *(kind.__name__ for kind in ours))):
        return True
    if any(kind is each for value in values for each in _classes_in(value) for kind in ours):
        return True
    # A suite that was written for a GPU cannot mean a fault, since a GPU raises none, but for a failed assert.
    if item.config.option.rocke_triton and getattr(error, "kind", "trap") != "trap":
        return False
    return not _is_skip(error) and (noted.in_own_thread or came_back) and is_demanded


def _mentions_of_test(item: pytest.Item) -> tuple[set[str], list[Any]]:
    """The names in a test's code, and the values of its arguments and of the globals that it names."""
    function = inspect.unwrap(getattr(item, "function", object))
    names = set(_names_in(function.__code__)) if hasattr(function, "__code__") else set()
    arguments = getattr(item, "funcargs", None) or {}
    return names, [*arguments.values(), *map(getattr(function, "__globals__", {}).get, names)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _classes_in(value: object) -> tuple[object, ...]:
    """A class may be expected under another name, in a tuple, or by a `pytest.raises` that was made elsewhere."""
    if isinstance(value, pytest.RaisesExc):
        return value.expected_exceptions
    return value if type(value) is tuple else (value,)
