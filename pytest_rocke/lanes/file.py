"""Read a lanes file. Every version of it must stay readable.

It is read as YAML nodes and not as values: nodes know their line, keep a repeated key, and leave `no` and `010` text.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from pytest_rocke.plugin.usage import names, unknown

VERSION = 1
MOST_BYTES = 256_000

_BLANKS = ((b"\t", "tabs"), ("\xa0".encode(), "no-break spaces"))


class LanesError(Exception):
    """The message names the file, the line and the cause."""


class Word(str):
    """Text that remembers where it stands, for the checks that must wait for a conftest.py."""

    place: str


@dataclass(frozen=True)
class Lane:
    name: str
    paths: tuple[Word, ...] = ()  # relative to the root directory; none: the project's testpaths
    select: str = ""  # a -m expression
    options: tuple[Word, ...] = ()
    requires: tuple[Word, ...] = ()
    without: tuple[Word, ...] = ()  # requirements that the lane hides from its tests
    env: Mapping[str, str | None] = field(default_factory=dict)  # None unsets a variable
    installed: bool = False
    shards: int = 1
    timeout: int | None = None  # seconds for one shard
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class LanesFile:
    path: Path
    lanes: Mapping[str, Lane]
    waive: Mapping[Word, str]  # each requirement with the reason

    def lane(self, name: str) -> Lane:
        if name not in self.lanes:
            raise LanesError(f"{self.path}: {unknown('lane', name, self.lanes)}")
        return self.lanes[name]

    def named(self, words: Iterable[str]) -> list[Lane]:
        """The lanes that have one of these names or labels. "all" stands for every lane."""
        tags = {lane.name: (lane.name, *lane.labels, "all") for lane in self.lanes.values()}
        known = dict.fromkeys(tag for each in tags.values() for tag in each)
        wanted = set(words)
        for word in sorted(wanted - known.keys()):
            raise LanesError(f"{self.path}: {unknown('lane or label', word, known)}")
        return [lane for lane in self.lanes.values() if not wanted.isdisjoint(tags[lane.name])]

    def check_requirements(self, lanes: Iterable[Lane], known: Collection[str]) -> None:
        """Refuse an unknown name in these lanes or among the waivers."""
        for word in (*(word for lane in lanes for word in (*lane.requires, *lane.without)), *self.waive):
            if word not in known:
                raise LanesError(f"{word.place}: {unknown('requirement', word, known)}")


def read_lanes(path: Path) -> LanesFile:
    """Raises LanesError."""
    try:
        with path.open("rb") as stream:
            if path.stat().st_size > MOST_BYTES:
                raise LanesError(f"{path} is larger than a lanes file may be, {MOST_BYTES} bytes")
            root = yaml.compose(stream, yaml.SafeLoader)
        if root is None:
            raise LanesError(f"{path}:1: the file is empty; it needs `lanes:`")
        top = _record(root, _TOP)
    except OSError as error:
        problem = f"cannot read the lanes file {path}: {error.strerror}"
        raise LanesError(f"{problem}; the ini key rocke_lanes names it") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        hint = "".join(f"; write spaces for its {name}" for blank, name in _BLANKS if blank in path.read_bytes())
        raise LanesError(f"{path}:{line}: not valid YAML: {error.problem}{context}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise LanesError(f"{path}: not UTF-8 text ({error.reason}, at position {error.position})") from None
    except RecursionError:
        raise LanesError(f"{path}: nested too deeply") from None
    if not top.get("lanes"):
        _refuse(root, "there is no lane; the file needs `lanes:` with at least one")
    return LanesFile(path, top["lanes"], top.get("waive", {}))


def _place(node: Node) -> str:
    return f"{node.start_mark.name}:{node.start_mark.line + 1}"


def _refuse(node: Node, why: str) -> NoReturn:
    raise LanesError(f"{_place(node)}: {why}")


def _kind(node: Node) -> str:
    return node.tag.rpartition(":")[2]


def _wrong_type(node: Node, key: str, wanted: str) -> NoReturn:
    shapes: dict[type, str] = {MappingNode: "a mapping", SequenceNode: "a list"}
    _refuse(node, f"{key} takes {wanted}, not {shapes.get(type(node)) or repr(node.value)}")


def _word(node: Node, text: str) -> Word:
    word = Word(text)
    word.place = _place(node)
    return word


def _scalar(node: Node, key: str) -> str:
    """The text as it was typed, whatever YAML would make of it."""
    if not isinstance(node, ScalarNode):
        _wrong_type(node, key, "text")
    if re.search("[\0\ud800-\udfff]", node.value):
        _refuse(node, f"{key} holds a character that no path, option or variable can: {node.value!a}")
    return str(node.value)


def _text(node: Node, key: str) -> str:
    if _kind(node) != "str":
        _wrong_type(node, key, "text")
    return _scalar(node, key).strip()


def _flag(node: Node, key: str) -> bool:
    spellings = yaml.SafeLoader.bool_values
    if not isinstance(node, ScalarNode) or node.value.lower() not in spellings:
        _wrong_type(node, key, "true or false")
    return bool(spellings[node.value.lower()])


def _count(node: Node, key: str) -> int:
    if not isinstance(node, ScalarNode) or not re.fullmatch("0*[1-9][0-9]{0,5}", node.value):
        _wrong_type(node, key, "a whole number from 1 to 999999")
    return int(node.value)


def _version(node: Node, key: str) -> int:
    if _count(node, key) != VERSION:
        _refuse(node, f"unknown version {node.value}; this pytest-rocke reads version {VERSION}, so upgrade it")
    return VERSION


def _items(node: Node, key: str) -> list[Node]:
    if not isinstance(node, SequenceNode) and _kind(node) != "str":
        _wrong_type(node, key, "a list or one string")
    return node.value if isinstance(node, SequenceNode) else [node]


def _paths(node: Node, key: str) -> tuple[Word, ...]:
    return tuple(_word(item, _scalar(item, key)) for item in _items(node, key))


def _names(node: Node, key: str) -> tuple[Word, ...]:
    return tuple(_word(item, name) for item in _items(node, key) for name in names(_scalar(item, key)))


def _options(node: Node, key: str) -> tuple[Word, ...]:
    words: list[Word] = []
    end = None
    for item in _items(node, key):
        text = _scalar(item, key)
        if item.start_mark.index - 1 == end and "=" in words[-1] and not text.startswith("-"):
            words[-1] = _word(item, f"{words[-1]},{text}")  # YAML splits [--rocke-arch=gfx942,gfx950] in two
        elif item is node:
            try:
                words += (_word(item, part) for part in shlex.split(text))
            except ValueError as error:
                _refuse(item, f"{key} cannot be split into words: {error}")
        else:
            words.append(_word(item, text))
        end = item.end_mark.index
    return tuple(words)


def _entries(node: Node, key: str) -> dict[Word, Node]:
    """A mapping's own entries, over those that `<<` merges in."""
    if _kind(node) == "null":
        return {}
    if not isinstance(node, MappingNode):
        _wrong_type(node, key, "a mapping")
    own: dict[Word, Node] = {}
    for name_node, value in node.value:
        name = _word(name_node, _scalar(name_node, "a key"))
        if name in own:
            first = next(other for other in own if other == name).place.rpartition(":")[2]
            _refuse(name_node, f"the key {str(name)!r} is repeated; it first stands on line {first}")
        own[name] = value
    if merge := own.pop(Word("<<"), None):
        for base in merge.value if isinstance(merge, SequenceNode) else [merge]:
            own |= {name: value for name, value in _entries(base, "<<").items() if name not in own}
        node.value = [(ScalarNode("", name, value.start_mark), value) for name, value in own.items()]  # merge once
    return own


def _record(node: Node, readers: Mapping[str, Callable[[Node, str], Any]], what: str = "the file") -> dict[str, Any]:
    entries = _entries(node, what)
    if version := entries.get(Word("version")) if "version" in readers else None:
        _version(version, "version")  # first, because a later version has keys that this one does not know
    for key in entries:
        if key not in readers:
            raise LanesError(f"{key.place}: {unknown('key', key, readers)}")
    return {str(key): readers[key](value, key) for key, value in entries.items() if _kind(value) != "null"}


def _env(node: Node, key: str) -> dict[str, str | None]:
    entries = _entries(node, key)
    for name in entries:
        if not name or "=" in name:
            raise LanesError(f"{name.place}: {str(name)!r} cannot name a variable; write NAME: value")
    return {str(name): None if _kind(value) == "null" else _scalar(value, name) for name, value in entries.items()}


def _waivers(node: Node, key: str) -> dict[Word, str]:
    if not isinstance(node, MappingNode):
        _wrong_type(node, key, "a mapping of each requirement to its reason")
    entries = _entries(node, key)
    for name, reason in entries.items():
        if _kind(reason) == "null" or not _scalar(reason, name).strip():
            raise LanesError(f"{name.place}: the waiver of {name} needs a reason")
    return {name: reason.value.strip() for name, reason in entries.items()}


def _lanes(node: Node, key: str) -> dict[str, Lane]:
    lanes = {}
    for name, value in _entries(node, key).items():
        if not re.fullmatch(r"\w[\w.+-]*", name):  # it goes into file names, CTest names and commands
            raise LanesError(f"{name.place}: a lane's name holds only letters, digits and _.+-, unlike {str(name)!r}")
        lanes[str(name)] = lane = Lane(str(name), **_record(value, _LANE, f"the lane {name}"))
        if both := [word for word in lane.without if word in lane.requires]:
            raise LanesError(f"{both[0].place}: the lane {name} both requires {both[0]} and is without it")
    return lanes


_LANE = {
    "paths": _paths,
    "select": _text,
    "options": _options,
    "requires": _names,
    "without": _names,
    "env": _env,
    "installed": _flag,
    "shards": _count,
    "timeout": _count,
    "labels": lambda node, key: tuple(map(str, _names(node, key))),
}
_TOP = {"version": _version, "waive": _waivers, "lanes": _lanes}
