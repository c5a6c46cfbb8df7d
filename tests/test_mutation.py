"""The mutation score takes half an hour. This keeps its mutants and its arguments in step with the source."""

import functools

import pytest

from benchmarks.mutation import kernel_bugs, table_bugs
from benchmarks.mutation.mutant import EQUIVALENT
from pytest_rocke import SUITE

pytestmark = pytest.mark.rocke(needs=["source"])


class EveryLine:
    def __contains__(self, line):
        return True


@functools.cache
def mutants():
    return [*kernel_bugs.mutants(SUITE, EveryLine()), *table_bugs.mutants(SUITE)]


def test_there_are_mutants_of_every_kind_and_each_is_other_python():
    by_kind = {mutant.kind: mutant for mutant in mutants()}
    assert len(by_kind) == 13
    for mutant in by_kind.values():
        assert mutant.before != mutant.after
        compile(mutant.source, mutant.path, "exec")


def test_each_argument_is_about_a_mutant_that_exists():
    assert not EQUIVALENT.keys() - {mutant.name for mutant in mutants()}
