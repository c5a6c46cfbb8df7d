"""Install pinned conda-forge packages into the user's cache."""

import hashlib
import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from rocke.data.flavors import FLAVORS

from . import settings
from .settings import ToolchainError

_LLD_22 = ("lld==22.1.0", "libllvm22==22.1.0")
PINS = {
    "llvm20": ("clang-20==20.1.8", "libclang-cpp20.1==20.1.8", "libllvm20==20.1.8", "lld==20.1.8"),
    "llvm22": ("clang-22==22.1.0", "libclang-cpp22.1==22.1.0", *_LLD_22),
    # The linker only lays out the object, and lld 22 does that for every target of clang 23.
    "llvm23": ("clang-23==23.1.3", "libclang-cpp23.1==23.1.3", "libllvm23==23.1.3", *_LLD_22),
    # No compiler, and never searched: ROCm's real libraries, for the tests of the GPU path and of COMGR.
    "hip-runtime": ("hip-runtime-amd==6.3.3", "rocm-comgr==6.3.3"),
}
_COMPLETE = ".complete"  # written last: a prefix without it is the remains of an interrupted run


def advice(flavor: str) -> str:
    if flavor in PINS:
        return f"run `rocke toolchain install {flavor}`"
    return f"there is no release to install, so name a build with --rocke-compiler={flavor}=DIR"


def prefix_of(name: str) -> Path:
    """New pins get a new folder, so two versions of this package can share a cache."""
    digest = hashlib.sha256(" ".join(PINS[name]).encode()).hexdigest()[:8]
    return settings.cache_dir() / "toolchains" / f"{name}-{digest}"


def is_installed(name: str) -> bool:
    return (prefix_of(name) / _COMPLETE).is_file()


def installed_compilers() -> list[Path]:
    return [prefix_of(name) for name in PINS if name in FLAVORS and is_installed(name)]


def install(name: str, report: Callable[[str], None] = print) -> Path:
    """Make sure that `name` is installed, and return its prefix. Safe to interrupt, and to run twice at once."""
    import filelock

    prefix = prefix_of(name)
    if is_installed(name):
        return prefix
    if not importlib.util.find_spec("rattler"):
        raise ToolchainError("installing needs py-rattler: run `pip install py-rattler`")
    # One lock for all names, because they share downloaded packages.
    lock = filelock.FileLock(prefix.parent / "install.lock")
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            report("waiting for another install to finish")
            lock.acquire()
        if not is_installed(name):
            shutil.rmtree(prefix, ignore_errors=True)
            _fetch(name, prefix, report)
            (prefix / _COMPLETE).touch()
    except OSError as error:
        raise ToolchainError(
            f"cannot install {name} into {prefix.parent}: {error.strerror}; set ROCKE_CACHE_DIR"
        ) from error
    finally:
        lock.release()
    return prefix


def _fetch(name: str, prefix: Path, report: Callable[[str], None]) -> None:
    command: list[str | Path] = [
        sys.executable,
        "-P",
        Path(__file__).with_name("fetch.py"),
        prefix,
        prefix.parent / "downloads",
        *PINS[name],
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        assert child.stdout
        complaints = []
        try:
            for line in child.stdout:
                if line.startswith("progress: "):
                    report(line.removeprefix("progress: ").rstrip())
                else:
                    complaints.append(line.strip())
            child.wait()
        finally:
            child.kill()
    if child.returncode:
        raise ToolchainError(f"cannot fetch {name} from conda-forge: {' '.join(complaints) or 'the installer died'}")
