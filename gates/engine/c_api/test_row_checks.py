"""Every check of every entry refuses through the C API as it does through Python. The calls are mutated samples."""

import itertools

import pytest

from pytest_rocke.plugin.summary import count
from rocke import I32, PtrType
from rocke.core.facts import Facts
from rocke.core.signature import resolve
from rocke.data.ops import OPS, PARAMETER

from .calls import RESULT_TYPES, VALUES, Twins, examples, mutations
from .library import outcome
from .replay import assert_alike

pytestmark = pytest.mark.rocke(needs=["cpp"])


@pytest.fixture
def reached(monkeypatch):
    """The entries' refusals that Python has made, in order."""
    refusals = []
    refusal = Facts.refusal
    monkeypatch.setattr(Facts, "refusal", lambda facts, refuse: refusals.append(refuse) or refusal(facts, refuse))
    resolve.cache_clear()
    return refusals


def unreached(row, reached):
    return {form.outcome for form in row.checks + row.variadic_checks}.difference(reached)


def mutate_until_refused_by_every_check(row, samples, reached):
    """The samples are mutated, and then a call for each refusal so far."""
    pending = list(samples)
    seen = set()
    for start in pending:
        twins = Twins()
        for call in mutations(row, start):
            status, _ = twins.call(call)
            if status and reached and reached[-1] not in seen:
                seen.add(reached[-1])
                pending.append(call)
        assert_alike(twins.c, twins.python.kernel)
        if not unreached(row, reached):
            return
    pytest.fail(f"no mutation reaches these checks of {row.name}: {unreached(row, reached)}")


@pytest.mark.parametrize("name", OPS)
def test_a_rows_checks_refuse_alike(request, reached, name):
    mutate_until_refused_by_every_check(OPS[name], examples()[name], reached)
    count(request.node, "through the C API", "rows with every check reached")


def test_each_kind_of_matrix_row_refuses_alike(reached):
    kinds = {}
    for call in examples()["tile.mma"]:
        row = OPS["tile.mma"].variants.row(call.attrs["op_id"])
        kinds.setdefault(tuple(test.fact for form in row.checks for test in form.guard), (row, [call]))
    for row, samples in kinds.values():
        reached.clear()
        mutate_until_refused_by_every_check(row, samples, reached)


def test_a_parameters_checks_refuse_alike(reached):
    twins = Twins()
    keys = PARAMETER.attributes
    settings = [
        *({key: value} for key in keys for value in (*VALUES, "constant")),
        *(dict.fromkeys(pair, value) for pair in itertools.combinations(keys, 2) for value in (1, True)),
    ]
    calls = [*((t, {}) for t in RESULT_TYPES), *itertools.product((I32, PtrType(I32, "global")), settings)]
    for index, (t, attrs) in enumerate(calls):
        assert outcome(twins.c.param, f"p{index}", t, **attrs) == outcome(twins.python.param, f"p{index}", t, **attrs)
    assert not unreached(PARAMETER, reached)
    assert_alike(twins.c, twins.python.kernel)
