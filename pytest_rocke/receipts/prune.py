"""Delete the orphans that the receipts of a run prove."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pytest_rocke.golden import names
from pytest_rocke.golden.format import Document, Key
from pytest_rocke.golden.orphans import Orphan, Usage, orphans, source_of
from pytest_rocke.golden.store import Store
from pytest_rocke.golden.uses import Claim
from pytest_rocke.plugin.engines import names_one_engine
from pytest_rocke.receipts.identity import file_digest
from pytest_rocke.receipts.runs import Problem, Run, listed, mixed_revisions
from pytest_rocke.results.format import GoldenClaim, Result


def objections(runs: list[Run]) -> Iterator[Problem]:
    if len(runs) > 1:
        yield Problem("the receipts are of several runs", list(map(str, runs)))
    yield from mixed_revisions(runs)
    for run in runs:
        yield from run.problems()
        if causes := {cause for receipt in run.receipts for cause in receipt.narrowed_by}:
            yield Problem(f"{run}: narrowed by {', '.join(sorted(causes))}")
        if all(test.outcome != "passed" for test in run.tests()):
            yield Problem(f"{run}: no test passed")
        if len({receipt.goldens.folder for receipt in run.receipts}) > 1:
            yield Problem(f"{run}: its shards used different folders of goldens")


def objections_of_the_tree(run: Run, root: Path, store: Store) -> Iterator[Problem]:
    if store.folder.is_symlink():
        yield Problem(f"{store.folder} is a link, and no link is followed; name the real folder in rocke_goldens")
    files = ((name, source_of(root, name), digest) for name, digest in run.receipts[0].sources.items())
    yield from listed("changed since the run", (name for name, file, old in files if file and file_digest(file) != old))


def prune(run: Run, root: Path, store: Store, *, dry_run: bool) -> list[str]:
    """What was deleted. A file that no shard saw as it is now may hold the goldens of tests that came later."""
    seen = {pair for receipt in run.receipts for pair in receipt.goldens.files.items()}
    with contextlib.nullcontext() if dry_run or not seen else store.locked():
        found = orphans(store, _usage(run, root))
        doomed = [orphan for orphan in found if (orphan.path, file_digest(store.folder / orphan.path)) in seen]
        for orphan in () if dry_run else doomed:
            _delete(store, orphan)
    return [golden for orphan in doomed for golden in orphan.goldens()]


def _delete(store: Store, orphan: Orphan) -> None:
    if pins := {key: pin for key, pin in orphan.document.pins.items() if key not in orphan.unused}:
        store.replace(orphan.path, Document(orphan.document.name, pins))
        return
    (store.folder / orphan.path).unlink()
    for folder in Path(orphan.path).parents[:-1]:
        with contextlib.suppress(OSError):  # it is not empty
            (store.folder / folder).rmdir()


def _usage(run: Run, root: Path) -> Usage:
    receipt = run.receipts[0]
    usage = Usage(root, receipt.configuration, whole_suite=all(each.whole_suite for each in run.receipts))
    usage.may_lack_names = any(each.collectors or names_one_engine(each.overrides) for each in run.receipts)
    claimed = [_claim(claim) for claim in receipt.goldens.left_out_claims]
    finished = set()
    for test in run.tests():
        usage.modules.add(test.id.partition("::")[0].removesuffix(".py"))
        for use in test.goldens:
            usage.used.setdefault(tuple(use.name), set()).add(Key(use.part, use.flavor))
        is_whole = all(each.outcome == "passed" for each in (test, *test.subtests))
        if test.claim and is_whole:
            finished.add(_claim(test.claim))
        elif test.claim:
            claimed.append(_claim(test.claim))
        elif not is_whole:  # it may not have come to its request.getfixturevalue("golden")
            usage.whole_functions.add(_function(test))
    usage.settle(finished, set(claimed))
    return usage


def _claim(claim: GoldenClaim) -> Claim:
    return Claim(tuple(claim.name), claim.flavor, claim.family)


def _function(test: Result) -> str:
    module, _, rest = test.id.partition("::")
    return names.spell((names.TESTS, module.removesuffix(".py"), rest.partition("[")[0].replace("::", ".")))
