"""A kernel's printf formats numbers as the C library does."""

import ctypes
import itertools
import math
import struct

import pytest

from rocke.data.executor.findings import Message
from rocke.data.executor.operations import Stream
from rocke.runtime.emulator.messages import text_of

FLAGS = ["", "-", "+", " ", "#", "0", "+0", "#0", "-0", "+ "]


def in_c(pattern, argument):
    buffer = ctypes.create_string_buffer(100)
    ctypes.CDLL(None).snprintf(buffer, len(buffer), pattern.encode(), argument)
    return buffer.value.decode()


def ours(pattern, word):
    fields = dict.fromkeys(Message._fields) | {"stream": Stream.OUTPUT, "parts": [pattern.encode(), word]}
    return text_of(Message(**fields))


def patterns(conversion):
    return [f"%{''.join(parts)}{conversion}" for parts in itertools.product(FLAGS, ["", "8"], ["", ".", ".0", ".3"])]


@pytest.mark.parametrize("conversion", ["d", "u", "o", "x", "X", "hhd", "llu"])
def test_integers(conversion):
    for pattern, value in itertools.product(patterns(conversion), [0, 7, 200, -3]):
        assert ours(pattern, value % 2**64) == in_c(pattern, ctypes.c_int64(value)), (pattern, value)


@pytest.mark.parametrize("conversion", "fFeg")
def test_floats(conversion):
    for pattern, value in itertools.product(patterns(conversion), [0.0, -1.5, 1e9, math.inf, -math.inf, math.nan]):
        (word,) = struct.unpack("<Q", struct.pack("<d", value))
        assert ours(pattern, word) == in_c(pattern, ctypes.c_double(value)), (pattern, value)
