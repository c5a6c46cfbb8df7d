"""The bundled library is large, free of padding, and guarded throughout."""

from collections import defaultdict
from pathlib import Path

import pytest

from rocke import Family, instances, lower_kernel_to_llvm

FAMILIES = [value for value in vars(instances).values() if isinstance(value, Family)]
CASES = [case for family in FAMILIES for case in family.cases]


def twins(cases):
    """Groups of cases with the same target and text. A kernel's name is no part of what it does."""
    groups = defaultdict(list)
    for case in cases:
        # Built anew, as `case.kernel` would keep a thousand kernels alive.
        kernel = case.family.build(case.arch, **case.config)
        kernel.name = "kernel"
        groups[case.arch, lower_kernel_to_llvm(kernel, arch=case.arch, llvm_flavor="llvm23")].append(case.id)
    return [group for group in groups.values() if len(group) > 1]


def test_the_library_has_at_least_50_families_and_1800_cases():
    assert len({family.name for family in FAMILIES}) >= 50
    assert len(CASES) >= 1800


def test_no_two_cases_have_the_same_target_and_text():
    assert twins(CASES) == []


def test_a_config_that_only_renames_its_kernel_is_a_twin():
    def build(arch, name):
        kernel = instances.TRANSPOSE.build(arch, dtype="f32", side=32)
        kernel.name = name
        return kernel

    padded = Family("padded", build, archs=["gfx942"], configs=[{"name": "one"}, {"name": "other"}])
    assert twins(padded.cases) == [["padded-gfx942-name_one", "padded-gfx942-name_other"]]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_family_has_a_check_and_a_budget_with_no_spills(family):
    assert family.check
    assert family.budget["scratch_bytes"] == 0
    # That one's budget says why. Its scalars are kept in a vector register, and not in memory.
    assert family.budget["spills"] == (8 if family is instances.UNIFIED_ATTENTION_3D else 0)
    assert family.budget["vgprs"] <= 256
    assert {"bank_conflicts", "min_coalescing", "min_occupancy"} <= family.budget.keys()


@pytest.mark.parametrize(("family", "keyword"), [(instances.POOLING, "mode"), (instances.ROTARY, "pairs")])
def test_a_misspelt_choice_does_not_build_another_function(family, keyword):
    with pytest.raises(ValueError, match=f"unknown {keyword} 'avg'"):
        family.build("gfx942", **family.cases[0].config | {keyword: "avg"})


def test_the_goldens_stay_under_5_mb():
    files = (Path(__file__).parents[2] / "goldens").rglob("*.golden")
    assert 0 < sum(file.stat().st_size for file in files) < 5_000_000
