"""A pytest plugin for both checkouts: it keeps the tests that LOOP_KEEP lists, and writes what it saw to LOOP_SEEN."""

import json
import os
import time
from collections.abc import Generator
from pathlib import Path

import pytest

seen = {"names": [], "seconds in tests": 0.0}


def name_of(item: pytest.Function) -> str:
    """Files have moved since the release, so a test goes by its function, and a gate by its family too."""
    case = item.callspec.params.get("case") if hasattr(item, "callspec") else None
    return f"{item.originalname} {case.family.name}" if hasattr(case, "family") else item.originalname


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    if path := os.environ.pop("LOOP_KEEP", None):
        kept = set(json.loads(Path(path).read_text()))
        items[:] = [item for item in items if name_of(item) in kept]
    seen["names"] = [name_of(item) for item in items]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None]:
    start = time.process_time()
    try:
        return (yield)
    finally:
        seen["seconds in tests"] += time.process_time() - start


def pytest_unconfigure() -> None:
    Path(os.environ["LOOP_SEEN"]).write_text(json.dumps(seen))
