"""The tuned families stay free of bank conflicts, and the gate says where one comes back."""

import pytest

from rocke import instances
from rocke.helpers import tiling
from rocke.runtime import open_device
from tests.plugin.project import Project

TUNED = ("gemm", "transpose", "attention", "mla", "kda", "decode", "experts", "convolution")


def test_the_transposes_gemms_and_attentions_may_have_no_conflict():
    families = (getattr(instances, name) for name in instances.__all__)
    tuned = [family for family in families if any(word in family.name for word in TUNED)]
    assert len(tuned) > 20
    assert [family.name for family in tuned if family.budget["bank_conflicts"]] == []


@pytest.mark.rocke(needs=["machine_code", "llvm22"])
def test_a_gemm_without_its_swizzle_turns_the_gate_red_at_its_lines(pytester, monkeypatch):
    project = Project(pytester, monkeypatch)
    project.families("from rocke.instances import GEMM_UNIVERSAL")
    options = "--rocke-arch=gfx942", "--rocke-flavor=llvm22"
    only = "keeps_its_budget and dtype_f16 and bias_relu"
    project.gates(*options, only=only).stdout.fnmatch_lines(["within budget: 1 profiles"])
    monkeypatch.setattr(tiling, "conflict_free_swizzle", lambda *arguments: tiling.RowSwizzle(()))
    project.gates(*options, only=only, status=1).stdout.fnmatch_lines(
        [
            "gemm_universal-gfx942-* is over its budget: bank_conflicts *, where the budget is 0",
            "*loaders.py:*: * LDS cycles lost to bank conflicts",
            "    return t.load_fragment(*",
            "    8-way in ds_read*: lanes 0 and 2 collide in bank *",
        ]
    )


@pytest.mark.rocke(needs=["emulator"])
@pytest.mark.parametrize("lds_pad", [1, 2, 6])
def test_a_padding_that_cuts_vectors_still_transposes(lds_pad):
    family, config = instances.TRANSPOSE2D, {"tile_m": 32, "tile_n": 64, "vec": 8, "lds_pad": lds_pad}
    family.check(open_device("gfx950", "emulator").load(family.build("gfx950", **config)), "gfx950", **config)
