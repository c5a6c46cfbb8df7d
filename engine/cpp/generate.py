"""Write the C++ files that follow from `rocke/data`. The build runs: generate.py tables|fingerprint OUTPUT."""

import sys
from pathlib import Path

# `data` is imported on its own, so that the build needs none of the package's dependencies.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "rocke"))

from data import fingerprint


def fingerprint_source() -> str:
    return f"""\
#include "binding/binding.hpp"

const char* const rocke::kTablesFingerprint = "{fingerprint.of_tables()}";
const char* const rocke::kSourcesFingerprint = "{fingerprint.of_sources()}";
"""


if __name__ == "__main__":
    kind, output = sys.argv[1:]
    Path(output).write_text({"fingerprint": fingerprint_source}[kind](), encoding="utf-8")
