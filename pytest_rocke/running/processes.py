"""Run a program, and leave none of its processes behind."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_GRACE = 5.0  # seconds for which a process may outlive a program that ended by itself
_POLL = 0.005


class Ending(NamedTuple):
    status: int  # negative for a signal
    stragglers: int  # processes that outlived the program, and were killed
    interruption: int  # the signal that we were sent, if any


class Helpers(Protocol):
    """Children of this process that work for the program."""

    def attend(self, seconds: float) -> None: ...

    def ended(self, process: int, status: int) -> None: ...

    def is_one(self, process: int) -> bool: ...


def supervise(command: Sequence[str], environment: Mapping[str, str], helpers: Helpers) -> Ending:
    """This process adopts the program's orphans, so it must have no children of its own that should live on.

    Raises OSError if the program cannot start.
    """
    control = ctypes.CDLL(None).prctl
    control(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program = subprocess.Popen(
        command,
        env=environment,
        close_fds=False,  # as for make's job server
        preexec_fn=lambda: control(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0),
    )
    received = [0]

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        if number != signal.SIGINT or not _is_in_foreground():  # or the terminal has told the program too
            with contextlib.suppress(ProcessLookupError):
                if program.returncode is None:
                    os.kill(program.pid, number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)

    def ended(process: int, status: int) -> None:
        if process == program.pid:
            program.returncode = status
        helpers.ended(process, status)

    while _has_children(ended) and program.returncode is None:
        helpers.attend(_POLL)
    status = program.returncode
    deadline = time.monotonic() + (_GRACE if status >= 0 else 0)
    while _has_children(ended) and time.monotonic() < deadline and not received[-1]:
        helpers.attend(_POLL)
    # An emulator may still have launches to check, for a program that has crashed or skipped its exit handlers.
    was_killed = -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    while not was_killed and not received[-1] and _has_children(ended) and all(map(helpers.is_one, _children())):
        helpers.attend(_POLL)
    return Ending(status, sum(not helpers.is_one(each) for each in _kill_children()), received[-1])


def _is_in_foreground() -> bool:
    with contextlib.suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _has_children(ended: Callable[[int, int], None] = lambda process, status: None) -> bool:
    try:
        while (waited := os.waitpid(-1, os.WNOHANG))[0]:
            ended(waited[0], os.waitstatus_to_exitcode(waited[1]))
    except ChildProcessError:
        return False
    return True


def _kill_children() -> set[int]:
    """The children of each become ours in turn."""
    killed = set()
    while _has_children():
        for child in _children():
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
            killed.add(child)
        time.sleep(_POLL)
    return killed


def _children() -> Iterator[int]:
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            _state, parent, *_ = file.read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                yield int(file.parent.name)
