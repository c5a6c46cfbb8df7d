"""Read and write one golden file. docs/goldens.md defines the format; every version must stay readable."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

VERSION = 1
MAGIC = "@@ rocke-golden "
DIGEST_LENGTH = 32

_FIRST_LINE = re.compile(rf"{MAGIC}(\S+)\s")
_DIRECTIVE = re.compile("\n@@ ")
_ENTRY = re.compile(r"(text|digest) (\w+)(?: for (\S+))?(?: at ([\w ]+?))?(?: after the (header|prologue))?")
_CONFLICT = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?: |$)", re.MULTILINE)
# What a checkout, a merge or this format would not leave alone. Such a line is stored as a JSON string.
_RISKY_START = ("@@", "<" * 7, "=" * 7, ">" * 7, "|" * 7)
_RISKY_LINE = re.compile("\n[@<=>|]")  # a quick first look
_RISKY_LETTER = re.compile("[\0\r]")


class Key(NamedTuple):
    """Which text of a file: a case's label and a flavor. Either may be empty."""

    part: str
    flavor: str


class Pin(NamedTuple):
    """A text without its shared start, or the digest of that."""

    content: str
    is_digest: bool = False
    after: str = ""  # "header" or "prologue", if the text starts with that


class Document(NamedTuple):
    name: str
    pins: dict[Key, Pin]


class Unreadable(Exception):
    """Not a file that this version may read or replace. The message reads after the file's path."""


class Damaged(Unreadable):
    """One of ours, which blessing may replace."""


def parse(data: bytes) -> Document:
    # Replacing a bad byte can only make a text differ; a truncated file may well end inside a letter.
    text = data.decode("utf-8", "replace").removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    _check_whole(text)
    first, *records = _DIRECTIVE.split(text)
    try:
        return Document(json.loads(first.removeprefix(f"{MAGIC}{VERSION} ")), _pins(records[:-1]))
    except (ValueError, KeyError) as error:
        raise Damaged(f"is malformed ({error})") from None


def _check_whole(text: str) -> None:
    version = _FIRST_LINE.search(text, 0, 1000)
    if version and version[1] != str(VERSION):
        raise Unreadable(
            f"has the unknown format version {version[1]}; this pytest-rocke reads {VERSION}, so upgrade it"
        )
    if not version and not f"{MAGIC}{VERSION} ".startswith(text):
        raise Unreadable("is not a golden; move it away")
    if "<" in text and "<<<<<<<" in text and (marker := _CONFLICT.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        raise Damaged(f"has conflict markers from a merge, first on line {line}")
    if not text[-100:].rstrip("\n").endswith("\n@@ end"):
        raise Damaged("is truncated: it does not end with `@@ end`")


def _pins(records: list[str]) -> dict[Key, Pin]:
    """Each record is a directive, with the lines of text that follow it."""
    listed: list[tuple[Key, list[str], bool, str]] = []
    texts: dict[str, list[str]] = {}  # of the section being read, by number
    owners: list[list[str]] | None = None  # None until the section's first line
    for record in records:
        directive, newline, lines = record.partition("\n")
        word, _, rest = directive.partition(" ")
        pieces = [lines, "\n"] if newline else []
        if directive == "all" or word == "only":
            owners = [texts[number] for number in (rest.split() if word == "only" else texts)]
        elif word == "exactly" and owners is not None and rest.startswith('"'):
            pieces.insert(0, json.loads(rest))
        elif (entry := _ENTRY.fullmatch(directive)) and not newline:
            if owners is not None:
                texts = {}
                owners = None
            _, number, part, flavors, after = entry.groups("")
            content = [number] if word == "digest" else texts.setdefault(number, [])
            listed += [(Key(part, flavor), content, word == "digest", after) for flavor in flavors.split() or [""]]
        else:
            raise ValueError(f"cannot read `@@ {record[:60]!a}`")
        for owner in owners or ():
            owner += pieces
    joined = {id(pieces): pieces for _, pieces, _, _ in listed}
    contents = {identity: "".join(pieces) for identity, pieces in joined.items()}
    pins = {key: Pin(contents[id(pieces)], is_digest, after) for key, pieces, is_digest, after in listed}
    if len(pins) < len(listed):
        raise ValueError("it pins one text twice")
    return pins


def render(document: Document) -> bytes:
    pins = dict(sorted(document.pins.items()))
    texts: dict[str, dict[Key, Pin]] = {}
    for key, pin in pins.items():
        if not pin.is_digest:
            texts.setdefault(pin.content, {})[key] = pin
    out = [f"{MAGIC}{VERSION} {json.dumps(document.name)}\n"]
    out += _entries({key: pin for key, pin in pins.items() if pin.is_digest})
    out += _sections({_escaped(text): users for text, users in texts.items()})
    return "".join([*out, "@@ end\n"]).encode()


def _sections(texts: Mapping[str, Mapping[Key, Pin]]) -> Iterator[str]:
    if len(texts) == 1:
        ((text, users),) = texts.items()
        yield from [*_entries(users, "1"), "@@ all\n", text]
        return
    from pytest_rocke.golden.weave import weave

    for section in weave(list(texts)):
        for number, text in enumerate(section.texts, 1):
            yield from _entries(texts[text], str(number))
        for owners, lines in list(section.blocks()) or [((1,), "")]:
            yield "@@ all\n" if len(owners) == len(section.texts) else f"@@ only {' '.join(map(str, owners))}\n"
            yield lines


def _entries(pins: Mapping[Key, Pin], number: str = "") -> Iterator[str]:
    """One line for all the flavors at which a part has the same text."""
    flavors_of: dict[tuple[str, str, str, bool], list[str]] = {}
    for (part, flavor), pin in pins.items():
        what = f"digest {pin.content}" if pin.is_digest else f"text {number}"
        flavors_of.setdefault((what, part, pin.after, bool(flavor)), []).append(flavor)
    for (what, part, after, _), flavors in flavors_of.items():
        clauses = (("for", part), ("at", " ".join(flavors)), ("after the", after))
        yield f"@@ {what}{''.join(f' {word} {value}' for word, value in clauses if value)}\n"


def _escaped(text: str) -> str:
    """The text as whole lines that are safe to store."""
    plain = "\r" not in text and "\0" not in text and text.endswith("\n")
    if plain and not text.startswith(_RISKY_START) and not _RISKY_LINE.search(text):
        return text
    return "".join(
        f"@@ exactly {json.dumps(line)}\n"
        if line.startswith(_RISKY_START) or _RISKY_LETTER.search(line) or not line.endswith("\n")
        else line
        for line in re.findall(r"[^\n]*\n|[^\n]+", text)
    )
