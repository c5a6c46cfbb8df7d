"""Send all of a process's Triton launches, and torch's "cuda", to the emulator."""

import contextlib
import functools
import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from rocke.requirements import MissingRequirement

from ..device import open_device
from .versions import SetupError, require_cpu_torch, triton_version

if TYPE_CHECKING:
    from .session import Session


@contextlib.contextmanager
def emulating(
    arch: str, tuning: Literal["first", "all"] = "first", most_elements: int | None = None, with_torch: bool = True
) -> Iterator["Session"]:
    """Raises SetupError."""
    triton_version()
    if importlib.import_module("triton").knobs.runtime.interpret:
        raise SetupError("TRITON_INTERPRET is set, so Triton would compile nothing: unset it")
    if with_torch:
        require_cpu_torch()
    from .driver import DRIVER
    from .session import Session

    session = Session(arch, functools.cache(functools.partial(open_device, arch, "emulator")), tuning)
    if most_elements is not None:
        session.check_array = functools.partial(_check_size, most_elements)
    with contextlib.ExitStack() as stack:
        stack.enter_context(DRIVER.serving(session, whole_process=True))
        if with_torch:
            from ..torch_device import pretending

            stack.enter_context(pretending(session, sizes_matter=most_elements is not None))
        yield session


def _check_size(most: int, elements: int) -> None:
    __tracebackhide__ = True
    if elements > most:
        raise MissingRequirement("large", f"a tensor has {elements:,} elements, and --rocke-max-elements is {most:,}")
