"""`rocke layout`."""

from xml.etree import ElementTree

import pytest

from pytest_rocke.checks.catalog import pictures
from pytest_rocke.cli import main
from rocke.data.matrix import CATALOG


def test_the_table(capsys):
    assert main(["layout", "mfma_f32_32x32x8_f16", "--arch", "gfx942", "--operand", "D"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "lane slots 0-3 slots 4-7 slots 8-11 slots 12-15" in lines
    assert "33 [4-7, 1] [12-15, 1] [20-23, 1] [28-31, 1]" in lines


def test_every_distinct_layout_makes_a_table():
    for row in {(row.dims, row.layout_params, row.scale, row.result_stride): row for row in CATALOG}.values():
        for operand in ("a", "b", "d", *row.extras):
            used = sum(element is not None for lane in row.lane_map(operand) for element in lane)
            assert sum(len(run.rows) * len(run.columns) for run in pictures.runs(row, operand)) == used
            assert pictures.table(row, operand).count("\n") > 16


def test_a_disputed_row_says_so(capsys):
    assert main(["layout", "smfmac_f32_16x16x64_f16", "--operand", "index"]) == 0
    assert "layout disputed" in capsys.readouterr().out


@pytest.mark.rocke(needs=["matplotlib"])
def test_the_pictures(tmp_path):
    for name in ("map.svg", "map.PNG"):
        assert main(["layout", "wmma_f32_16x16x16_f16", "--operand", "a", "-o", str(tmp_path / name)]) == 0
    assert "3,19:0-15" in set(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mfma_f32_16x16x16f61", "the nearest are mfma_f32_16x16x16f16"),
        ("mfma_f32_16x16x16f16 --arch gfx1201", "it is on gfx908, gfx90a"),
        ("mfma_f32_16x16x16f16 --arch gfx1", "unknown target"),
        ("mfma_f32_16x16x16f16 --operand index", "it has a, b, c, d"),
        ("mfma_f32_16x16x16f16 -o map.gif", ".svg or .png"),
    ],
)
def test_wrong_use(capsys, words, message):
    assert main(["layout", *words.split()]) == 2
    assert message in capsys.readouterr().err
