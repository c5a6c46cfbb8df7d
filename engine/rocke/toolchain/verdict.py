"""What a compiler's answer means."""

import re
import signal
from dataclasses import dataclass
from typing import Literal

from .code_object import CodeObject
from .process import Outcome
from .settings import ToolchainError

# "machine": the run was killed, or lacked memory, disk or files, which says nothing about the text.
Failure = Literal["error", "crash", "timeout", "machine"]

_ERROR = re.compile(r"^(.*?: )?(fatal )?error: |^LLVM ERROR: ", re.MULTILINE)
_UNKNOWN_TARGET = re.compile(r"^\S+: error: (invalid target ID|unsupported HIP gpu architecture)", re.MULTILINE)
_EXHAUSTED = re.compile(r"no space left|quota exceeded|file too large|out of memory|cannot allocate|bad_alloc", re.I)
_SYSTEM_FAULT = re.compile(r"Too many open files|Input/output error|Read-only file system|temporarily unavailable")
# Ordinary refusals such as "Cannot select" print this too, so it does not mean a crash.
_BANNER = re.compile(r"^(PLEASE submit a bug report|Stack dump)", re.MULTILINE)
_CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP")
_SIGNAL_NAMES = {member.value: member.name for member in signal.Signals}
_SHOWN_LINES = 20
_SHOWN_COLUMNS = 400


@dataclass(frozen=True)
class Verdict:
    status: Literal["accepted", "rejected", "cannot_judge"]
    reason: str = ""
    code: CodeObject | None = None  # when accepted
    failure: Failure | None = None  # when rejected

    @property
    def lasting(self) -> bool:
        """Whether asking again would give the same answer."""
        return self.failure not in ("timeout", "machine")


class CompileError(ToolchainError):
    """A step did not succeed; `verdict` says whether the text or the lack of a compiler is at fault."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.reason


def check(outcome: Outcome, tool: str, arch: str) -> None:
    """Raise CompileError unless the tool succeeded. The message counts first: an error can end in status 0."""
    message = _BANNER.split(outcome.output)[0]
    if outcome.succeeded and not _ERROR.search(message):
        return
    if _UNKNOWN_TARGET.search(message):
        raise CompileError(Verdict("cannot_judge", f"{tool} does not know the target {arch}"))
    failure, event = _classify(outcome, message)
    lines = message.strip().splitlines()
    shown = [line[:_SHOWN_COLUMNS] for line in lines[:_SHOWN_LINES]]
    if len(lines) > _SHOWN_LINES:
        shown.append(f"(+{len(lines) - _SHOWN_LINES} more lines)")
    reason = f"{tool} {event} for {arch}" + (": " + "\n".join(shown) if shown else "")
    raise CompileError(Verdict("rejected", reason, failure=failure))


def _classify(outcome: Outcome, message: str) -> tuple[Failure, str]:
    # clang and shells report a signal as 128 plus its number.
    signal_name = _SIGNAL_NAMES.get(-outcome.status if outcome.status < 0 else outcome.status - 128)
    if outcome.stopped:
        return "timeout" if outcome.timed_out else "machine", outcome.stopped
    if signal_name and signal_name not in _CRASH_SIGNALS:
        return "machine", f"was killed ({signal_name}) on the text"
    if _EXHAUSTED.search(message):
        return "machine", "ran out of memory or disk on the text"
    if _SYSTEM_FAULT.search(message):
        return "machine", "met a fault of the system on the text"
    if _ERROR.search(message):
        return "error", "rejects the text"
    if signal_name:
        return "crash", f"crashed ({signal_name}) on the text"
    return "machine", f"crashed (exit status {outcome.status}) on the text"
