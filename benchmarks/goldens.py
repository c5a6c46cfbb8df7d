"""What checking and blessing goldens cost, as a ratio of the CPU time of the same tests with no comparison.

    python benchmarks/goldens.py [--cases 2000] [--repeat 5] [--instructions]

Each test emits 20 KB of IR. "bare" and the floors run with no plugin; the others load ours alone. Contenders run in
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

# The least that any plugin must do: be a fixture, and read or write one file for each test.
FLOOR = """\
import os
import pytest

class Golden:
    def __init__(self, name):
        self.path = f"goldens/{name}"

    def check(self, text):
        if os.environ["FLOOR"] == "check":
            with open(self.path, "rb", buffering=0) as file:
                assert file.readall().decode() == text
        else:
            with open("partial", "wb") as file:
                file.write(text.encode())
            os.replace("partial", self.path)

@pytest.fixture
def golden(request):
    return Golden(request.node.name)

def pytest_configure():
    os.makedirs("goldens", exist_ok=True)
    os.environ["FLOOR"] = "check" if os.listdir("goldens") else "bless"

collect_ignore = ["goldens"]
"""

PLUGIN = ("-ppytest_rocke",)
BLESS = (*PLUGIN, "--bless")
# In this order each run finds the goldens that it is named for. Name, project, datalayout, options, exit status.
RUNS = (
    ("bare", "bare", "e-p:64:64", (), 0),
    ("the floor of blessing", "floor", "e-p:64:64", (), 0),
    ("the floor of checking", "floor", "e-p:64:64", (), 0),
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
        for project in ("bare", "floor", "ours"):
            fixture, check = ("", "emit(case)") if project == "bare" else (", golden", "golden.check(emit(case))")
            folder = Path(scratch, project)
            folder.mkdir()
            (folder / "pytest.ini").write_text("[pytest]\n")
            (folder / "test_emit.py").write_text(SUITE.format(cases=options.cases, fixture=fixture, check=check))
        Path(scratch, "floor", "conftest.py").write_text(FLOOR)
        for _ in range(options.repeat):
            for name, project, *how in RUNS:
                results[name].append(measure(Path(scratch, project), *how, options.instructions))
            for project in ("floor", "ours"):
                shutil.rmtree(Path(scratch, project, "goldens"))
    unit = pytest_cost.unit(options.instructions)
    bare = min(results["bare"])[0]
    for name, runs in results.items():
        cost, lines = min(runs)
        print(f"{name:32} {cost:6.0f} {unit} {cost / bare:5.2f}x {lines:4} lines printed")


if __name__ == "__main__":
    main()
