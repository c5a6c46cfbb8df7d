"""Stand-in compilers that crash, hang, flood or lie."""

import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from rocke.toolchain import Cell, ToolchainError, sweep

from .support import eventually, is_running, kernel, runs

MISBEHAVIOUR = {
    "kill -SEGV $$": ("crash", "crashed (SIGSEGV)"),
    "echo PLEASE submit a bug report; exit 139": ("crash", "crashed (SIGSEGV)"),
    "kill -KILL $$": ("machine", "was killed (SIGKILL)"),
    "exit 3": ("machine", "crashed (exit status 3)"),
    "yes": ("machine", "stopped after printing 1 MiB"),
    "echo 'error: cannot write: No space left on device'; exit 1": ("machine", "out of memory or disk"),
    "echo 'error: cannot open kernel.o: Too many open files'; exit 1": ("machine", "Too many open files"),
    "echo 'LLVM ERROR: IO failure on output stream: Input/output error'; exit 1": ("machine", "IO failure"),
    "true": ("machine", "wrote nothing"),
    "echo x > \"$output\"; echo 'error: but the status is 0'": ("error", "but the status is 0"),
    "printf 'error: \\377\\n'; exit 1": ("error", "error: \ufffd"),
}


@pytest.mark.parametrize("tool", ["clang", "linker"])
@pytest.mark.parametrize("script", MISBEHAVIOUR)
def test_misbehaviour_is_a_rejection_that_says_so(scripted, tool, script):
    failure, words = MISBEHAVIOUR[script]
    verdict = scripted(**{tool: script}).verdict(kernel(), "gfx942")
    assert (verdict.status, verdict.failure) == ("rejected", failure)
    assert words in verdict.reason
    assert len(verdict.reason) < 10_000


def test_a_hang_is_ended_with_all_its_children(scripted, monkeypatch):
    monkeypatch.setenv("ROCKE_COMPILER_TIMEOUT", "1")
    toolchain = scripted(clang='sleep 600 & echo $! >> "$0.runs"; wait')
    assert "timed out after 1 s" in toolchain.verdict(kernel(), "gfx942").reason
    eventually(lambda: not any(map(is_running, runs(toolchain.clang))))


def test_ctrl_c_ends_a_sweep_and_its_compilers(scripted):
    toolchain = scripted(clang="exec sleep 600")
    script = """
import signal
from rocke.toolchain import Cell, find_compiler, sweep
signal.signal(signal.SIGINT, signal.default_int_handler)
sweep(find_compiler("llvm22"), [Cell(str(n), "gfx942") for n in range(500)], jobs=2)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as child:
        eventually(lambda: len(runs(toolchain.clang)) == 2)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=60)[1]
    assert [is_running(pid) for pid in runs(toolchain.clang)] == [False, False]


def test_a_library_that_does_not_load_leaves_plain_clang(scripted, tmp_path):
    (tmp_path / "libLLVM.so").write_text("not a library")
    toolchain = replace(scripted(), library=tmp_path / "libLLVM.so")
    assert toolchain.verdict(kernel(), "gfx942").status == "accepted"
    assert runs(toolchain.clang)


@pytest.mark.parametrize("value", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_time_out_is_named(scripted, monkeypatch, value):
    monkeypatch.setenv("ROCKE_COMPILER_TIMEOUT", value)
    with pytest.raises(ToolchainError, match=f"ROCKE_COMPILER_TIMEOUT.*not '{value}'"):
        scripted().verdict(kernel(), "gfx942")


def test_an_unknown_language_lists_the_known_ones(scripted):
    with pytest.raises(ValueError, match="llvm, hip"):
        scripted().verdict("", "gfx942", "cuda")


def test_a_cell_is_not_judged_by_the_files_of_the_one_before(scripted):
    toolchain = scripted(clang='[ "$output" = kernel.s ] && grep -q silent kernel.ll || echo x > "$output"')
    verdicts = sweep(toolchain, [Cell("plain", "gfx942"), Cell("silent", "gfx942")], jobs=1)
    assert [verdict.status for verdict in verdicts] == ["accepted", "rejected"]
