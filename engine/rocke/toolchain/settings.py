"""What the environment says about compilers. Settings are variables so that child processes inherit them."""

import math
import os
from pathlib import Path

import platformdirs

from rocke.data.flavors import FLAVORS

TIMEOUT_VARIABLE = "ROCKE_COMPILER_TIMEOUT"
DEFAULT_TIMEOUT = 120.0
LONGEST_TIMEOUT = 86400.0


class ToolchainError(RuntimeError):
    """A compiler cannot be installed or used as the user asked."""


def cache_dir() -> Path:
    return Path(os.environ.get("ROCKE_CACHE_DIR") or platformdirs.user_cache_dir("rocke")).expanduser().absolute()


def compiler_variable(flavor: str) -> str:
    """The variable that names the one build to judge `flavor` with."""
    if flavor not in FLAVORS:
        raise ValueError(f"unknown flavor {flavor!r}; the flavors are {', '.join(FLAVORS)}")
    return f"ROCKE_COMPILER_{flavor.upper()}"


def timeout() -> float:
    """The seconds that one run of a compiler or linker may take."""
    text = os.environ.get(TIMEOUT_VARIABLE) or str(DEFAULT_TIMEOUT)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise ToolchainError(
            f"the compiler time-out ({TIMEOUT_VARIABLE}) is {text!r}; give seconds, 0 < s <= {LONGEST_TIMEOUT:g}"
        )
    return seconds
