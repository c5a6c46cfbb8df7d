"""What one run of the preprocessor depended on, so that its result is reused only while all of that still holds.

clang lists the files that it read. It does not list the places where it looked in vain, and a file that appears in one
of those would shadow a header or turn a `__has_include`. So we work them out, generously: every name that was found or
probed for, in every folder that may have been searched.
"""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from .texts import without_comments

# The state of each path: the digest of a file, or one of the two words below. A path that ends in / has its listing.
Inputs = dict[bytes, bytes]

_ABSENT = b"absent"
_FOLDER = b"folder"

_RULE_WORD = re.compile(rb"(?:\\[ #]|\S)+")
_RULE_ESCAPE = re.compile(rb"\\([ #])|\$(\$)")
_IGNORED_FOLDER = re.compile(rb'^ignoring (?:nonexistent|duplicate) directory "(.*)"$', re.MULTILINE)
_SEARCH_LIST = re.compile(rb"search starts here:\n(.*)^End of search list", re.MULTILINE | re.DOTALL)
_GCC_VERSIONS = re.compile(rb"(.*/gcc/[^/]+/)[^/]+/\.\./")  # clang takes the C++ library of the newest GCC in there

_CLOCK = re.compile(rb"__(?:DATE|TIME|TIMESTAMP)__")
_PROBE_WORD = rb"__has_(?:include(?:_next)?|embed)\b"
_PROBE = re.compile(_PROBE_WORD + rb'(?:\s*\(\s*(<[^>\n]*>|"[^"\n]*"))?')
_TEST_FOR_PROBES = re.compile(rb"(?:defined[\s(]*|(?:def|define)\s+)" + _PROBE_WORD)
# An include that is not in angle brackets looks beside its own file first.
_LOOKS_BESIDE = re.compile(rb"(?:include(?:_next)?|import|embed)\b[\s(]*[^\s(<]")


class Untraceable(Exception):
    """We cannot tell all that the result depends on, so it must not be remembered."""


def listed_in(rule: bytes) -> list[bytes]:
    """The files of the Make rule that clang wrote."""
    words = _RULE_WORD.findall(rule.replace(b"\\\n", b" "))
    return [_RULE_ESCAPE.sub(rb"\1\2", word) for word in words[1:]]


def search_path_in(messages: bytes) -> list[bytes]:
    """The folders that `clang -v` would search, with those that do not exist yet. Raises Untraceable."""
    if not (listed := _SEARCH_LIST.search(messages)):
        raise Untraceable
    folders = [line[1:] for line in listed[1].splitlines() if line.startswith(b" ")]
    return [*folders, *_IGNORED_FOLDER.findall(messages)]


def trace(source: Path, read: Sequence[bytes], search_path: Callable[[], Sequence[bytes]], keyed: Path) -> Inputs:
    """The inputs of the run that has just compiled `source`, and listed `read`. Raises Untraceable.

    The contents of `source` and of the files in `keyed` are left out, as they are part of the cache's key.
    """
    if os.fsencode(source.name) not in read:
        raise Untraceable
    started = source.stat().st_ctime_ns
    texts = {path: _contents(path, started) for path in read if path != os.fsencode(source.name)}
    probes = {operand for text in (source.read_bytes(), *texts.values()) for operand in _probes(text)}
    probed = {operand[1:-1] for operand in probes}
    if not texts and not probed:
        return {}

    searched = search_path()
    if not all(map(os.path.isabs, searched)):
        raise Untraceable
    anywhere = any(operand.startswith(b'"') for operand in probes)  # a macro may carry the probe into any file
    beside = (os.path.split(path)[0] for path, text in texts.items() if anywhere or _LOOKS_BESIDE.search(text))
    folders = {folder.rstrip(b"/") + b"/" for folder in (*searched, *beside)}
    found = {path.removeprefix(folder) for path in texts for folder in folders if path.startswith(folder)}
    inputs = dict(_vacancies(folders, found | probed, started))
    inputs |= {match[1]: _state(match[1]) for match in map(_GCC_VERSIONS.match, searched) if match}
    ours = os.fsencode(keyed) + b"/"
    return inputs | {path: _digest(text) for path, text in texts.items() if not path.startswith(ours)}


def still_hold(inputs: Inputs) -> bool:
    """Files are compared by content, since a size and a time can stay as they were."""
    return all(
        not os.access(path, os.F_OK) if state == _ABSENT else _state(path) == state for path, state in inputs.items()
    )


def _contents(path: bytes, started: int) -> bytes:
    try:
        if not path.startswith(b"/") and not os.path.splitdrive(path)[0]:  # seen from a scratch folder
            raise Untraceable
        if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            raise Untraceable
        text = Path(os.fsdecode(path)).read_bytes()
        if os.stat(path).st_ctime_ns > started:  # noqa: PTH116 (clang may have read it as it was before)
            raise Untraceable
    except OSError:
        raise Untraceable from None
    return text


def _probes(text: bytes) -> Iterator[bytes]:
    """The operand of each `__has_include` and the like, with its quotes or brackets."""
    if b"__has_" not in text and not _CLOCK.search(text):
        return
    code = without_comments(text)
    if _CLOCK.search(code):
        raise Untraceable
    for operand in _PROBE.findall(_TEST_FOR_PROBES.sub(b"", code)):
        if not operand:  # a macro gives the name
            raise Untraceable
        yield operand


def _vacancies(folders: Iterable[bytes], names: Iterable[bytes], started: int) -> Iterator[tuple[bytes, bytes]]:
    """The places that hold no file. A missing folder stands for all that could be in it."""
    tree: dict[bytes, set[bytes]] = {}
    for name in names:
        parent = b""
        for part in name.split(b"/"):
            tree.setdefault(parent, set()).add(parent + part)
            parent += part + b"/"
    pending = [(folder, name) for folder in folders for name in tree.get(b"", ()) if name]
    pending += [(b"", name) for name in tree.get(b"/", ())]  # absolute names
    while pending:
        folder, name = pending.pop()
        try:
            status = os.stat(folder + name)  # noqa: PTH116
        except (OSError, ValueError):
            yield (folder + name if not folder or os.access(folder, os.F_OK) else folder), _ABSENT
            continue
        if not stat.S_ISDIR(status.st_mode):
            if status.st_ctime_ns > started:  # it may have come after clang looked
                raise Untraceable
            if name + b"/" in tree:  # a folder could take its place
                yield folder + name + b"/", _ABSENT
        elif inner := tree.get(name + b"/"):
            pending += [(folder, each) for each in inner]
        else:
            yield folder + name, _FOLDER


def _state(path: bytes) -> bytes:
    try:
        if path.endswith(b"/"):
            return _digest(b"/".join(sorted(os.listdir(path))))  # noqa: PTH208
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib would double the cost of a hit)
            return _digest(file.read())
    except IsADirectoryError:
        return _FOLDER
    except OSError:
        return b"unreadable"


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
