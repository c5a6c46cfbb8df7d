"""The measures of a run, for the terminal."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from pytest_rocke.wording import first_few
from rocke.runtime.measures import FileCoverage, Measures, Profile

_MOST_LINES = 5  # of each kind
_MOST_KERNELS = 10


def lines(measures: Measures, folder: Path, profiles: bool, covers: bool) -> list[str]:
    """Files within `folder` are named from there."""
    found = [*(_of_profiles(measures.profiles()) if profiles else ()), *(_of_coverage(measures) if covers else ())]
    found += first_few(measures.gaps, _MOST_KERNELS)
    return [line.replace(f" {folder}{os.sep}", " ", 1) for line in found]


def _of_profiles(profiles: list[Profile]) -> Iterator[str]:
    if not profiles:
        yield "profile: no kernel ran as machine code on the emulator"
        return
    yield "profile, in counts and not in time:"
    ranked = sorted(profiles, key=lambda profile: (-profile.bank_conflicts, profile.coalescing))
    yield from (f"  {text}" for text in first_few(list(map(_headline, ranked)), _MOST_KERNELS, " in the report"))

    every = [(profile, line) for profile in profiles for line in profile.lines]
    conflicting = sorted((each for each in every if each[1].bank_conflicts), key=lambda each: -each[1].bank_conflicts)
    wasteful = sorted(
        (each for each in every if each[1].wasted_cache_lines), key=lambda each: -each[1].wasted_cache_lines
    )
    worst = {
        "most bank conflicts:": [(profile, line.about_conflicts()) for profile, line in conflicting[:_MOST_LINES]],
        "worst coalescing:": [(each, line.about_coalescing(each.target)) for each, line in wasteful[:_MOST_LINES]],
    }
    for title, entries in worst.items():
        if entries:
            yield title
        for profile, (headline, *details) in entries:
            yield f"  {headline}, in {profile.kernel} on {profile.target}"
            yield from (f"  {detail}" for detail in details)
    yield from sorted({assumption for profile in profiles for assumption in profile.assumptions})
    yield from (f"{each.kernel} on {each.target}: {each.unmodelled}" for each in profiles if each.unmodelled)


def _headline(profile: Profile) -> str:
    counts = f"{profile.bank_conflicts:,} cycles of bank conflicts, coalescing {profile.coalescing:.2f}"
    return f"{profile.kernel} on {profile.target}: {counts}, occupancy {profile.residency}"


def _of_coverage(measures: Measures) -> Iterator[str]:
    files = {file: coverage for file, coverage in sorted(measures.coverage.items()) if coverage.all_lines()}
    if not files:
        yield "kernel coverage: no kernel with source lines was loaded on the emulator"
        return
    yield f"kernel coverage: {shares(list(files.values()))}"
    for file, coverage in files.items():
        yield f"  {file}: {shares([coverage])}"
        if missed := _runs_of_missed(coverage.all_lines()):
            yield f"    never run: {', '.join(missed)}"
        if one_sided := [branch for branch in coverage.all_branches() if branch.lack]:
            numbers = dict.fromkeys(str(branch.line) for branch in one_sided)
            yield f"    branches that went {one_sided[0].lack}: {', '.join(numbers)}"


def shares(files: list[FileCoverage]) -> str:
    counts = {
        "lines": [lanes for coverage in files for lanes in coverage.all_lines().values()],
        "branches": [lanes for coverage in files for branch in coverage.all_branches() for lanes in branch.ways],
    }
    hits = {what: (sum(map(bool, lanes)), len(lanes)) for what, lanes in counts.items() if lanes}
    return ", ".join(f"{hit:,} of {all:,} {what} ({100 * hit // all}%)" for what, (hit, all) in hits.items())


def _runs_of_missed(lines: dict[int, int]) -> list[str]:
    runs = [list(run) for has_run, run in itertools.groupby(lines, lambda line: lines[line] > 0) if not has_run]
    return [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
