"""What a run came to: its report, its exit code and its receipt."""

import importlib.metadata
import json
import shlex
import signal
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pytest_rocke.checks.counters import counters_of
from pytest_rocke.measuring.travel import from_plain
from pytest_rocke.receipts import identity
from pytest_rocke.results.format import Receipt, Result
from rocke.runtime.journal import Entry
from rocke.runtime.measures import Measures

from .processes import Ending

_MOST_SHOWN = 20


class Outcome:
    def __init__(self, ending: Ending, entries: Iterable[Entry]) -> None:
        self.ending = ending
        self.findings: Counter[Entry] = Counter()
        self.allowances: Counter[str] = Counter()
        self.devices: set[str] = set()
        self.notes: dict[str, None] = {}
        self.measures = Measures()
        for entry in entries:
            if entry.event == "launched":
                self.devices.add(entry.text)
            elif entry.event == "allowed":
                self.allowances[entry.text] += entry.number
            elif entry.event == "measured":
                self.measures.add(from_plain(json.loads(entry.text)))
            elif entry.event == "note":
                self.notes[entry.text] = None
            else:
                self.findings[entry] += 1

    @property
    def exit_code(self) -> int:
        if self.findings:
            return 1
        killer = self._killer()
        return 128 + killer if killer else self.ending.status

    def _killer(self) -> int:
        return -self.ending.status if self.ending.status < 0 else self.ending.interruption

    def problems(self) -> Iterator[str]:
        for entry, times in self.findings.most_common(_MOST_SHOWN):
            text = f"not modelled: {entry.text}" if entry.event == "unsupported" else entry.text
            yield f"{text}\n(This happened {times} times.)" if times > 1 else text
        if len(self.findings) > _MOST_SHOWN:
            yield f"{len(self.findings) - _MOST_SHOWN} more findings are not shown"
        if killer := self._killer():
            yield f"the program was ended by signal {killer} ({signal.strsignal(killer)})"

    def remarks(self) -> Iterator[str]:
        yield from self.notes
        for allowance, faults in sorted(self.allowances.items()):
            yield f"allowed {faults} times: {allowance}" if faults else f"this allowance was never used: {allowance}"
        if self.ending.stragglers and not self._killer():
            yield f"processes that outlived the program, and were killed: {self.ending.stragglers}"
        if not self.devices and not self.exit_code:
            yield "no kernel was launched, so none was checked"

    def receipt(self, command: Sequence[str], arch: str, started: datetime) -> Receipt:
        """The command is its one test."""
        duration = max(0.0, round((datetime.now(UTC) - started).total_seconds(), 3))
        name = shlex.join(command)
        test = Result(name, "passed", duration, target=arch, executed=sorted(self.devices))
        test.counters = list(map(counters_of, self.measures.profiles()))
        if self.exit_code:
            test.outcome = "crashed" if self._killer() and not self.findings else "failed"
            test.message = "\n\n".join(self.problems()) or f"the program exited with {self.exit_code}"
            test.missing = next((entry.requirement for entry in self.findings if entry.requirement), "")
        return Receipt(
            exit_code=self.exit_code,
            lane=f"run {name} on {arch}",  # so that the receipts of several programs are not taken for shards of one
            revision=identity.revision(Path.cwd()),
            version=importlib.metadata.version("pytest-rocke"),
            started=started.isoformat(timespec="seconds"),
            duration=duration,
            root=str(Path.cwd()),
            allowances=dict(sorted(self.allowances.items())),
            tests=[test],
            measures=self.measures.as_plain(),
        )
