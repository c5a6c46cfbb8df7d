import json

import pytest

from pytest_rocke.receipts import ReceiptError, Unfinished, read_receipt

KINDS = """
import unittest
from rocke.requirements import MissingRequirement

@pytest.fixture
def bad_teardown():
    yield
    raise OSError("in teardown")

def test_passes(): pass
def test_fails(): pytest.fail("<b>\\u00e9\\ud800")
def test_tears_down(bad_teardown): pass
def test_needs(): raise MissingRequirement("llvm24", "none")
@pytest.mark.xfail(reason="known")
def test_xfails(): assert False

class Case(unittest.TestCase):
    def test_subtests(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                if n == 2:
                    raise MissingRequirement("gpu", "none")
                assert n == 1
"""


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])
def test_a_receipt_holds_each_outcome_and_why(project, workers):
    project.test(KINDS if not workers else KINDS.replace("\\ud800", "\\\\ud800"))  # xdist cannot send a surrogate
    project.test("pytest.importorskip('no_such_module')", "test_module")
    receipt = project.receipt("run", *workers, status=1)
    tests = {test.id.partition("::")[2]: test for test in receipt.tests}
    assert {name: (test.outcome, test.missing) for name, test in tests.items()} == {
        "test_passes": ("passed", ""),
        "test_fails": ("failed", ""),
        "test_tears_down": ("failed", ""),
        "test_needs": ("skipped", "llvm24"),
        "test_xfails": ("xfailed", ""),
        "Case::test_subtests": ("failed", ""),
    }
    assert tests["test_fails"].message == "Failed: <b>\xe9\\ud800"
    assert [(each.id[-5:], each.outcome, each.missing) for each in tests["Case::test_subtests"].subtests] == [
        ("(n=1)", "passed", ""),
        ("(n=2)", "skipped", "gpu"),
        ("(n=3)", "failed", ""),
    ]
    assert [(each.id, each.outcome) for each in receipt.collectors] == [("test_module.py", "skipped")]


@pytest.mark.rocke(needs=["llvm22", "emulator"])
def test_a_receipt_holds_what_the_gates_found(project, monkeypatch):
    project.families()
    monkeypatch.setenv("ROCKE_CPP_STRICT", "1")
    narrow = ["--rocke-gates", "--rocke-flavor=llvm22", "--rocke-arch=gfx942", "-k", "block_64 and llvm_"]
    project.run(*narrow, "--bless")
    project.edit("2.0", "3.0", "my_kernels.py")
    receipt = project.receipt("run", *narrow, "--rocke-device=emulator", status=1)
    gates = {test.gate: test for test in receipt.tests}
    compiled = gates["test_compile"]
    assert compiled.id == "gates/kernels/test_compile.py::test_llvm_compiles_and_links[double-gfx942-block_64-llvm22]"
    assert (compiled.family, compiled.target, compiled.flavor) == ("double", "gfx942", "llvm22")
    assert [(each.status, each.resources["vgprs"] > 0) for each in compiled.verdicts] == [("accepted", True)]
    assert (gates["test_numerics"].outcome, gates["test_numerics"].executed) == ("failed", ["emulator"])
    assert [use.state for use in gates["test_golden"].goldens] == ["changed"]
    assert [change.goldens for change in receipt.goldens.changes] == [
        ["families/double.ll for gfx942-block_64 at llvm22"]
    ]
    assert "clang" in receipt.compilers["llvm22"]
    assert receipt.overrides["ROCKE_CPP_STRICT"] == "1"


def test_names_do_not_depend_on_where_tests_are_installed(project):
    found = []
    for folder in ("src", "env/site-packages"):
        project.write(f"{folder}/package/test_it.py", "class TestIt:\n  def test_it(self): pass")
        receipt = project.receipt("run", folder)
        found.append((receipt.suite, receipt.tests[0].id))
    assert found[0] == found[1]
    assert found[0][1] == "package/test_it.py::TestIt::test_it"


@pytest.mark.parametrize(
    ("conftest", "option"),
    [
        ("raise ImportError", "-q"),
        ("", "--no-such-option"),
        ("", "--rocke-lane=none"),
        ("import os; os._exit(0)", "-q"),
    ],
)
def test_a_run_that_does_not_end_leaves_no_old_receipt(project, conftest, option):
    project.write("run.json", '{"rocke_receipt": 1, "exit_code": 0}')
    project.write("conftest.py", conftest)
    project.pytester.runpytest_subprocess("--rocke-receipt=run.json", option)
    assert "is unfinished" in project.rocke("audit", "run.json", status=1)


def test_a_crashed_worker_is_reported_as_such(project):
    project.test("def test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass")
    receipt = project.receipt("run", "-n1", status=1)
    assert [test.outcome for test in receipt.tests] == ["passed", "crashed", "passed"]
    output = project.rocke("audit", "receipts", status=1)
    assert "the worker gw0 crashed" in output
    assert "crashed (1)\n  test_it.py::test_b" in output


def test_a_lane_does_not_pass_if_a_worker_dies_after_its_last_test(project):
    project.lanes("lanes: {a: }")
    project.test("def test_it(): pass")
    project.write(
        "conftest.py",
        "import os\ndef pytest_sessionfinish(session):\n  if hasattr(session.config, 'workerinput'): os._exit(0)",
    )
    assert project.receipt("run", "--rocke-lane=a", "-n1", "--max-worker-restart=0", status=1).crashes


def test_a_receipt_cut_off_anywhere_is_unfinished(project):
    project.test("def test_it(): pass")
    project.receipt("run")
    path = project.path / "receipts/run.json"
    whole = path.read_bytes().rstrip()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(Unfinished, match="cut off"):
            read_receipt(path)


VERSION_1 = {"rocke_receipt": 1, "exit_code": 0, "shard": [2, 3], "tests": [{"id": "a", "outcome": "passed"}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_however_it_was_saved(tmp_path, encoding):
    text = json.dumps(VERSION_1 | {"added later": 1}, indent=2, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "run.json").write_bytes(text.encode(encoding))
    receipt = read_receipt(tmp_path / "run.json")
    assert (receipt.shard, receipt.tests[0].outcome) == ((2, 3), "passed")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<testsuites/>", "is not a receipt"),
        ("[1]", "is not a receipt"),
        ("[" * 100_000, "is not a receipt"),
        (json.dumps(VERSION_1 | {"rocke_receipt": 2}), "unknown version 2"),
        (json.dumps(VERSION_1 | {"shard": [4, 3]}), "there is no such shard"),
        (json.dumps(VERSION_1 | {"tests": [{"id": "a", "outcome": "fine"}]}), r"'fine'.*tests\[0\].outcome"),
        (json.dumps(VERSION_1 | {"tests": [{"id": "a"}]}), r"missing.*outcome.*tests\[0\]"),
        (json.dumps(VERSION_1 | {"duration": float("nan")}), "a duration is"),
        (json.dumps(VERSION_1 | {"exit_code": True}), "got `bool`.*exit_code"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_no_receipt_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(ReceiptError, match=f"run.json.*{message}"):
        read_receipt(tmp_path / "run.json")


def test_a_receipt_is_not_written_over_another_kind_of_file(project):
    project.test("def test_it(): pass")
    project.run("--rocke-receipt", "test_it.py", status=4).stderr.fnmatch_lines(["*test_it.py*is not a receipt*"])
    assert "def test_it" in (project.path / "test_it.py").read_text()
    for _ in range(2):
        project.run("--rocke-receipt=no-suffix")
