"""What a front end hands to the device: kernels, and the variables that they share."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ...signature import Signature
from .finish import Finished
from .objects import Object
from .places import Site


class Hazard(NamedTuple):
    """What is wrong with two instructions, whatever the launch."""

    problem: str
    site: Site
    earlier: Site
    advice: str


class Kernel(NamedTuple):
    symbol: str
    signature: Signature
    objects: list[Object]
    placed: list[int]  # the objects whose addresses follow the parameters among the program's arguments
    stores_anywhere: bool  # some store's global object is not known
    program: Finished
    wave_size: int
    hazards: tuple[Hazard, ...] = ()
    uses_fp8: bool = False  # in instructions, which read it in the target's dialect


class Variable(NamedTuple):
    name: str  # in the source
    size: int
    element: int  # bytes in an element
    is_constant: bool  # to kernels; the host may still write it
    is_private: bool  # the compiler made it up, and another compilation may give its symbol to something else
    within: tuple[str, int] | None = None  # the variable that it is a part of, and its offset there


class Relocation(NamedTuple):
    """A pointer among a variable's first contents."""

    start: int
    symbol: str
    offset: int


class Initial(NamedTuple):
    data: NDArray[Any]
    relocations: list[Relocation]


class FrontEnd(Protocol):
    """One compiled source."""

    level: str
    lines: list[str]  # of the text that it reads

    @property
    def variables(self) -> Mapping[str, Variable]:
        """Those in global memory, by symbol."""

    def initial_contents(self, symbol: str) -> Initial: ...

    def kernel(self, name: str | None) -> Kernel: ...

    def files(self) -> Iterator[str]:
        """The source files that its line tables name."""
