"""Which <hip/...> a compilation sees: our own, or those of the ROCm that ROCKE_HIP_HEADERS names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from rocke.data.flavors import FLAVORS

from . import rocm
from .settings import ToolchainError

VARIABLE = "ROCKE_HIP_HEADERS"
OWN_FOLDER = Path(__file__).with_name("include")

_VERSION_PART = re.compile(rb"#define\s+HIP_VERSION_(?:MAJOR|MINOR)\s+(\d+)")
# Before ROCm 7 the headers use __AMDGCN_WAVEFRONT_SIZE, which later versions of clang do not define.
_LAST_CLANG_BEFORE_ROCM_7 = 21


class Headers(NamedTuple):
    folder: Path
    version: tuple[int, int] | None = None  # of ROCm's; None for ours

    @property
    def search(self) -> tuple[str, ...]:
        """Where clang finds a ROCm newer than 3.5, it wraps the C++ headers in a way that needs ROCm's."""
        major, minor = self.version or (3, 5)
        # To search /usr/include early would break the C++ library's #include_next.
        option = "-idirafter" if self.folder == Path("/usr/include") else "-isystem"
        return "-nogpuinc", f"--hip-version={major}.{minor}.0", option, str(self.folder)

    @property
    def prelude(self) -> tuple[str, ...]:
        """What hipcc includes before the source."""
        return ("-include", "__clang_hip_runtime_wrapper.h") if self.version else ()

    def suits(self, flavor: str) -> bool:
        return not self.version or self.version >= (7, 0) or FLAVORS[flavor].major <= _LAST_CLANG_BEFORE_ROCM_7

    def __str__(self) -> str:
        return f"the headers of ROCm {self.version[0]}.{self.version[1]}" if self.version else "rocke's own headers"


OWN = Headers(OWN_FOLDER)


def current() -> Headers:
    """Raises ToolchainError if the variable names no headers."""
    if not (named := os.environ.get(VARIABLE)):
        return OWN
    folder = Path(named).expanduser().absolute()
    if headers := found_in(folder) or found_in(folder / "include"):
        return headers
    raise ToolchainError(f"{VARIABLE} names {folder}, which has no hip/hip_version.h; name ROCm's include folder")


def for_programs() -> Headers:
    """As `current`, but an installed ROCm's come before ours."""
    if os.environ.get(VARIABLE):
        return current()
    roots = (*(root for _, root in rocm.roots()), rocm.SYSTEM_ROOT / "usr")
    installed = (found_in(root / "include") for root in roots)
    # Before ROCm 6 the runtime had other layouts.
    return next((each for each in installed if each and each.version and each.version >= (6, 0)), OWN)


def found_in(folder: Path) -> Headers | None:
    try:
        major, minor = map(int, _VERSION_PART.findall((folder / "hip/hip_version.h").read_bytes()))
    except (OSError, ValueError):
        return None
    return Headers(folder, (major, minor))
