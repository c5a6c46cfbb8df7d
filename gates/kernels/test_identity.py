"""The engines give the same bytes, or the same refusal."""

import pytest

from pytest_rocke.checks.lowering import HIP, identical
from pytest_rocke.plugin.summary import count

pytestmark = pytest.mark.rocke(needs=["cpp"], builds="kernel")


def test_engines_emit_identical_llvm(request, rival_engines, case, flavor):
    lowered = identical(rival_engines, case, flavor)
    count(request.node, "compared between engines", "refusals" if lowered.refusal else "LLVM")


def test_engines_emit_identical_hip(request, rival_engines, case):
    lowered = identical(rival_engines, case, HIP)
    count(request.node, "compared between engines", "refusals" if lowered.refusal else "HIP")
