"""Digests of what the extension is built from, taken once by the build and again on loading it."""

import hashlib
from pathlib import Path

TABLES = Path(__file__).resolve().parent
SOURCES = TABLES.parents[1] / "cpp"
_SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".py", ".txt"}


def of_tables() -> str:
    return _digest(TABLES, {".py"})


def of_sources() -> str | None:
    """None in an installed wheel, which holds no C++ sources."""
    return _digest(SOURCES, _SOURCE_SUFFIXES) if (SOURCES / "generate.py").is_file() else None


def _digest(folder: Path, suffixes: set[str]) -> str:
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*") if path.suffix in suffixes}
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
