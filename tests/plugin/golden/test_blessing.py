import shutil
import subprocess
import sys

import pytest

from pytest_rocke.golden import names

ONE = "def test_one(golden): golden.check(emit('one'))"
ONE_FILE = "by-test/test_it/test_one.golden"
FLAVORED = "@pytest.mark.parametrize('n', range({}))\ndef test_it(golden, n, flavor): golden.check(emit(n, flavor))"
WORKERS = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def test_workers_a_serial_run_and_two_runs_at_once_give_one_tree(project):
    """The two runs write other flavors of the same files."""
    project.test(FLAVORED.format(50))
    project.run("--bless")
    serial = project.tree()
    shutil.rmtree(project.goldens)
    project.run("--bless", "-n4")
    assert project.tree() == serial
    shutil.rmtree(project.goldens)
    command = [sys.executable, "-m", "pytest", "--bless", "-p", "no:cacheprovider"]
    runs = [subprocess.Popen([*command, f"--rocke-flavor={each}"]) for each in ("llvm20,llvm23", "llvm22,llvm24")]
    assert [run.wait() for run in runs] == [0, 0]
    assert project.tree() == serial


def test_a_bless_that_is_killed_leaves_each_file_old_or_new(project):
    project.test(FLAVORED.format(10))
    project.run("--bless")
    old = project.tree()
    project.edit("ret void", "unreachable")
    project.pytester.makepyfile(killer="""
        import os, sys
        renames = []
        def die_at_the_fourth(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith(".golden"):
                renames.append(event)
                if len(renames) == 4:
                    os._exit(9)
        sys.addaudithook(die_at_the_fourth)
    """)  # fmt: skip
    assert project.pytester.runpytest_subprocess("--bless", "-pkiller").ret == 9
    cut = project.tree()
    project.run("--bless")
    new = project.tree()
    assert new.keys() == old.keys()
    assert all(cut[path] in (old[path], new[path]) for path in old)
    assert sum(cut[path] != old[path] for path in old) == 3


def test_goldens_of_tests_that_did_not_run_are_untouched(project):
    project.test(FLAVORED.format(3))
    project.run("--bless")
    before = project.stamps()
    project.edit("ret void", "unreachable")
    project.run("--bless", "-k", "test_it[1-", "--rocke-flavor=llvm22")
    assert [path.name for path, stamp in project.stamps().items() if stamp != before[path]] == ["test_it[1].golden"]
    project.run(status=1).assert_outcomes(passed=1, failed=11)
    project.edit("unreachable", "ret void")
    project.run(status=1).assert_outcomes(passed=11, failed=1)


AFTER_THE_CHECK = {
    "fails": "assert False",
    "skips": "pytest.skip()",
    "xfails": "pytest.xfail()",
    "fails_in_teardown": "request.addfinalizer(lambda: 1 / 0)",
    "fails_in_a_subtest": "with subtests.test(): assert False",
    "is_interrupted": "raise KeyboardInterrupt",
}


@pytest.mark.parametrize("how", AFTER_THE_CHECK)
def test_only_a_test_that_passes_is_blessed(project, how):
    project.test(f"def test_it(golden, request, subtests):\n    golden.check('text')\n    {AFTER_THE_CHECK[how]}")
    project.pytester.runpytest("--bless", no_reraise_ctrlc=True)
    assert project.tree() == {}


@WORKERS
def test_two_tests_that_give_one_golden_different_texts_fail(project, workers):
    project.test("""
        def test_a(golden): golden.check("one\\n", name="shared")
        def test_b(golden): golden.check("two\\n", name="shared")
        def test_c(golden): golden.check("same\\n", name="agreed")
        def test_d(golden): golden.check("same\\n", name="agreed")
    """)
    result = project.run("--bless", workers, status=1)
    result.stdout.fnmatch_lines(["two tests give the golden by-name/shared different texts*", "--- *", "+++ *"])
    assert list(project.tree()) == ["by-name/agreed.golden"]


def test_one_test_cannot_give_one_golden_two_texts(project):
    project.test("def test_it(golden):\n    golden.check('a')\n    golden.check('b')")
    project.run("--bless", status=1).stdout.fnmatch_lines(["*give each its own name="])
    assert project.tree() == {}


def test_two_names_on_one_path_are_both_named(project, monkeypatch):
    project.test("def test_a(golden): golden.check('a')\ndef test_b(golden): golden.check('b')")
    monkeypatch.setattr(names, "path_of", lambda name: "by-test/one.golden")
    project.run("--bless", status=1).stdout.fnmatch_lines(["*test_a*test_b*same path*"])
    assert project.tree() == {}


def test_blessing_is_refused_in_ci_unless_allowed(project, monkeypatch):
    project.test(ONE)
    project.pytester.makeini("[pytest]\naddopts = --bless")
    monkeypatch.setenv("CI", "true")
    project.run(status=4).stderr.fnmatch_lines(["*refused because CI is set*--bless-in-ci*"])
    assert project.tree() == {}
    project.run("--bless-in-ci")
    assert list(project.tree()) == [ONE_FILE]


@pytest.mark.parametrize(("old", "new"), [("ret void", "unreachable"), ("e-p22", "e-p99")])
def test_a_check_only_golden_is_created_but_never_changed(project, old, new):
    held = "@pytest.mark.golden(check_only=True)\ndef test_held(golden, flavor): golden.check(emit('held', flavor))"
    project.test(held)
    project.run("--bless")
    before = project.tree()
    project.test(FLAVORED.format(1), name="test_free")
    project.run("--bless")
    project.edit(old, new)
    project.run("--bless", status=1).stdout.fnmatch_lines(["*marked golden(check_only=True)*"])
    assert project.tree().items() >= before.items()


@pytest.mark.parametrize(
    ("damage", "message", "is_rewritten"),
    [
        (lambda data: data[:100], "is truncated", True),
        (lambda data: data.replace(b"  ret", b"<<<<<<< HEAD\n=======\n>>>>>>> b\n  ret"), "has conflict markers", True),
        (lambda data: data.replace(b"golden 1", b"golden 2"), "has the unknown format version 2", False),
        (lambda data: b"my notes\n", "is not a golden", False),
    ],
    ids=["truncated", "conflict", "newer", "foreign"],
)
def test_a_damaged_file_is_repaired_and_a_newer_one_never_overwritten(project, damage, message, is_rewritten):
    project.test(ONE)
    project.run("--bless")
    whole = project.tree()[ONE_FILE]
    (project.goldens / ONE_FILE).write_bytes(damage(whole))
    project.run(status=1).stdout.fnmatch_lines([f"*test_one.golden {message}*"])
    project.run("--bless", status=int(not is_rewritten)).stdout.fnmatch_lines([f"*test_one.golden {message}*"])
    assert project.tree()[ONE_FILE] == (whole if is_rewritten else damage(whole))


def test_another_test_cannot_change_a_check_only_golden(project):
    held = "@pytest.mark.golden(check_only=True)\ndef test_held(golden): golden.check('old', name='shared')\n"
    project.test(held + "def test_free(golden): golden.check('old',  name='shared')")
    project.run("--bless")
    project.run("--bless")
    before = project.tree()
    project.edit("'old',  ", "'new', ", "test_it.py")
    project.run("--bless", status=1).stdout.fnmatch_lines(["not blessed: *test_free differs from by-name/shared*"])
    assert project.tree() == before


def test_a_folder_that_cannot_be_written_is_one_message(project):
    project.test(ONE)
    project.goldens.write_text("a file")
    project.run("--bless", status=1).stdout.fnmatch_lines(["blessing stopped*File exists*"])
