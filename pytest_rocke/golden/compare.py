"""Hold a text against its pin."""

from typing import NamedTuple

from pytest_rocke.checks.difference import Difference, changes_between
from pytest_rocke.golden.format import Pin
from pytest_rocke.golden.store import pins, split

_DIGEST_CHANGE = "the text is pinned by a digest, so there is no diff; `golden(text=True)` keeps it as text"


class Mismatch(NamedTuple):
    """The two texts; of a golden that is pinned by a digest, only the headers."""

    old: str
    new: str
    digest_differs: bool = False

    def __str__(self) -> str:
        diff = [str(Difference(self.old, self.new))] if self.old != self.new else []
        return "\n".join([*diff, _DIGEST_CHANGE] if self.digest_differs else diff)

    def changes(self) -> dict[str, list[str]]:
        found = changes_between(self.old, self.new) if self.old != self.new else {}
        return {**found, _DIGEST_CHANGE: [_DIGEST_CHANGE]} if self.digest_differs else found


def compare(pin: Pin, header: str, text: str, flavor: str) -> Mismatch | None:
    """`header` is the stored start that the pin comes after."""
    if text.startswith(header) and pins(pin, text[len(header) :]):
        return None
    if not pin.is_digest:
        return Mismatch(header + pin.content, text)
    start = split(text, flavor)[0] if pin.after else ""
    return Mismatch(header, start, digest_differs=not pins(pin, text[len(start) :]))
