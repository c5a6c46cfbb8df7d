"""Leave no child and no temporary folder behind, however this process ends.

A process that gets SIGKILL runs no code, so another one tidies up: `janitor_process.py`. It is told what is in use, and
acts when the pipe from here closes. Windows has no such process, and tidies up only after an ordinary end.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

_PROGRAM = Path(__file__).with_name("janitor_process.py")


class _Janitor:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pipe: int | None = None

    def tell(self, message: bytes) -> None:
        if sys.platform == "win32":
            return
        with self.lock, contextlib.suppress(OSError):  # the work can go on without a janitor
            if self.pipe is None:
                self._start()
            assert self.pipe is not None
            os.write(self.pipe, message + b"\0")

    def _start(self) -> None:
        theirs, self.pipe = os.pipe()
        try:
            command: list[str | Path] = [sys.executable, "-I", "-S", _PROGRAM]
            quiet = subprocess.DEVNULL
            subprocess.run(command, stdin=theirs, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
        finally:
            os.close(theirs)

    def forget(self) -> None:
        """A fork gets a janitor of its own, and must not keep its parent's waiting."""
        if self.pipe is not None:
            os.close(self.pipe)
        self.lock = threading.Lock()
        self.pipe = None


_JANITOR = _Janitor()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_JANITOR.forget)


@contextlib.contextmanager
def _in_use(name: bytes) -> Iterator[None]:
    _JANITOR.tell(b"+" + name)
    try:
        yield
    finally:
        _JANITOR.tell(b"-" + name)


def watching(pid: int) -> contextlib.AbstractContextManager[None]:
    """If this process dies within the block, so does that one, with the process group that it leads."""
    return _in_use(b"%d" % pid)


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """The janitor learns its name before it exists."""
    folder = Path(tempfile.gettempdir(), f"rocke-{uuid.uuid4().hex[:16]}").absolute()
    with _in_use(os.fsencode(folder)):
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def run(command: Sequence[str], **options: Any) -> subprocess.CompletedProcess[bytes]:
    """Like `subprocess.run`, for a child that must not outlive this process."""
    with subprocess.Popen(command, **options) as child, watching(child.pid):
        try:
            output, errors = child.communicate()
        except BaseException:
            child.kill()
            raise
    return subprocess.CompletedProcess(command, child.returncode, output, errors)
