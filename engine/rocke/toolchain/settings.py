"""What the environment says about compilers. Settings are variables so that child processes inherit them."""

import functools
import math
import os
from pathlib import Path

import platformdirs

from rocke.data.flavors import FLAVORS

TIMEOUT_VARIABLE = "ROCKE_COMPILER_TIMEOUT"


class ToolchainError(RuntimeError):
    """A compiler cannot be installed or used as the user asked."""


def cache_dir() -> Path:
    return _folder(os.environ.get("ROCKE_CACHE_DIR") or platformdirs.user_cache_dir("rocke"))


def _folder(name: str) -> Path:
    return _parsed(name) if os.path.isabs(name) else Path(name).expanduser().absolute()  # noqa: PTH117


_parsed = functools.cache(Path)  # every verdict asks, and pathlib would take a third of a remembered one's time


def compiler_variable(flavor: str) -> str:
    """The variable that names the one build to judge `flavor` with."""
    if flavor not in FLAVORS:
        raise ValueError(f"unknown flavor {flavor!r}; the flavors are {', '.join(FLAVORS)}")
    return f"ROCKE_COMPILER_{flavor.upper()}"


def may_preload() -> bool:
    """Whether our helper may be preloaded into clang and ld.lld, to keep them warm."""
    value = os.environ.get("ROCKE_PRELOAD", "").strip() or "1"
    if value not in ("0", "1"):
        raise ToolchainError(f"ROCKE_PRELOAD must be 0 or 1, not {value!r}")
    return value == "1"


def timeout() -> float:
    """The seconds that one run of a compiler or linker may take."""
    return _number(TIMEOUT_VARIABLE, "the compiler time-out in seconds", default=120, least=0.001, most=86400)


def cache_limit() -> int:
    """The bytes that remembered verdicts may take; 0 turns the cache off."""
    return int(1e6 * _number("ROCKE_CACHE_MB", "the size of the verdict cache", default=500, least=0, most=1e6))


def _number(variable: str, meaning: str, *, default: float, least: float, most: float) -> float:
    text = os.environ.get(variable)
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise ToolchainError(f"{meaning} ({variable}) must be a number from {least:g} to {most:.0f}, not {text!r}")
    return number
