"""Graphs, captured from streams or built node by node."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from ..declarations import NUMBERS, require
from ..graphs import Executable, Graph, Node, Work, no_work
from ..streams import GLOBAL_MODE, RELAXED_MODE
from ..transfers import Box
from .copies import boxes_of, copying, filling
from .kernels import launching
from .streams import calling

if TYPE_CHECKING:
    from ..runtime import Runtime


def _graph(hip: Runtime, handle: int) -> Graph:
    return hip.object(handle, Graph, "InvalidValue")


def _executable(hip: Runtime, handle: int) -> Executable:
    return hip.object(handle, Executable, "InvalidValue")


def _nodes(hip: Runtime, handles: int, count: int) -> list[Node]:
    return [hip.object(each, Node, "InvalidValue") for each in hip.program.read_words(handles, count)]


def _add(hip: Runtime, work: Work, node: int, handle: int, after: int, count: int) -> None:
    graph = _graph(hip, handle)
    earlier = _nodes(hip, after, count)
    require(node and all(each.graph is graph for each in earlier))
    hip.hand_out(node, graph.add(work, earlier))


def _kernel_work(hip: Runtime, parameters: int) -> Work:
    record = hip.program.read_record(parameters, "hipKernelNodeParams")
    block, extra, handle, grid, arguments, lds = (record[name].tolist() for name in record.dtype.names)
    return launching(hip, hip.function(handle), (*grid, *block), lds, arguments, extra)


def hipStreamBeginCapture(hip: Runtime, stream: int, mode: int) -> None:
    require(mode <= RELAXED_MODE)
    hip.streams.begin_capture(hip.stream(stream), mode, hip.call.thread)


def hipStreamEndCapture(hip: Runtime, stream: int, graph: int) -> None:
    hip.program.write_word(graph, 0)
    hip.hand_out(graph, hip.streams.end_capture(hip.stream(stream), hip.call.thread))


def hipStreamIsCapturing(hip: Runtime, stream: int, status: int, number: int = 0) -> None:
    capture = hip.stream(stream).capture
    state = "None" if not capture else "Active" if capture.is_valid else "Invalidated"
    hip.program.write_int(status, NUMBERS[f"hipStreamCaptureStatus{state}"])
    if capture and number:
        hip.program.write_word(number, capture.number)


hipStreamGetCaptureInfo = hipStreamIsCapturing


def hipThreadExchangeStreamCaptureMode(hip: Runtime, mode: int) -> None:
    wanted = int.from_bytes(hip.program.read(mode, 4), "little")
    require(wanted <= RELAXED_MODE)
    hip.program.write_int(mode, hip.streams.modes.get(hip.call.thread, GLOBAL_MODE))
    hip.streams.modes[hip.call.thread] = wanted


def hipGraphCreate(hip: Runtime, graph: int, flags: int) -> None:
    require(flags == 0)
    hip.hand_out(graph, Graph())


def hipGraphDestroy(hip: Runtime, handle: int) -> None:
    graph = _graph(hip, handle)
    for each in (graph, *graph.nodes):
        hip.withdraw(each)


def _list(hip: Runtime, count: int, *arrays: tuple[int, list[Node]]) -> None:
    """Each array is an address, which may be null, and its nodes. `count` holds their room, and gets their length."""
    length = len(arrays[0][1])
    if arrays[0][0]:
        (room,) = hip.program.read_words(count, 1)
        length = min(length, room)
        for address, nodes in arrays:
            handles = struct.pack(f"<{length}Q", *map(hip.handle_of, nodes[:length]))
            hip.program.write(address, handles.ljust(8 * room, b"\0"))
    hip.program.write_word(count, length)


def hipGraphGetNodes(hip: Runtime, graph: int, nodes: int, count: int) -> None:
    _list(hip, count, (nodes, _graph(hip, graph).nodes))


def hipGraphGetRootNodes(hip: Runtime, graph: int, nodes: int, count: int) -> None:
    _list(hip, count, (nodes, [node for node in _graph(hip, graph).nodes if not node.after]))


def hipGraphGetEdges(hip: Runtime, graph: int, sources: int, targets: int, count: int) -> None:
    require(bool(sources) == bool(targets))
    nodes = _graph(hip, graph).nodes
    earlier = [each for node in nodes for each in node.after]
    later = [node for node in nodes for _ in node.after]
    _list(hip, count, (sources, earlier), (targets, later))


def hipGraphNodeGetDependencies(hip: Runtime, node: int, nodes: int, count: int) -> None:
    _list(hip, count, (nodes, hip.object(node, Node, "InvalidValue").after))


def hipGraphNodeGetDependentNodes(hip: Runtime, handle: int, nodes: int, count: int) -> None:
    node = hip.object(handle, Node, "InvalidValue")
    _list(hip, count, (nodes, [each for each in node.graph.nodes if node in each.after]))


def hipGraphAddEmptyNode(hip: Runtime, *place: int) -> None:
    _add(hip, no_work, *place)


def hipGraphAddKernelNode(hip: Runtime, *words: int) -> None:
    *place, parameters = words
    _add(hip, _kernel_work(hip, parameters), *place)


def hipGraphAddHostNode(hip: Runtime, *words: int) -> None:
    *place, parameters = words
    _add(hip, calling(hip, *hip.program.read_words(parameters, 2), is_in_graph=True), *place)


def hipGraphAddMemsetNode(hip: Runtime, *words: int) -> None:
    *place, parameters = words
    target, element, height, pitch, value, width = hip.program.read_record(parameters, "hipMemsetParams").item()
    require(element in (1, 2, 4))
    _add(hip, filling(hip, Box(target, width * element, height, pitch), value, element), *place)


def hipGraphAddMemcpyNode(hip: Runtime, *words: int) -> None:
    *place, parameters = words
    _add(hip, copying(hip, *boxes_of(hip.program.read_record(parameters, "hipMemcpy3DParms"))), *place)


def hipGraphAddMemcpyNode1D(hip: Runtime, *words: int) -> None:
    *place, target, source, size, kind = words
    _add(hip, copying(hip, Box(target, size), Box(source, size), kind), *place)


def hipGraphAddChildGraphNode(hip: Runtime, *words: int) -> None:
    *place, child = words
    _add(hip, Executable(_graph(hip, child)).run, *place)


def hipGraphAddDependencies(hip: Runtime, handle: int, sources: int, targets: int, count: int) -> None:
    graph = _graph(hip, handle)
    for earlier, later in zip(_nodes(hip, sources, count), _nodes(hip, targets, count), strict=True):
        require(earlier.graph is later.graph is graph and earlier is not later and earlier not in later.after)
        later.after.append(earlier)


def hipGraphRemoveDependencies(hip: Runtime, handle: int, sources: int, targets: int, count: int) -> None:
    graph = _graph(hip, handle)
    for earlier, later in zip(_nodes(hip, sources, count), _nodes(hip, targets, count), strict=True):
        require(later.graph is graph and earlier in later.after)
        later.after.remove(earlier)


def hipGraphKernelNodeSetParams(hip: Runtime, node: int, parameters: int) -> None:
    hip.object(node, Node, "InvalidValue").work = _kernel_work(hip, parameters)


def hipGraphInstantiate(hip: Runtime, executable: int, graph: int, *unused: int) -> None:
    hip.hand_out(executable, Executable(_graph(hip, graph)))


hipGraphInstantiateWithFlags = hipGraphInstantiate


def hipGraphExecKernelNodeSetParams(hip: Runtime, handle: int, node: int, parameters: int) -> None:
    executable = _executable(hip, handle)
    changed = hip.object(node, Node, "InvalidValue")
    require(changed in executable.numbers)
    executable.work[executable.numbers[changed]] = _kernel_work(hip, parameters)


def hipGraphExecUpdate(hip: Runtime, handle: int, newer: int, failed: int, result: int) -> None:
    executable = _executable(hip, handle)
    graph = _graph(hip, newer)
    fits = graph.shape() == executable.shape
    outcome = "hipGraphExecUpdateSuccess" if fits else "hipGraphExecUpdateErrorTopologyChanged"
    hip.program.write_int(result, NUMBERS[outcome])
    require(fits, "GraphExecUpdateFailure")
    executable.work = [node.work for node in graph.nodes]


def hipGraphUpload(hip: Runtime, executable: int, stream: int) -> None:
    _executable(hip, executable)
    hip.stream(stream)


def hipGraphLaunch(hip: Runtime, executable: int, stream: int) -> None:
    hip.submit(stream, _executable(hip, executable).run)


def hipGraphExecDestroy(hip: Runtime, executable: int) -> None:
    hip.withdraw(_executable(hip, executable))
