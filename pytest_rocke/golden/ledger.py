"""The controller's account of a run's goldens: it blesses at the end, and says what changed."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from pytest_rocke.golden.bless import Blessing, Outcome
from pytest_rocke.golden.claims import module_name
from pytest_rocke.golden.orphans import Usage, orphans
from pytest_rocke.golden.store import store_of
from pytest_rocke.golden.uses import Claim, Slot, Use
from pytest_rocke.plugin import commands
from pytest_rocke.plugin.engines import names_one_engine
from pytest_rocke.plugin.records import attach
from pytest_rocke.plugin.summary import first_few, is_whole_suite, listing, narrowed_by

MOST_CHANGES = 8
MOST_NAMES = 10


class Ledger:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.store = store_of(config)
        self.blessing = Blessing(self.store) if config.option.bless else None
        self.usage = Usage(config.rootpath, str(config.inipath or ""), is_whole_suite(config))
        self.claims: dict[str, Claim] = {}
        self.passed: set[str] = set()
        self.failed: set[str] = set()
        self.partly_skipped: set[str] = set()
        self.states: dict[Slot, str] = {}
        self.quarantines: dict[Slot, str] = {}
        self.outcome = Outcome()
        self.orphans: list[str] = []

    def take(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        if records := vars(report).get("rocke"):
            for claim in records.get("golden claim", ()):
                self.claims[test] = Claim._make(claim)
            uses = records.get("golden", [])
            for use in uses:
                self._take_use(Use._make(use), report)
            if self.blessing:  # pytest keeps every report, and need not keep every text
                uses[:] = [tuple(Use._make(use)._replace(text="")) for use in uses]
        if test not in self.claims:
            return
        if report.outcome == "failed" or (report.outcome == "skipped" and hasattr(report, "wasxfail")):
            self.failed.add(test)
        elif (report.when, report.outcome) == ("call", "passed") and not isinstance(report, pytest.SubtestReport):
            self.passed.add(test)
        elif report.outcome == "skipped" and isinstance(report, pytest.SubtestReport):
            self.partly_skipped.add(test)

    def _take_use(self, use: Use, report: pytest.TestReport) -> None:
        slot = use.slot
        self.usage.used.setdefault(use.name, set()).add(slot.key)
        if use.state != "offered":
            self.usage.sizes[use.name] = use.size
            if self.states.get(slot, "matched") == "matched":
                self.states[slot] = use.state
        if use.changes:
            self.outcome.changes.setdefault(slot, {}).update(use.changes)
        if use.quarantine:
            self.quarantines[slot] = use.quarantine
        if self.blessing and (dispute := self.blessing.take(use, report.nodeid)) and not report.failed:
            other, difference = dispute
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)
            report.longrepr = (
                f"two tests give the golden {slot} different texts, so it is not blessed\n"
                f"--- {other}\n+++ {report.nodeid}\n{difference}"
            )
            attach(report, "cause", "\n".join(["disputed", *sorted(difference.changes)]))

    def finish(self, session: pytest.Session, files: set[str], skipped_a_module: bool) -> None:
        """`files` are those in which any test ran, relative to the root."""
        ended = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        stopped = not ended or session.shouldfail or session.shouldstop
        if self.blessing and stopped:
            # The other engine's test of a golden may not have run.
            self.outcome.notes.append("nothing was blessed, because the run stopped early")
        elif self.blessing:
            self._bless(self.blessing)
        if self.outcome.errors and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if not stopped and not narrowed_by(self.config):
            root = self.config.rootpath
            self.usage.modules = {"/".join(module_name(root, Path(os.path.normpath(root / file)))) for file in files}
            self.usage.may_lack_names = skipped_a_module or names_one_engine(os.environ)
            finished = self.passed - self.failed - self.partly_skipped
            unfinished = self.claims.keys() - finished
            self.usage.settle({self.claims[test] for test in finished}, {self.claims[test] for test in unfinished})
            self.orphans = [golden for orphan in orphans(self.store, self.usage) for golden in orphan.goldens()]

    def _bless(self, blessing: Blessing) -> None:
        # A test that failed on one engine also bars what it offered on the other.
        spoiled = {self.claims[test] for test in self.failed}
        try:
            outcome = blessing.write(self.passed, {test for test, claim in self.claims.items() if claim in spoiled})
            self.store.announce(self.config.rootpath)
        except OSError as error:  # the lock's time-out is one too
            self.outcome.errors.append(f"blessing stopped, and each file is either old or new: {error}")
            return
        outcome.changes |= self.outcome.changes
        self.usage.sizes |= outcome.sizes
        self.outcome = outcome

    def summary(self) -> Iterator[str]:
        for title, counts in (("goldens", Counter(self.states.values())), ("blessed", +self.outcome.counts)):
            if counts:
                yield f"{title}: {listing(counts)}"
        yield from self._changes()
        yield from self._some([f"quarantined: {slot}: {why}" for slot, why in sorted(self.quarantines.items())])
        yield from self._some([f"orphan, which no test uses: {orphan}" for orphan in self.orphans])
        yield from self._some(self.outcome.notes)
        yield from self._some(self.outcome.errors)
        if not self.blessing and {"changed", "missing"} & set(self.states.values()):
            yield f"to bless: {commands.to_bless(self.config)}"

    def changes(self) -> list[tuple[list[str], list[Slot]]]:
        """The lines of each distinct change with the goldens that show it, the most widespread first."""
        slots_of: dict[str, list[Slot]] = {}
        for slot, changes in sorted(self.outcome.changes.items()):
            for key in changes:
                slots_of.setdefault(key, []).append(slot)
        ranked = sorted(slots_of.items(), key=lambda pair: -len(pair[1]))
        return [(self.outcome.changes[slots[0]][key], slots) for key, slots in ranked]

    def _changes(self) -> Iterator[str]:
        ranked = self.changes()
        shown = ranked if self.config.get_verbosity() > 0 else ranked[:MOST_CHANGES]
        for lines, slots in shown:
            yield f"change in {len(slots)} goldens, such as {slots[0]}:" if slots[1:] else f"change in {slots[0]}:"
            yield from lines
        if len(shown) < len(ranked):
            yield f"... and {len(ranked) - len(shown)} more distinct changes; -v shows them"

    def _some(self, lines: list[str]) -> list[str]:
        return first_few(lines, None if self.config.get_verbosity() > 0 else MOST_NAMES, "; -v shows them")
