"""What the committed baselines say, against facts of the hardware, and how lowering quotes them."""

import copy

import pytest

from pytest_rocke.checks.arch_domain import claims, floor, records
from pytest_rocke.checks.arch_domain.uses import every_use
from pytest_rocke.checks.catalog.probes import Issue, probe
from rocke import ArchDomainError, ArchDomainWarning
from rocke.core.arch import domain
from rocke.core.lowering.templates import absence, facts_for
from rocke.data.matrix import ROWS_BY_ID

MFMA = "mfma.f32.16x16x16f16"


@pytest.mark.parametrize(
    ("flavor", "key", "arch", "status"),
    [
        ("llvm22", "workitem.x", "gfx11-generic", "ok"),
        ("llvm22", MFMA, "gfx908", "ok"),
        ("llvm22", MFMA, "gfx1100", "arch_absent"),  # links if the result is dead
        ("llvm23", "permlane64", "gfx942", "toolchain_crash"),  # links if the operand is uniform
        ("llvm20", "raw.ptr.buffer.load.lds", "gfx942", "ok"),
        ("llvm20", "raw.ptr.buffer.load.lds of more than 4 bytes", "gfx942", "arch_absent"),
        ("llvm22", "asyncmark", "gfx950", "name_absent"),
        ("llvm23", "asyncmark", "gfx950", "ok"),
        ("llvm20", "workitem.x", "gfx1250", "target_unsupported"),
    ],
)
def test_cells(flavor, key, arch, status):
    cell = domain.load(flavor).lookup(key, arch)
    assert (cell.status, cell.verified_on, cell.evidence is None) == (status, flavor, status == "ok")
    assert domain.is_negative(cell.status) == (status == "arch_absent")


def test_what_was_not_measured_is_none():
    baseline = domain.load("llvm20")
    assert domain.load("llvm24") is baseline.lookup("nothing", "gfx942") is baseline.lookup(MFMA, "gfx9999") is None
    assert [baseline.accepts_processor(arch) for arch in ("gfx950", "gfx1250", "gfx9999")] == [True, False, False]
    assert baseline.lookup("global.load.lds of more than 4 bytes", "gfx950").probe_imm == 12


def test_the_files_are_laid_out_as_the_command_writes_them(tmp_path):
    records.write(tmp_path / "again", records.read(domain.path_of("llvm22")))
    assert (tmp_path / "again").read_bytes() == domain.path_of("llvm22").read_bytes()


def test_every_key_that_an_error_can_name_is_in_the_baseline():
    found = (absence(facts_for(use, "llvm", arch, "llvm23")) for use in every_use() for arch in ("gfx908", "gfx1250"))
    named = {each.key for each in found if each}
    assert len(named) > 150 and named <= set(domain.load("llvm23").keys())


@pytest.mark.rocke(flavors=["llvm22", "llvm24"])
def test_an_error_quotes_the_compiler(engine, flavor, monkeypatch):
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "error")
    assert domain.mode() == "error"
    with pytest.raises(ArchDomainError) as caught:
        engine.lower_llvm(probe([Issue(ROWS_BY_ID["mfma_f32_16x16x16f16"])]), arch="gfx1100", flavor=flavor)
    expected = {"llvm22": f"Cannot select: intrinsic %llvm.amdgcn.{MFMA}", "llvm24": "no measurement at llvm24"}
    assert caught.value.key == MFMA and expected[flavor] in caught.value.evidence


def test_a_warning_knows_its_waiver(engine, monkeypatch):
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "warn")
    kernel = probe([Issue(ROWS_BY_ID["swmmac_f32_16x16x32_f16_w32"])])
    with pytest.warns(ArchDomainWarning) as caught:
        for flavor in ("llvm22", "llvm23"):
            engine.lower_llvm(kernel, arch="gfx1250", flavor=flavor)
    assert [each.message.waived for each in caught] == [False, True]
    assert "no hardware has confirmed it" in caught[1].message.evidence


def findings(change, waivers={}):  # noqa: B006
    baseline = copy.deepcopy(domain.load("llvm22").document)
    change(baseline["keys"])
    return list(claims.findings(baseline, domain.waivers() | waivers))


def setting(key, arch, status):
    return lambda keys: keys[key][arch].update(status=status, evidence="planted")


@pytest.mark.parametrize(
    ("key", "arch", "status", "line"),
    [
        (MFMA, "gfx950", "arch_absent", f"mma emits {MFMA} for gfx950, but it is arch_absent (planted)"),
        (MFMA, "gfx1103", "ok", f"{MFMA} links for gfx1103, but mma is refused there"),
        (
            "perm",
            "gfx908",
            "name_absent",
            "perm_b32 and byte_perm emits perm for gfx908, but it is name_absent (planted)",
        ),
        ("asyncmark", "gfx950", "ok", "asyncmark links for gfx950, but asyncmark is refused there"),
    ],
)
def test_a_disagreement_either_way_is_a_finding_unless_it_is_waived_with_a_reason(key, arch, status, line):
    change = setting(key, arch, status)
    assert findings(change) == findings(change, {(key, arch, "llvm22"): " "}) == [line]
    assert findings(change, {(key, arch, "llvm23"): "another flavor"}) == [line]
    assert findings(change, {(key, arch, "llvm22"): "a reason"}) == []


def test_a_needless_waiver_and_an_unmeasured_key_are_findings():
    lines = findings(lambda keys: keys.pop("perm"), {(MFMA, "gfx942", "llvm22"): "a reason"})
    pytest.LineMatcher(lines).fnmatch_lines(["keys: perm is absent in the baseline*--prune`", "*is not needed*"])


def test_each_transition_is_as_the_floor_demands():
    assert len(floor.TRANSITIONS) == 49
    for (before, after), outcome in floor.TRANSITIONS.items():
        fails = "probe_error" in (before, after) or before == "ok" != after
        assert (outcome in floor.FAILING) == fails, (before, after)
        if not fails:
            assert (outcome == floor.NO_DATA) == (after in domain.NO_DATA_STATUSES)
            assert (outcome == floor.GAIN) == (before != "ok" == after)
