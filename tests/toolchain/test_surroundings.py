"""Runs that are killed, and machines with an odd locale, user or disk."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rocke.toolchain import ToolchainError, servers
from rocke.toolchain.texts import including, read_source

from .support import eventually, hip, is_running, kernel, real, runs

PRELUDE = "from rocke.toolchain import find_compiler\ntoolchain = find_compiler('llvm22')\n"
BARE_KERNEL = "__global__ void k(int* out) { *out = 7; }\n"


def python(script, *arguments, **variables):
    command = [sys.executable, "-c", PRELUDE + script, *arguments]
    return subprocess.check_output(command, env=os.environ | variables, text=True, timeout=120)


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return [*children, *(each for child in children for each in descendants(child))]


ENDINGS = {
    "SIGTERM": lambda pid: os.kill(pid, signal.SIGTERM),
    "SIGKILL": lambda pid: os.kill(pid, signal.SIGKILL),
    "its group": lambda pid: os.killpg(pid, signal.SIGKILL),
    "its tree, as CTest does": lambda pid: [os.kill(each, signal.SIGKILL) for each in (pid, *descendants(pid))],
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_compiler_and_no_folder_outlives_a_run(scripted, tmp_path, monkeypatch, ending):
    toolchain = scripted(clang='sleep 600 & echo $! >> "$0.runs"; wait')
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with subprocess.Popen([sys.executable, "-c", PRELUDE + "toolchain.verdict('', 'gfx942')"], process_group=0) as run:
        eventually(lambda: len(runs(toolchain.clang)) == 2)
        assert list(temporary.iterdir())
        try:
            ENDINGS[ending](run.pid)
        except ProcessLookupError:  # the janitor came first
            assert "tree" in ending
    eventually(lambda: not any(map(is_running, runs(toolchain.clang))) and not list(temporary.iterdir()), 10)


def test_a_warm_compiler_at_work_ends_with_the_run_though_a_fork_lives_on(tmp_path):
    real("llvm22")
    os.mkfifo(tmp_path / "never.h")
    script = f"""
import os, sys
toolchain.verdict({hip()!r}, "gfx942", "hip")
if not os.fork():
    os._exit(len(sys.stdin.read()))
toolchain.verdict('#include "{tmp_path}/never.h"', "gfx942", "hip")
"""
    environment = os.environ | {"ROCKE_CACHE_MB": "0", "TMPDIR": str(tmp_path)}
    with (
        subprocess.Popen([sys.executable, "-c", PRELUDE + script], env=environment, stdin=subprocess.PIPE) as run,
        (tmp_path / "never.h").open("w"),  # returns once clang is reading
    ):
        clangs = [pid for pid in descendants(run.pid) if "clang" in Path(f"/proc/{pid}/comm").read_text()]
        run.kill()
        assert clangs
        eventually(lambda: not any(map(is_running, clangs)) and not list(tmp_path.glob("rocke-*")), 10)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_odd_folders_and_comments_work_in_any_locale(tmp_path, locale):
    real("llvm22")
    folder = Path(os.fsdecode(bytes(tmp_path) + ' "Jörg\'s" '.encode() + b"\xe9"))
    folder.mkdir()
    (folder / "n.h").write_bytes("// by José\n".encode("cp1252"))
    (folder / "k.hip").write_bytes(f'// by José\n#include "n.h"\n{BARE_KERNEL}'.encode("cp1252"))
    script = f"""
import pathlib, sys
from rocke.toolchain.texts import including
folder = pathlib.Path(sys.argv[1])
for header in ("", "#error"):
    print(toolchain.verdict(including(folder / "k.hip"), "gfx942", "hip").status)
    (folder / "n.h").write_text("#error")
print(toolchain.verdict("; \\udce9 \\n" + {kernel()!r}, "gfx942").status)
"""
    variables = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TMPDIR": str(folder)}
    assert python(script, folder, **variables).split() == ["accepted", "rejected", "accepted"]


def test_files_that_no_compiler_reads_are_refused_by_name(tmp_path):
    (tmp_path / "k.ll").write_text(kernel(), "utf-16")
    with pytest.raises(ValueError, match=r"k\.ll is saved as UTF-16; save it as UTF-8"):
        read_source(tmp_path / "k.ll")
    (tmp_path / '">.hip').touch()
    with pytest.raises(ValueError, match="no #include can name"):
        including(tmp_path / '">.hip')


def test_a_comment_does_not_turn_the_implied_header_off():
    source = f"// was __attribute__((global))\n/* __attribute__((device)) */{BARE_KERNEL}"
    assert real("llvm22").verdict(source, "gfx942", "hip").status == "accepted"


@pytest.mark.parametrize("room", [10, 1000])
def test_a_disk_with_no_room_is_blamed_and_not_remembered(tmp_path, room):
    """With 10 bytes our own write fails, and with 1000 the compiler's."""
    real("llvm22")
    script = f"""
import os, resource, tempfile
from rocke.toolchain import servers
os.environ["ROCKE_CACHE_DIR"] = {str(tmp_path)!r}
for limit in ({room}, resource.RLIM_INFINITY):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for text, lang in (({kernel()!r}, "llvm"), ({hip()!r}, "hip")):
        print(toolchain.verdict(text, "gfx942", lang).failure)
    servers.close()
"""
    assert python(script, PYTHONDONTWRITEBYTECODE="1").split() == ["machine", "machine", "None", "None"]


def test_the_preloaded_helper_can_be_turned_off(compiler, monkeypatch):
    monkeypatch.setenv("ROCKE_PRELOAD", "0")
    monkeypatch.setattr(servers, "_preload", lambda: pytest.fail("the helper was looked for"))
    assert compiler.verdict(hip(), "gfx942", "hip").status == "accepted"
    monkeypatch.setenv("ROCKE_PRELOAD", "never")
    with pytest.raises(ToolchainError, match="ROCKE_PRELOAD must be 0 or 1"):
        compiler.verdict(hip(), "gfx942", "hip")
