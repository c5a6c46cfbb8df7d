"""Split the text into tokens, and step through them."""

import re
from collections.abc import Iterable, Iterator
from typing import NoReturn

from .tree import Module

TOKEN = re.compile(r';.*|/\*[^*]*\*/|[%@!$c]?"[^"]*"|[%@!$#]?[-+\w.$]+|\S', re.ASCII)
_METADATA = re.compile(r"\s*(![-\w.$]+)\s*=(.*)")
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
END = "the end of the text"


def unescape(quoted: str) -> bytes:
    """The bytes of a token such as "a\\0A" or c"a"."""
    text = quoted[quoted.find('"') + 1 : -1].encode("utf-8", "replace")
    return _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), text)


def name_of(token: str) -> str:
    """Without its sigil or quotes."""
    return unescape(token).decode("utf-8", "replace") if token[-1] == '"' else token[token[0] in "%@" :]


def only_metadata(lines: list[str]) -> Module:
    """A module with nothing else read."""
    definitions = filter(None, map(_METADATA.match, lines))
    return Module(lines, metadata={definition[1]: definition[2] for definition in definitions})


class Tokens:
    def __init__(self, text: str, is_lazy: bool = False) -> None:
        self.module = Module(text.removeprefix("\ufeff").split("\n"))
        self.tokens: list[str] = []
        self.lines: list[int] = []
        self.position = 0
        self.bodies: dict[int, range] = {}  # the lines that were left unread, by the line of their function
        self.read(self._outside_bodies() if is_lazy else range(1, len(self.module.lines) + 1))

    def _outside_bodies(self) -> Iterator[int]:
        """For text as LLVM prints it."""
        lines = self.module.lines
        number = 1
        while number <= len(lines):
            yield number
            if lines[number - 1].startswith("define "):
                body = self.bodies[number] = range(number + 1, lines.index("}", number) + 2)
                number = body[-1]
            number += 1

    def read(self, numbers: Iterable[int]) -> None:
        """Makes the tokens of these lines the next ones."""
        self.position = len(self.tokens)
        for number in numbers:
            line = self.module.lines[number - 1]
            if definition := _METADATA.match(line):
                self.module.metadata[definition[1]] = definition[2]
            elif tokens := TOKEN.findall(line):
                if tokens[-1][0] == ";":
                    tokens.pop()
                if "/*" in line:
                    tokens = [token for token in tokens if not token.startswith("/*")]
                self.tokens += tokens
                self.lines += [number] * len(tokens)
        # Enough of them that looking ahead needs no test.
        self.tokens += [END] * 5
        self.lines += [self.lines[-1] if self.lines else 1] * 5

    @property
    def line(self) -> int:
        return self.lines[self.position]

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def next(self) -> str:
        token = self.tokens[self.position]
        if token is END:
            self.fail("the text ends too early")
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.expected(repr(token))

    def number(self) -> int:
        if not (self.peek().isascii() and self.peek().isdigit() and len(self.peek()) < 20):
            self.expected("a number")
        return int(self.next())

    def on_same_line(self) -> bool:
        return self.lines[self.position] == self.lines[self.position - 1] and self.peek() is not END

    def rest_of_line(self) -> list[str]:
        start = self.position
        while self.on_same_line():
            self.position += 1
        return self.tokens[start : self.position]

    def skip_brackets(self) -> list[str]:
        """If a bracket opens here, pass it and what it holds."""
        start = self.position
        closers = list[str]()
        while closers or (self.position == start and self.peek() in _CLOSERS):
            token = self.peek()
            if token in _CLOSERS:
                closers.append(_CLOSERS[token])
            elif token is END or token in ")]}>":
                self.expect(closers.pop())
                continue
            self.position += 1
        return self.tokens[start + 1 : self.position - 1]

    def expected(self, what: str) -> NoReturn:
        """Where a line stops short, the fault is that line's and not the next one's."""
        found = self.peek() if self.peek() is END else repr(self.peek()[:40])
        line = self.line if self.on_same_line() or not self.position else self.lines[self.position - 1]
        raise self.module.malformed(line, f"expected {what}, but found {found}")

    def fail(self, problem: str) -> NoReturn:
        raise self.module.malformed(self.line, problem)
