"""Where in the author's source a statement comes from."""

from typing import NamedTuple, Protocol

TEXT = "<llvm>"  # the file name of the text that was translated, where that has no line table


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Site(Protocol):
    """One instruction of the front end's input."""

    @property
    def opcode(self) -> str: ...

    def frames(self) -> list[Location]:
        """The innermost first, and then the calls that led there."""

    def malformed(self, problem: str) -> Exception: ...
