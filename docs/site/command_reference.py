"""The generated parts of docs/commands.md, from what the commands and the plugin declare."""

import contextlib
import importlib
import io
from collections.abc import Iterator
from typing import Any, Self

from docs.site.tables import table
from pytest_rocke import FEATURES, cli


class Declarations:
    """Stands in for pytest's parser, which has no public way to list what a plugin gave it."""

    def __init__(self) -> None:
        self.options: list[tuple[str, str]] = []
        self.ini_keys: list[tuple[str, str, str]] = []
        for feature in map(importlib.import_module, FEATURES):
            if hasattr(feature, "pytest_addoption"):
                feature.pytest_addoption(self)

    def getgroup(self, name: str) -> Self:
        return self

    def addoption(self, name: str, *, help: str, **details: Any) -> None:
        value = "|".join(details.get("choices", ())) or details.get("metavar")
        form = "{}[={}]" if details.get("nargs") == "?" else "{}={}"
        self.options.append((f"`{form.format(name, value) if value else name}`", _as_text(help)))

    def addini(self, name: str, help: str, default: str = "", **details: Any) -> None:
        self.ini_keys.append((f"`{name}`", _as_text(help), f"`{default}`" if default else ""))


def _as_text(help: str) -> str:
    return help.replace("<", "\\<")


def _help_of(command: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        cli.parse([command, "--help"])
    return printed.getvalue()


def commands() -> Iterator[str]:
    yield table(("Command", "Job"), [(f"[`{name}`](#rocke-{name})", job) for name, job in cli.COMMANDS.items()])
    for name in cli.COMMANDS:
        yield f"### rocke {name}"
        yield f"```text\n{_help_of(name)}```"


def options() -> Iterator[str]:
    yield table(("Option", "Meaning"), sorted(Declarations().options))


def ini_keys() -> Iterator[str]:
    yield table(("Key", "Meaning", "Default"), sorted(Declarations().ini_keys))
