import re

import pytest

from pytest_rocke.cli import main
from pytest_rocke.receipts import Receipt, Result
from pytest_rocke.results.format import GoldenChange, Goldens, Verdict
from tests.plugin.project import Project

BROWSER = pytest.mark.rocke(needs=["chromium"])


def gate(name, family, target, outcome="passed", flavor="llvm22", **more):
    case = f"{family}-{target}"
    test = f"gates/kernels/test_{name}.py::test_it[{case}-{flavor}]"
    return Result(test, outcome, gate=f"test_{name}", family=family, case=case, target=target, **more)


def squares(page):
    return {square.get("href"): square.get("class") for square in page.all("matrix", ".//a")}


@BROWSER
@pytest.mark.rocke(needs=["emulator", "llvm22"])
def test_the_page_of_a_real_run_shows_what_it_found(pytester, monkeypatch, report):
    project = Project(pytester, monkeypatch)
    project.families()
    narrow = ["--rocke-arch=gfx942", "--rocke-backend=python", "--rocke-flavor=llvm22,llvm24"]
    project.gates("--bless", *narrow, only="test_golden")
    project.edit("b.const_f32(2.0)", "b.const_f32(3.0)", "my_kernels.py")
    project.gates(*narrow, f"--rocke-receipt={report.folder}/run.json", only="test_llvm and not machine", status=1)

    page = report.write().browse("#family=double&target=gfx942&gate=compile")
    assert page.texts("verdict") == ["failed"]
    assert squares(page) == {
        "#family=double&target=gfx942&gate=golden": "failed",
        "#family=double&target=gfx942&gate=compile": "partly",
        "#family=double&target=gfx942&gate=numerics": "failed",
    }
    assert page.texts("checked", ".//dd") == ["0", "0", "2", "4", "0"]
    assert page.texts("skips", ".//tbody/tr")[0].startswith("llvm24 2 0 no compiler for llvm24")
    assert page.texts("executions", ".//tbody/tr") == ["gfx942 4 0"]
    assert page.texts("changes", ".//span[@class='count failed']") == ["4"]
    assert "fmul" in page.texts("changes", ".//span[@class='added']")[0]
    assert page.texts("resources", "label") == ["vgprs", "sgprs", "agprs", "lds_bytes", "scratch_bytes", "spills"]
    assert [re.sub(r".*\[", "", row).split()[:2] for row in page.texts("rows", ".//summary")] == [
        [f"double-gfx942-block_{block}-{flavor}]", outcome]
        for block in (256, 64)
        for flavor, outcome in (("llvm22", "passed"), ("llvm24", "skipped"))
    ]


def test_lanes_make_up_for_skips_but_not_for_failures(report):
    needing = {"outcome": "skipped", "missing": "llvm22"}
    bare = [gate("compile", "a", "gfx942", **needing), gate("compile", "b", "gfx942", **needing)]
    bare.append(gate("golden", "a", "gfx942", "failed", message="differs"))
    full = [gate("compile", "a", "gfx942"), gate("golden", "a", "gfx942")]
    page = report.write(Receipt(1, "bare", tests=bare), Receipt(0, "full", tests=full)).read()
    assert page.texts("tally") == ["1 failed, 1 passed, 1 skipped"]
    assert list(squares(page).values()) == ["failed", "passed", "skipped"]
    assert page.texts("skips", ".//tr")[1:] == ["llvm22 1 1"]


def test_a_module_that_another_lane_imported_has_not_skipped_everywhere(report):
    modules = [Result(name, "skipped", missing="cpp") for name in ("a.py", "b.py")]
    full = Receipt(0, "full", tests=[Result("a.py::test_it", "passed")])
    assert report.write(Receipt(0, "bare", collectors=modules), full).read().texts("tally") == ["1 passed, 1 skipped"]


def test_hardware_is_never_confused_with_emulation_or_with_a_gpu_that_poses_as_another(report):
    def run(target, kind, **more):
        return Receipt(0, kind + target, tests=[gate("numerics", "a", target, executed=[kind])], **more)

    posing = run("gfx1100", "gpu", overrides={"HSA_OVERRIDE_GFX_VERSION": "11.0.0"})
    page = report.write(run("gfx90a", "emulator"), run("gfx942", "emulator"), run("gfx942", "gpu"), posing).read()
    rows = ["target emulator hardware posing gpu", "gfx90a 1 0 0", "gfx942 1 1 0", "gfx1100 0 0 1"]
    assert page.texts("executions", ".//tr") == rows
    assert list(squares(page).values()) == ["passed", "hardware", "passed"]


def test_shards_pool_their_changes_failures_and_resources(report):
    def shard(number, family, vgprs):
        verdict = Verdict("llvm22", "gfx942", "llvm", "accepted", resources={"vgprs": vgprs})
        tests = [gate("compile", "a", "gfx942", flavor=family, verdicts=[verdict])]
        tests.append(gate("golden", family, "gfx942", "failed", message=f"{family}-gfx942 is wrong\nbecause"))
        goldens = Goldens(changes=[GoldenChange(["-old", "+new"], [family])])
        return Receipt(1, shard=(number, 2), tests=tests, goldens=goldens)

    page = report.write(shard(1, "a", 40), shard(2, "b", 24)).read()
    assert page.texts("changes", ".//summary") == ["2 changed, such as a"]
    assert page.texts("failures", ".//summary") == ["2 a, b on gfx942 a-gfx942 is wrong Show its 2 tests"]
    assert page.texts("resources", ".//tr")[1:] == ["a 40", "b"]


PASSING = [Result("test_a.py::test_it", "passed")]


@pytest.mark.parametrize(
    ("receipts", "problem"),
    [
        ([Receipt(0, tests=PASSING), None], "is unfinished"),
        ([Receipt(0, "quick", (2, 3), tests=PASSING)], "the lane quick: missing shards (2)"),
        ([Receipt(0, "quick", part=(1, 2), tests=PASSING)], "missing parts (1)"),
        ([Receipt(1, tests=PASSING, crashes=["the worker gw0 crashed"])], "the worker gw0 crashed"),
        ([Receipt(1, stopped="the lane requires gpu")], "stopped early: the lane requires gpu"),
        ([Receipt(0, tests=PASSING, goldens=Goldens(blessed=True))], "the plain pytest run: ran with --bless"),
        ([Receipt(3, tests=PASSING)], "exited with 3"),
        ([Receipt(0, each, tests=PASSING, revision=each) for each in "ab"], "different revisions"),
    ],
)
def test_runs_that_prove_less_than_they_should_are_no_pass(report, receipts, problem):
    page = report.write(*receipts, status=int(None in receipts)).read()
    assert page.texts("verdict") == ["incomplete"]
    assert problem in page.texts("problems")[0]


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [
        (PASSING, "passed"),
        ([Result("a", "skipped")], "nothing checked"),
        ([], "nothing checked"),
        ([*PASSING, Result("a", "not run")], "failed"),
        ([Result("a", "passed", subtests=[Result("a (1)", "failed")])], "failed"),
    ],
)
def test_the_verdict(report, tests, verdict):
    assert report.write(Receipt(0, tests=tests)).read().texts("verdict") == [verdict]


@BROWSER
def test_names_and_messages_stay_text_and_the_page_loads_nothing(report):
    text = "</script></pre><img src=x>\"'<!--&amp; {{ 7 * 7 }} é"
    verdict = Verdict(text, text, text, "accepted", resources={text: 1})
    tests = [
        gate(text, text, text, "failed", message=text, executed=[text], verdicts=[verdict]),
        Result(text, "skipped", missing=text, message=text),
    ]
    machine = {"gpus": [text], "compilers": {text: text}, "overrides": {text: text}, "left_out": {text: 1}}
    goldens = Goldens(changes=[GoldenChange([text], [text])])
    receipt = Receipt(1, text, revision=text, tests=tests, goldens=goldens, stopped=f"{text}\ud800", **machine)
    page = report.write(receipt).browse()
    assert [len(page.root.findall(f".//{tag}")) for tag in ("img", "link", "script")] == [0, 0, 2]
    assert all(each.get("href", "#").startswith("#") and not each.get("src") for each in page.root.iter())
    assert not re.search(r"url\(|@import", page.root.findtext(".//style"))
    for section in ("problems", "matrix", "failures", "changes", "skips", "executions", "resources", "runs", "rows"):
        assert text in page.texts(section)[0], section


@BROWSER
def test_fifty_thousand_tests_are_searched_but_not_laid_out(report):
    tests = [gate("compile", f"family{n % 40}", "gfx942", flavor=f"n{n}") for n in range(50_000)]
    tests[43_210] = gate("compile", "family0", "gfx942", "failed", message="The Needle")
    page = report.write(Receipt(1, tests=tests)).browse("#text=needle+family0&outcome=failed")
    assert page.texts("found") == ["1 of 50,000"]
    assert len(list(page.root.iter())) < 2000
    assert len(report.browse().all("rows", "details")) == 50


def test_wrong_use_is_named_and_loses_no_receipt(report, capsys):
    report.write(Receipt(0))
    receipt = report.folder / "made-0.json"
    for words, why in [
        ([receipt, "-o", receipt], "over a receipt"),
        ([report.page, "-o", report.folder / "other.html"], "is not a receipt"),
        ([report.folder / "none.json", "-o", report.page], "cannot read the receipt"),
        ([receipt, "-o", report.folder], "cannot write"),
    ]:
        assert main(["report", *map(str, words)]) == 2
        assert why in capsys.readouterr().err
    report.write()
