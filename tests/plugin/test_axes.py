import os

import pytest

from rocke.core import extension

ARCHS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250"]
FLAVORS = ["llvm20", "llvm22", "llvm23", "llvm24"]


def ids(project, *arguments):
    lines = project.run("--collect-only", "-q", *arguments).outlines
    return [line.partition("[")[2].removesuffix("]") for line in lines if "::" in line]


@pytest.mark.parametrize(
    ("fixtures", "marker", "options", "expected"),
    [
        ("arch", "", [], ARCHS),
        ("flavor", "", [], FLAVORS),
        ("toolchain", "", [], FLAVORS),
        ("engine", "", [], ["python", "cpp"]),
        ("engine", "", ["--rocke-backend=python"], ["python"]),
        ("engine", "engines=['python']", ["--rocke-backend=both"], ["python"]),
        ("arch", "", ["--rocke-arch=gfx942, gfx908"], ["gfx908", "gfx942"]),
        ("arch", "archs=['gfx908']", [], ["gfx908"]),
        ("arch", "archs=['gfx908', 'gfx942']", ["--rocke-arch=gfx942", "--rocke-arch=gfx950"], ["gfx942"]),
        ("engine, flavor, arch", "archs='gfx942', flavors='llvm22', engines='python'", [], ["gfx942-llvm22-python"]),
        ("case, arch", "", ["--rocke-arch=gfx1151"], ["double-gfx1151-block_64", "double-gfx1151-block_256"]),
    ],
)
def test_options_and_markers_narrow_the_axes(project, fixtures, marker, options, expected):
    project.families()
    project.test(f"@pytest.mark.rocke({marker})\ndef test_it({fixtures}): pass")
    assert ids(project, *options) == expected


def test_the_fixtures_give_what_the_design_says(project):
    project.families()
    project.test("""
        def test_it(case, arch, flavor, engine, request):
            assert request.node.name == f"test_it[{case.id}-{flavor}-{engine.name}]"
            assert (case.family.name, case.arch, list(case.config)) == ("double", arch, ["block"])
            assert "@double(" in engine.lower_llvm(case.kernel, arch=arch, flavor=flavor)
            assert "__global__" in engine.lower_hip(case.kernel, arch=arch)
            case.kernel.name = "changed by an earlier test"
    """)
    project.run("--rocke-backend=python").assert_outcomes(passed=16)


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_what_is_impossible_or_not_selected_is_left_out_and_counted(project, workers):
    project.test("""
        def test_compile(toolchain, arch): pass
        @pytest.mark.rocke(archs=["gfx942"])
        def test_elsewhere(arch): pass
    """)
    result = project.run("--rocke-arch=gfx1250", workers)
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["left out: 1 as llvm20 has no gfx1250, 1 with no selected arch"])


def test_a_project_s_own_fixtures_and_parameters_win(project):
    project.test("""
        @pytest.fixture
        def engine(): return "sqlite"
        @pytest.fixture(params=["vanilla"])
        def flavor(request): return request.param
        def pytest_generate_tests(metafunc):
            if "case" in metafunc.fixturenames:
                metafunc.parametrize("case", ["upper"])
        @pytest.mark.parametrize("arch", ["x86"])
        def test_it(engine, flavor, arch, case):
            assert (engine, flavor, arch, case) == ("sqlite", "vanilla", "x86", "upper")
        @pytest.mark.parametrize("arch", ["gfx908"], indirect=True)
        def test_indirect(arch): assert arch == "gfx908"
    """)
    result = project.run()
    result.assert_outcomes(passed=2)
    assert "rocke =" not in result.stdout.str()


def test_an_override_may_build_on_ours(project):
    project.test("@pytest.fixture\ndef arch(arch): return arch.upper()\ndef test_it(arch): assert 'GFX' in arch")
    project.run().assert_outcomes(passed=7)


@pytest.mark.parametrize(
    ("marker", "option", "message"),
    [
        ("", "--rocke-arch=gfx94", "*unknown arch 'gfx94'*known: gfx908, gfx90a*"),
        ("", "--rocke-arch=", "*unknown arch ''*"),
        ("", "--rocke-flavor=llvm21", "*unknown flavor 'llvm21'*known: llvm20, llvm22, llvm23, llvm24"),
        ("", "--rocke-backend=rust", "*invalid choice*python*cpp*both*"),
        ("archs=['gfx9']", "-n0", "*test_it: unknown arch 'gfx9'*"),
        ("engines=['c++']", "-n1", "*test_it: unknown engine 'c++'*known: python, cpp"),
    ],
)
def test_an_unknown_name_is_wrong_use_and_lists_the_known_ones(project, marker, option, message):
    project.test(f"@pytest.mark.rocke({marker})\ndef test_it(arch, engine): pass")
    project.run(option, status=4).stderr.fnmatch_lines([message])


def test_the_backend_is_read_from_the_variable_and_set_before_conftest(project, monkeypatch):
    project.test("def test_it(engine): pass")
    monkeypatch.setenv("ROCKE_BACKEND", " Python ")
    assert ids(project) == ["python"]
    monkeypatch.setenv("ROCKE_BACKEND", "rust")
    project.run(status=4).stderr.fnmatch_lines(["*ROCKE_BACKEND: unknown backend 'rust'*"])
    project.pytester.makeconftest("import os; assert os.environ['ROCKE_BACKEND'] == 'python'")
    project.run("--rocke-backend=python")
    assert os.environ["ROCKE_BACKEND"] == "rust"


def test_a_missing_extension_skips_by_name_unless_it_was_named(project, monkeypatch):
    project.test("def test_it(engine): pass")
    monkeypatch.setattr(extension, "missing_reason", lambda: "not built")
    project.run().stdout.fnmatch_lines(["skipped: 1 for cpp"])
    project.run("--rocke-backend=both", status=1).stdout.fnmatch_lines(["cpp is required by --rocke-backend=both*"])


@pytest.mark.rocke(needs=["cpp"])
@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_stale_extension_stops_the_run(project, workers):
    project.test("def test_it(engine): pass")
    project.pytester.makeconftest("import rocke_engine; rocke_engine.TABLES_FINGERPRINT = 'of other tables'")
    result = project.pytester.runpytest_subprocess(workers)
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*extension is stale*make setup*"])
    assert "passed" not in result.stdout.str()


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (["import nowhere"], "*cannot import the module 'my_kernels': ModuleNotFoundError*my_kernels.py:*"),
        (["A = Family('a', build, archs=['gfx9'])"], "*unknown target 'gfx9'*"),
        ([f"{name} = Family('a', build, archs=['gfx942'])" for name in "AB"], "*two families are called 'a'*"),
        (["A = Family('a', build, archs=['gfx942'], configs=[{}, {}])"], "*are the same case*"),
        (["A = Family('a', build, archs=['gfx942'], marks=lambda arch: 'slow')"], "*marks must give pytest marks*"),
    ],
)
def test_a_wrong_family_is_one_message(project, definitions, message):
    project.families(*definitions)
    project.test("def test_it(case): pass")
    project.run(status=4).stderr.fnmatch_lines([message])


def test_the_hook_adds_families_and_their_marks_apply(project):
    project.families()
    project.pytester.makeconftest("""
        import pytest
        from rocke import Family
        def pytest_rocke_families():
            yield Family("added", print, archs=["gfx908"], marks=lambda arch: pytest.mark.xfail)
    """)
    project.test("def test_it(case): pass")
    assert ids(project, "-m", "xfail") == ["added-gfx908"]
    assert len(ids(project)) == 5
