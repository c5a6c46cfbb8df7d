"""Serialized IR as lines of tokens. Blanks, blank lines and `#` lines mean nothing."""

import itertools
import re

from rocke.core.refusal import quoted, refusal

_TOKEN = re.compile(r'[%@]?[A-Za-z0-9_.+-]+|"(?:[^"\\]|\\.)*+(?:"|\\?$)|[^ \t\r]')
END_OF_LINE = ""


class Tokens:
    def __init__(self, text: str) -> None:
        self.lines = text.removeprefix("\ufeff").split("\n")
        self.number = self.position = 0
        self.tokens = [END_OF_LINE]
        self.at_end = False
        self.next_line()

    def next_line(self) -> None:
        """Go on to the next line that says something. The current one must be used up."""
        if self.tokens[self.position] != END_OF_LINE:
            raise self.expected("the end of the line")
        self.position = 0
        while self.number < len(self.lines):
            self.number += 1
            line = self.lines[self.number - 1]
            if line.lstrip(" \t\r")[:1] not in ("", "#"):
                self.tokens = [*_TOKEN.findall(line), END_OF_LINE]
                return
        self.tokens = [END_OF_LINE]
        self.at_end = True

    def peek(self) -> str:
        return self.tokens[self.position]

    def accept(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if self.tokens[self.position] != token:
                raise self.expected(f"'{token}'")
            self.position += 1

    def take(self, pattern: re.Pattern[str], what: str) -> str:
        token = self.tokens[self.position]
        if not pattern.fullmatch(token):
            raise self.expected(what)
        self.position += 1
        return token

    def expected(self, what: str) -> Exception:
        found = quoted(self.peek()) if self.peek() else f"the end of the {'text' if self.at_end else 'line'}"
        return refusal("syntax", line=self.number, column=self._column(self.position), expected=what, found=found)

    def malformed(self, problem: object, position: int) -> Exception:
        return refusal("malformed", line=self.number, column=self._column(position), problem=problem)

    def _column(self, position: int) -> int:
        line = self.lines[self.number - 1]
        match = None if self.at_end else next(itertools.islice(_TOKEN.finditer(line), position, None), None)
        return (match.start() if match else len(line.rstrip(" \t\r"))) + 1
