import pytest

MANY = "@pytest.mark.parametrize('n', range({}))\ndef test_many(golden, n): golden.check(str(n))\n"
FLAVORED = "def test_flavored(golden, flavor): golden.check(emit('a', flavor))\n"
NAMED = "def test_{0}(golden): golden.check('x', name='{0}')\n"


def prune(project, *more, status=0):
    """The files that are gone."""
    before = project.tree()
    project.output = project.rocke("goldens", "prune", "receipts", *more, status=status)
    return sorted(before.keys() - project.tree().keys())


@pytest.fixture
def one_orphan(project):
    project.test(MANY.format(3))
    project.run("--bless")
    project.test(MANY.format(2))
    return "by-test/test_it/test_many[2].golden"


def test_the_shards_of_a_green_run_prune_files_and_entries(project):
    project.test(MANY.format(3) + FLAVORED + NAMED.format("a") + NAMED.format("b"))
    project.test(MANY.format(1), "test_gone")
    project.run("--bless")
    (project.path / "test_gone.py").unlink()
    project.test(f"{MANY.format(2)}{NAMED.format('a')}@pytest.mark.rocke(flavors='llvm20,llvm22')\n{FLAVORED}")
    project.receipt("1", "--rocke-shard=1/2")
    assert prune(project, status=2) == []
    assert "shard 2/2" in project.output
    project.receipt("2", "--rocke-shard=2/2", "-n1", "--bless")
    before = project.tree()
    prune(project, "--dry-run")
    assert "would delete 5 goldens" in project.output
    assert project.tree() == before
    assert prune(project) == [
        "by-name/b.golden",
        "by-test/test_gone/test_many[0].golden",
        "by-test/test_it/test_many[2].golden",
    ]
    assert b"llvm23" not in project.tree()["by-test/test_it/test_flavored.golden"]
    assert not (project.goldens / "by-test/test_gone").exists()
    assert "orphan" not in project.run().stdout.str()


def test_a_narrowed_failed_cut_off_or_outdated_run_prunes_nothing(project, one_orphan):
    project.lanes("lanes: {some: {select: golden}}")
    for arguments, why in [
        (["-k", "0"], "narrowed by -k"),
        (["--rocke-lane=some"], "narrowed by -m"),
        (["--rocke-flavor=llvm22"], "narrowed by --rocke-flavor"),
        (["test_it.py::test_many"], "narrowed by a test's id"),
        (["-o", "python_functions=test_m"], "narrowed by -o python_functions"),
        (["--collect-only"], "never run"),
        (["--setup-only"], "never run"),
    ]:
        project.receipt("run", *arguments)
        assert prune(project, status=2) == []
        assert why in project.output
    project.receipt("run")
    project.test(MANY.format(3) + "def test_fails(): assert False")
    assert prune(project, status=2) == []
    assert "changed since the run" in project.output
    project.receipt("run", status=1)
    assert prune(project, status=2) == []
    project.write("receipts/run.json", '{"rocke_rec')
    assert prune(project, status=2) == []


def test_the_goldens_of_tests_that_did_not_check_them_stay(project, one_orphan, monkeypatch):
    project.test(
        """
        LATER = "LATER" in os.environ
        @pytest.mark.skipif(LATER, reason="no")
        def test_skips(golden): golden.check("x", name="named")
        @pytest.mark.golden(**{"quarantine": "why"} if LATER else {})
        def test_quarantined(golden): golden.check(str(LATER))
        @pytest.mark.xfail(LATER, reason="known")
        def test_xfails(golden): assert not LATER; golden.check("x")
        @pytest.mark.parametrize("gpu", [] if LATER else ["a"])
        def test_no_parameters(golden, gpu): golden.check("x")
        def test_asks_late(request):
            if LATER: pytest.skip()
            request.getfixturevalue("golden").check("x")
        def test_subtest(golden, subtests):
            with subtests.test():
                if LATER: pytest.skip()
                golden.check("x")
        @pytest.mark.rocke(engines="cpp" if LATER else "python")
        def test_left_out(golden, engine): golden.check("x")
        """,
        "test_kept",
    )
    project.test("if 'LATER' in os.environ: pytest.skip(allow_module_level=True)\n" + MANY.format(1), "test_module")
    project.run("--bless")
    monkeypatch.setenv("LATER", "1")
    project.receipt("run", "--rocke-backend=python")
    assert prune(project) == [one_orphan]


def test_only_our_files_go_and_no_link_is_followed(project, one_orphan, tmp_path):
    orphan = (project.goldens / one_orphan).read_text()
    (tmp_path / "outside.golden").write_text(orphan)
    for link in ("by-test/test_it/folder", "by-name"):
        (project.goldens / link).symlink_to(tmp_path)
    (project.goldens / "by-test/test_it/link.golden").symlink_to(tmp_path / "outside.golden")
    project.write("goldens/by-test/test_it/notes.golden", "someone's notes")
    project.write("goldens/by-test/test_it/copy.txt", orphan)
    project.write("goldens/by-test/test_it/newer.golden", orphan.replace("golden 1", "golden 2"))
    project.receipt("run")
    project.write("goldens/by-test/test_it/later.golden", orphan.replace("test_many[2]", "later"))
    assert prune(project) == [one_orphan]
    assert (tmp_path / "outside.golden").exists()
    project.goldens.rename(tmp_path / "moved")
    project.goldens.symlink_to(tmp_path / "moved")
    prune(project, status=2)
    assert "is a link" in project.output


@pytest.mark.parametrize("own_root", [False, True])
def test_the_goldens_of_another_suite_in_the_folder_stay(project, one_orphan, own_root):
    project.pytester.makeini("[pytest]\ntestpaths = test_it.py")
    project.write("other/test_other.py", f"import pytest\n{MANY.format(1)}{NAMED.format('theirs')}")
    if own_root:
        project.write("other/pytest.ini", "[pytest]\nrocke_goldens = ../goldens")
    project.run("other", "--bless")
    project.receipt("run", "other")
    assert prune(project) == []
    project.receipt("run")
    assert prune(project) == [one_orphan]


def test_a_family_that_is_gone_is_pruned_unless_another_configuration_may_have_it(project):
    family = "{0} = Family('{0}', build, archs=['gfx942'], configs=[{{'block': 64}}])"
    arguments = ["--rocke-gates", "--rocke-backend=python"]
    project.families(family.format("a"), family.format("b"))
    project.write("conftest.py", "def pytest_rocke_leave_out(item): return None if 'golden' in item.name else 'slow'")
    project.run(*arguments, "--bless")
    project.families(family.format("a"))
    project.receipt("run", *arguments)
    project.write("other.ini", "[pytest]\nrocke_families = others")
    assert prune(project) == []
    (project.path / "other.ini").unlink()
    assert prune(project) == ["families/b.hip.golden", "families/b.ll.golden"]


def test_named_goldens_of_an_engine_or_a_case_that_did_not_run_stay(project, one_orphan, monkeypatch):
    project.families()
    project.engine("other", "text")
    source = """
        @pytest.mark.rocke(engines="python,other")
        def test_engines(golden, engine):
            if os.environ.get("SKIP") == engine.name: pytest.skip()
            golden.check("x", name=engine.name)
        def test_cases(golden, case):
            if os.environ.get("SKIP") == case.arch: pytest.skip()
            golden.check("x", name=case.arch)
    """
    project.test(source, "test_named")
    project.run("--bless", "test_named.py")
    project.receipt("run", "--rocke-backend=python")
    assert prune(project) == [one_orphan]
    for skipped in ("other", "gfx942"):
        monkeypatch.setenv("SKIP", skipped)
        project.receipt("run")
        assert prune(project) == []


def test_the_goldens_of_a_family_of_sources_stay_after_a_run_without_the_gates(project):
    project.families("a = Family('a', lambda arch: '__global__ void a() {}', archs=['gfx942'])")
    project.test(NAMED.format("kept") + NAMED.format("gone"))
    project.run("--rocke-gates", "-m", "golden", "--bless")
    project.test(NAMED.format("kept"))
    project.receipt("run")
    assert prune(project) == ["by-name/gone.golden"]


def test_the_goldens_for_a_target_that_only_an_option_selects_go_with_their_test(project):
    source = "def test_{}(golden, arch): golden.check(arch)\n"
    project.test(source.format("kept") + source.format("gone"))
    project.run("--bless", "--rocke-arch=gfx908")
    project.test(source.format("kept"))
    project.receipt("run", "--bless")
    assert prune(project) == ["by-test/test_it/test_gone[gfx908].golden"]
