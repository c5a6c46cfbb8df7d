"""Where ROCm is installed. Only the file system is read: nothing is loaded or run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

SYSTEM_FOLDER = Path("/opt")


def roots() -> Iterator[tuple[str, Path]]:
    """Each ROCm install with how it was found, the user's choice first."""
    for variable in ("ROCM_PATH", "ROCM_HOME"):
        if value := os.environ.get(variable):
            yield variable, Path(value).expanduser().absolute()
    # The unversioned link is the administrator's choice; after it, the newest.
    for root in sorted(SYSTEM_FOLDER.glob("rocm*"), key=lambda root: [-int(n) for n in re.findall(r"\d+", root.name)]):
        yield "ROCm install", root


def find_library(name: str) -> Path | None:
    """A ROCm library such as `amd_comgr`, in the loader's path or else in an install."""
    loader_path = [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if folder]
    for folder in (*loader_path, *(root / sub for _, root in roots() for sub in ("lib", "lib64", "bin"))):
        for pattern in (f"lib{name}.so*", f"{name}*.dll"):
            if found := sorted(path for path in folder.glob(pattern) if path.is_file()):
                return found[0].absolute()
    return None


def tool_folders() -> Iterator[tuple[str, Path]]:
    if comgr := find_library("amd_comgr"):
        yield from _llvm_of("beside COMGR", comgr.resolve().parent.parent)
    for origin, root in roots():
        yield from _llvm_of(origin, root)


def _llvm_of(origin: str, root: Path) -> Iterator[tuple[str, Path]]:
    return ((origin, root / sub) for sub in ("llvm/bin", "lib/llvm/bin", "bin") if (root / sub).is_dir())
