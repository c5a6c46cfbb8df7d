"""A small project whose emitter the tests can change."""

import subprocess
import textwrap

from tests.plugin import example

EMITTER = """
LAYOUTS = {"llvm20": "e-p20", "llvm22": "e-p22", "llvm23": "e-p23", "llvm24": "e-p24"}

def emit(name, flavor="llvm22"):
    body = "".join(f"  %v{n + 1} = fadd float %v{n}, {n}.0\\n" for n in range(20))
    header = f'target datalayout = "{LAYOUTS[flavor]}"\\ntarget triple = "amdgcn"\\n\\n'
    return f"{header}define @{name}() {{\\n{body}  ret void\\n}}\\n"
"""
ENGINE = """
import os
from rocke.core.backend import get_engine

def throw(error):
    raise error

class Changed:
    name = "{name}"
    def lower_llvm(self, kernel, *, arch, flavor):
        text = get_engine("python").lower_llvm(kernel, arch=arch, flavor=flavor)
        return {change}
    def lower_hip(self, kernel, *, arch):
        text, flavor = get_engine("python").lower_hip(kernel, arch=arch), "hip"
        return {change}

def pytest_rocke_engines():
    return [Changed()]
"""
TEXT_GATES = "test_families or test_identity or test_round_trip or test_golden"


class Project:
    def __init__(self, pytester, monkeypatch):
        self.pytester = pytester
        self.goldens = pytester.path / "goldens"
        pytester.makeini("[pytest]")
        pytester.makepyfile(emitter=EMITTER)
        # An edit of the same size within one second would leave the old bytecode in use.
        monkeypatch.setattr("sys.dont_write_bytecode", True)
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def families(self, *definitions):
        """The design's example; or its `build` and `check`, under these families."""
        source = example.KERNELS.partition("DOUBLE =")[0] + "\n".join(definitions) if definitions else example.KERNELS
        self.pytester.makeini(example.CONFIGURATION)
        self.pytester.makepyfile(my_kernels=f"import pytest\n{source}")

    def engine(self, name, change):
        """Add an engine, or replace one, whose output is the expression `change` of the Python engine's `text`."""
        self.pytester.makeconftest(ENGINE.format(name=name, change=change))

    def gates(self, *arguments, status=0, only=TEXT_GATES):
        return self.run("--rocke-gates", "-k", only, *arguments, status=status)

    def test(self, source, name="test_it"):
        self.pytester.makepyfile(**{name: f"import os, pytest\nfrom emitter import emit\n{textwrap.dedent(source)}"})

    def edit(self, old, new, path="emitter.py"):
        file = self.pytester.path / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def run(self, *arguments, status=0):
        result = self.pytester.runpytest("-p", "no:cacheprovider", *arguments)
        assert result.ret == status, f"pytest exited with {result.ret}"
        return result

    def tree(self):
        files = (path for path in self.goldens.rglob("*") if path.is_file())
        return {path.relative_to(self.goldens).as_posix(): path.read_bytes() for path in files}

    def stamps(self):
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in self.goldens.rglob("*.golden")}

    def git(self, *arguments, check=True):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.run(command, cwd=self.pytester.path, check=check, capture_output=True, text=True).stdout

    def commit(self, *arguments):
        """Bless and commit."""
        if not (self.pytester.path / ".git").exists():
            self.git("init", "--initial-branch=main")
            (self.pytester.path / ".gitignore").write_text("__pycache__\nstdout\nstderr\nrunpytest-*\n")
        self.run("--bless", *arguments)
        self.git("add", "--all")
        self.git("commit", "--message=bless")
