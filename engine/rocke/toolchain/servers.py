"""Keep warm children and hand them jobs: a libLLVM (`llvm_server.py`), or a program held before its `main`.

Both kinds greet, and answer each request, with their output, NUL, a status and a newline. They end on a request that
starts with NUL.
"""

import atexit
import contextlib
import functools
import importlib.util
import json
import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import process, settings
from .process import Outcome
from .tools import Tool, stamp

_END = re.compile(rb"\0(-?\d+)\n\Z")
_LLVM_SERVER = Path(__file__).with_name("llvm_server.py")
_START_TIMEOUT = 60
# Or glibc hands the heap back after each job, and faulting it in again takes a sixth of a small kernel's time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
_pools: dict[tuple[object, int], "Pool"] = {}  # by what they run, and the process that started them


class Server:
    def __init__(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        self.child = process.start(command, stdin=subprocess.PIPE, variables={**_KEEP_MEMORY, **variables})
        self.greeting = self.exchange(b"", _START_TIMEOUT)

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def exchange(self, request: bytes, timeout: float) -> Outcome:
        assert self.child.stdout
        output = b""
        deadline = time.monotonic() + timeout
        in_time = True
        with process.waiting_for(self.child):
            self._send(request)
            while len(output) < process.OUTPUT_LIMIT and (in_time := self._speaks_before(deadline)):
                if not (more := os.read(self.child.stdout.fileno(), 1 << 16)):
                    break
                output += more
                if end := _END.search(output, max(len(output) - 8, 0)):
                    return process.outcome(int(end[1]), output[: end.start()], None)
        process.kill(self.child)
        return process.outcome(self.child.wait(), output, None if in_time else timeout)

    def _send(self, request: bytes) -> None:
        assert self.child.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), request)

    def _speaks_before(self, deadline: float) -> bool:
        """Cheaper than a timer's thread. Servers are only found on Linux, where a pipe can be polled."""
        assert self.child.stdout
        poll = select.poll()
        poll.register(self.child.stdout, select.POLLIN)
        left = deadline - time.monotonic()
        return left > 0 and bool(poll.poll(1000 * left))

    def close(self) -> None:
        with self.child:  # closing its input is not enough, since a fork of this process may hold that open too
            self._send(b"\0\n")


class Pool:
    """As many servers as there were threads asking at once."""

    def __init__(self, command: Sequence[str | Path], **variables: str) -> None:
        self.start = functools.partial(Server, command, variables)
        first = self.start()
        self.greeting = first.greeting.output if first.greeting.succeeded else None  # None: unusable
        self.idle = [first]

    def ask(self, request: bytes, timeout: float) -> Outcome:
        server = self._take()
        try:
            outcome = server.exchange(request, timeout)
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
        return self.start()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


@atexit.register
def close() -> None:
    """End the idle servers. The next job starts a new one."""
    for (_, owner), pool in list(_pools.items()):
        if owner == os.getpid():
            pool.close()


def _pool(identity: object, command: Sequence[str | Path], **variables: str) -> Pool:
    key = identity, os.getpid()  # a forked process must not talk over its parent's pipes
    if key not in _pools and _pools.setdefault(key, made := Pool(command, **variables)) is not made:
        made.close()  # another thread came first
    return _pools[key]


def _library_pool(library: Path) -> Pool:
    return _pool(stamp(library), [sys.executable, "-I", "-S", _LLVM_SERVER, library])


def library_version(library: Path) -> str | None:
    """None if the library is unusable."""
    return _library_pool(library).greeting


def ask_library(library: Path, job: str, folder: Path, arch: str, timeout: float) -> Outcome:
    name = os.fsencode(folder).decode("latin-1")  # its bytes, since the server has another locale
    return _library_pool(library).ask(json.dumps([job, name, arch]).encode() + b"\n", timeout)


def run(tool: Tool, arguments: Sequence[str], folder: Path, timeout: float) -> Outcome:
    """Run the tool, in a process that is already warm where that is possible. No argument may be empty."""
    command: list[str | Path] = [tool.path, *arguments]
    if tool.resident and settings.may_preload() and (preload := _preload()):
        # Where the library is not let in, the tool prints its version in place of an empty greeting.
        pool = _pool(_identity(tool), [tool.path, "--version"], LD_PRELOAD=preload)
        if pool.greeting == "":
            return pool.ask(b"".join(os.fsencode(word) + b"\0" for word in (folder, *command, "")), timeout)
    return process.run(command, folder=folder, timeout=timeout)


def _identity(tool: Tool) -> object:
    """A server keeps the files and the environment that it started with."""
    return *tool.identity(), *process.include_variables().items()


@functools.cache
def _preload() -> str | None:
    """engine/cpp/preload, which is built and installed with the extension."""
    extension = importlib.util.find_spec("rocke_engine")
    path = extension and extension.origin and Path(extension.origin).with_name("rocke_preload.so")
    return str(path) if path and path.is_file() else None
