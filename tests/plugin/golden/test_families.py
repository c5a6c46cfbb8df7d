"""The goldens of the gates: how they share text, and how they merge under real git."""

import pytest

from rocke.data.flavors import FLAVORS

FAMILY = "{0} = Family('{0}', build, archs=['gfx942', 'gfx950', 'gfx1151'], configs=[{{'block': n}} for n in {1}], {2})"
GATES = ("--rocke-gates", "--rocke-backend=python", "-k", "test_golden")
NEW_LAYOUT = "text.replace('-S32-', '-p16:32:32-S32-') if flavor == 'llvm23' else text"


def family(name, blocks=(64,), more=""):
    return FAMILY.format(name, list(blocks), more)


def add_module(project, name):
    """Each branch adds a file of its own, so that only goldens could conflict."""
    project.pytester.makepyfile(**{f"family_{name}": f"from my_kernels import *\n{family(name, range(1, 7))}"})


@pytest.fixture
def repository(project):
    project.families(family("base", range(1, 7)))
    project.pytester.makepyfile(finder="""
        import importlib, pathlib
        def pytest_rocke_families():
            for path in pathlib.Path().glob("family_*.py"):
                yield getattr(importlib.import_module(path.stem), path.stem.removeprefix("family_"))
    """)  # fmt: skip
    project.pytester.makeini("[pytest]\nrocke_families = my_kernels\npythonpath = .\naddopts = -p finder")
    project.commit(*GATES)
    return project


def merged(project, one, other):
    for branch, change in (("one", one), ("other", other)):
        project.git("switch", "--create", branch, "main")
        change()
        project.commit(*GATES)
    project.git("merge", "one", check=False)
    return project.git("diff", "--name-only", "--diff-filter=U").split()


def test_a_new_family_merges_with_a_new_datalayout_and_is_green(repository):
    assert not merged(
        repository, lambda: add_module(repository, "new"), lambda: repository.engine("python", NEW_LAYOUT)
    )
    repository.run(*GATES).stdout.fnmatch_lines(["goldens: 180 matched"])
    assert repository.git("diff", "--numstat", "one", "other", "goldens") == "1\t1\tgoldens/headers/llvm23.golden\n"


def test_two_new_families_merge_and_are_green(repository):
    assert not merged(repository, lambda: add_module(repository, "a"), lambda: add_module(repository, "b"))
    repository.run(*GATES).stdout.fnmatch_lines(["goldens: 270 matched"])


def test_two_changed_families_merge_and_are_green(repository):
    for name in "ab":
        add_module(repository, name)
    repository.commit(*GATES)
    changes = [lambda name=name: repository.edit("[1, ", "[9, ", f"family_{name}.py") for name in "ab"]
    assert not merged(repository, *changes)
    repository.run(*GATES)


def test_a_real_conflict_is_called_that_and_blessing_resolves_it(repository):
    changes = [lambda value=value: repository.edit("2.0", value, "my_kernels.py") for value in ("3.0", "5.0")]
    assert "goldens/families/base.ll.golden" in merged(repository, *changes)
    repository.git("checkout", "--ours", "my_kernels.py")
    repository.run(*GATES, status=1).stdout.fnmatch_lines(["*base.ll.golden has conflict markers*"])
    repository.run(*GATES, "--bless")
    assert not repository.git("diff", "other", "--", "goldens")


def test_a_datalayout_change_is_one_short_report(repository):
    repository.engine("python", NEW_LAYOUT)
    result = repository.run(*GATES, status=1)
    result.stdout.fnmatch_lines(["change in 18 goldens, such as *", "-*-S32-*", "+*-p16:32:32-S32-*"], consecutive=True)
    assert len(result.outlines) < 50


def test_headers_and_what_targets_share_are_stored_once(project):
    project.families(family("one"))
    project.run(*GATES, "--bless")
    tree = project.tree()
    headers = {f"headers/{flavor}.golden" for flavor in (*FLAVORS, "hip")}
    assert tree.keys() == {"families/one.ll.golden", "families/one.hip.golden", *headers}
    assert tree["families/one.ll.golden"].count(b"= fmul") == 1
    assert tree["families/one.hip.golden"].count(b"workitem_id_x") == 1
    assert b"datalayout" not in tree["families/one.ll.golden"]


def kinds(project, name):
    entries = [line.split() for line in project.tree()[f"families/{name}.ll.golden"].decode().splitlines()]
    return {words[4]: words[1] for words in entries if words[:1] == ["@@"] and words[3:4] == ["for"]}


def test_a_large_family_keeps_text_for_the_first_config_of_each_target_and_for_marked_ones(project):
    marks = "marks=lambda arch, block: [pytest.mark.golden(text=True)] if (arch, block) == ('gfx950', 5) else []"
    project.families(family("small", range(1, 5)), family("large", range(1, 6), marks))
    project.run(*GATES, "--bless")
    assert set(kinds(project, "small").values()) == {"text"}
    texts = {label for label, kind in kinds(project, "large").items() if kind == "text"}
    assert texts == {"gfx942-block_1", "gfx950-block_1", "gfx1151-block_1", "gfx950-block_5"}


def test_a_removed_config_or_family_is_an_orphan_only_when_the_gates_run(project):
    project.families(family("kept", [1, 2]), family("gone"))
    project.test("def test_it(golden): golden.check('mine')")
    options = ("--rocke-gates", "--rocke-backend=python")
    project.pytester.makeconftest("""
        def pytest_collection_modifyitems(items):
            items[:] = [item for item in items if "golden" in item.fixturenames]
    """)
    project.run(*options, "--bless")
    project.families(family("kept", [1]))
    result = project.run(*options, "-v")
    result.stdout.fnmatch_lines(
        ["orphan*families/gone.ll.golden", "orphan*kept.ll.golden for gfx942-block_2 at llvm20"]
    )
    assert "orphan," not in project.run().stdout.str()


def test_a_case_stays_quarantined_while_any_of_its_texts_differs(project):
    project.families(family("one"))
    project.run(*GATES, "--bless")
    before = project.tree()
    project.families(family("one", more="marks=lambda arch, block: [pytest.mark.golden(quarantine='unclear')]"))
    project.run(*GATES, status=1).stdout.fnmatch_lines(["*remove golden(quarantine='unclear')"])
    project.engine("python", "text.replace('fmul', 'fadd') if flavor == 'llvm20' else text")
    project.run(*GATES, "--bless").stdout.fnmatch_lines(["quarantined: * at llvm20: unclear"] * 3)
    assert project.tree() == before
    selected = project.run("--rocke-gates", "-m", "golden", "--collect-only", "-q").outlines
    assert {line.partition("::")[0] for line in selected if "::" in line} == {"gates/kernels/test_golden.py"}
