"""Each engine's text, or expected refusal, is the one that was reviewed."""

from pytest_rocke.lowering import HIP, lower


def test_llvm_matches_its_golden(case, flavor, engine, golden):
    golden.check_case(case, flavor, lambda flavor: lower(engine, case, flavor).text)


def test_hip_matches_its_golden(case, engine, golden):
    golden.check_case(case, HIP, lambda flavor: lower(engine, case, flavor).text)
