"""Run a tool that may crash, hang or flood its output, at the cost of that one run."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from . import janitor

OUTPUT_LIMIT = 1 << 20
INCLUDE_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")

Child = subprocess.Popen[bytes]
_busy: dict[int, Child] = {}  # by the thread that waits for it


class Outcome(NamedTuple):
    status: int  # negative: the signal that ended the tool
    output: str  # both streams
    stopped: str | None = None  # why the tool never came to its own end
    timed_out: bool = False
    printed: bytes = b""  # the output as it came, for the names of files in it

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.stopped


def outcome(status: int, output: bytes, expired_after: float | None) -> Outcome:
    text = output.decode(errors="replace")
    if expired_after:
        return Outcome(status, text, f"timed out after {expired_after:g} s", timed_out=True)
    if len(output) >= OUTPUT_LIMIT:
        return Outcome(status, text, f"was stopped after printing {OUTPUT_LIMIT >> 20} MiB of messages")
    return Outcome(status, text, printed=output)


def include_variables() -> dict[str, str]:
    """With absolute paths, since tools run in a scratch folder. An empty entry is the working folder."""
    given = {name: value.split(os.pathsep) for name in INCLUDE_VARIABLES if (value := os.environ.get(name))}
    return {name: os.pathsep.join(str(Path(each).absolute()) for each in folders) for name, folders in given.items()}


def run(command: Sequence[str | Path], *, timeout: float, folder: Path | None = None) -> Outcome:
    try:
        child = start(command, folder=folder)
    except OSError as error:
        return Outcome(1, "", f"could not be started ({error.strerror})")
    with child, _deadline(child, timeout) as expired:
        assert child.stdout
        output = child.stdout.read(OUTPUT_LIMIT)
        if len(output) == OUTPUT_LIMIT:
            kill(child)
        status = child.wait()
    return outcome(status, output, timeout if expired.is_set() else None)


def start(
    command: Sequence[str | Path],
    *,
    folder: Path | None = None,
    stdin: int = subprocess.DEVNULL,
    variables: Mapping[str, str] = {},
) -> Child:
    # Symbolizing a stack trace doubles the cost of a failure, and we show only the message.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", "LC_ALL": "C", **include_variables(), **variables}
    environment.pop("CCC_OVERRIDE_OPTIONS", None)  # it edits clang's flags, and a remembered verdict would keep that
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


@contextlib.contextmanager
def _deadline(child: Child, seconds: float) -> Iterator[threading.Event]:
    """Kill the child if the block lasts too long or is interrupted. The event says that time ran out."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        kill(child)

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    try:
        with waiting_for(child):
            timer.start()
            yield expired
    finally:
        timer.cancel()


@contextlib.contextmanager
def waiting_for(child: Child) -> Iterator[None]:
    """Kill the child if the block is interrupted, in this thread or through `interrupt`, or if we die."""
    try:
        _busy[threading.get_ident()] = child
        with janitor.watching(child.pid):
            yield
    except BaseException:
        kill(child)
        raise
    finally:
        _busy.pop(threading.get_ident(), None)


def interrupt(thread: int) -> None:
    """Kill the tool that another thread is waiting for; Ctrl-C itself reaches only the main thread."""
    if child := _busy.get(thread):
        kill(child)


def kill(child: Child) -> None:
    """End the child and its own children, since a compiler is often a wrapper script."""
    if child.returncode is not None:
        return
    if sys.platform == "win32":
        child.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
