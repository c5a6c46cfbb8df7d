"""A sample: one use of an op, and what it must compute, written from its meaning and never from its entry."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from rocke import Type, VectorType
from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS

THREADS = 64
LANE = np.arange(THREADS, dtype=np.int32)

NUMPY = {
    "i1": np.bool_,
    "i8": np.int8,
    "u8": np.uint8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "tf32": np.uint32,
    "fp8e4m3": np.uint8,
    "bf8e5m2": np.uint8,  # as their bits
}
SIGNED = ("i8", "i16", "i32", "i64")
INTEGERS = (*SIGNED, "u8")
FLOATS = ("f16", "bf16", "f32", "f64")

GFX9 = ("cdna1", "cdna2", "cdna3", "cdna4")
FROM_GFX12 = ("rdna4", "gfx1250")
FROM_GFX11 = ("rdna3", *FROM_GFX12)


@dataclass(frozen=True, eq=False)
class Sample:
    """`build(b, *inputs)` gives values, and `expected(*inputs)` arrays with one row for each thread.

    `inputs` names them. `f32` or `i8x4` is a value that differs from thread to thread, and takes edge values unless a
    pool follows, as in `i32:small`. `*f32` is a pointer to random data, which `expected` may change as the kernel
    should. `tid` is the thread's index, and `wave` and `arch` are the Python values.
    """

    name: str
    inputs: str
    build: Callable
    expected: Callable | None = None
    tolerance: float | None = None  # relative; None is bit for bit, but for the payload of a NaN
    on: tuple[str, ...] | None = None  # the ISAs that have it, if not all
    since: str = "llvm20"
    beyond: str = ""  # why the emulator cannot run it
    alone: bool = False  # it ends threads, or sets something for the whole kernel
    hip: bool = True  # whether HIP can say it

    def exists(self, arch, flavor):
        return (self.on is None or TARGETS[arch].isa in self.on) and FLAVORS[flavor].major >= FLAVORS[self.since].major


def method(name, inputs, expected, *constants, **options):
    """The sample of a builder method that takes the inputs, and then these Python values."""
    label = f"{name}({', '.join([*inputs.split(), *map(str, constants)])})"
    return Sample(label, inputs, lambda b, *values: getattr(b, name)(*values, *constants), expected, **options)


def ir_type(name):
    elem, _, lanes = name.partition("x")
    return VectorType(Type(elem), int(lanes)) if lanes else Type(elem)


def unsigned(array):
    return array.view(f"u{array.itemsize}")


def in_double(function):
    """`function`, computed in f64 and rounded once to the type of its first argument."""
    return lambda first, *others: function(*(each.astype(np.float64) for each in (first, *others))).astype(first.dtype)


def draw(random, elem, pool, shape):
    """An array of this element type from a pool: edge values in random places among random ones."""
    dtype = np.dtype(NUMPY[elem])
    count = int(np.prod(shape))
    if elem == "i1":
        return random.integers(2, size=shape).astype(bool)
    if elem in FLOATS:
        limits = ml_dtypes.finfo(dtype)
        edges, ordinary = {
            "": ([0.0, -0.0, np.inf, -np.inf, np.nan, limits.max, limits.min, limits.tiny, 1, -1, 0.5, 1.5, 2.5], 300),
            "small": ([0.0, 1, -1, 0.5, -0.625, 0.625, 0.001], 6),
            "positive": ([1, 2, 0.25], 300),
            "whole": ([0.0], 8),
        }[pool]
        values = random.uniform(0.01 if pool == "positive" else -ordinary, ordinary, count)
        values = np.round(values) + 0.0 if pool == "whole" else values
    else:
        least = np.iinfo(dtype).min
        most = np.iinfo(dtype).max
        root = int(np.iinfo(dtype).max ** 0.5) - 1
        low, high = {
            "": (least, most),
            "small": (max(least, -root), root),  # sums and products stay in range
            "positive": (1, most // 2),
            "shift": (0, 8 * dtype.itemsize - 1),
        }[pool]
        edges = [low, high, low + 1, high - 1, *(each for each in (0, 1, -1) if low <= each <= high)]
        values = random.integers(low, high, count, dtype, endpoint=True)
    values[random.permutation(count)[: len(edges)]] = edges
    return values.astype(dtype).reshape(shape)
