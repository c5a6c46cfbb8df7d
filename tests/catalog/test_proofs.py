"""Each proof goes red on a planted bug."""

import gzip
import json

import pytest

from pytest_rocke.checks.catalog import compilers, numerics, reference
from pytest_rocke.checks.catalog.probes import Issue, probe
from pytest_rocke.cli import main
from rocke.data import matrix
from rocke.data.matrix import MatrixRow
from rocke.helpers.tiling import traits
from rocke.runtime.emulator.llvm import matrix as emulator_matrix
from rocke.toolchain import find_compiler

F16 = matrix.ROWS_BY_ID["wmma_f32_16x16x16_f16_w32_gfx12"]
ONE_RUN_OF_A = F16._replace(layout_params=F16.layout_params._replace(AKN=1))


@pytest.fixture
def plant(monkeypatch):
    """Make these rows the whole catalog, for everything but the engines' own rows."""

    def rows(*planted):
        monkeypatch.setattr("rocke.data.matrix.rows.CATALOG", planted)
        emulator_matrix._rows_by_name.cache_clear()

    yield rows
    emulator_matrix._rows_by_name.cache_clear()


def test_a_wrong_map_has_another_digest():
    assert reference.changed_maps(F16) == []
    assert reference.changed_maps(ONE_RUN_OF_A) == ["a"]


def test_a_wrong_map_is_found_entry_for_entry(plant, tmp_path, monkeypatch):
    operands = {name: {"dtype": F16.dtype(name.lower()), "map": F16.lane_map(name.lower())} for name in "ABCD"}
    record = {"mnemonic": "v_wmma", "builtins": [F16.op_id, "other"], "m": 16, "n": 16, "k": 16, "blocks": 1}
    record |= {"status": "calculator", "signedness": None, "operands": operands}
    (tmp_path / "rdna4.json.gz").write_bytes(gzip.compress(json.dumps({"instructions": [record]}).encode()))
    monkeypatch.setenv(reference.VARIABLE, str(tmp_path))
    plant(ONE_RUN_OF_A)
    assert list(reference.differences("rdna4")) == [
        "other: only the reference file has it on rdna4",
        f"{F16.op_id}: a, set 0, lane 0, slot 4: the catalog has (0, 0, 4), and the reference file (0, 0, 8)",
    ]
    with pytest.raises(ValueError, match=r"cdna1\.json\.gz, in ROCKE_LANE_MAPS"):
        reference.from_files("cdna1")


@pytest.mark.rocke(archs=["gfx1201"], needs=["emulator"])
def test_a_wrong_map_passes_its_own_packing_and_fails_the_right_one(plant, device, arch):
    plant(ONE_RUN_OF_A)
    issues = [Issue(ONE_RUN_OF_A)]
    run = device.load(probe(issues))
    assert not list(numerics.wrong_results(run, issues, arch, MatrixRow.lane_map))
    (finding,) = numerics.wrong_results(run, issues, arch, lambda _, operand: F16.lane_map(operand))
    assert "values are wrong" in finding


@pytest.mark.rocke(needs=["llvm23"])
class TestTheCompiler:
    @pytest.fixture(autouse=True)
    def as_in_the_gates(self, monkeypatch):
        monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "error")

    def findings(self, arch):
        report = compilers.check(find_compiler("llvm23"), arch)
        return "\n".join([*report.findings, *compilers.coverage_changes(report, arch)])

    def test_finds_wrong_targets_intrinsics_and_missing_rows(self, plant):
        f16, bf16, iu8, _ = (row for row in matrix.CATALOG if row.supports("gfx1100") and row.result_stride == 1)
        foreign = F16._replace(supported_targets=("gfx1100",))
        plant(f16._replace(llvm_intrinsic="llvm.amdgcn.other"), bf16._replace(supported_targets=("gfx1151",)), foreign)
        found = self.findings("gfx1100")
        assert f"{f16.op_id}, in HIP: it becomes {f16.llvm_intrinsic}, but the row has llvm.amdgcn.other" in found
        assert f"{f16.op_id} is other_instruction, but the coverage record has issuable" in found
        assert f"{bf16.op_id} links, but the row does not list this target" in found
        assert f"the builtin {iu8.llvm_builtin} has no row in the catalog; add it to" in found
        assert f"{F16.op_id}, in LLVM: " in found

    def test_finds_a_wrong_mnemonic(self, plant, monkeypatch):
        plant(F16)
        monkeypatch.setattr(MatrixRow, "mnemonic", lambda *_: "v_other")
        assert "it becomes v_wmma_f32_16x16x16_f16, but the row has v_other" in self.findings("gfx1201")

    def test_finds_a_scale_format_that_the_row_lacks(self, plant):
        row = matrix.ROWS_BY_ID["wmma_scale_f32_16x16x128_f8f6f4_fp8e4m3_fp4e2m1"]
        plant(row._replace(scale=row.scale._replace(b_formats=("e8m0", "e5m3"))))
        assert f"{row.op_id} links with scales in e8m0 and fp8e4m3" in self.findings("gfx1250")

    def test_gives_the_command_its_exit_code(self, plant, capsys):
        assert main(["catalog", "--flavor=llvm23", "--arch=gfx1100"]) == 0
        assert "rows: 8, targets: 1, compilers: 1, differences: 0" in capsys.readouterr().out
        plant(*(row for row in matrix.CATALOG if "iu4" not in row.op_id))
        assert main(["catalog", "--flavor=llvm23", "--arch=gfx1100"]) == 1
        assert main(["catalog", "--flavor=llvm20", "--arch=gfx1250"]) == 2
        assert "cannot judge: llvm20" in capsys.readouterr().out

    def test_blesses_only_once_nothing_differs(self, plant, capsys, monkeypatch, tmp_path):
        record = tmp_path / "coverage.json"
        monkeypatch.setattr(traits, "COVERAGE_PATH", record)
        monkeypatch.delenv(reference.VARIABLE, raising=False)  # or the digests would be blessed too
        lacking = matrix.ROWS_BY_ID["wmma_i32_16x16x16_iu4_w32"]
        plant(*(row for row in matrix.CATALOG if row is not lacking))
        bless = ["catalog", "--flavor=llvm23", "--arch=gfx1100", "--bless"]

        assert main(bless) == 1
        assert "the coverage is recorded only once nothing differs" in capsys.readouterr().out
        assert not record.exists()

        monkeypatch.setitem(compilers.UNCATALOGUED, lacking.llvm_builtin, "planted")
        assert main(bless) == 0
        assert f"{lacking.llvm_builtin}, which is not in the catalog: planted" in capsys.readouterr().out
        dropped = traits.load_backend_coverage().keys() - traits.load_backend_coverage(record).keys()
        assert dropped == {(lacking.op_id, "gfx1100")}
