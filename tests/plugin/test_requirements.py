import pytest

REGISTER = """
def pytest_rocke_requirements():
    return {"moon": lambda: "it has not risen", "sun": lambda: None, "gfx11-generic": lambda: "no such card"}
"""

HEAD = "import pytest, unittest\nfrom rocke.requirements import MissingRequirement\n"
RAISE = "raise MissingRequirement('moon', 'it has not risen')"
WAYS_TO_SKIP = {
    "marker": "@pytest.mark.rocke(needs=['sun', 'moon'])\ndef test_it(): pass",
    "string": "@pytest.mark.rocke(needs='moon')\ndef test_it(): pass",
    "raised": f"def test_it(): {RAISE}",
    "xfail": f"@pytest.mark.xfail\ndef test_it(): {RAISE}",
    "fixture": f"@pytest.fixture\ndef moon(): {RAISE}\ndef test_it(moon): pass",
    "module": RAISE,
    "subtest": f"def test_it(subtests):\n  with subtests.test(): {RAISE}",
    "unittest": f"class Test(unittest.TestCase):\n  def test_it(self): {RAISE}",
    "unittest_subtest": f"class Test(unittest.TestCase):\n  def test_it(self):\n    with self.subTest(): {RAISE}",
}


@pytest.fixture
def project(pytester):
    pytester.makeconftest(REGISTER)
    pytester.makepyfile(test_other="def test_other(): pass")
    return pytester


@pytest.mark.parametrize("way", WAYS_TO_SKIP)
def test_a_skip_is_counted_by_name_and_fails_where_required(project, way):
    project.makepyfile(HEAD + WAYS_TO_SKIP[way])
    result = project.runpytest("--rocke-require=sun")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["skipped: 1 for moon"])
    result = project.runpytest("--rocke-require=sun,moon")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*moon is required by --rocke-require, but: *it has not risen*"])


def test_skips_are_counted_once_under_xdist(project):
    project.makepyfile(**{f"test_{way}": HEAD + source for way, source in WAYS_TO_SKIP.items()})
    project.makepyfile(test_theirs="import pytest\ndef test_it(): pytest.skip('theirs')")
    project.runpytest("-n2").stdout.fnmatch_lines([f"skipped: {len(WAYS_TO_SKIP)} for moon, 1 unclassified"])
    result = project.runpytest("-n2", "--rocke-require=moon")
    assert result.ret == 1
    result.stdout.fnmatch_lines([f"required, so failed and not skipped: {len(WAYS_TO_SKIP)} for moon"])


@pytest.mark.parametrize(("value", "status"), [("1", 1), ("0", 0), ("", 0)])
def test_a_variable_requires(project, monkeypatch, value, status):
    project.makepyfile(HEAD + "@pytest.mark.rocke(needs=['moon', 'gfx11-generic'])\ndef test_it(): pass")
    monkeypatch.setenv("ROCKE_REQUIRE_GFX11_GENERIC", value)
    assert project.runpytest().ret == status


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_misspelt_requirement_is_wrong_use(project, workers):
    result = project.runpytest("--rocke-require=lvm22", workers)
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*unknown requirement 'lvm22' (did you mean llvm22?); known: cpp, emulator*moon*"])


def test_a_misspelt_variable_is_wrong_use(project, monkeypatch):
    monkeypatch.setenv("ROCKE_REQUIRE_MON", "1")
    result = project.runpytest()
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*ROCKE_REQUIRE_MON: unknown requirement*"])


@pytest.mark.parametrize("arguments", ["needs=['mon']", "need=['moon']", "'moon'"])
def test_a_misspelt_marker_is_wrong_use(project, arguments):
    project.makepyfile(HEAD + f"@pytest.mark.rocke({arguments})\ndef test_it(): pass")
    result = project.runpytest()
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*::test_it: *"])


def test_many_failures_for_one_requirement_are_shown_once(project):
    project.makepyfile(HEAD + f"@pytest.mark.parametrize('n', range(100))\ndef test_it(n): {RAISE}")
    result = project.runpytest("--rocke-require=moon")
    result.assert_outcomes(failed=100, passed=1)
    assert len(result.outlines) < 25
    result.stdout.fnmatch_lines(["... and 99 more failures like these*"])


def test_a_project_that_does_not_use_the_plugin_sees_and_imports_nothing(pytester):
    pytester.makepyfile("""
        import sys, pytest
        def test_imports(): assert not {"rocke", "rocke_engine", "numpy", "filelock"} & set(sys.modules)
        def test_skips(): pytest.skip("theirs")
    """)
    result = pytester.runpytest_subprocess("-q", "-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1, skipped=1)
    assert len(result.outlines) == 2


def test_rocke_s_own_waits_are_requirements_and_a_misspelt_skip_fails(pytester):
    pytester.makepyfile("""
        from rocke.requirements import MissingRequirement
        from rocke.tests import lanes
        def test_ticket(): lanes.skip_until(lanes.TICKET, reason="open")
        def test_variant(): lanes.skip_until(lanes.BUILD_VARIANT, reason="other")
        def test_misspelt(): raise MissingRequirement("lvm22", "none")
    """)
    result = pytester.runpytest("--rocke-require=build_variant")
    result.assert_outcomes(skipped=1, failed=2)
    result.stdout.fnmatch_lines(["*unknown requirement 'lvm22' (did you mean llvm22?)*", "skipped: 1 for ticket"])
