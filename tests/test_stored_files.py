"""What a user stored with release 0.1.0 opens whole.

stored_by_0_1_0 is a small project, with a file of each format. That release wrote them, or read them if people write
them; only two paths in the receipt were shortened. Never write them again: a new version of a format gets new files.
"""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from pytest_rocke.checks.arch_domain import records
from pytest_rocke.cli import main
from pytest_rocke.lanes.file import Lane, read_lanes
from pytest_rocke.results.format import read_receipt, render
from rocke.core import ir_golden
from rocke.core.arch.domain import ArchDomain
from rocke.core.backend import get_engine
from rocke.core.ir_serialize import parse, serialize
from rocke.helpers.tiling.traits import load_mma_traits

STORED = Path(__file__).with_name("stored_by_0_1_0")


def test_goldens_match_and_show_a_change(pytester):
    shutil.copytree(STORED, pytester.path, dirs_exist_ok=True)
    options = "--rocke-gates", "--rocke-flavor=llvm22", "--rocke-backend=python", "-m", "golden"
    pytester.runpytest(*options).stdout.fnmatch_lines(["goldens: 6 matched", "* 6 passed*"])
    test = pytester.path / "test_own.py"
    test.write_bytes(test.read_bytes().replace(b"first line", b"other line"))
    pytester.runpytest_subprocess(test).stdout.fnmatch_lines(["*-*first line", "*+*other line"])


def test_rockes_digests_match():
    build = runpy.run_path(str(STORED / "kernels.py"))["build"]
    case = {"case_id": "sums/gfx942", "family": "sums", "arch": "gfx942", "build": lambda: build("gfx942", 3)}
    stored = ir_golden.load_golden(STORED / "digests")["flavors"]
    assert list(stored) == ["llvm20", "llvm22", "llvm23", "llvm24"]
    for flavor, section in stored.items():
        assert section == ir_golden.run_golden_cases([case], flavor)


@pytest.mark.rocke(needs=["cpp"])
@pytest.mark.parametrize("name", ["python", "cpp"])
def test_serialized_ir_gives_the_same_text(name):
    text = (STORED / "sums.ir").read_text()
    assert serialize(parse(text)) == text
    assert get_engine(name).lower_serialized(text, arch="gfx942", flavor="llvm22") == (STORED / "sums.ll").read_text()


def test_a_lanes_file_keeps_every_key():
    lanes = read_lanes(STORED / "ci/lanes.yaml")
    assert lanes.waive == {"gpu": "there is none"}
    assert lanes.lane("own") == Lane(
        "own",
        paths=("test_own.py",),
        select="not slow",
        options=("--rocke-backend=python",),
        requires=("emulator",),
        without=("llvm20",),
        env={"ROCKE_CPP_STRICT": "1", "ROCKE_LLVM_BIN": None},
        shards=2,
        timeout=60,
        labels=("quick",),
    )


def test_a_receipt_keeps_every_field_and_makes_a_report(tmp_path):
    path = STORED / "receipt.json"
    assert json.loads(render(read_receipt(path))) == json.loads(path.read_bytes())
    assert main(["report", str(path), "-o", str(tmp_path / "report.html")]) == 0
    assert "sums-gfx942-terms_3" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_arch_domain_baseline_is_sound_and_answers():
    document = records.read(STORED / "arch_domain.json")
    assert not list(records.faults(document))
    statuses = [ArchDomain(document).lookup("permlane64", arch).status for arch in ("gfx942", "gfx1201")]
    assert statuses == ["toolchain_crash", "ok"]


def test_a_matrix_catalog_keeps_every_field():
    path = STORED / "catalog.json"
    assert json.loads(load_mma_traits(path).to_json()) == json.loads(path.read_bytes())
