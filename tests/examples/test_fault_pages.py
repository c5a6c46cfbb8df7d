"""Each page of docs/faults has a bug, its real report, and a repair after which nothing is reported."""

import warnings
from pathlib import Path

import pytest

from rocke.runtime import HazardWarning, KernelFault, Unsupported, allowances, open_device
from tests.examples.pages import PAGES, assert_shown, blocks, follow, repair

pytestmark = pytest.mark.rocke(needs=["source", "emulator", "machine_code", "llvm23"])

FAULTS = [page for page in PAGES if page.startswith("faults/")]
OF_PROGRAMS = [page for page in FAULTS if list(blocks(page, "sh"))]
OF_KERNELS = [page for page in FAULTS if page not in OF_PROGRAMS]


@pytest.fixture
def launch(page, tmp_path, monkeypatch):
    """Saves the page's kernel, and gives a function that runs the page's test of it at a level."""
    kernel, test, *_ = blocks(page)
    monkeypatch.chdir(tmp_path)
    Path(kernel.file_name).write_text(kernel.code)
    exec(test.code, names := {})
    (function,) = (value for name, value in names.items() if name.startswith("test_"))
    with warnings.catch_warnings(action="error", category=HazardWarning):
        yield lambda level=None: function(open_device("gfx942", kind="emulator", level=level))


@pytest.mark.parametrize("page", OF_KERNELS)
def test_a_kernel(page, launch):
    kernel, _, report, diff = blocks(page)
    with pytest.raises((KernelFault, HazardWarning)) as caught:
        launch()
    assert_shown(report.code, f"{caught.typename}: {caught.value}")
    repair(Path(kernel.file_name), diff.code)
    launch()


@pytest.mark.parametrize("page", OF_KERNELS)
def test_the_readme_says_which_levels_find_it(page, launch):
    def finds(level):
        try:
            launch(level)
        except (KernelFault, HazardWarning):
            return True
        except (AssertionError, Unsupported):  # wrong numbers, or inline assembly
            pass
        return False

    (line,) = (line for line in PAGES["README"].read_text().splitlines() if f"(docs/{page}.md)" in line)
    claims = [cell.startswith("found") for cell in line.split(" | ")[1:]]
    assert [finds("ir"), finds("machine")] == claims


@pytest.mark.parametrize("page", OF_PROGRAMS)
def test_a_program(page, tmp_path):
    steps = list(blocks(page))
    assert [step.language for step in steps] == ["cpp", "sh", "text", "diff"]
    follow(steps, tmp_path, ROCKE_LEVEL="ir")  # which spares building the machine code


def test_each_kind_of_fault_has_a_page():
    shown = {next(blocks(page, "text")).code.split(": ")[1].split()[0] for page in FAULTS}
    assert shown == {*allowances.KINDS, "step_limit", "double_free", "hazard"}
