"""Each engine's text, or expected refusal, is the one that was reviewed."""

import pytest

from pytest_rocke.checks.lowering import HIP, built, lower
from pytest_rocke.checks.sources import to_pin


def test_llvm_matches_its_golden(case, flavor, engine, golden):
    golden.check_case(case, flavor, lambda flavor: lower(engine, case, flavor).text)


def test_hip_matches_its_golden(case, engine, golden):
    golden.check_case(case, HIP, lambda flavor: lower(engine, case, flavor).text)


@pytest.mark.rocke(builds=["hip", "llvm"])
def test_source_matches_its_golden(case, golden):
    built(case)
    golden.check(to_pin(case), name=case.id)
