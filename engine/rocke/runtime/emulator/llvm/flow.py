"""Order a function's blocks so that running the earliest waiting block reunites a wave as the hardware does.

The order is topological, with each loop contiguous. clang prints a loop's exit before its body; run in that order, a
ballot after a divergent loop would miss the lanes that are still looping.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..program.analysis import postorder


class Step(NamedTuple):
    block: str
    closes_loop: bool = False  # not the block, but the one back edge to it


class Irreducible(Exception):
    """A loop has a second entry, at the block given."""


class Flow:
    def __init__(self, successors: Mapping[str, Sequence[str]]) -> None:
        """The entry block comes first. Unreachable blocks are left out."""
        self.blocks = postorder(next(iter(successors)), successors)[::-1]
        self.rank = {block: rank for rank, block in enumerate(self.blocks)}
        self.predecessors: dict[str, list[str]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in successors[block]:
                self.predecessors[successor].append(block)
        self._span = self._dominator_spans()
        self._headers, self._around = self._loops()
        self.order = list(self._steps())

    def dominates(self, first: str, second: str) -> bool:
        return self._span[second].start in self._span[first]

    def is_back_edge(self, source: str, target: str) -> bool:
        return self.rank[target] <= self.rank[source]

    def is_in_loop(self, block: str) -> bool:
        return block in self._headers or block in self._around

    def _dominator_spans(self) -> dict[str, range]:
        """Numbers the dominator tree so that a subtree is a range. One pass suffices for a reducible graph."""
        entry, *rest = self.blocks
        parent: dict[str, str] = {}
        for block in rest:
            forward = (source for source in self.predecessors[block] if not self.is_back_edge(source, block))
            common, *others = sorted(forward, key=self.rank.__getitem__, reverse=True)
            for other in others:
                while common != other:
                    if self.rank[common] > self.rank[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            parent[block] = common
        size = dict.fromkeys(self.blocks, 1)
        for block in reversed(rest):
            size[parent[block]] += size[block]
        span = {entry: range(size[entry])}
        taken = dict.fromkeys(self.blocks, 1)
        for block in rest:
            start = span[parent[block]].start + taken[parent[block]]
            taken[parent[block]] += size[block]
            span[block] = range(start, start + size[block])
        return span

    def _loops(self) -> tuple[set[str], dict[str, str]]:
        """The headers, and for each block the header of the innermost loop around it (for a header, the next one)."""
        headers = set()
        around = dict[str, str]()
        for header in reversed(self.blocks):
            pending = [source for source in self.predecessors[header] if self.is_back_edge(source, header)]
            if not all(self.dominates(header, source) for source in pending):
                raise Irreducible(header)
            if pending:
                headers.add(header)
            while pending:
                block = pending.pop()
                while block in around:
                    block = around[block]
                if block != header:
                    around[block] = header
                    pending += self.predecessors[block]
        return headers, around

    def _steps(self) -> Iterator[Step]:
        members: dict[str | None, list[str]] = {}
        for block in self.blocks:
            members.setdefault(self._around.get(block), []).append(block)
        stack = [Step(block) for block in reversed(members[None])]
        while stack:
            yield (step := stack.pop())
            if step.block in self._headers and not step.closes_loop:
                stack += [Step(step.block, closes_loop=True), *map(Step, reversed(members.get(step.block, [])))]
