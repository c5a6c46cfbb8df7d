"""Whether what a pipeline reads from LDS is what it stored there. The addresses are those that were emitted."""

from __future__ import annotations

import collections
import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from rocke.core.nodes import loop_variables
from rocke.core.storage import storage_group
from rocke.helpers.tiling.analysis.geometry import Evaluator
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.encoding import Coordinates, offsets, total
from rocke.helpers.tiling.pipeline_steps import PipelineTransaction

if TYPE_CHECKING:
    from rocke.helpers.tiling.pipeline import RecordedPipeline

Bindings = Mapping[str, int | None]


class RoundTripError(RuntimeError):
    """A store or a read of LDS goes where it should not."""


class _Element(NamedTuple):
    thread: int
    address: int  # in elements
    position: Coordinates  # in the tensor


def _elements(transaction: PipelineTransaction, threads: int, wave_size: int, bindings: Bindings) -> Iterator[_Element]:
    assert transaction.moved
    layout = transaction.encoding
    (group, words) = storage_group(transaction.dtype_name)
    rank = len(layout.shape)
    leading = (0,) * (len(transaction.origin) - len(layout.shape))
    steps = [
        leading + offsets(layout.register_digits, register, rank) for register in range(transaction.register_count)
    ]
    for thread in range(threads):
        evaluate = Evaluator({**bindings, "tid": thread, "lane": thread % wave_size})
        own = leading + offsets(layout.thread_digits, evaluate(transaction.moved.thread), rank)
        start = [evaluate(origin) + offset for origin, offset in zip(transaction.origin, own, strict=True)]
        for register, step in enumerate(steps):
            access, within = divmod(register, transaction.vw)
            address = evaluate(transaction.moved.addresses[access].at) * group // words + within
            yield _Element(thread, address, tuple(map(int.__add__, start, step)))


def _trips(pipeline: RecordedPipeline, tile_k: int) -> list[Bindings]:
    """For the first two trips: k, and each value that a loop carries, such as a buffer's number, where it is known."""
    ops = pipeline.kernel.body.walk() if pipeline.kernel else ()
    carried = [
        (name.removeprefix("%"), start, yielded)
        for op in ops
        if op.name == "scf.for" and op.results
        for (name, start), yielded in zip((loop_variables(op) or [])[1:], op.regions[0].ops[-1].operands, strict=True)
    ]
    unknown = dict.fromkeys(name for name, _, _ in carried)
    first = {**unknown, "k": 0}
    second = {**unknown, "k": tile_k}
    for name, start, yielded in carried:
        with contextlib.suppress(ValueError):  # it is an accumulator, or depends on the thread or on data
            first[name] = Evaluator(first)(start)
            second[name] = Evaluator(first)(yielded)
    return [first, second]


def _accesses(pipeline: RecordedPipeline, space_id: int, kind: str) -> list[PipelineTransaction]:
    return [each for each in pipeline.transactions if (each.space, each.space_id, each.kind) == ("lds", space_id, kind)]


def _threads(pipeline: RecordedPipeline, least: int) -> int:
    """The size of the workgroup: as the kernel declares it, or else that of the widest layout."""
    widest = max((total(each.encoding.thread_digits) for each in pipeline.transactions), default=0)
    return max(least, widest, pipeline.kernel.attrs.get("workgroup_size") or 0 if pipeline.kernel else 0)


def verify_roundtrip(pipeline: RecordedPipeline, *, n_lanes: int | None = None) -> list[int]:
    """In each LDS tile, the first load must find each element where the first store put it. Returns the tiles' ids."""
    lanes = n_lanes or pipeline.wave_size
    if lanes is None:
        raise refuse("the pipeline has no TileMma to give its wave size; pass n_lanes, or declare it in record_build")
    checked = []
    wave_size = pipeline.wave_size or lanes
    (bindings, _) = _trips(pipeline, 0)
    for space_id in pipeline.lds_spaces():
        stores, loads = (_accesses(pipeline, space_id, kind) for kind in ("store", "load"))
        if not stores or not loads:
            continue
        written = _elements(stores[0], _threads(pipeline, lanes), wave_size, bindings)
        stored = {each.address: each.position for each in written}
        name = pipeline.spaces[space_id]
        found = [each for each in _elements(loads[0], lanes, wave_size, bindings) if each.address in stored]
        if not found:
            raise AssertionError(f"in {name}, the first load reads nothing that the first store wrote")
        for thread, address, position in found:
            if stored[address] != position:
                problem = f"thread {thread} reads address {address} as element {position}"
                raise AssertionError(f"in {name}, {problem}, but element {stored[address]} was stored there")
        checked.append(space_id)
    return checked


def verify_lds_roundtrip(pipeline: RecordedPipeline, space_id: int, *, tile_k: int) -> list[int]:
    """Follow an LDS tile through two trips along K, and return the halves of it that are stored to.

    The halves lie along the axis on which a store's origin changes from the first trip to the second. With no such axis
    there is one buffer, which counts as half 0.
    """
    stores, loads = (_accesses(pipeline, space_id, kind) for kind in ("store", "load"))
    if not stores or not loads or pipeline.wave_size is None:
        raise refuse("the round trip needs an LDS tile that is both stored and loaded, and the pipeline's wave size")
    name = pipeline.spaces[space_id]
    wave_size = pipeline.wave_size
    trips = _trips(pipeline, tile_k)
    threads = _threads(pipeline, wave_size)
    halves = set[int]()
    written = set[int]()
    runs = {each.seq: [list(_elements(each, threads, wave_size, trip)) for trip in trips] for each in stores}
    corners = (zip(first[0].position, second[0].position, strict=True) for first, second in runs.values())
    moving = next((axis for pairs in corners for axis, (old, new) in enumerate(pairs) if old != new), None)
    for store in stores:
        assert store.tensor
        lengths, _ = store.tensor.known("a round trip")
        for elements in runs[store.seq]:
            outside = [
                each
                for each in elements
                if not all(0 <= at < end for at, end in zip(each.position, lengths, strict=True))
            ]
            touched = {0 if moving is None else 2 * each.position[moving] // lengths[moving] for each in elements}
            if outside or len(touched) > 1:
                raise RoundTripError(f"in {name}, store {store.seq} leaves its half of the tensor {lengths}")
            copies = math.prod(store.encoding.replication_lengths)
            [(address, count)] = collections.Counter(each.address for each in elements).most_common(1)
            if count > copies:
                raise RoundTripError(f"in {name}, store {store.seq} writes address {address} {count} times")
            halves |= touched
            written |= {each.address for each in elements}
    for load, trip in itertools.product(loads, trips):
        for thread, address, position in _elements(load, threads, wave_size, trip):
            if address not in written:
                problem = f"thread {thread} of load {load.seq} reads element {position} at address {address}"
                raise RoundTripError(f"in {name}, {problem}, which no store writes")
    return sorted(halves)
