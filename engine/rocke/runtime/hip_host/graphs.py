"""Work that is recorded once and run many times."""

import graphlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .declarations import HipError
from .ordering import Clock, Timeline

Work = Callable[[Timeline], None]


def no_work(timeline: Timeline) -> None:
    pass


@dataclass(eq=False)
class Node:
    graph: "Graph"
    work: Work
    after: list["Node"]


@dataclass(eq=False)
class Graph:
    nodes: list[Node] = field(default_factory=list)

    def add(self, work: Work, after: Iterable[Node]) -> Node:
        self.nodes.append(Node(self, work, list(after)))
        return self.nodes[-1]

    def shape(self) -> list[list[int]]:
        numbers = {node: number for number, node in enumerate(self.nodes)}
        return [sorted(numbers[each] for each in node.after) for node in self.nodes]


class Executable:
    """A graph as it was when it was instantiated. Each chain of nodes has a timeline, so that branches can race."""

    def __init__(self, graph: Graph) -> None:
        self.shape = graph.shape()
        self.numbers = {node: number for number, node in enumerate(graph.nodes)}
        self.work = [node.work for node in graph.nodes]
        try:
            order = list(graphlib.TopologicalSorter(dict(enumerate(self.shape))).static_order())
        except graphlib.CycleError:
            raise HipError("InvalidValue") from None
        self._timelines: dict[int, Timeline] = {}
        self._last_nodes: dict[int, Timeline] = {}
        for number in order:
            continued = next((each for each in self.shape[number] if each in self._last_nodes), -1)
            timeline = self._last_nodes.pop(continued, None)
            if timeline is None:
                timeline = Timeline(f"branch {len(self._last_nodes) + 1} of a graph")
            self._timelines[number] = self._last_nodes[number] = timeline
        self._last_run: Clock = {}

    def run(self, stream: Timeline) -> None:
        stream.follow(self._last_run)
        start = stream.now()
        ends = dict[int, Clock]()
        for number, timeline in self._timelines.items():
            for clock in [ends[each] for each in self.shape[number]] or [start]:
                timeline.follow(clock)
            self.work[number](timeline)
            ends[number] = timeline.now()
        for number in self._last_nodes:
            stream.follow(ends[number])
        self._last_run = stream.now()
