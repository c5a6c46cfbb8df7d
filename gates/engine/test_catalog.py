"""Every matrix instruction is proven three ways: against reference lane maps, real compilers, and NumPy."""

import functools

import pytest

from pytest_rocke.checks.catalog import compilers as catalog_compilers
from pytest_rocke.checks.catalog import numerics, reference
from pytest_rocke.checks.catalog.probes import batches, probe
from pytest_rocke.checks.lowering import Finding, assert_same
from pytest_rocke.plugin import compilers, engines
from pytest_rocke.plugin.summary import count, first_few
from rocke.data.flavors import FLAVORS
from rocke.data.matrix import MatrixRow
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.requirements import MissingRequirement
from rocke.runtime import Source, open_device
from rocke.toolchain import CompileError
from rocke.toolchain.vendor import find_amd_llvm

SHOWN = 20
# Targets of one ISA have the same instructions, so one of each runs them. `rocke catalog` asks about all targets.
EACH_ISA = list({TARGETS[name].isa: name for name in ("gfx908", *reversed(DEFAULT_TARGETS))}.values())

pytestmark = pytest.mark.rocke(archs=EACH_ISA)


def assert_none(findings, headline):
    if findings := list(findings):
        raise Finding("\n".join([headline, *first_few(findings, SHOWN)]), headline)


def test_lane_maps_are_those_of_the_reference(request, arch):
    isa = TARGETS[arch].isa
    if not reference.missing_reason():
        assert_none(reference.differences(isa), f"the catalog differs from the reference file for {isa}")
        count(request.node, "lane maps", "ISAs equal to their reference files")
    headline = f"these do not have the digests of the reference files; {reference.VARIABLE} shows where they differ"
    assert_none(reference.changed_digests(isa), headline)
    count(request.node, "lane maps", "ISAs with the committed digests")


def test_the_compiler_agrees_with_the_catalog(request, arch, flavor, toolchain):
    try:
        report = catalog_compilers.check(compilers.compiler(request.config, flavor), arch)
    except CompileError as error:
        if error.verdict.status != "cannot_judge":
            raise
        raise MissingRequirement(flavor, str(error)) from None
    findings = [*report.findings, *catalog_compilers.coverage_changes(report, arch)]
    assert_none(findings, f"{toolchain.description} differs from the catalog on {arch}")
    count(request.node, "matrix catalog", "targets and compilers that agree")
    for _ in report.unjudged:
        count(request.node, "matrix catalog", "questions that `rocke catalog` lists as not judged")


@pytest.mark.rocke(needs=["cpp"])
def test_both_engines_issue_every_row_alike(request, arch):
    pair = [engines.get(request.config, name) for name in ("python", "cpp")]
    for kernel in map(probe, batches(arch)):
        assert_same(*(each.lower_hip(kernel, arch=arch) for each in pair), "the HIP differs", ("python", "cpp"))
        count(request.node, "compared between engines", "HIP")
        for flavor in FLAVORS:
            texts = (each.lower_llvm(kernel, arch=arch, flavor=flavor) for each in pair)
            assert_same(*texts, f"the {flavor} text differs", ("python", "cpp"))
            count(request.node, "compared between engines", "LLVM")


def assert_computes(request, arch, load):
    """`load(kernel)` gives the launchers of a kernel. A wrong map would pass if it both packed and executed."""
    sources = {"the catalog": functools.cache(MatrixRow.lane_map)}
    if not reference.missing_reason():
        files = reference.from_files(TARGETS[arch].isa)
        sources["the reference files"] = lambda row, operand: files[row.op_id].maps[operand][0]
    for issues in batches(arch):
        for run in load(probe(issues)):
            for source, map_of in sources.items():
                wrong = numerics.wrong_results(run, issues, arch, map_of)
                assert_none(wrong, f"on {arch}, packed from {source}, these do not compute A·B + C")
                count(request.node, "matrix catalog", f"launches right when packed from {source}")


def test_every_row_computes_the_product(request, arch, device):
    engine = engines.quickest(request.config)

    def load(kernel):
        # Most flavors differ only in the datalayout, on the first line.
        texts = (engine.lower_llvm(kernel, arch=arch, flavor=flavor) for flavor in ("llvm22", "llvm23"))
        return map(device.load_llvm, {text.partition("\n")[2]: text for text in texts}.values())

    assert_computes(request, arch, load)


@pytest.mark.rocke(needs=["llvm22"])
def test_every_row_computes_the_product_in_hip(request, arch, device):
    assert_computes(request, arch, lambda kernel: [device.load(kernel, via="hip", flavor="llvm22")])


@pytest.mark.rocke(needs=["machine_code"])
def test_every_row_is_right_as_machine_code(request, arch, flavor, toolchain):
    device = open_device(arch, kind="emulator", level="machine")
    engine = engines.quickest(request.config)

    def load(kernel):
        text = engine.lower_llvm(kernel, arch=arch, flavor=flavor)
        return [device.load_source(Source("llvm", text, image=toolchain.code_or_skip(text, arch).image))]

    assert_computes(request, arch, load)


@pytest.mark.rocke(needs=["amd_llvm"])
def test_amds_llvm_links_every_row(request, arch):
    compiler = find_amd_llvm()
    engine = engines.quickest(request.config)
    for issues in batches(arch):
        # That build has no clamp on gfx1250.
        kept = [issue for issue in issues if not (arch == "gfx1250" and issue.attrs.get("clamp"))]
        verdict = compiler.verdict(engine.lower_llvm(probe(kept), arch=arch, flavor="llvm22"), arch)
        assert verdict.status == "accepted", verdict.reason
        count(request.node, "compiled and linked", "LLVM by AMD's build")
