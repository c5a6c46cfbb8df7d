"""Run checks in a child process, so that native code which crashes or hangs is a finding like any other."""

import contextlib
import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from pytest_rocke.checks.lowering import Finding
from rocke.toolchain import ToolchainError, janitor

from .checks import Sample

Check = Callable[[Sample], str]

HANG_SECONDS = 600  # longer than a compiler may take, whose time-out says more


class Answer(NamedTuple):
    label: str  # how it held, or what kind of failure it is; shrinking keeps to one kind
    problem: str = ""


def _answer(check: Check, sample: Sample) -> Answer | ToolchainError:
    try:
        return Answer(check(sample))
    except Finding as finding:
        return Answer(str(finding).partition("\n")[0].partition(":")[0], str(finding))
    except Exception as error:
        if type(error) is ToolchainError:  # says nothing about the sample
            return error
        return Answer(type(error).__name__, "".join(traceback.format_exception(error, limit=-4)))


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # No sample is seen twice, so their verdicts would only push the user's out of the cache.
    os.environ.update(ROCKE_ARCH_DOMAIN="error", ROCKE_CACHE_MB="0")
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            connection.send(_answer(*connection.recv()))


class Worker:
    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process: BaseProcess = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def ask(self, check: Check, sample: Sample) -> Answer:
        try:
            self._connection.send((check, sample))
            assert self._process.pid
            with janitor.watching(self._process.pid):
                answered = self._connection.poll(HANG_SECONDS)
            answer = self._connection.recv() if answered else None
        except (EOFError, ConnectionError):
            answered, answer = True, None
        if isinstance(answer, ToolchainError):
            raise answer
        if isinstance(answer, Answer):
            return answer
        self.close()
        status = self._process.exitcode
        self._start()
        if answered:
            return Answer("crash", f"the process crashed, with exit status {status}")
        return Answer("hang", f"there was no answer in {HANG_SECONDS} seconds")

    def close(self) -> None:
        self._connection.close()
        self._process.join(timeout=2)
        self._process.kill()
        self._process.join()
