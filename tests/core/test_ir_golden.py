import functools
import hashlib
import json

import pytest

from rocke import F32, IRBuilder, PtrType
from rocke.core import ir_golden
from rocke.core.backend import get_engine


def kernel(value):
    b = IRBuilder("fill")
    b.global_store(b.param("out", PtrType(F32, "global")), b.thread_id_x(), b.const_f32(value), align=4)
    return b.kernel


def refuse():
    raise ValueError("no such tile")


def suite(value=1.0):
    builds = {"fill/one": lambda: kernel(value), "copy/one": lambda: kernel(2.0), "copy/refused": refuse}
    cases = [{"case_id": name, "family": name[:4], "arch": "gfx942", "build": build} for name, build in builds.items()]
    return functools.partial(ir_golden.run_golden_cases, cases)


@pytest.fixture
def folder(tmp_path):
    assert ir_golden.golden_main(suite(), ["--write", str(tmp_path)]) == 0
    return tmp_path


def test_a_shard_has_rockes_shape(folder):
    shard = json.loads((folder / "copy.json").read_text())
    text = get_engine("python").lower_llvm(kernel(2.0), arch="gfx942", flavor="llvm23").encode()
    assert (shard["schema"], shard["aliases"]) == ("ck.dsl.ir_golden_sha256/v2", {})
    assert list(shard["flavors"]) == ["llvm20", "llvm22", "llvm23", "llvm24"]
    described = {"status": "ok", "family": "copy", "arch": "gfx942", "kernel_name": "fill"}
    assert shard["flavors"]["llvm23"] == {
        "cases": {"copy/one": described | {"sha256": hashlib.sha256(text).hexdigest(), "bytes": len(text)}},
        "expected_failures": {"copy/refused": {"type": "ValueError", "message": "no such tile"}},
    }


def test_drift_is_found_at_every_flavor_and_locations_are_none(folder, monkeypatch):
    monkeypatch.setenv("ROCKE_DEBUG_LOC", "1")
    assert ir_golden.check_golden(folder, suite()) == []
    drift = ir_golden.check_golden(folder, suite(3.0))
    assert [line.partition(": ")[0] for line in drift] == [f"[{each}] fill/one" for each in ir_golden.GOLDEN_FLAVORS]
    assert ir_golden.golden_main(suite(3.0), ["--check", str(folder), "--flavor", "llvm20"]) == 1


def test_only_keys_digests_and_failures_are_compared():
    base = {"cases": {"a": {"sha256": "1", "bytes": 1}, "b": {}}, "expected_failures": {"c": {"message": "x"}}}
    current = {"cases": {"a": {"sha256": "1", "bytes": 2}, "d": {}}, "expected_failures": {"c": {"message": "y"}}}
    assert ir_golden.compare(base, current) == [
        "b: gone from cases",
        "d: new in cases",
        "c: message was 'x', and is 'y'",
    ]


def test_one_file_as_windows_saves_it_reads_like_the_shards_and_needs_every_flavor(folder, tmp_path_factory):
    document = ir_golden.load_golden(folder)
    file = tmp_path_factory.mktemp("one") / "golden.json"
    file.write_text(json.dumps(document | {"fingerprint": "x"}, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert ir_golden.check_golden(file, suite()) == []
    del document["flavors"]["llvm24"]
    file.write_text(json.dumps(document))
    assert ir_golden.check_golden_flavors(file) == ["[llvm24] is missing from the golden"]
    assert ir_golden.check_golden(file, suite(), "llvm24")


def test_only_writes_one_shard_and_ir_dir_keeps_the_texts(folder):
    before = (folder / "fill.json").read_bytes()
    assert ir_golden.golden_main(suite(3.0), ["--write", str(folder), "--only=copy", f"--ir-dir={folder / 'ir'}"]) == 0
    assert (folder / "fill.json").read_bytes() == before
    assert [path.name for path in (folder / "ir" / "llvm22").iterdir()] == ["copy%2Fone.ll"]
    assert ir_golden.golden_main(suite(), ["--write", str(folder), "--only=cpoy"]) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"schema": "ck.dsl', "not whole JSON"),
        ("{\n<<<<<<< HEAD\n", "conflict markers"),
        ('{"schema": "ck.dsl.ir_golden_sha256/v3"}', "has the schema"),
        ('{"schema": "ck.dsl.ir_golden_sha256/v2", "flavors": []}', "does not have the shape"),
    ],
)
def test_a_damaged_shard_is_named(folder, text, message):
    (folder / "copy.json").write_text(text)
    with pytest.raises(ValueError, match=f"copy.json .*{message}"):
        ir_golden.load_golden(folder)


def test_an_alias_stands_for_another_flavors_section(folder):
    for path in folder.iterdir():
        shard = json.loads(path.read_text())
        del shard["flavors"]["llvm24"]
        path.write_text(json.dumps(shard | {"aliases": {"llvm24": "llvm23"}}))
    flavors = ir_golden.load_golden(folder)["flavors"]
    assert flavors["llvm24"] == flavors["llvm23"] and flavors["llvm24"]["cases"]
