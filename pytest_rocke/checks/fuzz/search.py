"""The kinds of case, and the search through them: Hypothesis draws recipes, and shrinks one that fails."""

import contextlib
import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import hypothesis
from hypothesis import strategies

from pytest_rocke.checks.choices import SIZE, Choices
from pytest_rocke.checks.lowering import HIP
from rocke.core.ir_serialize import serialize

from . import checks
from .checks import Sample
from .kernels import random_kernel
from .modelled_kernels import modelled_kernel
from .mutants import mutated, single_op
from .worker import Answer, Check, Worker

Place = tuple[str, str]  # a target and a flavor

BATCH = 100  # Hypothesis remembers every case of one run
SHRINK_SECONDS = 60

_STEP = strategies.binary(min_size=SIZE, max_size=SIZE)


def _steps(most: int, element: strategies.SearchStrategy[Any] = _STEP) -> strategies.SearchStrategy[list[Any]]:
    return strategies.lists(element, min_size=1, max_size=most)


# One list would be short; a list of lists is long, and still shrinks by dropping any step.
_KERNELS = strategies.tuples(_STEP, _steps(8, _steps(8)))
_MUTANTS = strategies.tuples(_STEP, strategies.lists(_STEP, min_size=12, max_size=24))


def _kernels(places: Sequence[Place], start: bytes, steps: list[list[bytes]]) -> Iterator[Sample]:
    arch, flavor = Choices(start).pick(places)
    yield Sample(serialize(random_kernel(itertools.chain(*steps), arch, flavor)), arch, flavor)


def _modelled_kernels(places: Sequence[Place], start: bytes, steps: list[list[bytes]]) -> Iterator[Sample]:
    arch, flavor = Choices(start).pick(places)
    kernel, outputs = modelled_kernel(itertools.chain(*steps), arch, flavor)
    if outputs:
        yield Sample(serialize(kernel), arch, flavor, tuple((name, array.tobytes()) for name, array in outputs.items()))


def _mutants(places: Sequence[Place], start: bytes, steps: list[bytes]) -> Iterator[Sample]:
    """One for each step, all of one original, which costs more to make than a mutant does to check."""
    choices = Choices(start)
    if choices.one_in(10):
        recipe = [hashlib.sha256(start + bytes(number)).digest() for number in range(choices.below(5))]
        original = serialize(random_kernel(recipe, *places[0]))
    else:
        original = serialize(single_op(choices))
    for choices in map(Choices, steps):
        arch, flavor = choices.pick(places)
        yield Sample(mutated(original, choices), arch, HIP if choices.one_in(3) else flavor)


class Kind(NamedTuple):
    share: int  # of every 1000 cases; the dearer a kind, the fewer
    recipes: strategies.SearchStrategy[tuple[bytes, list[Any]]]
    samples: Callable[[Sequence[Place], bytes, list[Any]], Iterator[Sample]]
    check: Check
    needs_compiler: bool = False


KINDS = {
    "mutants": Kind(965, _MUTANTS, _mutants, checks.check_mutant),
    "bytes": Kind(18, _KERNELS, _kernels, checks.check_bytes),
    "passes": Kind(5, _KERNELS, _kernels, checks.check_passes),
    "numbers": Kind(5, _KERNELS, _kernels, checks.check_numbers, needs_compiler=True),
    "compiles": Kind(2, _KERNELS, _kernels, checks.check_compiles, needs_compiler=True),
    "machine": Kind(5, _KERNELS, _modelled_kernels, checks.check_machine_code, needs_compiler=True),
}


class Failure(NamedTuple):
    sample: Sample
    answer: Answer


class _FoundError(Exception):
    pass


class _OutOfTime(BaseException):
    """Ends shrinking. Hypothesis would take an Exception for one more failure."""


class Search:
    """Cases of one kind. `held` counts them by how they held, and `failure` is the smallest that did not."""

    def __init__(self, kind: Kind, places: Sequence[Place], worker: Worker) -> None:
        self.kind = kind
        self.places = places
        self.worker = worker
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
                max_examples=min(BATCH, left + 10),
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
                report_multiple_bugs=False,
                suppress_health_check=list(hypothesis.HealthCheck),
                verbosity=hypothesis.Verbosity.quiet,
            )
            @hypothesis.given(self.kind.recipes)
            def holds(recipe: tuple[bytes, list[Any]]) -> None:
                for sample in self.kind.samples(self.places, *recipe) if self.held.total() < cases else ():
                    if self.held.total() < cases and self._fails(sample, advance):
                        raise _FoundError

            with contextlib.suppress(_FoundError, _OutOfTime):
                holds()

    def _fails(self, sample: Sample, advance: Callable[[], None]) -> bool:
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        if hash(sample) not in self._seen:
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
