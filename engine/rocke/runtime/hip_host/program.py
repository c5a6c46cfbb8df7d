"""The emulator's end of its connection to one process of the program. cpp/hip_host/connection.cpp is the other.

The program sends a call, and then serves requests, most of them for its memory, until one brings the result.
"""

import enum
import socket
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .declarations import LAYOUTS, require

VARIABLE = "ROCKE_RUN_SOCKET"
LAUNCHES = ("hipLaunchKernel", "hipLaunchKernel_spt")  # which the library can send with their arguments

_MOST_WORDS = 16
_CALL = struct.Struct(f"<96sQQ{_MOST_WORDS}Q6QQQ")  # the struct Call of connection.hpp
_REQUEST = struct.Struct("<5Q")
_Ask = enum.IntEnum(
    "_Ask", "RETURN RETRY READ WRITE READ_TEXT GATHER PRINT CALL_BACK START SHARE PROTECT EXIT", start=0
)


class Call(NamedTuple):
    name: str  # empty when a host function has returned
    thread: int
    words: tuple[int, ...]  # one for each argument, or for each member of a struct
    callers: tuple[int, ...]  # return addresses, the innermost first
    is_answered: bool = True


class ProgramEnded(Exception):
    pass


class Credentials(NamedTuple):
    process: int
    user: int
    group: int


def credentials_of(connection: socket.socket) -> Credentials:
    return Credentials(*struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)))


class Program:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")
        self._attached = b""  # the arguments that came with the last call
        self.process = credentials_of(connection).process

    def next_call(self) -> Call:
        fields = _CALL.unpack(self._receive(_CALL.size))
        name, thread, count = fields[:3]
        words = fields[3 : 3 + count]
        callers = fields[3 + _MOST_WORDS : -2]
        is_answered, attached_bytes = fields[-2:]
        self._attached = self._receive(attached_bytes)
        return Call(name.rstrip(b"\0").decode(), thread, words, callers, bool(is_answered))

    def answer(self, result: int, may_repeat: bool) -> None:
        """With `may_repeat`, it sends launches of the same kernel, shape and stream without waiting for an answer."""
        self._ask(_Ask.RETURN, result, may_repeat)

    def retry(self) -> None:
        """It sends the call again once another thread's call has ended."""
        self._ask(_Ask.RETRY, 0)

    def read(self, address: int, size: int) -> bytes:
        require(address or not size)
        self._ask(_Ask.READ, address, size)
        return self._receive(size)

    def read_into(self, address: int, buffer: memoryview) -> None:
        self._ask(_Ask.READ, address, len(buffer))
        if self._incoming.readinto(buffer) < len(buffer):
            raise ProgramEnded

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self.read(address, 8 * count))

    def read_record(self, address: int, type: str) -> Any:
        return np.frombuffer(self.read(address, LAYOUTS[type].itemsize), LAYOUTS[type])[0]

    def read_text(self, address: int) -> str:
        require(address)
        self._ask(_Ask.READ_TEXT, address)
        return self._receive(self._receive_word()).decode(errors="surrogateescape")

    def gather(self, addresses: int, sizes: Sequence[int], kernel: int) -> bytes:
        """What each pointer of an array points to. Later calls of hipLaunchKernel for this kernel bring them along."""
        if self._attached or not sizes:
            return self._attached
        require(addresses)
        self._ask(_Ask.GATHER, addresses, len(sizes), kernel, data=struct.pack(f"<{len(sizes)}Q", *sizes))
        return self._receive(sum(sizes))

    def write(self, address: int, data: bytes | memoryview) -> None:
        require(address)
        self._ask(_Ask.WRITE, address, len(data))
        self._connection.sendall(data)

    def write_int(self, address: int, value: int) -> None:
        self.write(address, (value % (1 << 32)).to_bytes(4, "little"))

    def write_word(self, address: int, value: int) -> None:
        self.write(address, value.to_bytes(8, "little"))

    def print(self, descriptor: int, text: str) -> None:
        """Through the program's own stream, so that it keeps its place among the program's output."""
        data = text.encode()
        self._ask(_Ask.PRINT, descriptor, len(data), data=data)

    def call_back(self, function: int, arguments: Sequence[int], in_new_thread: bool) -> None:
        """A new thread ends by calling __hipHostFunctionReturned. Otherwise calls follow, up to a nameless one."""
        first, second, third = (*arguments, 0, 0)[:3]
        self._ask(_Ask.START if in_new_thread else _Ask.CALL_BACK, function, first, second, third)

    def share(self, descriptor: int, size: int) -> int:
        """Has it map a file, with no access yet. Returns the address, or 0."""
        self._ask(_Ask.SHARE, 0, size)
        socket.send_fds(self._connection, [b"\0"], [descriptor])
        return self._receive_word()

    def protect(self, address: int, size: int, protection: int) -> None:
        self._ask(_Ask.PROTECT, address, size, protection)

    def stop(self) -> None:
        """It ends at its next call that waits for an answer."""
        self._ask(_Ask.EXIT, 1)
        while self._incoming.read1():
            pass

    def _ask(self, ask: int, first: int, second: int = 0, third: int = 0, fourth: int = 0, data: bytes = b"") -> None:
        self._connection.sendall(_REQUEST.pack(ask, first, second, third, fourth) + data)

    def _receive(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise ProgramEnded
        return data

    def _receive_word(self) -> int:
        return int.from_bytes(self._receive(8), "little")


class Output:
    """Stands for `sys.stdout` or `sys.stderr`, to which the emulator writes what kernels print."""

    def __init__(self, program: Program, descriptor: int) -> None:
        self._program = program
        self._descriptor = descriptor

    def write(self, text: str) -> int:
        self._program.print(self._descriptor, text)
        return len(text)

    def flush(self) -> None:
        pass
