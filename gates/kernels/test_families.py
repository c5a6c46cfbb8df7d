"""The other gates have something to check."""

from pytest_rocke.checks.lowering import HIP, Finding
from pytest_rocke.plugin import axes, families
from rocke.data.flavors import FLAVORS


def test_every_family_has_a_case_that_lowers(pytestconfig):
    found = families.load(pytestconfig)
    problems = [] if found else [families.NO_CASES]
    for family in found:
        if not family.cases:
            problems.append(f"family {family.name!r} has no case: it needs a target and a config")
        elif all(case.refusal(flavor) for case in family.cases for flavor in FLAVORS):
            problems.append(f"family {family.name!r} is refused whole: no case lowers to LLVM at any flavor")
    if problems:
        raise Finding("\n".join(problems), "no case")


def test_the_selection_holds_a_text(request):
    flavors = [*axes.selected(request.node, "flavor"), HIP]
    if all(case.refusal(flavor) for case in axes.selected_cases(request.node) for flavor in flavors):
        raise Finding("no case lowers on the selected targets and flavors, so no text is compared", "no text")
