"""Keep warm libLLVM servers (`llvm_server.py`) and hand them jobs."""

import atexit
import contextlib
import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from . import process
from .process import Outcome

_END = re.compile(rb"\0(-?\d+)\n\Z")
_START_TIMEOUT = 60


class Server:
    def __init__(self, library: Path) -> None:
        script = Path(__file__).with_name("llvm_server.py")
        self.child = process.start([sys.executable, "-I", "-S", script, library], stdin=subprocess.PIPE)
        self.greeting = self.exchange(b"", _START_TIMEOUT)

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def exchange(self, request: bytes, timeout: float) -> Outcome:
        assert self.child.stdin and self.child.stdout
        output = b""
        with process.deadline(self.child, timeout) as expired:
            with contextlib.suppress(BrokenPipeError):
                os.write(self.child.stdin.fileno(), request)
            while len(output) < process.OUTPUT_LIMIT and (more := os.read(self.child.stdout.fileno(), 1 << 16)):
                output += more
                if end := _END.search(output, max(len(output) - 8, 0)):
                    return Outcome(int(end[1]), output[: end.start()].decode(errors="replace"))
        process.kill(self.child)
        return process.outcome(self.child.wait(), output, timeout if expired.is_set() else None)

    def close(self) -> None:
        with self.child:  # the server ends when its input does
            pass


class Pool:
    """As many servers as there were threads asking at once."""

    def __init__(self, library: Path) -> None:
        self.library = library
        first = Server(library)
        self.version = first.greeting.output if first.greeting.succeeded else None  # None: the library is unusable
        self.idle = [first]
        atexit.register(self.close)

    def ask(self, job: str, folder: Path, arch: str, timeout: float) -> Outcome:
        server = self._take()
        try:
            outcome = server.exchange(json.dumps([job, str(folder), arch]).encode() + b"\n", timeout)
        except BaseException:
            server.close()
            raise
        self.idle.append(server)
        return outcome

    def _take(self) -> Server:
        with contextlib.suppress(IndexError):
            while not (server := self.idle.pop()).alive:
                server.close()
            return server
        return Server(self.library)

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


def pool(library: Path) -> Pool:
    return _pool(library, os.getpid())  # a forked process must not talk over its parent's pipes


@functools.cache
def _pool(library: Path, owner: int) -> Pool:
    return Pool(library)
