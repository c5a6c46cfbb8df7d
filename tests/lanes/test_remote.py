"""A worker behind a socket on loopback, in a folder of its own, with none of the controller's variables."""

import os
import re
import shutil
import subprocess
import sys

import pytest

SERVER = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
TESTS = """
@pytest.mark.parametrize("name", "abcd")
def test_it(golden, name, flavor):
    assert os.path.basename(os.getcwd()) == "remote"
    golden.check(emit(name, flavor))
"""


@pytest.fixture
def remotely(project, tmp_path, monkeypatch):
    """Each run gets a new copy of the project, as a checkout on another machine would be."""
    folder, environment = tmp_path / "remote", dict(os.environ)
    # execnet never closes its socket. In this process, the warning about that would fail some later test.
    monkeypatch.setattr(project.pytester, "runpytest", project.pytester.runpytest_subprocess)

    def run(name, *arguments, status=0):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(project.path, folder, ignore=shutil.ignore_patterns("receipts"))
        before = set(folder.rglob("*.golden"))
        with subprocess.Popen(SERVER, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = re.search(r"(\d+)\)$", server.stdout.readline())[1]
                worker = f"--tx=socket=127.0.0.1:{port}//chdir={folder}"
                receipt = project.receipt(name, "--dist=load", worker, *arguments, status=status)
            finally:
                server.kill()
        assert set(folder.rglob("*.golden")) == before
        assert not (folder / "receipts").exists()
        return receipt

    return run


def test_a_bless_and_a_sharded_lane_run_through_a_remote_worker(project, remotely, monkeypatch):
    project.lanes("lanes: {a: {paths: test_it.py}}")
    project.test(TESTS)
    remotely("0", "--bless")
    assert "by-test/test_it/test_it[a].golden" in project.tree()
    monkeypatch.setenv("GTEST_TOTAL_SHARDS", "2")
    for index in "01":
        monkeypatch.setenv("GTEST_SHARD_INDEX", index)
        assert len(remotely(index, "--rocke-lane=a").tests) == 8
    assert "16 passed, in 2 shards" in project.rocke("audit", "receipts")


def test_the_controller_s_requirements_bind_a_remote_worker(project, remotely, monkeypatch):
    project.test("import rocke.requirements as r\ndef test_it(): raise r.MissingRequirement('llvm24', 'none')")
    monkeypatch.setenv("ROCKE_REQUIRE_LLVM24", "1")
    assert [(test.outcome, test.missing) for test in remotely("run", status=1).tests] == [("failed", "llvm24")]
