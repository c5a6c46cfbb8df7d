"""The lifted instructions of a kernel as blocks, and facts that flow along their edges."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..program.analysis import postorder
from .lifter import Lifted

State = TypeVar("State")
Key = TypeVar("Key")


def least_of(one: dict[Key, int], other: dict[Key, int]) -> dict[Key, int]:
    return one | {key: min(count, one.get(key, count)) for key, count in other.items()}


class Flow:
    def __init__(self, instructions: Mapping[int, Lifted], start: int) -> None:
        self.instructions = instructions
        self.start = start
        ways_in = Counter(address for each in instructions.values() for address in each.successors)
        self.entered = ways_in.keys()
        self.joins = {address for address, count in ways_in.items() if count > 1}
        joined = {each.instruction.end for each in instructions.values() if each.successors == [each.instruction.end]}
        heads = (instructions.keys() - joined) | self.joins | {start}
        self.blocks: dict[int, list[Lifted]] = {}
        for head in sorted(heads, key=lambda address: (address != start, address)):
            block = self.blocks[head] = [instructions[head]]
            while block[-1].successors == [following := block[-1].instruction.end] and following not in heads:
                block.append(instructions[following])

    def in_order(self) -> list[int]:
        """The blocks, each before its successors but for those that close a loop."""
        return postorder(self.start, {head: block[-1].successors for head, block in self.blocks.items()})[::-1]

    def solve(
        self, first: State, through: Callable[[list[Lifted], State], State], merge: Callable[[State, State], State]
    ) -> dict[int, State]:
        """What holds at the start of each block. Neither function may change its arguments."""
        states = {self.start: first}
        pending = [self.start]
        queued = {self.start}
        while pending:
            head = heapq.heappop(pending)
            queued.remove(head)
            after = through(self.blocks[head], states[head])
            for successor in self.blocks[head][-1].successors:
                merged = merge(states[successor], after) if successor in states else after
                if successor not in states or merged != states[successor]:
                    states[successor] = merged
                    if successor not in queued:
                        queued.add(successor)
                        heapq.heappush(pending, successor)
        return states
