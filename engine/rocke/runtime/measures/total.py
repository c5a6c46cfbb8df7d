"""All that some launches measured, with the source that a report needs to show it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from typing import Any, cast

from .coverage import FileCoverage
from .profile import Profile


@dataclass(frozen=True)
class Mark:
    """A fault, at its line."""

    file: str
    line: int
    kind: str
    report: str


@dataclass
class KernelMeasures:
    name: str
    lines: dict[str, list[int]] = field(default_factory=dict)  # that have code, in each file
    profiles: dict[str, Profile] = field(default_factory=dict)  # by target
    faults: list[Mark] = field(default_factory=list)  # one of each kind for a line

    def is_same(self, other: KernelMeasures) -> bool:
        """Its builds for other targets and configs count as the same kernel, but not its namesakes in other files."""
        return self.lines.keys() == other.lines.keys() or not self.lines.keys().isdisjoint(other.lines)

    def add(self, other: KernelMeasures) -> None:
        for file, lines in other.lines.items():
            self.lines[file] = sorted({*self.lines.get(file, ()), *lines})
        for target, profile in other.profiles.items():
            self.profiles.setdefault(target, Profile(self.name, target, profile.residency)).add(profile)
        faults = sorted([*self.faults, *other.faults], key=lambda mark: mark.report)
        self.faults = list({(mark.file, mark.line, mark.kind): mark for mark in faults}.values())


@dataclass
class Measures:
    kernels: dict[str, list[KernelMeasures]] = field(default_factory=dict)  # by name
    coverage: dict[str, FileCoverage] = field(default_factory=dict)
    sources: dict[str, dict[int, str]] = field(default_factory=dict)  # the lines in and around kernels
    texts: dict[str, str] = field(default_factory=dict)  # the whole of each source that was given as a string
    gaps: list[str] = field(default_factory=list)  # what could not be measured

    def add(self, other: Measures) -> None:
        for kernel in other.all_kernels():
            namesakes = self.kernels.setdefault(kernel.name, [])
            if not any(map(kernel.is_same, namesakes)):
                namesakes.append(KernelMeasures(kernel.name, {file: [] for file in kernel.lines}))
            next(filter(kernel.is_same, namesakes)).add(kernel)
        for file, coverage in other.coverage.items():
            self.coverage.setdefault(file, FileCoverage()).add(coverage)
        for file, lines in other.sources.items():
            self.sources.setdefault(file, {}).update(lines)
        self.texts.update(other.texts)
        self.gaps = sorted({*self.gaps, *other.gaps})

    def as_plain(self) -> dict[str, Any]:
        """For JSON. What is empty or zero is left out wherever that is the default."""
        return cast(dict[str, Any], _plain(self))

    def all_kernels(self) -> Iterator[KernelMeasures]:
        for _, namesakes in sorted(self.kernels.items()):
            yield from sorted(namesakes, key=lambda kernel: sorted(kernel.lines))

    def profiles(self) -> list[Profile]:
        return [profile for kernel in self.all_kernels() for _, profile in sorted(kernel.profiles.items())]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        needed = (
            each
            for each in fields(value)
            if getattr(value, each.name) or each.default is each.default_factory is MISSING
        )
        return {each.name: _plain(getattr(value, each.name)) for each in needed}
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
