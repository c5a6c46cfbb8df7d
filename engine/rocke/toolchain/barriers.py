"""Read compiled code for LDS stores that may still be in flight when a wave reaches a barrier.

A wave's LDS operations complete in order, and a wait for a count of N lets the last N stay pending. So it is enough to
follow, along every path, the latest store and how many LDS operations came after it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LDS_OPERATION = re.compile(r"ds_(?!nop)")
_LDS_STORE = re.compile(r"ds_(?!read|load|b?permute|swizzle|nop|param_load|direct_load)")  # atomics store too
_BARRIER = re.compile(r"s_barrier(_signal\w*)?(\s|$)")
_BRANCH = re.compile(r"s_(c?)branch\w*\s+(\S+)")
_LONG_BRANCH = re.compile(r"\((\.LBB\w+)-\.Lpost_")
_END = re.compile(r"s_endpgm|s_set_?pc|s_add_pc|\.Lfunc_end")
_COUNTS = (re.compile(r"s_waitcnt\s.*lgkmcnt\((\d+)\)"), re.compile(r"s_wait_(?:\w+_)?dscnt\s+(\w+)"))
_COUNT_MASK = 0x3F  # the paired waits of gfx12 hold the LDS count in their low bits
# Most lines are vector instructions or directives, and matter to none of the above.
_RELEVANT = re.compile(
    r"\n[ \t]*+(ds_|s_(?:barrier|c?branch|wait|endpgm|set_?pc|add)|[^\s;:]++:(?![ \t]*[^\s;]))([^\n;]*)"
)


class Unwaited(NamedTuple):
    store: int  # lines of the assembly, counted from 1
    barrier: int


def unwaited_stores(assembly: str) -> list[Unwaited]:
    if not has_barrier(assembly):
        return []
    assembly = f"\n{assembly}"
    matches = list(_RELEVANT.finditer(assembly))
    lines = [(match[1] + match[2]).rstrip() for match in matches]
    labels = {line[:-1]: at for at, line in enumerate(lines) if line.endswith(":")}
    fewest_after: dict[int, int] = {}  # at each line, over all paths with a pending store
    paths = [(at + 1, at, 0) for at, line in enumerate(lines) if _LDS_STORE.match(line)]
    found = {}
    while paths:
        at, store, after = paths.pop()
        if at == len(lines) or fewest_after.get(at, after + 1) <= after or _LDS_STORE.match(lines[at]):
            continue  # a later store has a path of its own
        fewest_after[at] = after
        line = lines[at]
        if _BARRIER.match(line):
            found[at] = Unwaited(*(assembly.count("\n", 0, matches[index].end()) for index in (store, at)))
        elif not any(count <= after for count in _waits(line)):
            after += bool(_LDS_OPERATION.match(line))
            paths += [(following, store, after) for following in _successors(at, line, labels)]
    return sorted(found.values())


def has_barrier(assembly: str) -> bool:
    before = (
        assembly[assembly.rfind("\n", 0, found.start()) + 1 : found.start()] for found in _BARRIER.finditer(assembly)
    )
    return any(not text.strip() for text in before)


def _waits(line: str) -> Iterator[int]:
    return (int(match[1], 0) & _COUNT_MASK for pattern in _COUNTS if (match := pattern.match(line)))


def _successors(at: int, line: str, labels: dict[str, int]) -> Iterator[int]:
    branch = _BRANCH.match(line)
    if branch and branch[2] in labels:
        yield labels[branch[2]]
    if far := _LONG_BRANCH.search(line):
        yield labels[far[1]]
    if not _END.match(line) and not (branch and not branch[1]):
        yield at + 1
