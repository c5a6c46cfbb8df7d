"""Where ROCm is installed. Only the file system is read: nothing is loaded or run."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SYSTEM_ROOT = Path("/")
_ROOT_VARIABLES = ("ROCM_PATH", "ROCM_HOME")


def named_roots() -> Iterator[tuple[str, Path]]:
    for variable in _ROOT_VARIABLES:
        if value := os.environ.get(variable):
            yield variable, Path(value).expanduser().absolute()


def roots() -> Iterator[tuple[str, Path]]:
    """Each ROCm install with how it was found, the user's choice first."""
    yield from named_roots()
    if wheel := importlib.util.find_spec("_rocm_sdk_core"):
        yield from (("ROCm wheel", Path(folder)) for folder in wheel.submodule_search_locations or ())
    # The unversioned link is the administrator's choice; after it, the newest.
    for root in sorted(
        SYSTEM_ROOT.glob("opt/rocm*"), key=lambda root: [-int(n) for n in re.findall(r"\d+", root.name)]
    ):
        yield "ROCm install", root


def find_comgr() -> Path | None:
    """ROCm's compiler library: on the loader's path, else in an install, else among the system's libraries."""
    return _find_comgr(os.environ.get("LD_LIBRARY_PATH", ""), SYSTEM_ROOT, *map(os.environ.get, _ROOT_VARIABLES))


@functools.cache
def _find_comgr(loader_path: str, system: Path, *chosen_roots: str | None) -> Path | None:
    folders = (
        *(Path(folder) for folder in loader_path.split(os.pathsep) if folder),
        *(root / name for _, root in roots() for name in ("lib", "lib64", "bin")),
        Path(sys.prefix, "lib"),
        system / "usr/lib64",
        system / "usr/lib/x86_64-linux-gnu",
    )
    pattern = "amd_comgr*.dll" if sys.platform == "win32" else "libamd_comgr.so*"
    return next(
        (path.absolute() for folder in folders for path in sorted(folder.glob(pattern)) if path.is_file()), None
    )


def tool_folders() -> Iterator[tuple[str, Path]]:
    beside = [("beside COMGR", comgr.resolve().parent.parent)] if (comgr := find_comgr()) else []
    for origin, root in (*beside, *roots()):
        yield from ((origin, root / name) for name in ("llvm/bin", "lib/llvm/bin", "bin") if (root / name).is_dir())
