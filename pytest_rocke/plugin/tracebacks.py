"""Keep our own frames out of a failure, and say which other failures are the same."""

import functools
import os
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Any

import pytest

import pytest_rocke
import rocke
from pytest_rocke.plugin.axes import our_axes, value_of
from pytest_rocke.plugin.records import attach, recorded
from rocke.core.refusal import is_refusal
from rocke.toolchain import ToolchainError

ExceptionInfo = pytest.ExceptionInfo[BaseException]

_ENGINE = Path(rocke.__file__).parent
_KERNEL_GATES = pytest_rocke.SUITE / "gates" / "kernels"
# What we raise on purpose. Anything else from our code is a bug of ours, and its frames are the evidence.
_DELIBERATE = (AssertionError, ValueError, TypeError, ToolchainError, pytest.fail.Exception)
_RUNNERS = ("_pytest", "pluggy")
_MOST_FRAMES = 6
_TELLING_WORDS = 12


@functools.cache
def _is_ours(file: str) -> bool:
    """The bundled families are kernels like a user's, and the gates of the engine are tests like a user's."""
    path = Path(file)
    if path.is_relative_to(_ENGINE / "instances") or path.is_relative_to(_KERNEL_GATES.with_name("engine")):
        return False
    return any(map(path.is_relative_to, (_ENGINE, Path(pytest_rocke.__file__).parent, _KERNEL_GATES.parent)))


def _is_deliberate(error: BaseException) -> bool:
    return isinstance(error, _DELIBERATE) or is_refusal(error)


def _only_launches(link: TracebackType, error: BaseException) -> bool:
    """Triton's way from a launch to our driver would fill a screen, and says nothing of a fault."""
    module = link.tb_frame.f_globals.get("__name__", "")
    return type(error).__name__ == "KernelFault" and module.startswith("triton.runtime.")


def without_our_frames(config: pytest.Config, failure: ExceptionInfo) -> ExceptionInfo:
    has_no_traceback = isinstance(failure.value, pytest.fail.Exception) and not failure.value.pytrace
    if has_no_traceback or config.getoption("fulltrace", False) or not _is_deliberate(failure.value):
        return failure
    links = []
    link: TracebackType | None = failure.tb
    while link:
        links.append(link)
        link = link.tb_next
    kept = None
    for link in reversed(links):
        if not _is_ours(link.tb_frame.f_code.co_filename) and not _only_launches(link, failure.value):
            kept = TracebackType(kept, link.tb_frame, link.tb_lasti, link.tb_lineno)
    return pytest.ExceptionInfo.from_exc_info((failure.type, failure.value, kept)) if kept else failure


def explain(item: pytest.Item, failure: ExceptionInfo, report: pytest.TestReport) -> None:
    if report.passed:
        return
    attach(report, "place", _place(item))  # of a skip too, which a requirement may yet turn into a failure
    if not report.failed or recorded(report, "cause") or not our_axes(item):
        return
    error = failure.value
    if not item.path.is_relative_to(_KERNEL_GATES):
        attach(report, "alike", repr((_own_test(item), _origin(error))))
    elif not item.config.getoption("fulltrace", False) and item.config.getoption("tbstyle", "auto") != "long":
        case = value_of(item, "case")
        family = case.family.name if case and _is_deliberate(error) else ""
        attach(report, "cause", repr((family, _origin(error))))
        report.longrepr = "\n".join(_lines(error, f"{case.id}: " if case else ""))


def _place(item: pytest.Item) -> dict[str, str]:
    place = {"tests": getattr(item, "originalname", item.name) if our_axes(item) else item.name}
    if case := value_of(item, "case"):
        place["cases"] = case.id
    for title, axis in (("targets", "arch"), ("flavors", "flavor"), ("engines", "engine")):
        if isinstance(value := value_of(item, axis), str):
            place[title] = str(value)
    return place


def _own_test(item: Any) -> tuple[object, ...]:
    """A test, less the axes that we multiplied it by."""
    own = [value for name, value in item.callspec.params.items() if name not in our_axes(item)]
    family = case.family.name if (case := value_of(item, "case")) else ""
    return item.parent.nodeid, item.originalname, family, own


def _origin(error: BaseException) -> tuple[object, ...]:
    """The same for one mistake on every target and flavor: what was raised, where, and the kernel's line at fault."""
    frames = [(frame.filename, frame.lineno) for frame in _frames(error)[-1:]]
    file = getattr(error, "file", "")
    in_kernel = (file, getattr(error, "line", 0)) if isinstance(file, str) and os.path.isfile(file) else ()  # noqa: PTH113
    # Words with a digit are counts, offsets and targets, in which one cause varies.
    words = [word for word in str(error).partition("\n")[0].split() if not any(map(str.isdigit, word))]
    return type(error).__name__, frames, in_kernel, words[:_TELLING_WORDS]


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    every = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in every if not any(name in Path(frame.filename).parts for name in _RUNNERS)]
    if not _is_deliberate(error) and frames and _is_ours(frames[-1].filename):
        return frames
    return [frame for frame in frames if not _is_ours(frame.filename)]


def _lines(error: BaseException, prefix: str) -> Iterator[str]:
    """The message first, since it is the headline, then the way to it."""
    seen: list[BaseException] = []
    current: BaseException | None = error
    while current is not None and current not in seen:
        seen.append(current)
        yield f"{prefix}{type(current).__name__}: {str(current).rstrip()}"
        yield from getattr(current, "__notes__", ())
        for frame in _frames(current)[-_MOST_FRAMES:]:
            yield f"{frame.filename}:{frame.lineno}: in {frame.name}"
            yield f"    {frame.line}"
        current = current.__cause__ or (None if current.__suppress_context__ else current.__context__)
        prefix = "which came from "
