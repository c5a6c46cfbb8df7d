"""Run a tool that may crash, hang or flood its output, at the cost of that one run."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

OUTPUT_LIMIT = 1 << 20


class Outcome(NamedTuple):
    status: int  # negative: the signal that ended the tool
    output: str  # both streams
    stopped: str | None = None  # why we did not let it finish

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.stopped


def start(
    command: Sequence[str | Path], *, folder: Path | None = None, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    # Symbolizing a stack trace doubles the cost of a failure, and we show only the message.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", "LC_ALL": "C"}
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def kill(child: subprocess.Popen[bytes]) -> None:
    """End the child and its own children, since a compiler is often a wrapper script."""
    if child.returncode is not None:
        return
    if sys.platform == "win32":
        child.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def deadline(child: subprocess.Popen[bytes], seconds: float) -> Iterator[threading.Event]:
    """Kill the child if the block lasts too long or is interrupted. The event says that time ran out."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        kill(child)

    timer = threading.Timer(seconds, expire)
    try:
        timer.start()
        yield expired
    except BaseException:
        kill(child)
        raise
    finally:
        timer.cancel()


def run(command: Sequence[str | Path], *, timeout: float, folder: Path | None = None) -> Outcome:
    try:
        child = start(command, folder=folder)
    except OSError as error:
        return Outcome(1, "", f"could not be started ({error.strerror})")
    stopped = None
    with child, deadline(child, timeout) as expired:
        assert child.stdout
        output = child.stdout.read(OUTPUT_LIMIT)
        if len(output) == OUTPUT_LIMIT:
            stopped = f"was stopped after printing {OUTPUT_LIMIT >> 20} MiB of messages"
            kill(child)
        status = child.wait()
    if expired.is_set():
        stopped = f"timed out after {timeout:g} s"
    return Outcome(status, output.decode(errors="replace"), stopped)
