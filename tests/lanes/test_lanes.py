import os
import shutil
import sys
from pathlib import Path

import pytest

import pytest_rocke
import rocke

TESTS = """
@pytest.mark.slow
def test_slow(): pass
def test_one(): pass
def test_two(): pass
"""
WORKERS = pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["alone", "xdist"])


def names(receipt):
    return sorted(test.id.rpartition("::")[2] for test in receipt.tests)


@WORKERS
def test_a_lane_selects_tests_and_sets_options_and_its_own_environment(project, monkeypatch, workers):
    project.lanes("""
        lanes:
          a: {paths: a, select: not slow, options: [--size, "7", -o, markers=slow], env: {OURS: 1, UNSET: null}}
          b: {paths: b, env: {THEIRS: 1}, requires: [llvm24]}
    """)
    project.write(
        "a/conftest.py",
        "import os\nassert os.environ['OURS'] == '1'\ndef pytest_addoption(parser): parser.addoption('--size')",
    )
    project.write(
        "a/test_a.py",
        f"""import os, pytest\n{TESTS}
def test_setting(pytestconfig):
    assert pytestconfig.getoption("size") == "7"
    assert not {{"THEIRS", "UNSET", "ROCKE_REQUIRE_LLVM24"}} & os.environ.keys()
""",
    )
    project.write("b/test_b.py", "def test_b(): assert False")
    monkeypatch.setenv("UNSET", "1")
    monkeypatch.setenv("ROCKE_REQUIRE_LLVM24", "1")
    receipt = project.receipt("a", "--rocke-lane=a", "--strict-markers", *workers)
    assert names(receipt) == ["test_one", "test_setting", "test_two"]
    assert (receipt.lane, receipt.lane_narrowed_by) == ("a", [])
    project.last.stdout.fnmatch_lines(["rocke lane: ignores ROCKE_REQUIRE_LLVM24*"])
    assert "OURS" not in os.environ


def test_the_command_line_narrows_a_lane_and_never_widens_it(project):
    project.pytester.makeini("[pytest]\nmarkers = slow\naddopts = -k test")
    project.lanes("lanes: {a: {paths: test_it.py, select: not slow, options: -k 'not two'}}")
    project.test(TESTS)
    project.test("def test_other(): pass", "test_other")
    for arguments, cause in [(["."], []), (["-m", "slow or not slow"], ["-m"]), (["-k", "one or two"], ["-k"])]:
        receipt = project.receipt("a", "--rocke-lane=a", *arguments)
        assert (names(receipt), receipt.lane_narrowed_by) == (["test_one"], cause)
    assert project.receipt("a", "--rocke-lane=a", "test_it.py::test_one").lane_narrowed_by == ["paths"]
    project.run("--rocke-lane=a", "test_other.py", status=4).stderr.fnmatch_lines(["*holds nothing of test_other.py"])


def test_a_lane_is_the_same_from_a_folder_below_the_root(project, monkeypatch):
    project.lanes("lanes: {all: }")
    project.test("def test_it(): pass")
    monkeypatch.chdir("ci")
    project.run("--rocke-lane=all").assert_outcomes(passed=1)


@WORKERS
@pytest.mark.parametrize("conftest", ["conftest.py", "deep/er/conftest.py"])
def test_a_missing_requirement_stops_the_lane_with_one_message(project, workers, conftest):
    project.lanes("lanes: {a: {requires: [luck, time]}}")
    project.write(conftest, "def pytest_rocke_requirements(): return {'luck': lambda: 'none', 'time': lambda: 'late'}")
    project.write("deep/er/test_it.py", "def test_it(): open('ran', 'w').close()")
    receipt = project.receipt("a", "--rocke-lane=a", *workers, status=1)
    message = "the lane a requires luck, but none; and time, but late"
    assert (project.last.stdout.str() + project.last.stderr.str()).count(message) == 1
    assert receipt.stopped == message
    assert not (project.path / "ran").exists()


def test_a_lane_for_another_gpu_names_both(project, monkeypatch):
    project.write("nodes/0/properties", "gfx_target_version 90402\n")
    monkeypatch.setenv("ROCKE_KFD_TOPOLOGY", str(project.path / "nodes"))
    project.lanes("lanes: {a: {requires: gfx950}}")
    project.test("raise ImportError('never collected')")
    project.run("--rocke-lane=a", status=1).stdout.fnmatch_lines(["*the lane a requires gfx950, but *gfx942*"])


def test_a_skip_for_what_the_lane_requires_fails(project):
    project.lanes("lanes: {a: {requires: luck}}")
    project.write("conftest.py", "def pytest_rocke_requirements(): return {'luck': lambda: None}")
    project.test("import rocke.requirements as r\ndef test_it(): raise r.MissingRequirement('luck', 'ran out')")
    project.run("--rocke-lane=a", status=1).stdout.fnmatch_lines(["luck is required by the lane a, but: ran out*"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lanes:\n  b:", "*lanes.yaml: unknown lane 'a'; known: b"),
        ("lanes:\n  a:\n    requires: [lvm22]", "*lanes.yaml:3: unknown requirement 'lvm22' (did you mean llvm22?)*"),
        ("lanes:\n  a:\n    without: [ccp]", "*lanes.yaml:3: unknown requirement 'ccp' (did you mean cpp?)*"),
        ("waive: {gpus: x}\nlanes:\n  a:", "*lanes.yaml:1: unknown requirement 'gpus' (did you mean gpu?)*"),
        ("lanes:\n  a:\n    paths: [test_it.py, gone]", "*lanes.yaml:3: there is no gone in *"),
        ("lanes:\n  a:\n    options: --rocke-shard=1/2", "*lanes.yaml:3: a lane cannot set --rocke-shard=1/2*"),
        (None, "*cannot read the lanes file *lanes.yaml: No such file*rocke_lanes*"),
    ],
)
def test_wrong_use_names_its_place(project, text, message):
    if text:
        project.lanes(text)
    project.test("def test_it(): pass")
    project.run("--rocke-lane=a", status=4).stderr.fnmatch_lines([message])


SKIPS = {
    "tests": "def test_it(): pytest.skip()",
    "modules": "pytest.skip(allow_module_level=True)",
    "subtests": "def test_it(subtests):\n  with subtests.test(): pytest.skip()",
    "xfails that do not run": "@pytest.mark.xfail(run=False)\ndef test_it(): pass",
}


@pytest.mark.parametrize("source", SKIPS.values(), ids=list(SKIPS))
def test_a_lane_in_which_everything_skipped_exits_77(project, source):
    project.lanes("lanes: {a: }")
    project.test(source)
    assert project.receipt("a", "--rocke-lane=a", status=77).exit_code == 77
    project.last.stdout.fnmatch_lines(["the lane a does not pass: every test skipped*"])
    project.test("def test_it(): pass", "test_more")
    project.run("--rocke-lane=a")


def test_a_bare_lane_has_no_extension_no_compiler_and_an_ascii_locale(project):
    project.lanes("""
        lanes:
          bare: {without: [cpp, llvm22], env: {LC_ALL: C, PYTHONCOERCECLOCALE: 0, PYTHONUTF8: 0}}
    """)
    project.test("""
        import sys
        def test_locale(): assert sys.getfilesystemencoding() == "ascii"
        def test_extension(): pytest.raises(ImportError, __import__, "rocke_engine")
        def test_engine(engine): pass
        def test_compiler(toolchain): toolchain.compile_or_skip("", "gfx942")
    """)
    receipt = project.receipt("bare", "--rocke-lane=bare", "--rocke-flavor=llvm22")
    assert [test.missing or test.outcome for test in receipt.tests] == ["passed"] * 3 + ["cpp", "llvm22"]


@pytest.fixture
def installed(project, tmp_path):
    """Runs an installed lane with copies of the packages, laid out as in the wheel."""
    for package in (rocke, pytest_rocke):
        shutil.copytree(Path(package.__file__).parent, tmp_path / "site" / package.__name__)
    (tmp_path / "site/pytest_rocke/gates").mkdir(exist_ok=True)
    project.lanes("lanes: {a: {installed: true}}")
    project.test("def test_it(): pass\n@pytest.mark.rocke(needs=['source'])\ndef test_source(): assert False")

    def run(*first):
        # -S leaves out the finder of an editable install, and with it the checkout.
        path = [*first, tmp_path / "site", Path(pytest.__file__).parents[1]]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", os.pathsep.join(map(str, path)))
            return project.pytester.run(sys.executable, "-S", "-m", "pytest", "--rocke-lane=a")

    return run


def test_an_installed_lane_leaves_out_what_needs_the_source_and_checks_its_import(project, installed, tmp_path):
    result = installed()
    result.stdout.fnmatch_lines(["left out: 1 as they need the source tree"])
    result.assert_outcomes(passed=1)

    project.write("checkout/rocke/__init__.py", "")
    result = installed(project.path / "checkout")
    assert result.ret == 1
    result.stderr.fnmatch_lines(["*a tests an installation, but rocke is imported from *checkout/rocke, not from*"])

    shutil.rmtree(tmp_path / "site/rocke")
    result = installed()
    assert result.ret == 1
    result.stderr.fnmatch_lines(["*a tests an installation, but there is no rocke to import with *"])


@pytest.mark.rocke(needs=["source"])
def test_an_installed_lane_refuses_an_editable_install(project):
    project.lanes("lanes: {a: {installed: true}}")
    project.run("--rocke-lane=a", status=1).stderr.fnmatch_lines(["*from the checkout *, not from an installation"])


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_lane_that_a_test_ends_with_code_0_does_not_pass(project, workers):
    project.lanes("lanes: {a: }")
    project.test("def test_a(): pass\ndef test_b(): pytest.exit('enough', 0)\ndef test_c(): assert False")
    assert project.pytester.runpytest("--rocke-lane=a", *workers).ret not in (0, 77)
