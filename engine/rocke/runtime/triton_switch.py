"""Send all of a process's Triton launches, and torch's "cuda", to the emulator."""

import contextlib
import functools
import importlib
import importlib.util
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from rocke.requirements import MissingRequirement

from .device import open_device
from .triton.versions import SetupError, require_cpu_torch, triton_version

if TYPE_CHECKING:
    from .triton.session import Session

# What `rocke run` has switched on. It stays for the life of the process, unless pytest takes over.
_OF_RUN = contextlib.ExitStack()


@contextlib.contextmanager
def emulating(
    arch: str, tuning: Literal["first", "all"] = "first", most_elements: int | None = None
) -> Iterator["Session"]:
    """Raises SetupError."""
    _require_compiling_triton()
    if importlib.util.find_spec("torch"):
        importlib.import_module("torch")
    _OF_RUN.close()
    require_cpu_torch()
    from .torch_device import pretending
    from .triton.driver import DRIVER

    session = _session(arch, tuning)
    if most_elements is not None:
        session.check_array = functools.partial(_check_size, most_elements)
    with DRIVER.serving(session, whole_process=True), pretending(session, sizes_matter=most_elements is not None):
        yield session


def after_importing_triton() -> None:
    """Under `rocke run`. Raises SetupError."""
    _require_compiling_triton()
    from .triton.driver import DRIVER

    _OF_RUN.enter_context(DRIVER.serving(_session_of_run(), whole_process=True))


def after_importing_torch() -> None:
    """Under `rocke run`. Without Triton there is no kernel to check, so torch is left alone."""
    if importlib.util.find_spec("triton"):
        require_cpu_torch()
        importlib.import_module("triton")  # not from within our own modules, which its hook needs whole
        from .torch_device import pretending

        _OF_RUN.enter_context(pretending(_session_of_run(), sizes_matter=False))


@functools.cache
def _session_of_run() -> "Session":
    return _session(os.environ["ROCKE_ARCH"].partition(":")[0], "first")


def _session(arch: str, tuning: Literal["first", "all"]) -> "Session":
    from .triton.session import Session

    return Session(arch, functools.cache(functools.partial(open_device, arch, "emulator")), tuning)


def _require_compiling_triton() -> None:
    triton_version()
    if importlib.import_module("triton").knobs.runtime.interpret:
        raise SetupError("TRITON_INTERPRET is set, so Triton would compile nothing: unset it")


def _check_size(most: int, elements: int) -> None:
    __tracebackhide__ = True
    if elements > most:
        raise MissingRequirement("large", f"a tensor has {elements:,} elements, and --rocke-max-elements is {most:,}")
