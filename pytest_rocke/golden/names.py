"""Turn a golden's name into a path that checks out anywhere."""

import functools
import hashlib
import re

TESTS, NAMED, FAMILIES, HEADERS = FOLDERS = ("by-test", "by-name", "families", "headers")
SUFFIX = ".golden"
PATH_BUDGET = 120  # characters below the goldens' folder, which leaves 139 of Windows' 260 to the checkout

# A folder, any further folders, and the file's own name. Only the last may hold a slash.
Name = tuple[str, ...]

# No capitals, since Windows and macOS ignore case. No tilde, so that no name can imitate one with a digest.
_UNSAFE = re.compile(r"[^a-z0-9_.+=,\[\]-]+")
_RESERVED = re.compile(r"\A(?:(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|\Z)|\.|\Z)|\.(?:golden)?\Z")
_DIGEST_LENGTH = 12


def spell(name: Name) -> str:
    return "/".join(name)


@functools.cache
def path_of(name: Name) -> str:
    """The name itself where that is safe; else as much of it as fits, and a digest of all of it."""
    room = PATH_BUDGET - len(SUFFIX)
    if len(whole := spell(name)) <= room and all(map(_is_safe, name)):
        return whole + SUFFIX
    *folders, leaf = map(_plain, name)
    folder = "/".join(_plain(part) for part in spell(tuple(folders))[: room // 2].split("/"))
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"{folder}/{leaf}"[: room - _DIGEST_LENGTH - 1] + f"~{digest}{SUFFIX}"


@functools.lru_cache(maxsize=64)
def _is_safe(part: str) -> bool:
    return not _UNSAFE.search(part) and not _RESERVED.search(part)


def _plain(part: str) -> str:
    return _RESERVED.sub("_", _UNSAFE.sub("_", part.lower()))
