"""`rocke toolchain`, with a stand-in for py-rattler. `make compilers` runs it against conda-forge itself."""

import contextlib
import signal
import socket
import subprocess
import sys
import threading

import pytest

from pytest_rocke.cli import main
from rocke.toolchain import install

from .support import eventually, is_running, rocke, runs, stand_in

RATTLER = """
import os, pathlib, shutil, time
from types import SimpleNamespace as Object

HERE = pathlib.Path(__file__).parent
InstallerReporter, Gateway, VirtualPackage = object, dict, Object(detect=list)

async def solve(channels, specs, *_, **__):
    names = [spec.partition("=")[0] for spec in specs] + ["compiler-rt22"]
    return [Object(name=Object(normalized=name), size=10**6) for name in names]

async def install(records, prefix, reporter, **_):
    prefix.mkdir()
    (prefix / f"written by {os.getpid()}").touch()
    with open(HERE / "fetch.runs", "a") as log:
        print(os.getpid(), file=log)
    while (HERE / "stall").exists():
        time.sleep(0.02)
    for record in records:
        reporter.on_link_start(0, record.name.normalized)
    shutil.copytree(HERE / "bin", prefix / "bin")
"""


@pytest.fixture
def channel(bare_machine, monkeypatch):
    folder = stand_in(bare_machine / "channel/bin").parent
    (folder / "rattler.py").write_text(RATTLER)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder


@contextlib.contextmanager
def installing():
    command = rocke("toolchain", "install", "llvm22")
    # A test run that was started in the background ignores Ctrl-C, and its children would too.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        signal.signal(signal.SIGINT, previous)
        try:
            yield child
        finally:
            child.kill()


def test_install_shows_progress_fetches_once_and_is_then_listed(channel, capsys):
    assert main(["toolchain", "install", "llvm22", "llvm22"]) == 0
    assert main(["toolchain", "list"]) == 0
    output = capsys.readouterr().out
    assert "fetching 4 packages, 4 MB" in output and "1/4 clang-22" in output
    assert "compiler-rt" not in output
    assert f"llvm22  clang 22.0.0 at {install.prefix_of('llvm22')}" in output
    assert "llvm20  no compiler for llvm20; run `rocke toolchain install llvm20`" in output
    assert len(runs(channel / "fetch")) == 1


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_leaves_no_process_and_can_be_rerun(channel, interruption):
    (channel / "stall").touch()
    with installing() as child:
        (fetcher,) = eventually(lambda: runs(channel / "fetch"))
        child.send_signal(interruption)
        assert "Traceback" not in child.communicate()[0]
    eventually(lambda: not is_running(fetcher))
    assert not install.is_installed("llvm22")
    (channel / "stall").unlink()
    assert main(["toolchain", "install", "llvm22"]) == 0
    assert not (install.prefix_of("llvm22") / f"written by {fetcher}").exists()


def test_of_two_installs_at_once_one_waits_for_the_other(channel):
    (channel / "stall").touch()
    with installing() as first:
        eventually(lambda: runs(channel / "fetch"))
        with installing() as second:
            assert "waiting for another install" in second.stdout.readline()
            (channel / "stall").unlink()
            assert (first.wait(), second.wait()) == (0, 0)
    assert len(runs(channel / "fetch")) == 1


def test_an_unreachable_channel_is_one_line(bare_machine, monkeypatch, capsys):
    def hang_up(server):
        with contextlib.suppress(OSError):
            while True:
                server.accept()[0].close()

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=hang_up, args=[proxy], daemon=True).start()
        for spelling in (str.lower, str.upper):
            monkeypatch.delenv(spelling("no_proxy"), raising=False)
            monkeypatch.setenv(spelling("https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert main(["toolchain", "install", "llvm20", "llvm22"]) == 1
        proxy.shutdown(socket.SHUT_RDWR)
    (line,) = capsys.readouterr().err.splitlines()
    assert "cannot fetch llvm20 from conda-forge" in line


def test_without_rattler_the_message_says_how_to_get_it(bare_machine, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rattler", None)
    assert main(["toolchain", "install", "llvm22"]) == 1
    assert "pip install py-rattler" in capsys.readouterr().err


def test_a_cache_that_cannot_be_made_is_named(channel, tmp_path, capsys):
    (tmp_path / "cache").write_text("a file")
    assert main(["toolchain", "install", "llvm22"]) == 1
    assert "set ROCKE_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "words"), [("llvm24", "no release to install"), ("22", "llvm20, llvm22, llvm23")])
def test_what_cannot_be_installed_is_refused_before_anything_is_fetched(channel, capsys, name, words):
    assert main(["toolchain", "install", "llvm22", name]) == 2
    assert words in capsys.readouterr().err
    assert not runs(channel / "fetch")
