import textwrap

import pytest

from pytest_rocke.cli import main
from pytest_rocke.receipts import read_receipt
from tests.plugin.project import Project


class LaneProject(Project):
    def __init__(self, pytester, monkeypatch, capsys):
        super().__init__(pytester, monkeypatch)
        self.path = pytester.path
        self.capsys = capsys
        monkeypatch.delenv("ROCKE_REVISION", raising=False)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text))

    def lanes(self, text):
        self.write("ci/lanes.yaml", text)

    def receipt(self, name, *arguments, status=0):
        """Run, and read the receipt."""
        self.last = self.run(f"--rocke-receipt=receipts/{name}.json", *arguments, status=status)
        return read_receipt(self.path / f"receipts/{name}.json")

    def rocke(self, *arguments, status=0):
        """What the command printed."""
        self.capsys.readouterr()
        code = main(list(map(str, arguments)))
        output = "".join(self.capsys.readouterr())
        assert code == status, output
        return output


@pytest.fixture
def project(pytester, monkeypatch, capsys):
    return LaneProject(pytester, monkeypatch, capsys)
