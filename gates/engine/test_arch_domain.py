"""The op table and the catalog agree with the measured baselines, and the compilers still do what those record."""

import random
import re

import pytest

from pytest_rocke.checks.arch_domain import claims, floor, measure, records
from pytest_rocke.checks.arch_domain.probes import intrinsics
from pytest_rocke.checks.lowering import Finding
from pytest_rocke.plugin import compilers
from pytest_rocke.plugin.summary import count
from rocke.core.arch import domain
from rocke.data.ops import OPS
from rocke.data.targets import TARGETS
from rocke.requirements import MissingRequirement
from rocke.toolchain import Cell, sweep
from rocke.toolchain.vendor import find_amd_llvm

SAMPLE = 8
# The release has these, so the op table allows them.
NOT_IN_AMDS_LLVM = {"wave.reduce.fadd", "wave.reduce.fmax"}


@pytest.fixture
def baseline(flavor):
    if not (loaded := domain.load(flavor)):
        raise MissingRequirement(flavor, floor.no_baseline(flavor))
    return loaded.document


def assert_none(what, lines):
    if lines := list(lines):
        raise Finding(floor.summary(what, lines), what)


def test_the_baseline_is_whole(baseline, flavor):
    assert_none(f"malformed records in the baseline of {flavor}", records.faults(baseline))
    assert_none(f"faulty probes in the baseline of {flavor}", records.probe_errors(baseline))
    assert (baseline["toolchain"]["flavor"], baseline["toolchain"]["arches"]) == (flavor, list(TARGETS))


def test_rows_and_catalog_agree_with_the_baseline(request, baseline, flavor):
    assert_none(f"disagreements with the baseline of {flavor}", claims.findings(baseline, domain.waivers()))
    count(request.node, "arch domain", "baselines that agree with the op table")


def test_every_intrinsic_of_the_op_table_has_a_probe():
    probed = "\n".join(probe.name for intrinsic in intrinsics().values() for probe in intrinsic.probes.values())
    templates = (form.outcome for row in OPS.values() for form in row.llvm if isinstance(form.outcome, str))
    # Up to the first placeholder or overload suffix: the op gates compile the overloads.
    stems = {stem for text in templates for stem in re.findall(r"@(llvm\.[\w.]+?)(?:\.(?:v\d+)?b?[fip]\d+)*[({]", text)}
    assert len(stems) > 100
    assert_none("intrinsics that no probe calls", sorted(stem for stem in stems if stem not in probed))


def assert_floor_holds(item, baseline, flavor, keys, arch):
    compiler = compilers.compiler(item.config, flavor)
    if reason := compiler.missing or floor.other_major(baseline, compiler):
        raise MissingRequirement(flavor, f"the arch domain is unvalidated: {reason}")
    today = measure.plan(compiler, [key for key in keys if key in intrinsics()], [arch])
    measure.measure(compiler, today)
    found = floor.changes(baseline, today)
    assert_none(f"{compiler.description} is below the baseline's floor", floor.failures(found))
    count(item, "arch domain", "targets and compilers that hold the floor")
    for outcome in (floor.GAIN, floor.BETTER):
        for _ in found[outcome]:
            count(item, "arch domain", "gains or better measurements, which `rocke arch-domain --check` lists")


def test_the_compiler_links_what_the_baseline_says_it_does(request, baseline, arch, flavor, toolchain):
    """Only an `ok` cell can be lost."""
    keys = [key for key, cells in baseline["keys"].items() if cells[arch]["status"] == domain.STATUS_OK]
    assert_floor_holds(request.node, baseline, flavor, keys, arch)


@pytest.mark.exhaustive
@pytest.mark.rocke(archs=list(TARGETS))
def test_every_cell_is_measured_again(request, baseline, arch, flavor, toolchain):
    assert_floor_holds(request.node, baseline, flavor, baseline["keys"], arch)


@pytest.mark.rocke(needs=["libllvm"])
def test_plain_clang_gives_the_same_cells(request, flavor, toolchain):
    compiler = compilers.compiler(request.config, flavor)
    generator = random.Random(flavor)
    if compiler.missing:
        raise MissingRequirement(flavor, compiler.missing)
    keys = generator.sample(list(intrinsics()), SAMPLE)
    arches = ["gfx942"]
    warm, plain = (measure.plan(compiler, keys, arches) for _ in range(2))
    measure.measure(compiler, warm)
    measure.measure(compiler.plain, plain)
    differences = (
        f"{key}: {warm['keys'][key]}, {cells}" for key, cells in plain["keys"].items() if cells != warm["keys"][key]
    )
    assert_none(f"probes on which libLLVM and clang differ, with {compiler.description}", differences)
    for _ in keys:
        count(request.node, "cross-checked with plain clang", "probes")


@pytest.mark.rocke(flavors=["llvm22"], needs=["amd_llvm"])
def test_amds_llvm_links_what_is_emitted_at_llvm22(request, arch, flavor):
    emitted = {key: each.probe(flavor) for key, each in intrinsics().items() if (arch, flavor) in each.emitted}
    verdicts = sweep(find_amd_llvm(), [Cell(probe.text, arch) for probe in emitted.values()])
    surprises = (
        f"{key}: {verdict.reason or 'it links now, so take it off the list'}"
        for key, verdict in zip(emitted, verdicts, strict=True)
        if (verdict.status == "accepted") == (key in NOT_IN_AMDS_LLVM)
    )
    assert_none(f"intrinsics on which AMD's LLVM 22 differs for {arch}", surprises)
    count(request.node, "arch domain", "targets on which AMD's LLVM lacks only the known two")
