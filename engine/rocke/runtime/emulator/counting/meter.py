"""Add up what the launches of one kernel count. That takes the same memory however long they run."""

import dataclasses
import functools
import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rocke.data.executor.counters import Sample, Tally
from rocke.data.executor.findings import Outcome
from rocke.data.executor.machine import MAX_LANES
from rocke.toolchain import hip_flags
from rocke.toolchain.code_object import Resources

from ...errors import KernelFault
from ...launch import Launch
from ...measures import FileCoverage, KernelMeasures, Mark, Measures, Profile
from ..program.places import TEXT, Location
from .jitted import kernels_in
from .origins import Fork, Function, MachineOrigins, origins_of, witnesses
from .probes import Probes
from .profiling import Profiling, residency_of

if TYPE_CHECKING:
    from ..device import EmulatedKernel

_CONTEXT = 4  # lines of source that are kept on each side of one with code
_LONGEST_LINE = 400


class Plan:
    """A kernel with probes, and what each stands for. Nothing is worked out before it is needed."""

    def __init__(self, loaded: "EmulatedKernel", counts_accesses: bool) -> None:
        self.loaded = loaded
        self.counts_accesses = counts_accesses
        self.probes = Probes(loaded.kernel, loaded.device.arch, counts_accesses)
        self.origins = origins_of(loaded.kernel, loaded.listing, self.probes)

    @functools.cached_property
    def program(self) -> Any:
        return self.loaded.program_with(self.probes.all)

    @functools.cached_property
    def lines(self) -> dict[Location, set[tuple[int, Tally]]]:
        """The tallies that show each line to have run. Where there are none, nobody can tell."""
        parts = defaultdict(list)
        for part in self.origins.parts():
            for frame in part.frames:
                parts[frame].append(part)
        return {
            line: {(part.row, Tally.LANES if part.needs_lanes else Tally.WAVES) for part in witnesses(its_parts)}
            for line, its_parts in parts.items()
        }

    @functools.cached_property
    def forks(self) -> list[Fork]:
        return list(self.origins.forks())

    @functools.cached_property
    def functions(self) -> list[Function]:
        return [function for function in (*self.origins.functions(), *self._triton_kernels()) if function.lines]

    def _triton_kernels(self) -> Iterator[Function]:
        for file in sorted({file for file, _ in self.lines if file.endswith(".py")}):
            for span, statements in kernels_in("".join(self._source(file))):
                is_this = any((file, line) in self.lines for line in span)
                yield Function([Location(file, line) for line in statements], is_this)

    @functools.cached_property
    def _strings(self) -> dict[str, tuple[str, str]]:
        """The sources that were given as strings, each with a name that tells it from others of its kind."""
        found = {}
        for file in {location.file for location in self.lines if self.loaded.listing.is_string(location.file)}:
            text = "\n".join(self._source(file))
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
            found[file] = f"kernel-{digest}.{'ll' if file == TEXT else file.rpartition('.')[2]}", text
        return found

    def _source(self, file: str) -> Sequence[str]:
        """Without the flags that a string carries, so that its builds count as one source."""
        listing = self.loaded.listing
        if listing.is_string(file):
            return hip_flags.detach("\n".join(listing.lines(file))).split("\n")
        return listing.lines(file)

    def name_of(self, file: str) -> str:
        return self._strings[file][0] if file in self._strings else file

    def outline(self, further: Iterable[Location] = ()) -> tuple[Measures, KernelMeasures]:
        """The kernel and its source, with no counts."""
        kernel = KernelMeasures(self.loaded.signature.name)
        measures = Measures({kernel.name: [kernel]}, texts=dict(self._strings.values()))
        files = defaultdict(list)
        for file, line in sorted({*self.lines, *further}):
            files[file].append(line)
        for file, lines in files.items():
            text = self._source(file)
            near = {line + distance for line in lines for distance in range(-_CONTEXT, _CONTEXT + 1)}
            kept = {line: text[line - 1].rstrip()[:_LONGEST_LINE] for line in sorted(near) if 0 < line <= len(text)}
            kernel.lines[self.name_of(file)] = lines
            measures.sources[self.name_of(file)] = kept
        return measures, kernel

    def marked(self, fault: KernelFault) -> Measures:
        faults = [fault, *fault.others]
        measures, kernel = self.outline(Location(each.file, each.line) for each in faults)
        kernel.faults = [Mark(self.name_of(each.file), each.line, each.kind, str(each)) for each in faults]
        return measures


class Meter:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._lock = threading.Lock()
        self._tallies = np.zeros((len(plan.probes.all), len(Tally)), np.uint64)
        self._samples = np.zeros((len(plan.probes.with_rule), Sample.ADDRESSES + MAX_LANES), np.uint64)
        self._shapes: set[tuple[int, int]] = set()  # the threads and the dynamic LDS of launches
        self._ways = 0
        self.launches = 0

    def add(self, outcome: Outcome, launch: Launch) -> None:
        width, height, depth = launch.block
        with self._lock:
            self.launches += 1
            self._shapes.add((width * height * depth, launch.dynamic_lds))
            self._tallies += np.ndarray(self._tallies.shape, np.uint64, outcome.tallies)
            if outcome.samples:
                kept = self._samples
                new = np.ndarray(self._samples.shape, np.uint64, outcome.samples)
                is_worse = new[:, Sample.RANK] > kept[:, Sample.RANK]
                kept[is_worse, Sample.LANES :] = new[is_worse, Sample.LANES :]
                np.maximum(kept[:, : Sample.LANES], new[:, : Sample.LANES], out=kept[:, : Sample.LANES])

    def has_news(self) -> bool:
        """Whether a stretch has run, or a branch has gone some way, for the first time since this was last asked."""
        lanes, chosen = self._tallies[:, Tally.LANES], self._tallies[:, Tally.CHOSEN]
        known = self._ways
        self._ways |= int.from_bytes(np.packbits([lanes > chosen, chosen > 0]).tobytes())
        return self._ways != known

    def profile(self) -> Profile:
        loaded, origins = self.plan.loaded, self.plan.origins
        assert isinstance(origins, MachineOrigins)
        counted = Profiling(origins, loaded.listing, self._tallies.tolist(), self._samples.tolist())
        least = min((residency_of(origins, *shape) for shape in self._shapes), key=dataclasses.astuple)
        name = loaded.signature.name
        arch = loaded.device.arch
        used = Resources.of(origins.code.image.kernels[loaded.kernel.symbol].record)
        return Profile(name, arch, least, self.launches, counted.lines(), counted.assumptions(), used._asdict())

    def take(self) -> Measures:
        """What its device asks for, of the launches since the last call."""
        plan = self.plan
        device = self.plan.loaded.device
        measures, kernel = plan.outline()
        with self._lock:
            if device.profiles and self.launches and plan.counts_accesses:
                profile = kernel.profiles[device.arch] = self.profile()
                for line in profile.lines:
                    line.file = plan.name_of(line.file)
            elif device.profiles and self.launches:
                measures.gaps.append(f"no profile of {kernel.name}: it was told to run at the level 'ir'")
            if device.covers and plan.lines:
                measures.coverage = self._coverage()
            elif device.covers:
                measures.gaps.append(f"no coverage of {kernel.name}: its code has no source lines; compile it with -g")
            self._tallies[:] = 0
            self._samples[:] = 0
            self.launches = 0
            self._shapes.clear()
        return measures

    def _coverage(self) -> dict[str, FileCoverage]:
        plan = self.plan
        tallies = self._tallies.tolist()
        files: dict[str, FileCoverage] = defaultdict(FileCoverage)
        for (file, line), shown_by in plan.lines.items():
            if shown_by:
                files[file].add_line(line, max(tallies[row][column] for row, column in shown_by))
        for (file, line), number, row in plan.forks:
            lanes, chosen = tallies[row][Tally.LANES], tallies[row][Tally.CHOSEN]
            files[file].add_branch(line, number, (chosen, lanes - chosen))
        for locations, is_called in plan.functions:
            file = locations[0].file
            lines = sorted({each.line for each in locations if each.file == file})
            files[file].add_function(lines[0], [] if is_called else lines)
        return {plan.name_of(file): coverage for file, coverage in files.items()}
