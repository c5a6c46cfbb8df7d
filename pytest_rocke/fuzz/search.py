"""The kinds of case, and the search through them: Hypothesis draws recipes, and shrinks one that fails."""

import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import hypothesis
from hypothesis import strategies

from pytest_rocke.lowering import HIP
from rocke.core.ir_serialize import serialize

from . import checks
from .checks import Sample
from .choices import SIZE, Choices
from .kernels import random_kernel
from .mutants import mutated, single_op
from .worker import Answer, Check, Worker

Place = tuple[str, str]  # a target and a flavor

BATCH = 1000  # Hypothesis remembers every case of one run
SHRINK_SECONDS = 60

_STEP = strategies.binary(min_size=SIZE, max_size=SIZE)


def _steps(most: int, element: strategies.SearchStrategy[Any] = _STEP) -> strategies.SearchStrategy[list[Any]]:
    return strategies.lists(element, min_size=1, max_size=most)


# One list would be short; a list of lists is long, and still shrinks by dropping any step.
_KERNELS = strategies.tuples(_STEP, _steps(8, _steps(8)))
_MUTANTS = strategies.tuples(_STEP, _steps(4))


def _kernel(places: Sequence[Place], start: bytes, steps: list[list[bytes]]) -> Sample:
    arch, flavor = Choices(start).pick(places)
    return Sample(serialize(random_kernel(itertools.chain(*steps), arch, flavor)), arch, flavor)


def _mutant(places: Sequence[Place], start: bytes, steps: list[bytes]) -> Sample:
    choices = Choices(start)
    arch, flavor = choices.pick(places)
    lowered_to = HIP if choices.one_in(3) else flavor
    if choices.one_in(6):
        kernel, edits = random_kernel(steps[1:], arch, flavor), steps[:1]
    else:
        kernel, edits = single_op(choices), steps[: choices.pick([0, 1, 1, 1, 2, 4])]
    return Sample(mutated(kernel, edits), arch, lowered_to)


class Kind(NamedTuple):
    share: int  # of every 1000 cases; the dearer a kind, the fewer
    recipes: strategies.SearchStrategy[tuple[bytes, list[Any]]]
    sample: Callable[[Sequence[Place], bytes, list[Any]], Sample]
    check: Check
    needs_compiler: bool = False


KINDS = {
    "mutants": Kind(925, _MUTANTS, _mutant, checks.check_mutant),
    "bytes": Kind(50, _KERNELS, _kernel, checks.check_bytes),
    "passes": Kind(12, _KERNELS, _kernel, checks.check_passes),
    "numbers": Kind(10, _KERNELS, _kernel, checks.check_numbers, needs_compiler=True),
    "compiles": Kind(3, _KERNELS, _kernel, checks.check_compiles, needs_compiler=True),
}


class Failure(NamedTuple):
    sample: Sample
    answer: Answer


class _FoundError(Exception):
    pass


class Search:
    """Cases of one kind. `held` counts them by how they held, and `failure` is the smallest that did not."""

    def __init__(self, kind: Kind, places: Sequence[Place], worker: Worker) -> None:
        self.kind, self.places, self.worker = kind, places, worker
        self.held: Counter[str] = Counter()
        self.failure: Failure | None = None
        self._seen: set[int] = set()
        self._failing: dict[Sample, Answer] = {}
        self._deadline = float("inf")

    def run(self, cases: int, seed: int, advance: Callable[[], None]) -> None:
        """Go on until so many different samples have held, or one has failed and been shrunk."""
        for batch in itertools.count():
            if self.failure or (left := cases - self.held.total()) <= 0:
                return

            @hypothesis.seed(f"{seed} {batch}")
            @hypothesis.settings(
                hypothesis.settings.get_profile("default"),
                max_examples=min(BATCH, 2 * left + 10),
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
                report_multiple_bugs=False,
                suppress_health_check=list(hypothesis.HealthCheck),
                verbosity=hypothesis.Verbosity.quiet,
            )
            @hypothesis.given(self.kind.recipes)
            def holds(recipe: tuple[bytes, list[Any]]) -> None:
                if self.held.total() < cases and self._fails(self.kind.sample(self.places, *recipe), advance):
                    raise _FoundError

            with contextlib.suppress(_FoundError):
                holds()

    def _fails(self, sample: Sample, advance: Callable[[], None]) -> bool:
        if hash(sample) not in self._seen and time.monotonic() < self._deadline:
            self._seen.add(hash(sample))
            answer = self.worker.ask(self.kind.check, sample)
            if answer.problem and (not self.failure or answer.label == self.failure.answer.label):
                self._failing[sample] = answer
                self._deadline = min(self._deadline, time.monotonic() + SHRINK_SECONDS)
            elif not self.failure:
                self.held[answer.label] += 1
                advance()
        if sample in self._failing and (not self.failure or len(sample.text) < len(self.failure.sample.text)):
            self.failure = Failure(sample, self._failing[sample])
        return sample in self._failing
