"""Split tests into shards, by nothing but their names and their earlier durations."""

import heapq
import os
import re
import zlib
from collections.abc import Collection, Mapping

import pytest

from pytest_rocke.results.shard import Shard
from pytest_rocke.results.shard import spell as spell

GTEST_INDEX, GTEST_TOTAL = "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"


def parse(text: str) -> Shard:
    match = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise pytest.UsageError(f"--rocke-shard={text}: give I/N with I counted from 1 to N, such as 2/4")
    return Shard(int(match[1]), int(match[2]))


def gtest_part() -> Shard:
    index, total = (os.environ.get(name, "").strip() for name in (GTEST_INDEX, GTEST_TOTAL))
    if not index and not total:
        return Shard()
    if not re.fullmatch("[0-9]{1,6}/[0-9]{1,6}", f"{index}/{total}") or int(index) >= int(total):
        raise pytest.UsageError(
            f"{GTEST_INDEX}={index} and {GTEST_TOTAL}={total}: set both, the index counted from 0 and below the total"
        )
    return Shard(int(index) + 1, int(total))


def take(names: Collection[str], shard: Shard, microseconds: Mapping[str, int]) -> set[str]:
    """The tests of one shard. The longest go first, each to the shard with the least so far.

    A test of unknown duration counts as an average one. Ties fall by a checksum: in the order of their names, the four
    flavors of each test would go to the same four shards.
    """
    # Three stable sorts, because a tuple for each test would set off a full garbage collection of pytest's heap.
    order = sorted(names)
    order.sort(key=lambda name: zlib.crc32(name.encode("utf-8", "backslashreplace")))
    if not (known := [microseconds[name] for name in order if name in microseconds]):
        return set(order[shard.number - 1 :: shard.total])  # what equal weights would give
    average = sum(known) // len(known)
    weights = {name: microseconds.get(name, average) or 1 for name in order}
    order.sort(key=weights.__getitem__, reverse=True)
    loads = [(0, number) for number in range(1, min(shard.total, len(order)) + 1)]
    taken = set()
    for name in order:
        load, number = loads[0]
        heapq.heapreplace(loads, (load + weights[name], number))
        if number == shard.number:
            taken.add(name)
    return taken
