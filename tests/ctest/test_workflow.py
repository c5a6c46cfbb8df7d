import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from pytest_rocke import SUITE
from tests.installation import run

WORKFLOW = SUITE / "ci/github-workflow.yml"
LANES = """\
lanes:
  quick: {shards: 2, timeout: 61}
  compiled: {requires: [llvm22, cpp], paths: [test_none.py]}
  card: {requires: gfx942}
"""


def step(name):
    jobs = yaml.safe_load(WORKFLOW.read_bytes())["jobs"]
    return next(each["run"] for job in jobs.values() for each in job["steps"] if each.get("id") == name)


@pytest.mark.rocke(needs=["actionlint"])
def test_actionlint_accepts_the_workflow_and_would_not_accept_a_slip(tmp_path):
    run("actionlint", WORKFLOW, cwd=tmp_path)
    (tmp_path / "wrong.yml").write_text(WORKFLOW.read_text().replace("needs.plan.", "needs.plot."))
    assert '"plot" is not defined' in run("actionlint", "wrong.yml", cwd=tmp_path, status=1)


@pytest.mark.rocke(needs=["actionlint"])
@pytest.mark.parametrize("name", ["pytest-main", "wheels"])
def test_actionlint_accepts_our_own_workflows(name, tmp_path):
    run("actionlint", SUITE / f".github/workflows/{name}.yml", cwd=tmp_path)


def outputs(pytester):
    return dict(line.split("=", 1) for line in (pytester.path / "output").read_text().splitlines())


def plan(pytester, lanes):
    pytester.makefile(".yaml", **{"ci/lanes": lanes})
    run(sys.executable, "-c", step("shards"), cwd=pytester.path, GITHUB_OUTPUT="output")
    return json.loads(outputs(pytester)["shards"])


def test_the_matrix_has_each_shard_of_each_lane_that_needs_no_gpu(pytester):
    rows = [(row["lane"], row["shard"], row["compilers"], row["minutes"]) for row in plan(pytester, LANES)]
    assert rows == [("quick", "1/2", "", 2), ("quick", "2/2", "", 2), ("compiled", "1/1", "llvm22", 60)]


def test_its_audit_passes_only_once_every_shard_of_every_lane_has_run(pytester):
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_it="def test_a(): pass\ndef test_b(): pass")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def shell(name, **keywords):
        run("bash", "-ec", step(name), cwd=pytester.path, PATH=path, PYTEST_XDIST_AUTO_NUM_WORKERS=0, **keywords)

    for job, row in enumerate(plan(pytester, "lanes: {quick: {shards: 2}, again: , card: {requires: gpu}}")):
        shell("test", LANE=row["lane"], SHARD=row["shard"], JOB=job)
        shell("audit", LANES=outputs(pytester)["lanes"], status=0 if job == 2 else 1)
    shell("report")
    assert "2 passed" in (pytester.path / "report.html").read_text()
