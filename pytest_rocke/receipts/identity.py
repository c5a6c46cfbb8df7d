"""Tell whether two runs tested the same thing."""

import hashlib
import os
import subprocess
from pathlib import Path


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


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
