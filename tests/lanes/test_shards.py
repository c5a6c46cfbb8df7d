import json
import random

import pytest

from pytest_rocke.lanes.shards import Shard, take

FROM_A_SET = "@pytest.mark.parametrize('word', list({f'w{n}' for n in range(101)}))\ndef test_it(word): pass"
EVERY = {f"test_it.py::test_it[w{n}]" for n in range(101)}


def ids(receipt):
    return [test.id for test in receipt.tests]


def test_shards_under_different_hash_seeds_run_every_test_once(project, monkeypatch):
    project.test(FROM_A_SET)
    for number in (1, 2, 3, 4):
        monkeypatch.setenv("PYTHONHASHSEED", str(number))
        arguments = [f"--rocke-shard={number}/4", f"--rocke-receipt=receipts/{number}.json", *["-n2"] * (number == 4)]
        project.pytester.runpytest_subprocess(*arguments).assert_outcomes(passed=25 + (number == 1))
    receipts = [json.loads(path.read_text()) for path in project.path.glob("receipts/*")]
    assert sorted(test["id"] for receipt in receipts for test in receipt["tests"]) == sorted(EVERY)
    assert "101 passed, in 4 shards" in project.rocke("audit", "receipts")


def test_gtest_variables_subdivide_a_shard_inside_a_lane_only(project, monkeypatch):
    project.lanes("lanes: {a: }")
    project.test(FROM_A_SET)
    whole = ids(project.receipt("1", "--rocke-lane=a", "--rocke-shard=1/2"))
    project.receipt("2", "--rocke-lane=a", "--rocke-shard=2/2")
    monkeypatch.setenv("GTEST_TOTAL_SHARDS", "2")
    parts = []
    for index, name in enumerate(["1", "1b"]):
        monkeypatch.setenv("GTEST_SHARD_INDEX", str(index))
        parts += ids(project.receipt(name, "--rocke-lane=a", "--rocke-shard=1/2", *["-n1"] * index))
        if index == 0:
            assert "part 2/2 of shard 1/2" in project.rocke("audit", "receipts", status=1)
    assert sorted(parts) == sorted(whole)
    project.rocke("audit", "receipts")
    project.run().assert_outcomes(passed=101)
    monkeypatch.setenv("GTEST_SHARD_INDEX", "2")
    project.run("--rocke-lane=a", status=4).stderr.fnmatch_lines(["*GTEST_SHARD_INDEX=2*counted from 0*"])


@pytest.mark.parametrize("more", [[], ["-n1"], ["--rocke-lane=a"]], ids=["alone", "xdist", "lane"])
def test_an_empty_shard_passes_and_an_empty_selection_fails(project, more):
    project.lanes("lanes: {a: }")
    project.test("def test_it(): pass")
    project.run("--rocke-shard=2/2", *more).stdout.fnmatch_lines(["shard 2/2: 0 of 1 tests; this shard is empty*"])
    project.run("--rocke-shard=2/2", "-k", "nothing", *more, status=5)


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "a/b", ""])
def test_a_shard_that_does_not_exist_is_wrong_use(project, text):
    project.run(f"--rocke-shard={text}", status=4).stderr.fnmatch_lines(["*give I/N with I counted from 1*"])


@pytest.mark.parametrize("total", [2, 7, 16])
def test_durations_keep_the_longest_shard_within_a_tenth_of_the_mean(total):
    rng = random.Random(total)
    durations = {f"test[{n}]": int(1000 * rng.lognormvariate(0, 1.5)) for n in range(1000)}
    shards = [take(durations.keys(), Shard(number + 1, total), durations) for number in range(total)]
    assert sorted(name for shard in shards for name in shard) == sorted(durations)
    assert max(sum(map(durations.get, shard)) for shard in shards) <= 1.1 * sum(durations.values()) / total


def test_durations_come_from_earlier_receipts(project):
    project.test("@pytest.mark.parametrize('n', range(9))\ndef test_it(n): pass")
    tests = [{"id": f"test_it.py::test_it[{n}]", "outcome": "passed", "duration": 1 if n else 20} for n in range(8)]
    project.write("earlier/run.json", json.dumps({"rocke_receipt": 1, "exit_code": 0, "tests": tests}))
    first = project.receipt("1", "--rocke-shard=1/2", "--rocke-durations=earlier", "-n1")
    assert ids(first) == ["test_it.py::test_it[0]"]
    project.receipt("2", "--rocke-shard=2/2")
    assert "lost, selected but never run" in project.rocke("audit", "receipts", status=1)
    project.receipt("2", "--rocke-shard=2/2", "--rocke-durations=earlier/run.json")
    project.rocke("audit", "receipts")

    refused = project.run("--rocke-durations=earlier", "--rocke-receipt=earlier/run.json", status=4)
    refused.stderr.fnmatch_lines(["*would change the durations that the other shards must read"])
    refused = project.run("--rocke-shard=1/2", "--rocke-durations=absent.json", status=4)
    refused.stderr.fnmatch_lines(["*--rocke-durations: cannot read the receipt *absent.json*"])
