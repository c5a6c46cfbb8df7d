"""A pretend "cuda" device for PyTorch's CPU build. Its tensors lie in the host's memory, for the emulator to reach."""

import contextlib
from collections.abc import Iterator

from ..triton.session import Session
from .compiling import compiling_for
from .cuda import replacing_cuda
from .mode import PretendMode
from .operators import running_operators


@contextlib.contextmanager
def pretending(session: Session, sizes_matter: bool) -> Iterator[None]:
    mode = PretendMode(session, sizes_matter)
    with compiling_for(mode), replacing_cuda(session), running_operators(mode), mode.everywhere():
        yield
