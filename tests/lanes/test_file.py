import pytest

from pytest_rocke import SUITE
from pytest_rocke.lanes import Lane, LanesError, read_lanes

CLEAN = """\
version: 1
waive: {llvm24: no release}
lanes:
  quick:
    paths: [my tests]
    select: "not slow"
    options: ["--rocke-arch=gfx942,gfx950", -x]
    requires: [cpp, llvm22]
    env: {STRICT: "010"}
    installed: true
    shards: 2
    timeout: 1800
    labels: [quick]
"""
QUICK = Lane(
    "quick",
    paths=("my tests",),
    select="not slow",
    options=("--rocke-arch=gfx942,gfx950", "-x"),
    requires=("cpp", "llvm22"),
    env={"STRICT": "010"},
    installed=True,
    shards=2,
    timeout=1800,
    labels=("quick",),
)
SAVED = {
    "clean": CLEAN.encode(),
    "CRLF and a byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "no version and no last newline": CLEAN.removeprefix("version: 1\n").rstrip().encode(),
    "no brackets": CLEAN.replace("[", "")
    .replace("]", "")
    .replace('"--rocke-arch=gfx942,gfx950",', "--rocke-arch=gfx942,gfx950")
    .encode(),
    "a comment in any script": f"# \U0001f469\u200d\U0001f52c\xa0\n{CLEAN}".encode(),
    "no quotes": CLEAN.replace('"', "").encode(),
    "quoted numbers": CLEAN.replace(": 2", ': "2"').replace("true", "Yes").encode(),
    "merged": CLEAN.replace("    shards: 2", "    <<: [{shards: 2, timeout: 5}, {shards: 3}]").encode(),
}


def read(tmp_path, data):
    (tmp_path / "lanes.yaml").write_bytes(data)
    return read_lanes(tmp_path / "lanes.yaml")


@pytest.mark.parametrize("data", SAVED.values(), ids=list(SAVED))
def test_a_file_as_people_save_it_is_the_clean_one(tmp_path, data):
    file = read(tmp_path, data)
    assert (file.lanes, file.waive) == ({"quick": QUICK}, {"llvm24": "no release"})


def test_names_that_yaml_would_convert_stay_text(tmp_path):
    assert list(read(tmp_path, b"lanes: {on: , 1.10: {}, no: {paths: }}").lanes) == ["on", "1.10", "no"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("requires", "require", ":8: unknown key 'require' (did you mean requires?)"),
        ("waive", "waivers", ":2: unknown key 'waivers' (did you mean waive?)"),
        ("timeout", "shards", ":12: the key 'shards' is repeated; it first stands on line 11"),
        ("[quick]\n", "[quick]\n  quick: {}\n", ":14: the key 'quick' is repeated; it first stands on line 4"),
        ("shards: 2", "shards: two", ":11: shards takes a whole number from 1 to 999999, not 'two'"),
        ("shards: 2", "shards: 0", ":11: shards takes a whole number"),
        ("true", "ture", ":10: installed takes true or false, not 'ture'"),
        ('"not slow"', "[slow]", ":6: select takes text, not a list"),
        ("[my tests]", "{a: b}", ":5: paths takes a list or one string, not a mapping"),
        ('{STRICT: "010"}', "[A=1]", ":9: env takes a mapping, not a list"),
        ('{STRICT: "010"}', "{A=1}", ":9: 'A=1' cannot name a variable"),
        ('"010"', '"\\0"', ":9: STRICT holds a character that no path"),
        ("no release", "", ":2: the waiver of llvm24 needs a reason"),
        ("{llvm24: no release}", "[llvm24]", ":2: waive takes a mapping of each requirement to its reason"),
        ("version: 1", "version: 2\nnews: 1", ":1: unknown version 2"),
        ("  quick:", "  a;b:", ":4: a lane's name holds only"),
        ("labels: [quick]", "without: cpp", ":13: the lane quick both requires cpp and is without it"),
        ("    shards", "\tshards", ":11: not valid YAML"),
        (CLEAN, "", ":1: the file is empty"),
        (CLEAN, "lanes:\n", ":1: there is no lane"),
        (CLEAN, "[" * 5000, ": nested too deeply"),
        (CLEAN, "lanes: &a {<<: *a}", ": nested too deeply"),
        (CLEAN, "#" * 300_000, " is larger than a lanes file may be"),
        ("release", "r\xe9lease", ": not UTF-8 text"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_the_file_the_line_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(LanesError) as caught:
        read(tmp_path, CLEAN.replace(old, new).encode("latin-1"))
    assert str(caught.value).startswith(f"{tmp_path / 'lanes.yaml'}{message}")


def test_merges_of_merges_take_no_longer_than_the_file_is(tmp_path):
    rows = [f"  l{n + 1}: &l{n + 1} {{<<: [*l{n}, *l{n}]}}" for n in range(100)]
    assert read(tmp_path, "\n".join(["lanes:", "  l0: &l0 {shards: 3}", *rows]).encode()).lanes["l100"].shards == 3


def test_the_shipped_file_waives_only_gpus_and_llvm24():
    assert set(read_lanes(SUITE / "ci/lanes.yaml").waive) == {"gpu", "llvm24"}
