import shlex

import pytest

ONE = "def test_one(golden): golden.check(emit('one'))"
MANY = "@pytest.mark.parametrize('n', range({}))\ndef test_many(golden, n): golden.check(emit(f'k{{n}}'))"
FLAVORED = "def test_flavored(golden, flavor): golden.check(emit('flavored', flavor))"
ONE_FILE = "by-test/test_it/test_one.golden"


def test_a_missing_golden_fails_and_prints_a_command_that_records_it(project, monkeypatch):
    project.test(ONE)
    monkeypatch.setenv("CI", "true")
    result = project.run(status=1)
    assert not project.goldens.exists()
    monkeypatch.delenv("CI")
    command = next(line for line in result.outlines if line.startswith("to record it: ")).partition(": ")[2]
    assert project.pytester.run(*shlex.split(command)).ret == 0
    project.run().stdout.fnmatch_lines(["goldens: 1 matched"])


@pytest.mark.parametrize("ci", ["", "true"])
@pytest.mark.parametrize("arguments", [["-n0"], ["-n2"], ["--bless", "--bless-in-ci"]], ids=" ".join)
def test_one_change_in_many_goldens_is_shown_once(project, monkeypatch, ci, arguments):
    project.test(MANY.format(60))
    project.run("--bless")
    project.edit("ret void", "unreachable")
    monkeypatch.setenv("CI", ci)
    result = project.run(*arguments, status=int("--bless" not in arguments))
    result.stdout.fnmatch_lines(["change in 60 goldens, such as *", "-  ret void", "+  unreachable"], consecutive=True)
    assert len(result.outlines) < 50


def test_distinct_changes_are_each_shown_and_a_flood_of_them_is_cut(project):
    project.test("@pytest.mark.parametrize('n', range(99))\ndef test_it(golden, n): golden.check(f'old {n}\\n')")
    project.run("--bless")
    project.edit("old {n}", "new {n + 1}", "test_it.py")
    result = project.run(status=1)
    result.assert_outcomes(failed=99)
    result.stdout.fnmatch_lines(["-old 0", "+new 1", "... and 91 more distinct changes*", "... and 89 more failures*"])
    assert project.run("-v", status=1).stdout.str().count("change in ") == 99


def test_a_mismatch_is_coloured_on_the_terminal_and_plain_in_junit(project):
    project.test(ONE)
    project.run("--bless")
    project.edit("ret void", "unreachable")
    assert "\x1b[32m+  unreachable" in project.run("--color=yes", "--junitxml=out.xml", status=1).stdout.str()
    assert "\n+  unreachable\n" in (project.pytester.path / "out.xml").read_text()
    project.run("--tb=line", status=1).stdout.fnmatch_lines(["*the text differs from the golden*"])


def test_renumbering_is_called_that(project):
    project.test(MANY.format(5))
    project.run("--bless")
    project.edit("%v{n + 1} = fadd float %v{n}", "%v{n + 4} = fadd float %v{n + 3}")
    project.run(status=1).stdout.fnmatch_lines(["change in 5 goldens*", "the change only renumbers values"])


def test_flavors_share_their_text_and_a_datalayout_is_one_line(project):
    project.test(FLAVORED + "\ndef test_other(golden, flavor): golden.check(emit('other', flavor))")
    project.commit()
    stored = b"".join(project.tree().values())
    assert (stored.count(b"define @flavored"), stored.count(b"e-p23")) == (1, 1)
    project.edit("e-p23", "e-p23-p10:32:32")
    project.run(status=1).assert_outcomes(failed=2, passed=6)
    project.run("--bless")
    assert project.git("diff", "--numstat", "goldens") == "1\t1\tgoldens/headers/llvm23.golden\n"
    project.run()


def test_a_text_with_a_header_of_its_own_leaves_the_shared_one_alone(project):
    project.test(FLAVORED)
    project.run("--bless")
    project.test("def test_odd(golden, flavor): golden.check(emit('odd', 'llvm20'))", name="test_odd")
    project.run("--bless", "-k", "odd")
    project.run().assert_outcomes(passed=8)


def test_a_crlf_checkout_passes_and_is_not_rewritten(project):
    project.test(FLAVORED + "\n@pytest.mark.golden(text=False)\n" + ONE)
    project.run("--bless")
    assert b"@@ digest" in project.tree()[ONE_FILE]
    for path, data in project.tree().items():
        (project.goldens / path).write_bytes(data.replace(b"\n", b"\r\n"))
    before = project.stamps()
    project.run()
    project.run("--bless")
    assert project.stamps() == before


def test_files_are_utf8_in_an_ascii_locale(project, monkeypatch):
    project.test("def test_one(golden): golden.check('gr\\xf6\\xdfe\\n')")
    for variable, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(variable, value)
    assert [project.pytester.runpytest_subprocess(*arguments).ret for arguments in (["--bless"], [])] == [0, 0]
    assert "größe\n".encode() in project.tree()[ONE_FILE]


@pytest.mark.parametrize("changed", ["'a\\r\\n'", "'a'", "'a \\n'", "'a\\n\\n'"])
def test_the_comparison_is_exact(project, changed):
    project.test("def test_one(golden): golden.check('a\\n')")
    project.run("--bless")
    project.edit("'a\\n'", changed, "test_it.py")
    project.run(status=1)


def test_a_changed_digest_fails(project):
    project.test("@pytest.mark.golden(text=False)\n" + FLAVORED)
    project.run("--bless")
    project.edit("ret void", "unreachable")
    project.run(status=1).stdout.fnmatch_lines(["change in 4 goldens*", "*pinned by a digest*"])


def test_names_do_not_depend_on_how_tests_are_chosen(project, monkeypatch):
    project.test(
        "class TestKernel:\n    @pytest.mark.parametrize('n', ['a:b'])\n    "
        + ONE.replace("(golden", "(self, n, golden")
    )
    project.run("--bless")
    project.run("test_it.py::TestKernel", "-k", "one")
    monkeypatch.chdir(project.pytester.mkdir("elsewhere"))
    project.run("../test_it.py")
    (data,) = project.tree().values()
    assert data.startswith(b'@@ rocke-golden 1 "by-test/test_it/TestKernel.test_one[a:b]"\n')


def test_the_folder_can_be_moved_and_m_selects_the_tests(project):
    project.pytester.makeini("[pytest]\nrocke_goldens = my pins")
    project.test(ONE + "\ndef test_plain(): pass")
    project.run("--bless", "-m", "golden").assert_outcomes(passed=1, deselected=1)
    assert (project.pytester.path / "my pins" / ONE_FILE).is_file()


def test_a_project_s_own_golden_fixture_is_untouched(project):
    project.test("@pytest.fixture\ndef golden(): return 1\ndef test_it(golden): assert golden == 1")
    assert "rocke =" not in project.run().stdout.str()
    project.run("-m", "golden", status=5)


@pytest.mark.parametrize("arguments", ["quarantine=True", "quarantine=''", "checkonly=True", "'why'"])
def test_a_wrong_marker_is_wrong_use(project, arguments):
    project.test(f"@pytest.mark.golden({arguments})\n{ONE}")
    project.run(status=4).stderr.fnmatch_lines(["*test_one: *golden*"])


def test_a_quarantined_golden_runs_stays_listed_and_is_not_blessed(project):
    project.test(MANY.format(3))
    project.run("--bless")
    before = project.tree()
    project.test("@pytest.mark.golden(quarantine='nobody knows')\n" + MANY.format(3))
    project.run(status=1).stdout.fnmatch_lines(["this test matches its golden: remove golden(quarantine=*"])
    project.edit("ret void", "unreachable")
    for arguments in (["-n2"], ["--bless"]):
        project.run(*arguments).stdout.fnmatch_lines(["quarantined: *test_many*: nobody knows"] * 3)
    assert project.tree() == before


def test_a_complete_run_lists_orphans_and_a_narrowed_one_does_not(project):
    skipping = "@pytest.mark.skipif('SKIP' in os.environ, reason='no')\ndef test_skips(golden): golden.check('x')"
    project.test(f"{MANY.format(3)}\n{FLAVORED}\n{skipping}")
    project.test(ONE, name="test_gone")
    project.test(ONE, name="other_suite")
    project.run("--bless", "test_it.py", "test_gone.py", "other_suite.py")
    before = project.tree()
    (project.pytester.path / "test_gone.py").unlink()
    skipping = skipping.replace("'SKIP' in os.environ", "True")
    project.test(f"{MANY.format(2)}\n@pytest.mark.rocke(flavors='llvm20,llvm22,llvm23')\n{FLAVORED}\n{skipping}")
    for arguments in ([], ["-n2"], ["--bless"]):
        assert [line.partition(": ")[2] for line in project.run(*arguments).outlines if line.startswith("orphan")] == [
            "by-test/test_gone/test_one.golden",
            "by-test/test_it/test_flavored.golden at llvm24",
            "by-test/test_it/test_many[2].golden",
        ]
    for arguments in (["-k", "many"], ["--rocke-flavor=llvm20"], ["test_it.py::test_many"]):
        assert "orphan," not in project.run(*arguments).stdout.str()
    assert project.tree() == before


def test_a_named_golden_is_no_orphan_while_a_test_did_not_finish(project):
    named = "def test_{0}(golden): golden.check('x', name='{0}')\n"
    project.test(named.format("a") + named.format("b"))
    project.run("--bless")
    project.test(named.format("a") + "@pytest.mark.skip\n" + named.format("b"))
    assert "orphan," not in project.run().stdout.str()
    project.test(named.format("a"))
    project.run().stdout.fnmatch_lines(["orphan*by-name/b.golden"])


def test_a_test_that_takes_golden_must_check_something(project):
    project.test("def test_it(golden): pass")
    project.run("--bless", status=1).stdout.fnmatch_lines(["this test takes `golden` but never calls golden.check"])


def test_a_lone_surrogate_is_named_with_its_line(project):
    project.test("def test_it(golden): golden.check('a\\nb\\udc80')")
    project.run("--bless", status=1).stdout.fnmatch_lines(["*has the lone surrogate '\\udc80' on line 2*"])
    assert project.tree() == {}
