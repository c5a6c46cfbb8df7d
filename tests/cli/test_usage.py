import subprocess
import sys
import tomllib

import pytest

import rocke
from pytest_rocke import SUITE
from pytest_rocke.cli import COMMANDS, main


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"example:\n  rocke {command}" in capsys.readouterr().out


@pytest.mark.parametrize("words", [[], ["nonsense"], ["toolchain"], ["toolchain", "list", "--nonsense"]])
def test_wrong_use_exits_2_with_the_usage(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert capsys.readouterr().err.startswith("usage: rocke")


def test_the_overview_imports_no_command():
    script = "import sys, pytest_rocke.cli; print({'rocke', 'pytest', 'numpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.rocke(needs=["source"])
def test_the_version_is_the_project_s(capsys):
    version = tomllib.loads((SUITE / "pyproject.toml").read_text())["project"]["version"]
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert (capsys.readouterr().out, rocke.__version__) == (f"rocke {version}\n", version)
