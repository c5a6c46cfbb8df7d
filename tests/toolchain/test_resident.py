"""clang and ld.lld kept warm by engine/cpp/preload give what new processes give."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rocke.toolchain import CompileError, servers, steps

from .support import eventually, hip, is_running, kernel, lds, mfma, real

pytestmark = pytest.mark.rocke(needs=["cpp", "libllvm"])


def pool_of(tool):
    (pool,) = (pool for (identity, _), pool in servers._pools.items() if identity == servers._identity(tool))
    assert pool.greeting == ""
    return pool


def test_links_one_after_another_give_the_bytes_of_plain_lld(compiler, tmp_path):
    def link(toolchain, arch):
        try:
            return steps.link(toolchain.linker, tmp_path, arch, "kernel.o")
        except CompileError as error:
            return error.verdict

    unlinkable = kernel('call void asm sideeffect "s_mov_b32 s0, nowhere@rel32@lo", ""()')
    links = []
    for text, arch in ((mfma(), "gfx942"), (lds(64), "gfx1100"), (unlinkable, "gfx942"), (kernel(), "gfx1201")):
        compiler.compile(tmp_path, text, arch)
        links.append(link(compiler, arch))
        assert links[-1] == link(compiler.plain, arch)
    assert [isinstance(each, bytes) for each in links] == [True, True, False, True]
    assert pool_of(compiler.linker).idle


def test_the_front_end_gives_the_text_of_plain_clang(compiler):
    for source in (hip("p[1] = 2;"), hip("p[2] = 3;")):
        assert compiler.hip_to_llvm(source, "gfx942") == compiler.plain.hip_to_llvm(source, "gfx942")
    assert compiler.verdict(hip("nonsense;"), "gfx942", "hip") == compiler.plain.verdict(
        hip("nonsense;"), "gfx942", "hip"
    )
    assert pool_of(compiler.compiler).idle


def test_a_server_that_was_killed_is_replaced(compiler):
    assert compiler.verdict(kernel(), "gfx942").status == "accepted"
    child = pool_of(compiler.linker).idle[-1].child
    os.kill(child.pid, signal.SIGKILL)
    child.wait()
    assert compiler.verdict(kernel(), "gfx942").status == "accepted"


def test_a_library_that_is_not_let_in_leaves_plain_runs(compiler, monkeypatch, tmp_path):
    monkeypatch.setattr(servers, "_pools", {})
    monkeypatch.setattr(servers, "_preload", lambda: str(tmp_path / "a path with spaces.so"))
    assert compiler.verdict(hip(), "gfx942", "hip").status == "accepted"
    servers.close()


def test_a_library_that_was_replaced_is_loaded_again(tmp_path):
    link, library = tmp_path / "nightly", real("llvm22").library
    link.symlink_to(library.parent)
    assert servers.library_version(link / library.name)
    link.unlink()
    link.mkdir()
    (link / library.name).write_text("half of a new build")
    assert servers.library_version(link / library.name) is None


def test_the_servers_end_though_a_fork_holds_their_pipes():
    real("llvm22")
    script = f"""
import multiprocessing, time
from rocke.toolchain import find_compiler, servers
assert find_compiler("llvm22").verdict({kernel()!r}, "gfx942").status == "accepted"
ours = [server for pool in servers._pools.values() for server in pool.idle]
context = multiprocessing.get_context("fork")
tidy = context.Process(target=servers.close)
tidy.start()
tidy.join()
assert all(server.alive for server in ours)
context.Process(target=time.sleep, args=[20], daemon=True).start()
servers.close()
assert multiprocessing.active_children() and not any(server.alive for server in ours)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"ROCKE_CACHE_MB": "0"}, check=True)


def test_a_job_is_not_given_the_words_of_the_one_before(compiler):
    alone = compiler.verdict(mfma(cbsz=99), "gfx942")
    compiler.verdict(kernel(r'call void asm sideeffect ".print \22stray\22", ""()'), "gfx942")
    assert compiler.verdict(mfma(cbsz=99), "gfx942") == alone


def test_a_fork_of_the_library_that_was_killed_costs_one_verdict(compiler):
    assert compiler.verdict(kernel(), "gfx942").status == "accepted"
    server = servers._library_pool(compiler.library).idle[-1].child.pid
    fork = int(Path(f"/proc/{server}/task/{server}/children").read_text())
    os.kill(fork, signal.SIGKILL)
    eventually(lambda: not is_running(fork))
    assert "was killed (SIGKILL)" in compiler.verdict(kernel(), "gfx942").reason
    assert compiler.verdict(kernel(), "gfx942").status == "accepted"
