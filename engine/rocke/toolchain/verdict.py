"""What a compiler's answer means."""

import re
import signal
from dataclasses import dataclass
from typing import Literal

from .code_object import CodeObject
from .process import Outcome
from .settings import ToolchainError

_ERROR = re.compile(r"^(.*?: )?(fatal )?error: |^LLVM ERROR: ", re.MULTILINE)
_UNKNOWN_TARGET = re.compile(r"^\S+: error: (invalid target ID|unsupported HIP gpu architecture)", re.MULTILINE)
# Ordinary refusals such as "Cannot select" print this too, so it does not mean a crash.
_BANNER = re.compile(r"^(PLEASE submit a bug report|Stack dump)", re.MULTILINE)
_SHOWN_LINES = 20
_SHOWN_COLUMNS = 400


@dataclass(frozen=True)
class Verdict:
    status: Literal["accepted", "rejected", "cannot_judge"]
    reason: str = ""
    code: CodeObject | None = None  # when accepted


class CompileError(ToolchainError):
    """A step did not succeed; `verdict` says whether the text or the machine is at fault."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.reason


def check(outcome: Outcome, tool: str, arch: str) -> None:
    """Raise CompileError unless the tool succeeded. The message counts first: an error can end in status 0."""
    message = _BANNER.split(outcome.output)[0]
    error = _ERROR.search(message)
    if outcome.succeeded and not error:
        return
    if _UNKNOWN_TARGET.search(message):
        raise CompileError(Verdict("cannot_judge", f"{tool} does not know the target {arch}"))
    if outcome.stopped:
        event = outcome.stopped
    elif error:
        event = f"rejects the text for {arch}"
    else:
        event = f"crashed ({_describe(outcome.status)})"
    lines = message.strip().splitlines()
    shown = "\n".join(line[:_SHOWN_COLUMNS] for line in lines[:_SHOWN_LINES])
    more = f"\n(+{len(lines) - _SHOWN_LINES} more lines)" if len(lines) > _SHOWN_LINES else ""
    raise CompileError(Verdict("rejected", f"{tool} {event}: {shown}{more}" if shown else f"{tool} {event}"))


def _describe(status: int) -> str:
    number = -status if status < 0 else status - 128  # clang and shells report a signal as 128 + its number
    return {member.value: member.name for member in signal.Signals}.get(number, f"exit status {status}")
