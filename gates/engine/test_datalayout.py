"""Each flavor's datalayout is its real compiler's. A compiler would replace a wrong one in silence."""

import pytest

from pytest_rocke.checks.lowering import Finding
from pytest_rocke.plugin.summary import count
from rocke.data.targets import TARGETS
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError, datalayout
from rocke.toolchain.vendor import find_amd_llvm


def assert_no_drift(item, compiler):
    if compiler.missing:
        raise MissingRequirement(compiler.flavor, f"the datalayout is unverified: {compiler.missing}")
    archs_of = {}
    for arch in TARGETS:
        try:
            archs_of.setdefault(compiler.datalayout(arch), []).append(arch)
        except CompileError as error:
            if error.verdict.status != "cannot_judge":
                raise
    if not archs_of:
        raise Finding(f"{compiler.description} knows none of the targets", "no target")
    for layout, archs in archs_of.items():
        drift = datalayout.compare(compiler.flavor, layout, compiler.major)
        if drift.unexpected:
            headline = f"the datalayout of {compiler.flavor} is not that of {compiler.description}"
            raise Finding("\n".join([headline, *drift.unexpected, f"on {', '.join(archs)}"]), headline)
        count(item, "datalayouts", f"with a known difference ({drift.known})" if drift.known else "equal")


def test_datalayout_is_the_compilers(request, toolchain):
    assert_no_drift(request.node, toolchain)


@pytest.mark.rocke(flavors=["llvm22"], needs=["amd_llvm"])
def test_datalayout_is_that_of_amds_llvm(request, flavor):
    assert_no_drift(request.node, find_amd_llvm())
