"""What checking and blessing goldens cost, as a ratio of the CPU time of the same tests with no comparison.

    python benchmarks/goldens.py [--cases 2000] [--repeat 5] [--instructions]

Each test emits 20 KB of IR. "bare" runs with no plugin at all; the others load this plugin alone. Contenders run in
turns, so that load on the machine affects them alike, and the cheapest run of each counts.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import pytest_cost

SUITE = """\
import os
import pytest

HEADER = f'target datalayout = "{{os.environ["LAYOUT"]}}"\\n'
BODY = "".join(f"  %v{{n + 1}} = fadd contract float %v{{n}}, %k@_{{n % 7}}\\n" for n in range(450))

def emit(case):
    return f"{{HEADER}}define void @kernel_{{case}}() {{{{\\n{{BODY.replace('@', str(case))}}}}}}\\n"

@pytest.mark.parametrize("case", range({cases}))
def test_emit(case{fixture}):
    {check}
"""

PLUGIN = ("-ppytest_rocke",)
BLESS = (*PLUGIN, "--bless")
# In this order each run finds the goldens that it is named for. Name, project, datalayout, options, exit status.
RUNS = (
    ("bare", "bare", "e-p:64:64", (), 0),
    ("bless, all new", "ours", "e-p:64:64", BLESS, 0),
    ("check", "ours", "e-p:64:64", PLUGIN, 0),
    ("check, one line changed in all", "ours", "e-p:32:32", PLUGIN, 1),
    ("bless, all changed", "ours", "e-p:32:32", BLESS, 0),
    ("bless, none changed", "ours", "e-p:32:32", BLESS, 0),
)


def measure(folder, layout, arguments, status, instructions):
    """The cost, and the lines printed other than progress marks."""
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "LAYOUT": layout}
    arguments = ("-pno:cacheprovider", *arguments)
    cost, output = pytest_cost.measure(folder, arguments, instructions=instructions, status=status, **environment)
    return cost, sum(not line.endswith("%]") for line in output.splitlines())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--repeat", type=int, default=5)
    pytest_cost.add_option(parser)
    options = parser.parse_args()
    results = {name: [] for name, *_ in RUNS}
    with tempfile.TemporaryDirectory() as scratch:
        for project, fixture, check in (("bare", "", "emit(case)"), ("ours", ", golden", "golden.check(emit(case))")):
            folder = Path(scratch, project)
            folder.mkdir()
            (folder / "pytest.ini").write_text("[pytest]\n")
            (folder / "test_emit.py").write_text(SUITE.format(cases=options.cases, fixture=fixture, check=check))
        for _ in range(options.repeat):
            for name, project, *how in RUNS:
                results[name].append(measure(Path(scratch, project), *how, options.instructions))
            shutil.rmtree(Path(scratch, "ours", "goldens"))
    unit = pytest_cost.unit(options.instructions)
    bare = min(results["bare"])[0]
    for name, runs in results.items():
        cost, lines = min(runs)
        print(f"{name:32} {cost:6.0f} {unit} {cost / bare:5.2f}x {lines:4} lines printed")


if __name__ == "__main__":
    main()
