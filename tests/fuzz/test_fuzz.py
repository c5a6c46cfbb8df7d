"""The quick run that is part of CI, and the fuzzer against planted bugs."""

import math
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis.configuration import set_hypothesis_home_dir

from pytest_rocke.checks.fuzz import search
from pytest_rocke.checks.fuzz.worker import Answer
from rocke.toolchain import find_compiler
from tests.toolchain.support import rocke

pytestmark = pytest.mark.rocke(needs=["cpp"])


def fuzz(*words, status):
    done = subprocess.run(rocke("fuzz", "--seed=1", *words), capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return pytest.LineMatcher((done.stdout + done.stderr).splitlines())


@pytest.fixture
def plant(pytester, monkeypatch):
    """Runs some code in the fuzzer and in its child, before anything else."""

    def plant(code):
        pytester.makepyfile(sitecustomize=code)
        monkeypatch.setenv("PYTHONPATH", str(pytester.path))

    return plant


def in_engine(engine, trigger, effect):
    return f"""
        import os, rocke.core.engines
        lower = rocke.core.engines.{engine}._lower
        def planted(self, source, *rest):
            text, absences = lower(self, source, *rest)
            if {trigger!r} in source:
                {effect}
            return text, absences
        rocke.core.engines.{engine}._lower = planted
        import pytest_rocke.checks.fuzz.search
        pytest_rocke.checks.fuzz.search.SHRINK_SECONDS = 1
    """


@pytest.mark.rocke(needs=["llvm22", "machine_code"])
def test_a_seeded_run_finds_nothing(pytester):
    expected = ["mutants *965 held (*lowered*)", "bytes *18 held", "passes *5 held", "numbers *5 held", "compiles *2 *"]
    expected.append("machine *5 held")
    fuzz("--cases=1000", status=0).fnmatch_lines(expected)
    assert not list(pytester.path.iterdir())


def test_other_bytes_from_one_engine_give_a_file_that_lower_reads(plant):
    plant(in_engine("PythonEngine", "scf.if_else", "text = text.replace('.else', '.other')"))
    output = fuzz("--kind=bytes", status=1)
    output.fnmatch_lines(["FAILED *the engines differ at llvm*", "shrunk to rocke lower *"])
    words = shlex.split(output.lines[-1])[3:]
    assert "scf.if_else" in Path(words[1]).read_text()
    done = subprocess.run(rocke(*words, "--backend=both"), capture_output=True, text=True)
    assert done.returncode == 1 and "the engines differ" in done.stderr


def test_a_failure_shrinks_to_the_statement_at_fault(tmp_path, monkeypatch):
    class Objector:
        def ask(self, check, sample):
            return Answer("a loop", "it has a loop" * ("scf.for" in sample.text))

    monkeypatch.setattr(search, "SHRINK_SECONDS", math.inf)
    set_hypothesis_home_dir(tmp_path)
    found = search.Search(search.KINDS["bytes"], [("gfx942", "llvm22")], Objector())
    found.run(100, 1, lambda: None)
    set_hypothesis_home_dir(None)
    assert found.failure.sample.text.count("scf.for") == 1 and found.failure.sample.text.count("\n") < 25


@pytest.mark.parametrize(
    ("effect", "report"),
    [("raise ValueError('not a refusal')", "ValueError: not a refusal"), ("os._exit(139)", "*exit status 139")],
)
def test_a_crash_is_a_finding_and_the_run_goes_on(plant, effect, report):
    plant(in_engine("CppEngine", "@single", effect))
    output = fuzz("--kind=mutants,bytes", "--cases=100", status=1)
    output.fnmatch_lines([report, "shrunk to rocke lower fuzz-mutants-*", "bytes *2 held"])


@pytest.mark.rocke(needs=["llvm22"])
@pytest.mark.parametrize(
    ("kind", "form", "report"),
    [
        ("numbers", "{a} + {b} - ({b} > 0)", "LLVM and HIP give different numbers: out_*"),
        ("compiles", "{a} + + ", "the hip text*"),
    ],
)
def test_a_bug_that_both_engines_share_is_found(plant, kind, form, report):
    plant(f"""
        from rocke.data.ops import OPS, schema
        OPS["arith.add"] = OPS["arith.add"]._replace(hip=schema.forms({form!r}))
        import rocke.core.engines, pytest_rocke.checks.fuzz.search
        rocke.core.engines.CppEngine._lower = rocke.core.engines.PythonEngine._lower
        pytest_rocke.checks.fuzz.search.SHRINK_SECONDS = 1
    """)
    fuzz(f"--kind={kind}", "--flavor=llvm22", status=1).fnmatch_lines([f"FAILED *{report}"])


def test_a_wrong_pass_is_found(plant):
    plant("""
        import rocke.core.passes, pytest_rocke.checks.fuzz.search
        fold = rocke.core.passes.fold
        rocke.core.passes.fold = lambda op: 1 if op.is_pure and op.result.type.name == "f32" else fold(op)
        pytest_rocke.checks.fuzz.search.SHRINK_SECONDS = 1
    """)
    fuzz("--kind=passes", status=1).fnmatch_lines(["FAILED *the plain and the optimised kernel give different*"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cases=0"], "at least 1"),
        (["--kind=all"], "unknown kind 'all'"),
        (["--arch=gfx9"], "unknown target 'gfx9'"),
        (["--arch=gfx1250", "--flavor=llvm20"], "no compiler of these flavors"),
    ],
)
def test_wrong_use(pytester, options, words):
    fuzz(*options, status=2).fnmatch_lines([f"rocke fuzz: error: *{words}*"])


@pytest.mark.rocke(needs=["llvm22", "machine_code"])
def test_wrong_machine_code_gives_an_llvm_file_that_names_the_compiler(plant):
    plant("""
        import rocke.toolchain.compiler as compiler, pytest_rocke.checks.fuzz.search
        verdict = compiler.Toolchain.verdict
        compiler.Toolchain.verdict = lambda self, text, *rest: verdict(self, text.replace(" xor ", " or "), *rest)
        pytest_rocke.checks.fuzz.search.SHRINK_SECONDS = 1
    """)
    output = fuzz("--kind=machine", "--flavor=llvm22", status=1)
    output.fnmatch_lines(["FAILED *the IR is right, but the machine code of clang 22*", "shrunk to fuzz-machine-*.ll"])
    path = Path(output.lines[-1].removeprefix("shrunk to "))
    assert " xor " in path.read_text() and path.with_suffix(".npz").is_file()
    command = next(line for line in path.read_text().splitlines() if "-mcpu" in line).split()[2:]
    subprocess.run([find_compiler("llvm22").clang, "--no-default-config", *command], check=True)
