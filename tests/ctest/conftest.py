import pytest

from pytest_rocke.cli import main
from tests.plugin import example

FILES = {
    "pytest.ini": "[pytest]\nrocke_families = kernels.mine\nrocke_goldens = pins\nrocke_lanes = my lanes.yaml\n"
    "pythonpath = lib\naddopts = --rocke-arch=gfx942 --rocke-flavor=llvm22\n",
    "my lanes.yaml": """\
waive: {gfx1250: we have none}
lanes:
  quick:
    paths: [gates/kernels/test_golden.py, gates/kernels/test_numerics.py, checks/cpu]
    requires: [cpp, emulator]
    env: {FROM_THE_LANE: "yes"}
    installed: true
    shards: 2
    timeout: 600
    labels: [pre-commit]
  gpu:
    paths: [checks/gpu]
    installed: true
""",
    "kernels/mine.py": example.KERNELS,
    "lib/helper.py": "def answer():\n    from deeper import ANSWER\n    return ANSWER\n",
    "lib/deeper.py": "ANSWER = '42'\n",
    "conftest.py": "pytest_plugins = ['my_fixtures']\n",
    "my_fixtures.py": "import pytest\n@pytest.fixture\ndef data(request): return request.path.parents[1] / 'data'\n",
    "checks/data/answer.txt": "42",
    "checks/cpu/test_mine.py": """\
import os, helper
def test_it(data, golden, cache):
    assert os.environ["FROM_THE_LANE"] == "yes"
    assert helper.answer() == (data / "answer.txt").read_text()
    cache.set("not/in", "the tree")
    golden.check("my text")
""",
    "checks/gpu/test_card.py": "import pytest\n@pytest.mark.rocke(needs=['gfx1250'])\ndef test_it(): pass\n",
}


class Project:
    """A user's project, with its own lanes, tests, family, settings and helpers."""

    def __init__(self, folder, capsys):
        self.root = folder / "my project"
        self.tree = folder / "tree"
        self.capsys = capsys
        self.write(FILES)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")

    def append(self, name, text):
        self.write({name: (self.root / name).read_text() + text})

    def ctest(self, *options, status=0):
        """What `rocke ctest` printed."""
        assert main(["ctest", str(self.tree), *options]) == status, self.capsys.readouterr()
        return "".join(self.capsys.readouterr())

    def carried(self):
        project = self.tree / "project"
        return {path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file()}


@pytest.fixture
def project(pytester, monkeypatch, capsys):
    project = Project(pytester.path, capsys)
    monkeypatch.chdir(project.root)
    monkeypatch.syspath_prepend(pytester.path)  # so that sys.path is restored
    return project
