"""clang's offload bundle, in which a program carries its device code, and the entry that `rocke hipcc` adds to it."""

import functools
import json
import struct
import zlib
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import zstandard

MAGIC, COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
# An entry's name is one of these, "--" and the target.
CODE_OBJECT, KEPT_IR = "hipv4-amdgcn-amd-amdhsa", "rocke_ir_1-amdgcn-amd-amdhsa"

Read = Callable[[int, int], bytes]  # from an offset and a size

_MOST_ENTRIES = 1 << 10
_MOST_BYTES = 1 << 32  # once decompressed
_ALIGNMENT = 4096
_SIZES = {2: struct.Struct("<2I8x"), 3: struct.Struct("<2Q8x")}  # by version: the whole, and the plain contents
_ZLIB, _ZSTD = 0, 1


class KeptIr(NamedTuple):
    """Version 1 of the entry."""

    text: str  # as `load_hip` compiles it
    flavor: str
    optimisable: str = ""  # only with -fgpu-rdc, where files are linked and compiled when the program runs
    no_machine_code: str = ""  # the reason, if the bundle has none

    def packed(self) -> bytes:
        return zstandard.compress(json.dumps(self._asdict()).encode(), 1)

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        return cls(**json.loads(zstandard.decompress(data)))


def reader_of(data: bytes, start: int = 0) -> Read:
    return lambda offset, size: data[start + offset : start + offset + size]


def entries(read: Read) -> dict[str, Callable[[], bytes]]:
    """By name, a way to read each. There are none if this is no bundle, as when a program has its magic in a string."""
    if read(0, len(COMPRESSED)) == COMPRESSED:
        read = reader_of(_decompressed(read))
    if read(0, len(MAGIC)) != MAGIC:
        return {}
    (count,) = struct.unpack("<Q", read(len(MAGIC), 8))
    at = len(MAGIC) + 8
    found: dict[str, Callable[[], bytes]] = {}
    for _ in range(count if count < _MOST_ENTRIES else 0):
        start, size, name_size = struct.unpack("<3Q", read(at, 24))
        found[read(at + 24, min(name_size, 1024)).decode(errors="replace")] = functools.partial(read, start, size)
        at += 24 + name_size
    return found


def _decompressed(read: Read) -> bytes:
    version, method = struct.unpack("<2H", read(4, 4))
    if version not in _SIZES or method not in (_ZLIB, _ZSTD):
        return b""
    header = _SIZES[version]
    whole, plain = header.unpack(read(8, header.size))
    if max(whole, plain) > _MOST_BYTES:
        raise ValueError(f"a compressed bundle claims to have more than {_MOST_BYTES:,} bytes")
    data = read(8 + header.size, max(whole - 8 - header.size, 0))
    if method == _ZLIB:
        return zlib.decompressobj().decompress(data, plain + 1)
    return zstandard.ZstdDecompressor().stream_reader(data).read(plain)


def bundled(contents: Mapping[str, bytes]) -> bytes:
    header = MAGIC + struct.pack("<Q", len(contents))
    body = b""
    header_size = len(header) + sum(24 + len(name) for name in contents)
    for name, data in contents.items():
        body += bytes(-(header_size + len(body)) % _ALIGNMENT)
        header += struct.pack("<3Q", header_size + len(body), len(data), len(name)) + name.encode()
        body += data
    return header + body
