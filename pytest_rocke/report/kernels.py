"""The page of each kernel, as plain values. kernels.js draws the one that the address names."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pytest_rocke.measuring.summary import shares
from rocke.runtime.measures import FileCoverage, KernelMeasures, Line, Measures, Profile
from rocke.runtime.measures.profile import NO_SOURCE, kinds_of

_CONTEXT = 4  # lines that are shown on each side of one with code


def pages(measures: Measures) -> dict[str, Any]:
    """Those with faults come first, and then those with the most conflicts. Kernels share the text of their files."""

    def rank(kernel: KernelMeasures) -> tuple[int, int]:
        return -len(kernel.faults), -max((each.bank_conflicts for each in kernel.profiles.values()), default=0)

    found = []
    seen = Counter[str]()
    for kernel in measures.all_kernels():
        seen[kernel.name] += 1
        key = kernel.name if seen[kernel.name] == 1 else f"{kernel.name} {seen[kernel.name]}"
        found.append((rank(kernel), _page(key, kernel, measures)))
    ranked = [page for _, page in sorted(found, key=lambda each: each[0])]
    return {"pages": ranked, "sources": measures.sources, "gaps": measures.gaps, "context": _CONTEXT}


def _page(key: str, kernel: KernelMeasures, measures: Measures) -> dict[str, Any]:
    profiles = sorted(kernel.profiles.values(), key=lambda each: (-each.bank_conflicts, each.coalescing, each.target))
    covered = {
        file: _within(measures.coverage[file], set(lines))
        for file, lines in kernel.lines.items()
        if file in measures.coverage
    }
    figures = [f"{len(kernel.faults):,}" if kernel.faults else "", "", "", ""]
    if profiles:
        least = min(profiles, key=lambda each: each.occupancy / max(each.residency.most_waves, 1)).residency
        coalescing = min(each.coalescing for each in profiles)
        figures[1:] = f"{profiles[0].bank_conflicts:,}", f"{coalescing:.2f}", f"{least.waves} of {least.most_waves}"
    unplaced = {line.line for each in profiles for line in each.lines if line.file == NO_SOURCE}
    files = kernel.lines | ({NO_SOURCE: sorted({*unplaced, *kernel.lines.get(NO_SOURCE, ())})} if unplaced else {})
    return {
        "key": key,
        "name": kernel.name,
        "figures": figures,
        "coverage": shares(list(covered.values())),
        "files": [
            _file(file, files[file], covered.get(file), kernel)
            for file in sorted(files, key=lambda file: (file == NO_SOURCE, file))
        ],
        "profiles": list(map(_profile, profiles)),
    }


def _within(coverage: FileCoverage, lines: set[int]) -> FileCoverage:
    return FileCoverage(
        {line: lanes for line, lanes in coverage.lines.items() if line in lines},
        {line: branches for line, branches in coverage.branches.items() if line in lines},
    )


def _file(file: str, lines: list[int], coverage: FileCoverage | None, kernel: KernelMeasures) -> dict[str, Any]:
    branches = coverage.all_branches() if coverage else []
    return {
        "name": file,
        "hasAddresses": file == NO_SOURCE,
        "lines": lines,
        "lanes": coverage.lines if coverage else {},
        "lacks": {branch.line: branch.lack for branch in branches if branch.lack},
        "faults": [[mark.line, mark.kind, mark.report] for mark in kernel.faults if mark.file == file],
    }


def _profile(profile: Profile) -> dict[str, Any]:
    lines: dict[str, dict[int, list[str]]] = {}
    for line in profile.lines:
        lines.setdefault(line.file, {})[line.line] = _cells(line)
    conflicting = (line for line in profile.most_conflicts() if line.conflict)
    return {
        "target": profile.target,
        "facts": [
            f"{profile.bank_conflicts:,} cycles lost to bank conflicts and coalescing {profile.coalescing:.2f}, "
            f"in {profile.launches:,} {'launch' if profile.launches == 1 else 'launches'}.",
            f"Occupancy: {profile.residency}.",
        ],
        "notes": profile.notes(),
        "lines": lines,
        "picture": next(map(_picture, conflicting), None),
    }


def _cells(line: Line) -> list[str]:
    return [
        f"{line.bank_conflicts:,}" if line.lds_cycles else "",
        f"{line.coalescing:.2f}" if line.cache_lines else "",
        f"{line.bytes_moved:,}" if line.bytes_moved else "",
        f"{line.active_share:.0%}" if line.lanes else "",
        f"{sum(line.instructions.values()):,}",
        "; ".join(_details(line)),
        line.text if line.file == NO_SOURCE else "",
    ]


def _details(line: Line) -> Iterator[str]:
    yield kinds_of(line)
    if line.cache_lines:
        yield f"{line.cache_lines:,} cache lines, where {line.fewest_cache_lines:,} would do"
    if line.conflict:
        yield f"{line.conflict}. {line.conflict.advice}".rstrip()


def _picture(line: Line) -> dict[str, Any]:
    """For each bank, the lanes that it serves one after another in the worst phase."""
    assert line.conflict
    pattern = line.conflict.pattern
    served = pattern.worst_phase().banks
    place = line.place if line.file == NO_SOURCE else f"{PurePath(line.file).name}:{line.line}"
    return {
        "caption": f"{place}: {line.conflict}.",
        "advice": line.conflict.advice,
        "banks": [served.get(bank, []) for bank in range(pattern.rule.banks)],
    }
