"""The import paths of release 0.1.0 keep working."""

import importlib
import subprocess
import sys

import pytest

RELEASED = """
alignment arch_domain arch_domain.claims arch_domain.floor arch_domain.measure arch_domain.probes arch_domain.records
arch_domain.uses axes catalog catalog.compilers catalog.numerics catalog.pictures catalog.probes catalog.reference cli
cli.arch_domain cli.audit cli.cases cli.catalog cli.compare cli.ctest cli.doctor cli.fuzz cli.goldens cli.identity
cli.layout cli.lower cli.problems cli.report cli.selftest cli.sweeping cli.toolchain cli.validity commands
compiler_options compilers ctest ctest.entries ctest.launch ctest.project ctest.relocation ctest.tree devices
difference engines families folding fuzz fuzz.checks fuzz.choices fuzz.kernels fuzz.launching fuzz.mutants fuzz.search
fuzz.uses fuzz.values fuzz.worker gating golden golden.bless golden.checker golden.claims golden.compare golden.format
golden.ledger golden.names golden.orphans golden.plugin golden.prune golden.store golden.uses golden.weave gpus header
hooks junit lane_options lanes lanes.applying lanes.file lanes.guard lanes.selection lanes.shards lowering numerics
overrides receipts receipts.audit receipts.format receipts.identity receipts.project receipts.results receipts.runs
receipts.survey receipts.typed_json receipts.writer records report report.sections report.tests requirements sources
summary usage
"""


def test_every_released_module_imports_and_none_is_loaded_twice():
    script = f"""
import importlib, sys
for name in {RELEASED.split()}:
    importlib.import_module("pytest_rocke." + name)
modules = {{module for name, module in sys.modules.items() if name.startswith("pytest_rocke.")}}
files = [module.__file__ for module in modules if hasattr(module, "__file__")]
assert len(files) == len(set(files))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("records", "plugin.records", "record"),
        ("summary", "plugin.summary", "listing"),
        ("folding", "plugin.failure_groups", "fail"),
        ("axes", "plugin.axes", "value_of"),
        ("receipts.format", "results.format", "Receipt"),
        ("fuzz.search", "checks.fuzz.search", "SHRINK_SECONDS"),
    ],
)
def test_an_old_path_gives_the_same_module(old, new, name):
    module = importlib.import_module(f"pytest_rocke.{old}")
    assert module is importlib.import_module(f"pytest_rocke.{new}")
    assert hasattr(module, name)


def test_a_project_written_against_the_old_paths_runs(pytester):
    pytester.makepyfile("""
        import pytest, pytest_rocke
        from pytest_rocke.folding import fail

        def test_it(request):
            pytest_rocke.summary.count(request.node, "weighed", "apples")
            with pytest.raises(ImportError):
                import pytest_rocke.nothing as nothing
    """)
    result = pytester.runpytest_subprocess("-Werror::ImportWarning")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["weighed: 1 apples"])
