import shutil

import pytest

FOUR = "@pytest.mark.parametrize('n', range(4))\ndef test_it(n): pass"
NEEDS = "from rocke.requirements import MissingRequirement as Missing\n"


def shards(project, *numbers, more=()):
    for number in numbers:
        project.receipt(str(number), f"--rocke-shard={number}/2", *more)


def findings(project, *lines):
    pytest.LineMatcher(project.rocke("audit", "receipts", status=1).splitlines()).fnmatch_lines(lines)


def test_shards_must_be_all_there_and_there_once(project):
    project.test(FOUR)
    shards(project, 1)
    findings(project, "*missing shards (1)", "  shard 2/2")
    shards(project, 2)
    assert "the audit holds" in project.rocke("audit", "receipts/1.json", "receipts/2.json")
    shutil.copy("receipts/2.json", "receipts/3.json")
    findings(project, "*shard 2/2 is given 2 times", "*doubled, run more than once (2)", "  test_it.py::test_it*")
    project.receipt("3", "--rocke-shard=3/3")
    findings(project, "*the shards are of different splits, into 2 and 3")


def test_shards_must_be_of_one_suite_and_one_revision(project):
    project.test(FOUR)
    project.commit()
    shards(project, 1)
    shards(project, 2, more=["-k", "not 3"])
    findings(project, "*different suites", "  not in every shard's selection: test_it.py::test_it[[]3]")
    project.git("commit", "--allow-empty", "--message=later")
    shards(project, 2)
    findings(project, "the receipts are of different revisions", f"  {project.git('rev-parse', 'HEAD').strip()}: *2/2")
    project.edit("pass", "assert True", "test_it.py")
    shards(project, 1)
    findings(project, "*different suites", "  differs between shards: test_it.py")


def test_a_run_that_stopped_or_only_collected_has_lost_tests(project):
    project.test("def test_a(): assert False\ndef test_b(): pass")
    project.receipt("run", "-x", status=1)
    findings(project, "*stopped early*", "*lost*(1)", "  test_it.py::test_b", "*failed (1)", "  test_it.py::test_a")
    project.receipt("run", "--collect-only")
    findings(project, "*lost*(2)")
    project.receipt("run", "-k", "nothing", status=5)
    findings(project, "*selects no test")


def test_a_test_that_no_lane_selects_is_found_and_a_lane_that_did_not_run_is_listed(project, monkeypatch, tmp_path):
    project.pytester.makeini("[pytest]\ntestpaths = a\nmarkers = slow\naddopts = -m 'not slow'")
    project.lanes("lanes: {a: {paths: a}, slow: {paths: a, select: slow, requires: llvm24}, idle: {paths: a}}")
    project.write("a/test_a.py", "import pytest\ndef test_a(): pass\n@pytest.mark.slow\ndef test_slow(): pass")
    project.receipt("a", "--rocke-lane=a")
    assert project.rocke("audit", "receipts").splitlines() == [
        "the lane a: 1 passed",
        "the lane slow did not run, and selects 1 tests that ran in no lane",
        "the lane idle did not run",
        "the audit holds, but 1 test did not run; --expect names the lanes that must run",
    ]
    project.lanes("lanes: {a: {paths: a}}")
    project.write("new/test_new.py", "def test_new(): pass")
    project.write("new/test_skips.py", "import pytest\npytest.importorskip('no_such_module')")
    project.receipt("by hand", "new/test_new.py")
    monkeypatch.chdir(tmp_path)
    assert project.rocke("audit", project.path / "receipts", status=1).splitlines()[2:-1] == [
        "selected by no lane (3)",
        "  a/test_a.py::test_slow",
        "  new/test_new.py::test_new",
        "  new/test_skips.py",
    ]


def test_receipts_must_be_of_whole_lanes_and_of_this_tree(project):
    project.lanes("lanes: {a: }")
    project.test(FOUR)
    project.commit()
    project.receipt("a", "--rocke-lane=a", "-k", "not 3")
    project.edit("pass", "assert True", "test_it.py")
    project.git("commit", "--all", "--message=later")
    findings(
        project, "*narrowed by -k*", "the receipts are of *, but * is at *", "test files that differ*", "  test_it.py"
    )


def test_a_test_that_skipped_in_every_lane_needs_a_waiver_and_a_waiver_needs_such_a_test(project):
    lanes = "lanes: {a: {env: {ONLY_A: 1}}, b: }"
    project.lanes(lanes)
    project.test(f"""{NEEDS}
def test_in_one_lane():
    if "ONLY_A" not in os.environ: raise Missing("cpp", "no")
def test_gpu(): raise Missing("gfx950", "no")
def test_subtests(subtests):
    with subtests.test("runs"): pass
    with subtests.test("skips"): raise Missing("llvm24", "no")
""")
    project.test("if 'ONLY_A' in os.environ: pytest.skip(allow_module_level=True)\ndef test_it(): pass", "test_half")
    project.test(f"{NEEDS}raise Missing('ticket', 'no')", "test_never")
    project.receipt("a", "--rocke-lane=a")
    project.receipt("b", "--rocke-lane=b")
    findings(
        project,
        "skipped in every lane, and not waived (3)",
        "  test_it.py::test_gpu (needs gfx950)",
        "  test_it.py::test_subtests *skips* (needs llvm24)",
        "  test_never.py (needs ticket)",
    )
    project.lanes(f"waive: {{gpu: none here, llvm24: too new, ticket: open}}\n{lanes}")
    assert "waived: 1 tests that need gpu (none here)" in project.rocke("audit", "receipts")
    project.lanes(f"waive: {{gpu: a, llvm24: b, ticket: c, cpp: d}}\n{lanes}")
    findings(project, "unused waivers*(1)", "  cpp")


def test_an_unclassified_skip_fails_without_a_lanes_file_too(project):
    project.test("def test_a(): pass\ndef test_b(): pytest.skip()")
    project.receipt("run")
    findings(project, "  test_it.py::test_b (unclassified)")


def test_bad_input_is_wrong_use(project):
    assert "cannot read the receipt absent.json" in project.rocke("audit", "absent.json", status=2)
    project.lanes("lanes:\n  a:\n  b: {requires: lvm22}")
    project.test(FOUR)
    project.receipt("a", "--rocke-lane=a")
    assert "there is no receipt in the folder ci" in project.rocke("audit", "ci", status=2)
    assert "lanes.yaml:3: unknown requirement 'lvm22'" in project.rocke("audit", "receipts", status=2)


@pytest.mark.parametrize("addopts", ["--deselect=test_it.py::test_b", "--rocke-lane=a", ""])
def test_neither_addopts_nor_a_hook_hides_a_test_from_the_audit(project, addopts):
    project.pytester.makeini(f"[pytest]\naddopts = {addopts}")
    project.lanes("lanes: {a: {options: -k test_a}}")
    project.test("def test_a(): pass\ndef test_b(): pass")
    if not addopts:
        hook = "del items[1:]"
        project.write("conftest.py", f"def pytest_collection_modifyitems(config, items): {hook}")
    project.receipt("a", "--rocke-lane=a")
    findings(project, "selected by no lane (1)", "  test_it.py::test_b")


def test_every_kind_of_test_has_the_same_name_in_a_lane_and_in_the_audit(project):
    project.pytester.makeini("[pytest]\naddopts = --doctest-modules")
    project.lanes("lanes: {a: {options: -n1 --dist=loadgroup}}")
    project.write("test_manual.txt", ">>> 1\n1\n")
    source = r'''
        import pytest
        def documented():
            """
            >>> 1
            1
            """
        @pytest.mark.xdist_group("group")
        @pytest.mark.parametrize("text", ["a::b", "a@b", "[", "a/b", "\xe9", "a\nb", ""])
        def test_odd(text): pass
        @pytest.mark.xfail
        def test_known(): assert False
    '''
    project.write("odd folder.d/test_odd.py", source)
    project.receipt("a", "--rocke-lane=a")
    assert project.rocke("audit", "receipts").splitlines() == ["the lane a: 9 passed, 1 xfailed", "the audit holds"]


def test_with_no_project_at_hand_the_audit_can_fail_but_not_hold(project, monkeypatch, tmp_path):
    project.lanes("lanes: {a: }")
    project.test(FOUR)
    shards(project, 1, 2, more=["--rocke-lane=a"])
    shutil.rmtree("ci")
    assert "run this in the project's root" in project.rocke("audit", "receipts", status=2)
    assert "shard 2/2" in project.rocke("audit", "receipts/1.json", status=1)


def test_a_lane_that_could_not_start_is_not_one_that_did_not_run(project, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    project.lanes("lanes: {a: , b: {options: --no-such-option}}")
    project.test(FOUR)
    project.receipt("a", "--rocke-lane=a")
    project.run("--rocke-lane=b", "--rocke-receipt=receipts/b.json", status=4)
    findings(project, "*b.json is unfinished*")


def test_expected_lanes_must_have_left_receipts(project):
    project.lanes("lanes: {a: {labels: pr}, b: {labels: [pr, nightly]}}")
    project.test(FOUR)
    project.receipt("a", "--rocke-lane=a")
    assert project.rocke("audit", "--expect=a", "receipts").endswith("the audit holds\n")
    for expected in ("all", "pr", "a,b"):
        output = project.rocke("audit", f"--expect={expected}", "receipts", status=1)
        assert "expected lanes that left no receipt (1)\n  b\n" in output
    assert "did you mean nightly?" in project.rocke("audit", "--expect=nigthly", "receipts", status=2)
    assert "--expect needs" in project.rocke("audit", "--expect=", "receipts", status=2)
    shutil.rmtree("ci")
    project.receipt("a")
    assert "no lanes file" in project.rocke("audit", "--expect=all", "receipts", status=2)


def test_a_run_that_blessed_or_dropped_its_asserts_vouches_for_nothing(project, monkeypatch):
    project.test("def test_it(golden): golden.check('text')")
    project.receipt("run", "--bless")
    findings(project, "*ran with --bless*")
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    project.pytester.runpytest_subprocess("--rocke-receipt=receipts/run.json")
    findings(project, "*ran under python -O*")


@pytest.mark.parametrize(
    ("changed", "lanes"), [("k.hip", True), ("k.hip", False), ("new.h", True), ("goldens/by-name/new.golden", True)]
)
def test_receipts_of_uncommitted_changes_vouch_only_for_those(project, changed, lanes):
    options = ["--rocke-lane=a"] if lanes else []
    if lanes:
        project.lanes("lanes: {a: }")
    project.test(FOUR)
    project.write("k.hip", "// wrong")
    project.commit()
    project.write(changed, "// right")
    project.write("dist/litter.py", "")
    assert list(project.receipt("a", *options).uncommitted) == [changed]
    assert f"uncommitted changes, such as {changed}" in project.rocke("audit", "receipts")
    project.git("add", changed)
    project.git("reset", "--hard")
    findings(project, "the receipts are of uncommitted changes that * does not have (1)", f"  {changed}")


def test_every_run_must_have_had_the_same_uncommitted_changes(project):
    project.test(FOUR)
    project.commit()
    shards(project, 1)
    project.edit("e-p20", "e-p21")
    shards(project, 2)
    findings(project, "uncommitted changes that only some of the runs had (1)", "  emitter.py")


def test_an_xfail_counts_only_after_a_check(project):
    project.test("""
        @pytest.fixture
        def broken(): raise OSError
        def test_at_once():
            pytest.xfail("later")
            assert False
        @pytest.mark.xfail
        def test_never_called(broken): pass
        def test_after_an_assert():
            assert emit("k")
            pytest.xfail("the rest is known to be wrong")
        def test_after_a_failure():
            try: wrong()
            except AssertionError: pytest.xfail("known")
        def wrong(): assert False
        @pytest.mark.xfail
        def test_declared(): wrong()
    """)
    project.receipt("run", "-n1")
    findings(project, "xfailed before checking anything (2)", "*::test_at_once", "*::test_never_called")


def test_k_in_addopts_hides_no_gate_from_the_audit(project):
    project.families("from rocke.instances import F64_PROBE")
    ini = project.pytester.path / "tox.ini"
    ini.write_text(f"{ini.read_text()}\naddopts = --rocke-gates -k 'round_trip and gfx942'\n")
    project.lanes("lanes: {a: }")
    project.receipt("a", "--rocke-lane=a")
    assert "gfx90a" in project.rocke("audit", "receipts", status=1)
