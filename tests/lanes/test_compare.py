import json


def receipt(project, name, lane="", **outcomes):
    tests = [{"id": test, "outcome": outcome} for test, outcome in outcomes.items()]
    project.write(name, json.dumps({"rocke_receipt": 1, "exit_code": 1, "lane": lane, "tests": tests}))


def test_failures_are_compared_by_name_and_only_new_ones_count(project):
    source = """
        @pytest.mark.parametrize("n", range(4))
        def test_it(n): assert n not in {}
        def test_subtests(subtests):
            for n in range(2):
                with subtests.test(n=n): assert n not in {}
    """
    project.test(source.format([0, 1], [0]))
    project.receipt("base", status=1)
    project.test(source.format([1, 2], [0, 1]))
    project.receipt("head", status=1)
    assert project.rocke("compare", "receipts/base.json", "receipts/head.json", status=1).splitlines() == [
        "new failures: 2",
        "  test_it.py::test_it[2]",
        "  test_it.py::test_subtests (n=1)",
        "fixed: 1",
        "  test_it.py::test_it[0]",
        "common failures: 3",
        "  test_it.py::test_it[1]",
        "  test_it.py::test_subtests",
        "  test_it.py::test_subtests (n=0)",
    ]
    project.rocke("compare", "receipts/head.json", "receipts/head.json")


def test_a_failure_that_now_skips_is_not_fixed(project):
    receipt(project, "base.json", a="failed")
    receipt(project, "head.json", a="skipped")
    output = project.rocke("compare", "base.json", "head.json")
    assert "fixed: 0" in output
    assert "did not run or was excused now (1)\n  a" in output


def test_a_failure_in_one_lane_does_not_excuse_one_in_another(project):
    for name, outcome in (("base", "passed"), ("head", "crashed")):
        receipt(project, f"{name}/old.json", "old", a="failed")
        receipt(project, f"{name}/new.json", "new", a=outcome)
    assert "new failures: 1" in project.rocke("compare", "base", "head", status=1)


def test_an_incomplete_head_is_no_pass(project):
    receipt(project, "base.json", a="failed", b="passed")
    receipt(project, "head.json", a="failed", b="not run")
    assert "HEAD is incomplete" in project.rocke("compare", "base.json", "head.json", status=2)
    project.write("head.json", '{"rocke_receipt": 1, "exi')
    assert "cut off" in project.rocke("compare", "base.json", "head.json", status=2)


def test_a_shard_that_head_lacks_is_named(project):
    project.test("def test_a(): pass\ndef test_b(): pass")
    project.receipt("base")
    project.receipt("head", "--rocke-shard=1/2")
    output = project.rocke("compare", "receipts/base.json", "receipts/head.json")
    assert "not compared, as they are in shards that HEAD lacks: 1 tests" in output
