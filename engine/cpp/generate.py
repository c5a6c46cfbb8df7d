"""Write the C++ files that follow from `rocke/data`. The build runs: generate.py tables|fingerprint OUTPUT."""

import sys
from pathlib import Path
from types import ModuleType

# An empty stand-in for the package lets the build import the tables without the package's dependencies.
sys.modules["rocke"] = ModuleType("rocke")
sys.modules["rocke"].__path__ = [str(Path(__file__).resolve().parents[1] / "rocke")]

from rocke.data import fingerprint  # noqa: E402


def fingerprint_source() -> str:
    return f"""\
#include "binding/binding.hpp"

const char* const rocke::kTablesFingerprint = "{fingerprint.of_tables()}";
const char* const rocke::kSourcesFingerprint = "{fingerprint.of_sources()}";
"""


if __name__ == "__main__":
    kind, output = sys.argv[1:]
    Path(output).write_text({"fingerprint": fingerprint_source}[kind](), encoding="utf-8")
