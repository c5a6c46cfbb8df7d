"""Remember what compilers said, in files that any number of processes can share without a lock.

An entry is written whole by a rename, and starts with a digest of its key and contents, so damage reads as a miss.
Each of the 256 folders keeps to its share of the size limit by dropping its least recently used entries.
"""

import contextlib
import functools
import hashlib
import os
import uuid
import warnings
import zlib
from pathlib import Path
from typing import Any

import msgpack  # type: ignore[import-untyped]

from . import settings

_FOLDERS = 256
_TRIMS_PER_FILL = 50  # on average, so a folder is seldom more than 2% over its share
_DIGEST_SIZE = hashlib.sha256().digest_size


def key_of(*parts: Any) -> str:
    return hashlib.sha256(msgpack.packb([_logic(), *parts], unicode_errors="surrogatepass")).hexdigest()


@functools.cache
def _logic() -> bytes:
    """A digest of this package's source, which holds the flags and HIP's headers and decides what an answer means."""
    return digest_of_sources(Path(__file__).parent, "*.py", "include/**/*")


def digest_of_sources(folder: Path, *patterns: str) -> bytes:
    files = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


class Cache:
    def __init__(self, folder: Path, limit: int) -> None:
        self.folder = folder
        self.limit = limit
        self.share = limit // _FOLDERS
        self.writable = limit > 0

    def get(self, key: str) -> Any:
        """None on a miss."""
        if not self.limit:
            return None
        path = self._path(key)
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib would double the cost of a hit)
                entry = file.read()
        except OSError:
            return None
        packed = entry[_DIGEST_SIZE:]
        if entry[:_DIGEST_SIZE] != _seal(key, packed):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return msgpack.unpackb(zlib.decompress(packed))

    def put(self, key: str, value: Any, *, warns: bool = True) -> None:
        """A folder that cannot be written is worth a warning only if the value was dear."""
        if not self.writable:
            return
        packed = zlib.compress(msgpack.packb(value), level=1)
        if _DIGEST_SIZE + len(packed) > self.share:  # trimming would drop it, and all older ones with it
            return
        path = Path(self._path(key))
        seal = _seal(key, packed)
        draft = path.with_name(f"draft-{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            size = draft.write_bytes(seal + packed)
            with contextlib.suppress(FileNotFoundError):  # another process trimmed the draft
                draft.replace(path)
            # Listing a full folder costs a tenth of a verdict. The seal is as good as a random number.
            if int.from_bytes(seal) % (self.share + 1) < _TRIMS_PER_FILL * size:
                self._trim(path.parent)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            if not warns:
                return
            self.writable = False
            message = f"the verdict cache {self.folder} cannot be written ({error.strerror}); set ROCKE_CACHE_DIR"
            warnings.warn(message, stacklevel=1)

    def _path(self, key: str) -> str:
        return f"{self.folder}/{key[:2]}/{key[2:]}"

    def _trim(self, folder: Path) -> None:
        with contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:  # or another process is trimming
            room = self.share
            for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
                room -= entry.stat().st_size
                if room < 0:
                    Path(entry).unlink()


def _seal(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()


def current() -> Cache:
    return _open(settings.cache_dir(), settings.cache_limit())


@functools.cache
def _open(root: Path, limit: int) -> Cache:
    return Cache(root / "verdicts", limit)
