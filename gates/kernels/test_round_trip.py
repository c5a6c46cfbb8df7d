"""Serialized IR loses nothing."""

import pytest

from pytest_rocke.checks.lowering import HIP, assert_same, attempt
from pytest_rocke.plugin.summary import count
from rocke.core.ir_serialize import parse, serialize
from rocke.data.flavors import FLAVORS
from rocke.family import Case

LABELS = ("as built", "as parsed")


@pytest.mark.rocke(builds="kernel")
def test_round_trip_through_serialized_ir(request, one_engine, case):
    text = serialize(case.kernel)
    parsed = Case(case.family, case.arch, case.config)
    vars(parsed)["kernel"] = parse(text)
    assert_same(text, serialize(parsed.kernel), f"{case.id} serializes differently once parsed", LABELS)
    for flavor in (*FLAVORS, HIP):
        before, after = (attempt(one_engine, each, flavor).text for each in (case, parsed))
        assert_same(before, after, f"{case.id} lowers differently at {flavor} once parsed", LABELS)
    count(request.node, "round trips", "kernels")
