import json
import re
import shutil
import sys

import pytest
import yaml

from tests.ctest.conftest import FILES
from tests.installation import run


def entries(tree):
    """Each test's command and properties, as the real ctest reads them."""
    listed = json.loads(run("ctest", "--show-only=json-v1", cwd=tree))["tests"]
    return {test["name"]: {each["name"]: each["value"] for each in test["properties"]} for test in listed}


def test_it_carries_what_the_lanes_need_and_no_more(project):
    needless = ["notes.md", "setup.py", "src/big.cpp", "lib/unused.py", "checks/.env", "checks/__pycache__/a.pyc"]
    project.write(dict.fromkeys([*needless, "checks/env/pyvenv.cfg", "rocke/__init__.py", "pins/a.golden"], ""))
    assert "wrote 3 CTest entries" in project.ctest()
    assert project.carried() == {*FILES, "pins/a.golden"}
    project.ctest("--lane=gpu", "--include=src", "--include", "checks/.env")
    assert project.carried() == {*FILES, "pins/a.golden", "src/big.cpp", "checks/.env"}
    assert "quick" not in (project.tree / "CTestTestfile.cmake").read_text()


def test_files_and_plugins_that_options_name_are_carried(project):
    project.write({"last.json": "", "extra.py": "", "docs/a.md": ""})
    project.append("my lanes.yaml", "    options: --rocke-durations=last.json -p extra --ignore=docs\n")
    project.ctest()
    assert project.carried() == {*FILES, "last.json", "extra.py"}


def test_the_kernel_files_that_a_module_names_are_carried_with_their_headers(project):
    used = {"a.hip": '#include "inc/a.h"', "inc/a.h": ' # include "b.h"', "inc/b.h": "", "more/c.ll": ""}
    project.write({**used, "inc/unused.h": "", "docs/a.md": ""})
    project.append("conftest.py", "def files(here): return here.with_name('a.hip'), here.parent / 'more', 'docs'\n")
    project.ctest()
    assert project.carried() == {*FILES, *used}


def test_a_lane_with_no_paths_takes_the_project_but_not_an_earlier_tree(project):
    project.write({"my lanes.yaml": "lanes: {all: }", "test_top.py": "", "build/junk": "", ".git/config": ""})
    project.tree = project.root / "checks/out"
    project.ctest()
    project.ctest()
    assert project.carried() == {*FILES, "test_top.py"}


def test_a_project_with_no_configuration_gets_one(project):
    (project.root / "pytest.ini").unlink()
    project.write({"ci/lanes.yaml": "lanes: {all: {paths: checks}}"})
    project.ctest()
    assert (project.tree / "project/pytest.ini").read_text() == "[pytest]\n"


def test_outside_any_project_it_carries_our_gates(project, monkeypatch):
    monkeypatch.chdir(project.root.parent)
    assert "left out, as they require the source tree: " in project.ctest()
    assert {"gates/kernels/test_golden.py", "goldens/headers/llvm22.golden", "ci/lanes.yaml"} < project.carried()


@pytest.mark.rocke(needs=["cmake"])
def test_ctest_reads_an_entry_for_each_lane_and_shard_and_the_categories_name_them(project):
    labels = ['a"b', "${HOME}", "x;y", "back\\slash", "é)"]
    project.append("my lanes.yaml", f"  c++.2: {{labels: {json.dumps(labels)}}}\n  old: {{requires: source}}\n")
    assert "left out, as they require the source tree: old" in project.ctest()
    found = entries(project.tree)
    assert list(found) == ["rocke_quick_1_of_2", "rocke_quick_2_of_2", "rocke_gpu", "rocke_c++.2"]
    assert {each["SKIP_RETURN_CODE"] for each in found.values()} == {77}
    assert [each.get("TIMEOUT") for each in found.values()] == [600, 600, None, None]
    assert found["rocke_quick_2_of_2"]["LABELS"] == ["pre-commit", "quick"]
    assert set(found["rocke_c++.2"]["LABELS"]) == {"c++.2", *labels}

    categories = yaml.safe_load((project.tree / "test_categories.yaml").read_bytes())["test_categories"]
    for lane, category in categories.items():
        named = [name for name in found if any(re.fullmatch(pattern, name) for pattern in category["test_patterns"])]
        assert named == [name for name, entry in found.items() if lane in entry["LABELS"]] != []
        assert set(category["labels"]) == set(found[named[0]]["LABELS"])
    assert list(categories) == ["quick", "gpu", "c++.2"]


@pytest.mark.parametrize(
    ("name", "line", "problem"),
    [
        ("my lanes.yaml", "    env: {ROCKE_LLVM_BIN: /opt/llvm/bin}", "/opt/llvm/bin is an absolute path"),
        ("my lanes.yaml", "    env: {PYTHONPATH: 'lib:../lib'}", "lib:../lib leaves the tree"),
        ("my lanes.yaml", "    options: ['--rocke-compiler=llvm22=C:\\llvm']", "C:\\llvm is an absolute path"),
        ("my lanes.yaml", "  far: {paths: [checks/../..]}", "checks/../.. leaves the tree"),
        ("pytest.ini", "log_file = ~/pytest.log", "~/pytest.log is an absolute path"),
        ("lib/deeper.py", "DATA = '/home/me/data.npy'", "/home/me/data.npy is an absolute path"),
        ("lib/deeper.py", "DATA = '../../data.npy'", "../../data.npy leaves the tree"),
        ("lib/deeper.py", "TOP = Path(__file__).resolve().parents[2]", ".parents[2] of __file__ leaves the tree"),
        ("conftest.py", "TOP = Path(__file__).parent.parent", ".parent.parent of __file__ leaves the tree"),
    ],
)
def test_a_reference_that_would_break_is_refused_and_the_earlier_tree_stays(project, name, line, problem):
    project.ctest()
    project.append(name, line)
    assert f"project/{name}:{FILES[name].count(chr(10)) + 1}: {problem}\n" in project.ctest(status=1)
    assert (project.tree / "project" / name).read_text() == FILES[name]


def test_what_only_looks_like_such_a_reference_is_not_refused(project):
    project.append("my lanes.yaml", "    env: {URL: 'https://example.invalid/a', UP: checks/../lib}  # not /opt/x\n")
    project.append("lib/deeper.py", "A = '/dev/null', '/* c */', '../lib', Path(__file__).parents[1]\n")
    project.append("lib/deeper.py", "B = '/opt/rocm/bin'  # rocke: outside\n")
    project.append("pytest.ini", "# rocke: outside\nlog_file = /var/log/pytest.log\n")
    project.write({"checks/data/broken.py": "def (", "checks/data/other.yaml": "path: /opt/x"})
    project.write({"checks/tox.ini": "[other]\npath = /opt/x"})
    project.ctest()


def test_a_link_is_kept_only_if_it_stays_inside(project):
    link = project.root / "checks/link"
    project.write({"tables/a.txt": "a"})
    link.symlink_to("../tables")
    project.ctest()
    assert (project.tree / "project/checks/link/a.txt").read_text() == "a"
    for target, problem in [("../..", "leaves the tree"), (project.root, "leaves the tree"), ("gone", "not in the")]:
        link.unlink()
        link.symlink_to(target)
        assert re.search(f"project/checks/link: the link .*{problem}", project.ctest(status=1))


def test_check_judges_a_tree_that_is_there(project):
    assert "holds no tree" in project.ctest("--check", status=2)
    project.ctest()
    assert "no absolute path" in project.ctest("--check")
    with (project.tree / "CTestTestfile.cmake").open("a") as file:
        file.write('add_test(mine /usr/bin/python3 "${CMAKE_CURRENT_LIST_DIR}/a.py" ../b)')
    found = project.ctest("--check", status=1)
    assert "/usr/bin/python3 is an absolute path" in found
    assert "ctest gives ${CMAKE_CURRENT_LIST_DIR} no value" in found
    assert "../b leaves the tree" in found


def test_wrong_use_is_named_and_loses_nothing(project):
    assert "did you mean quick?" in project.ctest("--lane=quik", status=2)
    assert "is not in the project" in project.ctest("--include=..", status=2)
    project.append("my lanes.yaml", "  old: {requires: source}\n")
    assert "which these lanes require: old" in project.ctest("--lane=old", status=2)
    project.tree.mkdir()
    (project.tree / "CTestTestfile.cmake").write_text("add_test(mine true)")
    assert "holds other files" in project.ctest(status=2)
    assert (project.tree / "CTestTestfile.cmake").read_text() == "add_test(mine true)"
    shutil.rmtree(project.tree)
    shutil.rmtree(project.root / "checks/gpu")
    assert "the lane gpu names checks/gpu, which is not in" in project.ctest(status=2)
    (project.root / "my lanes.yaml").unlink()
    assert "cannot read the lanes file" in project.ctest(status=2)
    project.append("pytest.ini", "nonsense")
    assert "pytest.ini:7" in project.ctest(status=2)


@pytest.mark.rocke(needs=["cmake"])
def test_the_tree_audits_itself_when_lanes_are_expected(project, tmp_path):
    (project.root / "pytest.ini").write_text("[pytest]\n")
    project.write({"ci/lanes.yaml": "lanes: {a: {paths: t}, b: {paths: t}}", "t/test_it.py": "def test_it(): pass"})
    project.ctest()
    variables = {"ROCKE_PYTHON": sys.executable, "ROCKE_RECEIPT_DIR": tmp_path, "ROCKE_EXPECT": "all"}
    output = run("ctest", "--output-on-failure", "-L", "^a$", cwd=project.tree, status=8, **variables)
    assert "expected lanes that left no receipt (1)\n  b" in output
    assert "rocke-audit" in run("ctest", "-L", "^b$", cwd=project.tree, **variables)
