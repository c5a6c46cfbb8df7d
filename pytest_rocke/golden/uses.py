"""What a test tells the controller about its goldens. xdist sends each as a plain tuple."""

from typing import Literal, NamedTuple

from pytest_rocke.golden import names
from pytest_rocke.golden.format import Key
from pytest_rocke.golden.names import Name

State = Literal["matched", "changed", "missing", "unreadable", "quarantined", "offered"]


class Slot(NamedTuple):
    """One golden: a text in a file."""

    name: Name
    part: str
    flavor: str

    @property
    def key(self) -> Key:
        return Key(self.part, self.flavor)

    def __str__(self) -> str:
        clauses = (("for", self.part), ("at", self.flavor))
        return names.spell(self.name) + "".join(f" {word} {value}" for word, value in clauses if value)


class Claim(NamedTuple):
    """Sent before a test starts, so that its goldens are known even if it skips or crashes.

    Tests that differ only in their engine make the same claim.
    """

    name: Name
    flavor: str
    family: str  # of the test's case, if it has one


class Use(NamedTuple):
    """One call of `golden.check`."""

    name: Name
    part: str
    flavor: str
    state: State
    size: int = 0  # how many goldens the file holds
    changes: dict[str, list[str]] | None = None
    quarantine: str = ""
    holds: Name = ()  # a shared header that must not change, because this golden must not
    text: str = ""  # when offered for blessing
    as_digest: bool = False

    @property
    def slot(self) -> Slot:
        return Slot(self.name, self.part, self.flavor)
