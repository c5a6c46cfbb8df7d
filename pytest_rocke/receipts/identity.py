"""Tell whether two runs tested the same thing."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

CARRIED = ".rocke-uncommitted.json"  # in a CTest tree, which has no repository: what `uncommitted` gave at its origin

_SOURCES = (".golden", ".py", ".hip", ".ll", ".s", ".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp", ".inc")


def digest(data: bytes) -> str:
    """The same for a checkout with Windows' line ends."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def file_digest(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError:
        return ""


def revision(root: Path) -> str:
    """The commit, if git tracks anything in `root`: an installation in a checkout's .venv is not of that commit."""
    if named := os.environ.get("ROCKE_REVISION", "").strip():
        return named
    return _git(root, "rev-parse", "HEAD") if _git(root, "ls-tree", "HEAD") else ""


def uncommitted(root: Path, goldens: Path) -> dict[str, str]:
    """The digest of each file that differs from the commit, by its path in the repository.

    CI jobs litter their checkouts, so a file that git does not track counts only if it is a golden, or is source code
    in a folder that git does track.
    """
    if (root / CARRIED).is_file():
        return dict(json.loads((root / CARRIED).read_bytes()))
    if not _git(root, "ls-tree", "HEAD"):
        return {}
    status = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames")
    entries = _git(root, *status, "--untracked-files=normal").split("\0")
    entries += _git(root, *status, "--untracked-files=all", "--", f":(literal){goldens}").split("\0")
    names = {entry[3:] for entry in entries if entry and (entry[:2] != "??" or entry.endswith(_SOURCES))}
    top = Path(_git(root, "rev-parse", "--show-toplevel"))
    return {name: file_digest(top / name) for name in sorted(names)}


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout).rstrip("\r\n")
