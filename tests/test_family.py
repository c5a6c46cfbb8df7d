import dataclasses
import re

import pytest

from rocke import Family


def build(arch, **config):
    return arch, config


def ids(**fields):
    return [case.id for case in Family("copy", build, **fields).cases]


def test_a_case_is_one_target_and_one_config():
    family = Family("copy", build, archs=["gfx942", "gfx1151"], configs=iter([{"block": 64}, {"block": 256}]))
    assert [case.id for case in family.cases] == [
        "copy-gfx942-block_64",
        "copy-gfx942-block_256",
        "copy-gfx1151-block_64",
        "copy-gfx1151-block_256",
    ]
    assert family.cases[1].kernel == ("gfx942", {"block": 256})


def test_configs_may_depend_on_the_target_or_be_left_out():
    assert ids(archs="gfx942") == ["copy-gfx942"]
    by_target = ids(archs={"gfx950", "gfx942"}, configs=lambda arch: [{"fp4": True}] if arch == "gfx950" else [])
    assert by_target == ["copy-gfx950-fp4_True"]


def test_ids_are_distinct_and_can_be_given_to_k():
    tile = dataclasses.make_dataclass("Tile", ["m", "n"])
    values = [(16, 32), {"b", "a"}, tile(1, 2), build, None, 0.5, "a b", "a,b", "a_b", "größe", "x]"]
    found = ids(archs=["gfx942"], configs=[{"v": value} for value in values])
    assert [name.removeprefix("copy-gfx942-v_") for name in found[:6]] == [
        "16x32",
        "a+b",
        "m_1+n_2",
        "build",
        "None",
        "0.5",
    ]
    assert len(set(found)) == len(values)
    assert all(re.fullmatch(r"[\w.+-]+", name, re.ASCII) for name in found)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"archs": ["gfx94"]}, "unknown target 'gfx94'; known: gfx908"),
        ({"budget": {"vgpr": 1}}, "unknown budget 'vgpr'; known: vgprs"),
        ({"budget": {"vgprs": None}}, "must be a whole number"),
        ({"budget": {"min_coalescing": 90}}, "is a share from 0 to 1"),
        ({"budget": {"bank_conflicts": 0}}, "counted over the launches of a check, but it has none"),
        ({"configs": {"block": 64}}, "configs must be a list of dicts"),
        ({"configs": [{"n": 1}, {"n": "1"}]}, "gfx942 {'n': 1} and gfx942 {'n': '1'} are the same case"),
        ({"configs": [{"n": object()}]}, "has no name that lasts"),
        ({"refusals": {}}, "refusals must be a function"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ids(**{"archs": ["gfx942"], **fields})
