"""Hold a text against its pin."""

from typing import NamedTuple

from pytest_rocke.difference import Difference
from pytest_rocke.golden.format import Pin
from pytest_rocke.golden.store import pins, split

_DIGEST_CHANGE = "the text is pinned by a digest, so there is no diff; `golden(text=True)` keeps it as text"


class Mismatch(NamedTuple):
    differences: list[Difference | str]
    changes: dict[str, list[str]]  # as Difference.changes

    def __str__(self) -> str:
        return "\n".join(map(str, self.differences))


def compare(pin: Pin, header: str, text: str, flavor: str) -> Mismatch | None:
    """`header` is the stored start that the pin comes after."""
    if text.startswith(header) and pins(pin, text[len(header) :]):
        return None
    start = split(text, flavor)[0] if pin.after else ""
    body = text[len(start) :]
    if not pin.is_digest and not pins(pin, body):
        difference = Difference(header + pin.content, text)
        return Mismatch([difference], difference.changes)
    mismatch = Mismatch([], {})
    if start != header:
        difference = Difference(header, start)
        mismatch.differences.append(difference)
        mismatch.changes.update(difference.changes)
    if not pins(pin, body):
        mismatch.differences.append(_DIGEST_CHANGE)
        mismatch.changes[_DIGEST_CHANGE] = [_DIGEST_CHANGE]
    return mismatch
