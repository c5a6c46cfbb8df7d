"""Show the engines, compilers and GPUs found, and the command that supplies what is missing.

Missing parts are not a fault, since their gates skip by name. Exits 1 for what would stop a run: a stale extension, a
wrong path or a bad setting.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import platform
import re
from collections.abc import Callable
from functools import partial

from pytest_rocke.plugin.header import SETTINGS
from rocke.core import extension
from rocke.core.backend import resolve_backend
from rocke.core.llvm_profile import default_flavor
from rocke.data.flavors import FLAVORS
from rocke.runtime.gpu import survey
from rocke.toolchain import ToolchainError, comgr, find_compiler, servers, settings
from rocke.toolchain.vendor import find_amd_llvm

from . import FINDING, HOLDS

EXAMPLE = "rocke doctor"

# Only what we read: people paste this report, and rocKE's other variables can hold keys.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    rows: dict[str, Callable[[], str]] = {
        "pytest-rocke": lambda: f"{importlib.metadata.version('pytest-rocke')} on Python {platform.python_version()}",
        "engines": _engines,
        **{flavor: partial(_compiler, flavor) for flavor in FLAVORS},
        "AMD's LLVM": lambda: find_amd_llvm().description,
        "time-out": lambda: f"{settings.timeout():g} s for each run of a compiler",
        "cache": _cache,
        "COMGR": lambda: found.description if (found := comgr.installed()) else "none; only real GPUs need ROCm",
        "default flavor": default_flavor,
        "GPUs": lambda: "\n".join(line.removeprefix("GPUs: ") for line in survey().describe()),
        "hip-python": lambda: (
            "installed" if importlib.util.find_spec("hip") else "none; for real GPUs, run `pip install hip-python`"
        ),
        "settings": _settings,
    }
    status = HOLDS
    for title, describe in rows.items():
        try:
            text = describe()
        except (ToolchainError, extension.BackendError, ValueError) as error:
            text, status = f"ERROR: {error}", FINDING
        for number, line in enumerate(text.splitlines()):
            print(f"{'' if number else title:16}{line}")
    return status


def _engines() -> str:
    missing = extension.missing_reason()
    engines = f"python only, and no emulator: {missing}" if missing else "python, cpp and the emulator"
    return f"{engines}\nthe backend is {resolve_backend()}"


def _compiler(flavor: str) -> str:
    toolchain = find_compiler(flavor)
    fast = toolchain.missing or (toolchain.library and servers.library_version(toolchain.library))
    return toolchain.description + ("" if fast else "\nit has no shared libLLVM that loads, so verdicts are slower")


def _cache() -> str:
    folder = settings.cache_dir()
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110 (never raises)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return f"{folder} cannot be written; set ROCKE_CACHE_DIR"
    return f"{folder}, with up to {settings.cache_limit() / 1e6:g} MB of verdicts"


def _settings() -> str:
    names = sorted(name for name in os.environ if re.fullmatch(SETTINGS, name))
    return "\n".join(f"{name}={os.environ[name]}" for name in names) or "none in the environment"
