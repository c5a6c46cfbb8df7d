"""Prove from receipts that every test of a project ran in some lane, and once in each."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pytest_rocke.lanes import Lane, LanesFile, read_lanes
from pytest_rocke.plugin.summary import listing
from pytest_rocke.receipts.identity import uncommitted
from pytest_rocke.receipts.project import Project, find_project
from pytest_rocke.receipts.runs import Problem, Run, changed_sources, listed, mixed_revisions, other_changes, parents
from pytest_rocke.results.format import Receipt, ReceiptError, Result
from rocke.data.targets import TARGETS


class Audit:
    """Raises LanesError; and ReceiptError if the receipts show no problem, but their project cannot be asked."""

    def __init__(self, runs: list[Run], expected: Sequence[str] = ()) -> None:
        """`expected` has names or labels of lanes that must have run, or "all"."""
        self.runs = runs
        self.expected = expected
        self.receipts = [receipt for run in runs for receipt in run.receipts]
        self.results = [result for run in runs for result in run.results()]
        self.notes = list(map(_headline, runs))
        self.problems = [problem for run in runs for problem in (*run.problems(), *run.doubts())]
        self.problems += mixed_revisions(runs)
        self.waiting = 0  # tests that only lanes with no receipt select
        if with_lanes := [receipt for receipt in self.receipts if receipt.lanes_file]:
            try:
                self._check_project(find_project(with_lanes))
            except ReceiptError as error:
                if not self.problems:
                    raise
                self.notes.append(f"selections and skips were not checked: {error}")
        elif runs:
            if expected:
                raise ReceiptError("--expect names lanes, but these receipts are of a project with no lanes file")
            self.notes.append("there is no lanes file, so tests that this run did not select were not looked for")
            self._check_skips({})
            if any(receipt.uncommitted for receipt in self.receipts):
                self._check_changes(find_project(self.receipts))
        if quarantined := {each.id for each in self.results for use in each.goldens if use.state == "quarantined"}:
            self.notes.append(f"quarantined: {len(quarantined)} tests pass though their goldens differ")

    def _check_project(self, project: Project) -> None:
        file = read_lanes(project.root / project.receipt.lanes_file)
        absent = {lane.name for lane in file.named(self.expected)} - {run.lane for run in self.runs}
        self.problems += listed("expected lanes that left no receipt", absent)
        self._check_selection(project, file)
        self._check_changes(project)
        self._check_skips({str(name): reason for name, reason in file.waive.items()})

    def _check_changes(self, project: Project) -> None:
        """A run vouches for the files that it saw, and those may never have been committed."""
        now = uncommitted(project.root, project.root / project.receipt.goldens.folder)
        title = f"the receipts are of uncommitted changes that {project.root} does not have"
        if gone := listed(title, other_changes(self.receipts, now)):
            self.problems += gone
        elif seen := {name for receipt in self.receipts for name in receipt.uncommitted}:
            self.notes.append(f"this audit is of a tree with uncommitted changes, such as {min(seen)}")
            of_commits = (receipt for receipt in self.receipts if receipt.revision)
            unseen = (name for receipt in of_commits for name in seen - receipt.uncommitted.keys())
            self.problems += listed("uncommitted changes that only some of the runs had", unseen)

    def _check_selection(self, project: Project, file: LanesFile) -> None:
        """Hold the receipts to all the tests below the root, whatever testpaths says."""
        # The first adds tests, and without the second a suite may not import.
        asked_for = {option for lane in file.lanes.values() for option in lane.options}
        options = [option for option in ("--rocke-gates", "--rocke-triton") if option in asked_for]
        everything = project.collect(".", "-p", "pytest_rocke.receipts.survey", *options)
        present = [lane for lane in file.lanes.values() if _is_present(project, lane)]
        file.check_requirements(present, everything.requirements)
        self._check_age(project, everything)

        reached = _reached(receipt for receipt in self.receipts if receipt.lane in file.lanes)
        rest = {each.id: each for each in everything.tests + everything.collectors if each.id not in reached}
        for lane in file.lanes.values():
            if all(run.lane != lane.name for run in self.runs):
                # Collecting takes time, so a lane is asked only while it could still account for something.
                asked = [project.collect(f"--rocke-lane={lane.name}")] if rest and lane in present else []
                own = [rest.pop(name) for name in rest.keys() & _reached(asked)]
                self.waiting += len(own)
                note = f", and selects {len(own)} tests that ran in no lane" if own else ""
                self.notes.append(f"the lane {lane.name} did not run{note}")
        for name in rest.keys() & {name for receipt in self.receipts for name in receipt.needing_source}:
            self.results.append(Result(rest.pop(name).id, "skipped", missing="source"))
        names = (f"{name} (fails on import)" if each.outcome == "failed" else name for name, each in rest.items())
        self.problems += listed("selected by no lane", names)

    def _check_age(self, project: Project, now: Receipt) -> None:
        revisions = {receipt.revision for receipt in self.receipts} - {""}
        if revisions and now.revision and now.revision not in revisions:
            self.problems.append(
                Problem(f"the receipts are of {min(revisions)}, but {project.root} is at {now.revision}")
            )
        self.problems += listed(
            "test files that differ between the runs, or since", changed_sources([now, *self.receipts])
        )

    def _check_skips(self, waive: Mapping[str, str]) -> None:
        ran = {result.id for result in self.results if result.outcome != "skipped" and not result.unchecked}
        gave_up = {result.id for result in self.results if result.unchecked} - ran
        self.problems += listed("xfailed before checking anything", gave_up)
        ran |= gave_up
        # A module that skipped on import in one lane is judged by its tests, if another lane could import it.
        ran |= parents(name for run in self.runs for name in run.selected())
        wants: dict[str, set[str]] = {}
        for result in self.results:
            if result.id not in ran:
                wants.setdefault(result.id, set()).add(result.missing)
        # A test that needs one thing which no lane can have will run nowhere, whatever else some lane lacks.
        waivers = {name: _covering(missing) & waive.keys() for name, missing in wants.items()}
        uses = Counter(waiver for each in waivers.values() for waiver in each)
        self.notes += (f"waived: {uses[name]} tests that need {name} ({waive[name]})" for name in waive if uses[name])
        unwaived = (f"{name} ({_needs(wants[name])})" for name in wants if not waivers[name])
        self.problems += listed("skipped in every lane, and not waived", unwaived)
        self.problems += listed("unused waivers, for which no test skipped in every lane", waive.keys() - uses.keys())


def _headline(run: Run) -> str:
    outcomes = listing(Counter(test.outcome for test in run.tests())) or "no test"
    return f"{run}: {outcomes}" + (f", in {len(run.receipts)} shards" if run.receipts[1:] else "")


def _is_present(project: Project, lane: Lane) -> bool:
    """An installation has neither the tests of a lane that requires `source` nor their conftest.py."""
    return "source" not in lane.requires or all((project.root / path).exists() for path in lane.paths)


def _reached(receipts: Iterable[Receipt]) -> set[str]:
    names: set[str] = set()
    for receipt in receipts:
        names.update(receipt.elsewhere, (each.id for each in receipt.tests + receipt.collectors))
    return names | parents(names)


def _covering(missing: set[str]) -> set[str]:
    """A waiver of `gpu` covers every target."""
    return missing if missing.isdisjoint(TARGETS) else {*missing, "gpu"}


def _needs(missing: set[str]) -> str:
    return f"needs {', '.join(sorted(missing - {''}))}" if any(missing) else "unclassified"
