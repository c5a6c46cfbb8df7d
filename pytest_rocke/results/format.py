"""A receipt is these dataclasses as JSON, less the fields that have their default. Every version must stay readable."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pytest_rocke.checks.counted import Counters
from pytest_rocke.results.typed_json import MOST_SECONDS, WrongShape, decoder, plain

VERSION = 1
MAGIC = "rocke_receipt"

# "xfailed" ran and failed as declared. "crashed" took its worker with it. "not run" was selected, and never ended.
Outcome = Literal["passed", "xfailed", "skipped", "failed", "crashed", "not run"]
FAILURES = ("failed", "crashed")


class ReceiptError(Exception):
    """The message names the file and the cause."""


class Unfinished(ReceiptError):
    """A receipt that is cut off, or whose run never ended. That is a finding, where any other error is wrong use."""


@dataclass(slots=True)
class Verdict:
    """A compiler's word on one text."""

    flavor: str
    target: str
    lang: str
    status: str  # accepted, rejected or cannot_judge
    reason: str = ""
    resources: dict[str, int] = field(default_factory=dict)  # under the names of a budget


@dataclass(slots=True)
class GoldenUse:
    name: list[str]  # as in golden.names
    state: str  # as in golden.uses
    part: str = ""
    flavor: str = ""


@dataclass(slots=True)
class GoldenClaim:
    """The golden that a test would use by default, which is known even if it skips."""

    name: list[str]
    flavor: str = ""
    family: str = ""


@dataclass(slots=True)
class GoldenChange:
    """One distinct change, with all the goldens that show it."""

    lines: list[str]
    goldens: list[str]


@dataclass(slots=True)
class Result:
    """Of a test, a subtest, or a module that skipped or failed on import."""

    id: str
    outcome: Outcome
    duration: float = 0.0  # seconds, with setup and teardown
    message: str = ""
    missing: str = ""  # the requirement for which it skipped, or failed because that was required
    gate: str = ""  # the module's stem, such as test_compile, for a test in gates/
    family: str = ""
    case: str = ""
    target: str = ""
    flavor: str = ""
    engine: str = ""
    executed: list[str] = field(default_factory=list)  # the kinds of device that launched: emulator, gpu
    verdicts: list[Verdict] = field(default_factory=list)
    goldens: list[GoldenUse] = field(default_factory=list)
    claim: GoldenClaim | None = None
    subtests: list["Result"] = field(default_factory=list)
    unchecked: bool = False  # it xfailed before it had checked anything
    counters: list[Counters] = field(default_factory=list)


@dataclass(slots=True)
class Goldens:
    folder: str = ""  # relative to the root
    changes: list[GoldenChange] = field(default_factory=list)  # the most widespread first
    blessed: bool = False
    left_out_claims: list[GoldenClaim] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # the digest of each, when a run that was not narrowed ended


@dataclass(slots=True)
class Receipt:
    exit_code: int
    lane: str = ""
    shard: tuple[int, int] = (1, 1)  # I of N, counted from 1
    part: tuple[int, int] = (1, 1)  # of that shard, by gtest's variables; counted from 1
    suite: str = ""  # a digest of the selected tests' names and files, the same in every shard
    revision: str = ""  # ROCKE_REVISION, else the commit; empty if neither is known
    version: str = ""  # of pytest-rocke
    started: str = ""  # ISO 8601
    duration: float = 0.0
    root: str = ""
    configuration: str = ""  # this and the next are relative to the root, and empty if there is no such file
    lanes_file: str = ""
    whole_suite: bool = False  # no path was named, by the command line or by the lane
    narrowed_by: list[str] = field(default_factory=list)  # the lane's own options count, but sharding does not
    lane_narrowed_by: list[str] = field(default_factory=list)  # what the command line took away from the lane
    stopped: str = ""  # why the run ended early
    crashes: list[str] = field(default_factory=list)  # of workers
    requirements: list[str] = field(default_factory=list)  # every known name, if the run only collected
    compilers: dict[str, str] = field(default_factory=dict)  # for each flavor that the run looked for
    gpus: list[str] = field(default_factory=list)
    overrides: dict[str, str] = field(default_factory=dict)  # the variables in force that steer rocke
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # as in the summary: {"compiled": {"HIP": 3}}
    allowances: dict[str, int] = field(default_factory=dict)  # the faults that each let pass; 0 if it was never used
    left_out: dict[str, int] = field(default_factory=dict)  # for each reason, before sharding
    goldens: Goldens = field(default_factory=Goldens)
    sources: dict[str, str] = field(default_factory=dict)  # the digest of each selected test file
    collectors: list[Result] = field(default_factory=list)  # those that skipped or failed; the same in every shard
    tests: list[Result] = field(default_factory=list)  # this shard's; one that ran twice stands twice
    elsewhere: list[str] = field(default_factory=list)  # selected, but in other shards
    needing_source: list[str] = field(default_factory=list)  # left out of an installed lane
    uncommitted: dict[str, str] = field(default_factory=dict)  # the digest of each file that differs from the commit
    without_asserts: bool = False  # Python ran with -O
    measures: dict[str, Any] = field(default_factory=dict)  # a rocke.runtime.measures.Measures, which is slow to import


def render(receipt: Receipt | None) -> bytes:
    """None stands for a run that has begun."""
    body = plain(receipt) if receipt else {"unfinished": True}
    return json.dumps({MAGIC: VERSION, **body}, default=plain, separators=(",", ":")).encode() + b"\n"


def read_receipt(path: Path) -> Receipt:
    """Raises ReceiptError."""
    try:
        receipt: Receipt = decoder(Receipt)(_read(path))
    except (WrongShape, RecursionError) as error:
        raise ReceiptError(f"the receipt {path} is damaged: {error}") from None
    if not all(1 <= number <= total < 1_000_000 for number, total in (receipt.shard, receipt.part)):
        raise ReceiptError(f"the receipt {path} is damaged: there is no such shard")
    if not all(0 <= seconds < MOST_SECONDS for seconds in _durations([receipt, *receipt.collectors, *receipt.tests])):
        raise ReceiptError(f"the receipt {path} is damaged: a duration is negative, or far too long")
    return receipt


def _durations(timed: Iterable[Receipt | Result]) -> Iterator[float]:
    for each in timed:
        yield each.duration
        if isinstance(each, Result):
            yield from _durations(each.subtests)


def read_durations(path: Path) -> dict[str, float]:
    """Of the tests that ran. Every shard reads every receipt, so one is decoded only to say what is wrong with it."""
    with contextlib.suppress(TypeError, KeyError):
        durations = {test["id"]: test["duration"] for test in _read(path).get("tests", ()) if "duration" in test}
        if all(0 <= seconds < MOST_SECONDS for seconds in durations.values()):
            return durations
    return {test.id: test.duration for test in read_receipt(path).tests}


def is_start_of_receipt(data: bytes) -> bool:
    start = f'{{"{MAGIC}"'.encode()
    return start.startswith(b"".join(data[:200].split())[: len(start)])


def _read(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        document = json.loads(data)
    except OSError as error:
        raise ReceiptError(f"cannot read the receipt {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        if is_start_of_receipt(data):
            raise Unfinished(f"the receipt {path} is cut off or damaged, so it proves nothing") from None
        raise ReceiptError(f"{path} is not a receipt: it is not JSON") from None
    if not isinstance(document, dict) or MAGIC not in document:
        raise ReceiptError(f"{path} is not a receipt; pytest --rocke-receipt=FILE writes one")
    if (version := document.pop(MAGIC)) != VERSION:
        raise ReceiptError(
            f"{path} has the unknown version {version!r}; this pytest-rocke reads {VERSION}, so upgrade it"
        )
    if document.get("unfinished"):
        raise Unfinished(f"the receipt {path} is unfinished: its run crashed, was killed or could not start")
    return document


def files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the .json files in it, at any depth."""
    for path in paths:
        found = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not found:
            raise ReceiptError(f"there is no receipt in the folder {path}")
        yield from found
