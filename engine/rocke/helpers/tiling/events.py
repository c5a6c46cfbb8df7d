"""What the tiling functions tell a recorder of their calls. With none listening, nothing is kept."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

from rocke.core.ir import IRBuilder, Value

if TYPE_CHECKING:
    from rocke.helpers.tiling.access import Access
    from rocke.helpers.tiling.addresses import Address
    from rocke.helpers.tiling.fragments import Fragment
    from rocke.helpers.tiling.plan import TileMmaPlan


class Moved(NamedTuple):
    kind: str  # "load" or "store"
    memory: Value
    access: "Access"
    addresses: "list[Address]"
    thread: Value
    fragment: "Fragment"


class Filled(NamedTuple):
    fragment: "Fragment"


class Reordered(NamedTuple):
    source: "Fragment"
    result: "Fragment"
    reason: str


class Multiplied(NamedTuple):
    plan: "TileMmaPlan"
    operands: "tuple[Fragment, Fragment, Fragment]"
    result: "Fragment"


Event = Moved | Filled | Reordered | Multiplied
Listener = Callable[[IRBuilder, Event], None]

_LISTENERS: ContextVar[tuple[Listener, ...]] = ContextVar("tiling listeners", default=())


def announce(b: IRBuilder, event: Event) -> None:
    for listener in _LISTENERS.get():
        listener(b, event)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _LISTENERS.set((*_LISTENERS.get(), listener))
    try:
        yield
    finally:
        _LISTENERS.reset(token)
