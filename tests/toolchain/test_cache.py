import concurrent.futures
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rocke.toolchain import Cell, cache, find_compiler, sweep

from .support import hip, kernel, real, runs


def entries(root):
    return [path for path in (root / "cache/verdicts").rglob("*") if path.is_file()]


def asks_again(toolchain, *question):
    before = len(runs(toolchain.clang))
    toolchain.verdict(*question)
    return len(runs(toolchain.clang)) > before


@pytest.mark.parametrize("script", ['echo x > "$output"', "echo 'error: no'; exit 1", "kill -SEGV $$"])
def test_an_unchanged_question_is_not_asked_again(scripted, script):
    toolchain = scripted(clang=script)
    first = toolchain.verdict("text", "gfx942")
    assert not asks_again(toolchain, "text", "gfx942")
    assert toolchain.verdict("text", "gfx942") == first
    assert asks_again(toolchain, "text ", "gfx942")
    assert asks_again(toolchain, "text", "gfx950")
    assert asks_again(toolchain, "text", "gfx942", "hip")


def test_a_sweep_is_remembered_too(scripted):
    toolchain, cells = scripted(), [Cell(str(number), "gfx942") for number in range(5)]
    first = sweep(toolchain, cells, jobs=1)
    assert len(runs(toolchain.linker.path)) == 1
    assert sweep(toolchain, cells) == first
    assert (len(runs(toolchain.clang)), len(runs(toolchain.linker.path))) == (10, 1)


@pytest.mark.parametrize("tool", ["clang", "ld.lld"])
def test_a_changed_tool_is_asked_again(scripted, tool):
    toolchain = scripted()
    toolchain.verdict("text", "gfx942")
    with toolchain.clang.with_name(tool).open("a") as file:
        file.write("# rebuilt\n")
    assert asks_again(toolchain, "text", "gfx942")


def test_changed_verdict_logic_asks_again(scripted, monkeypatch):
    toolchain = scripted()
    toolchain.verdict("text", "gfx942")
    monkeypatch.setattr(cache, "_logic", lambda: b"a later release")
    assert asks_again(toolchain, "text", "gfx942")


def test_the_shared_libraries_are_part_of_a_compiler():
    names = " ".join(real("llvm22").compiler.identity())
    assert "libLLVM" in names and "libclang-cpp" in names


def test_a_changed_header_is_read_again(tmp_path, monkeypatch):
    toolchain = real("llvm22")
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path / "cache"))
    header = tmp_path / 'my "headers"' / "größe.h"
    header.parent.mkdir()
    monkeypatch.setenv("CPATH", str(header.parent))
    source = hip("p[1] = VALUE;", "#include <größe.h>")
    assert toolchain.verdict(source, "gfx942", "hip").status == "rejected"
    for value, status in (("1", "accepted"), ("nonsense", "rejected")):
        header.write_text(f"#define VALUE {value}\n")
        assert toolchain.verdict(source, "gfx942", "hip").status == status


@pytest.mark.parametrize("script", ["sleep 60", "kill -KILL $$", "echo 'error: No space left on device'; exit 1"])
def test_a_time_out_a_kill_or_a_full_disk_is_never_cached(scripted, tmp_path, monkeypatch, script):
    monkeypatch.setenv("ROCKE_COMPILER_TIMEOUT", "0.5")
    assert scripted(clang=script).verdict("text", "gfx942").status == "rejected"
    assert not entries(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:]],
    ids=["emptied", "cut", "one bit"],
)
def test_a_damaged_entry_is_a_miss_and_is_repaired(scripted, tmp_path, damage):
    toolchain = scripted()
    toolchain.verdict("text", "gfx942")
    (entry,) = entries(tmp_path)
    entry.write_bytes(damage(entry.read_bytes()))
    assert asks_again(toolchain, "text", "gfx942")
    assert not asks_again(toolchain, "text", "gfx942")


def fill(folder, seed):
    store, generator = cache.Cache(folder, limit=256 * 5000), random.Random(seed)
    for _ in range(400):
        number = generator.randrange(40)
        key, value = f"00{number}", random.Random(number).randbytes(500)
        assert store.get(key) in (None, value)
        store.put(key, value)
    return store.writable


def test_processes_share_a_cache_that_stays_within_its_limit(tmp_path):
    folder = tmp_path / "cache/verdicts"
    with concurrent.futures.ProcessPoolExecutor(3) as pool:
        assert all(pool.map(fill, [folder] * 3, range(3)))
    fill(folder, 3)
    assert 4000 < sum(path.stat().st_size for path in entries(tmp_path)) <= 5000


def test_a_large_folder_is_listed_seldom_and_stays_near_its_share(tmp_path, monkeypatch):
    store, trims, trim = cache.Cache(tmp_path, limit=256 * 100_000), [], cache.Cache._trim
    monkeypatch.setattr(cache.Cache, "_trim", lambda *arguments: trims.append(trim(*arguments)))
    for number in range(600):
        store.put(f"00{number}", random.Random(number).randbytes(300))
    assert 99_000 < sum(path.stat().st_size for path in tmp_path.glob("00/*")) < 110_000
    assert len(trims) < 150


def test_the_least_recently_used_entry_goes_first(tmp_path):
    store, value = cache.Cache(tmp_path, limit=256 * 1200), random.Random(0).randbytes(500)
    for age, key in enumerate(("00used", "00idle")):
        store.put(key, value)
        os.utime(tmp_path / "00" / key[2:], (age, age))
    store.get("00used")
    store.put("00new", value)
    assert [store.get(key) for key in ("00used", "00idle", "00new")] == [value, None, value]


def test_an_entry_that_cannot_fit_drops_no_other(tmp_path):
    store = cache.Cache(tmp_path, limit=256 * 1200)
    store.put("00small", "kept")
    os.utime(tmp_path / "00/small", (0, 0))
    store.put("00large", random.Random(0).randbytes(1200))
    assert [store.get(key) for key in ("00small", "00large")] == ["kept", None]


def test_a_limit_of_zero_turns_the_cache_off(scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCKE_CACHE_MB", "0")
    scripted().verdict(kernel(), "gfx942")
    assert asks_again(find_compiler("llvm22"), kernel(), "gfx942")
    assert not (tmp_path / "cache").exists()


def test_an_unwritable_cache_warns_once_and_is_bypassed():
    script = """
import os, warnings
from rocke.toolchain import cache
keys = [cache.key_of(number) for number in range(3)]
warnings.simplefilter("always")
if os.getuid() == 0:  # root may write anywhere
    os.setuid(65534)
for key in keys:
    cache.current().put(key, "verdict")
    print(cache.current().get(key))
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        environment = {**os.environ, "ROCKE_CACHE_DIR": folder, "ROCKE_CACHE_MB": "1"}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == "None\n" * 3
    assert done.stderr.count("cannot be written (Permission denied)") == 1


def test_flags_from_the_environment_reach_no_verdict(monkeypatch):
    """They are not in the key, and the warm library would not see them."""
    toolchain = real("llvm22").plain
    monkeypatch.setenv("ROCKE_CACHE_MB", "0")
    monkeypatch.setenv("CCC_OVERRIDE_OPTIONS", "+--no-such-flag")
    assert toolchain.verdict(kernel(), "gfx942").status == "accepted"
