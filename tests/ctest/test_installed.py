"""The real thing: the wheel, CMake, a tree that has moved and lost its source, and ctest from another folder."""

import os
import re
import shutil
import venv

import pytest

from pytest_rocke.receipts import read_receipt
from tests.installation import NEEDS_THE_WHEEL, run

pytestmark = [NEEDS_THE_WHEEL, pytest.mark.rocke(needs=["cmake"])]

CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(mine NONE)
include("${{MODULE}}")
{}
"""
# Each layout's CMake, the folder that ctest is given, and the tree below that.
LAYOUTS = {
    "standalone": ("rocke_install_ctest()", "share/mine/tests", "."),
    "provider": (
        'file(WRITE "${CMAKE_BINARY_DIR}/own/CTestTestfile.cmake" "add_test(own cmake -E true)")\n'
        'install(FILES "${CMAKE_BINARY_DIR}/own/CTestTestfile.cmake" DESTINATION bin/my_provider)\n'
        "rocke_install_ctest(PROVIDER my_provider LANES quick gpu)",
        "bin/my_provider",
        "rocke",
    ),
}


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def ctest(tree, scratch, *options, status=0, **environment):
    """Each entry's result, and all the output. ctest writes where it runs, so it enters the tree from elsewhere."""
    scratch.mkdir(exist_ok=True)
    (scratch / "CTestTestfile.cmake").write_text(f'subdirs("{tree}")')
    command = ["ctest", "--no-tests=error", "--verbose", *options]
    output = run(*command, cwd=scratch, status=status, **{"ROCKE_PYTHON": None, "ROCM_PATH": None, **environment})
    return dict(re.findall(r"Test +#\d+: (\S+) \.*[ *]*(\w+)", output)), output


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_users_project_passes_from_a_moved_read_only_tree(installation, project, pytester, layout):
    rules, entrance, below = LAYOUTS[layout]
    build, prefix, moved, receipts = (pytester.path / name for name in ("build", "prefix", "new place", "the receipts"))
    installation.pytest("--rocke-lane=quick", "--bless", cwd=project.root)
    project.write({"CMakeLists.txt": CMAKE_LISTS.format(rules)})
    module = installation.packages / "pytest_rocke/ci/RockeCTest.cmake"
    settings = [f"-DMODULE={module}", f"-DPython3_EXECUTABLE={installation.python}"]
    run("cmake", "-S", project.root, "-B", build, *settings, cwd=pytester.path)
    for _ in range(2):
        run("cmake", "--install", build, "--prefix", prefix, cwd=pytester.path, ROCKE_REVISION="abc")
    os.chdir(pytester.path)
    shutil.rmtree(project.root)
    shutil.rmtree(build)
    prefix.rename(moved)
    for path in filter(os.path.isfile, snapshot(moved)):
        assert str(pytester.path.parent.parent).encode() not in path.read_bytes(), path
    run("chmod", "-R", "a-w", moved, cwd=pytester.path)
    before = snapshot(moved)  # root may write all the same

    expected = {"rocke_quick_1_of_2": "Passed", "rocke_quick_2_of_2": "Passed", "rocke_gpu": "Skipped"}
    expected |= {"own": "Passed"} if layout == "provider" else {}
    on_path = f"{installation.python.parent}{os.pathsep}{os.environ['PATH']}"
    for environment in ({"ROCKE_PYTHON": installation.python}, {"PATH": on_path, "ROCM_PATH": moved}):
        found, output = ctest(moved / entrance, pytester.path / "scratch", ROCKE_RECEIPT_DIR=receipts, **environment)
        assert found == expected
        assert f" out of {len(expected)}\n" in output  # none is there twice
    assert snapshot(moved) == before

    shards = [read_receipt(receipts / f"quick-{number}-of-2.json") for number in (1, 2)]
    assert {shard.revision for shard in shards} == {"abc"}
    tests = [test for shard in shards for test in shard.tests]
    assert sum(use.state == "matched" for test in tests for use in test.goldens) == 2 * 2 * 2 + 1
    assert any(test.executed == ["emulator"] for test in tests)
    assert "the audit holds" in installation.rocke("audit", "--expect=all", receipts, cwd=pytester.path)
    installation.rocke("ctest", "--check", moved / entrance / below, cwd=pytester.path)


@pytest.mark.rocke(needs=["llvm22"])
def test_our_own_gates_pass_from_a_moved_tree_and_fail_on_a_changed_golden(installation, pytester):
    tree, scratch, receipts = (pytester.path / name for name in ("new place", "scratch", "receipts"))
    installation.rocke("ctest", "tree", cwd=pytester.path)
    (pytester.path / "tree").rename(tree)
    gates = "gates/engine/c_api/test_opcodes.py gates/kernels/test_compile.py gates/kernels/test_golden.py"
    narrow = f"{gates} -k 'opcodes or transpose-gfx942' --rocke-flavor=llvm22 --rocke-arch=gfx942"
    environment = {"ROCKE_PYTHON": installation.python, "PYTEST_ADDOPTS": narrow, "ROCKE_RECEIPT_DIR": receipts}

    found, output = ctest(tree, scratch, "-L", "^(installed|bare)$", ROCM_PATH=tree, **environment)
    assert set(found.values()) == {"Passed"}
    assert "rocke_bare" in found
    assert "compiled and linked: " in output

    header = tree / "project/goldens/headers/hip.golden"
    header.write_text(header.read_text().replace("__attribute__", "__attribute", 1))
    part = {"GTEST_SHARD_INDEX": 0, "GTEST_TOTAL_SHARDS": 1}
    assert ctest(tree, scratch, "-L", "^bare$", status=8, **environment, **part)[0] == {"rocke_bare": "Failed"}
    assert read_receipt(receipts / "bare-1-of-1-part-0.json").goldens.changes


def test_an_entry_that_cannot_run_fails_and_says_why(installation, project, pytester):
    project.ctest()
    venv.create(pytester.path / "empty", symlinks=True)
    pytester.makepyfile(**{"checkout/rocke/__init__": ""})
    stale = pytester.makefile(".json", **{"receipts/gpu-1-of-1": "of an earlier run"})
    for environment, why in [
        ({"ROCKE_PYTHON": pytester.path / "empty/bin/python"}, "there is no pytest-rocke to import with"),
        ({"PYTHONPATH": pytester.path / "checkout"}, f"rocke is imported from {pytester.path / 'checkout/rocke'}"),
        ({"ROCKE_RECEIPT_DIR": "here"}, "must be an absolute path"),
    ]:
        environment = {"ROCKE_PYTHON": installation.python, "ROCKE_RECEIPT_DIR": stale.parent, **environment}
        found, output = ctest(project.tree, pytester.path / "scratch", "-R", "gpu", status=8, **environment)
        assert found == {"rocke_gpu": "Failed"}
        assert why in output
        assert "earlier" not in stale.read_text()
