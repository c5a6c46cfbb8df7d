"""How every random kernel is launched. Its parameters say all that is needed, so its text alone is the case."""

import functools
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke.core.ir import KernelDef, Param, Type, type_bits
from rocke.core.types import innermost
from rocke.data.dtypes import DTYPES
from rocke.runtime.device import Run
from rocke.runtime.launch import FLOATS

GRID, BLOCK = 2, 128  # two waves at least, so that barriers matter
COUNT = 3  # every integer argument
INPUT_ELEMENTS = 4096

Outputs = dict[str, NDArray[Any]]


@functools.cache
def edges(t: Type) -> tuple[Any, ...]:
    """The numbers of a scalar type on which lowerings go wrong."""
    bits = type_bits(t)
    if DTYPES[t.name].kind != "float":
        top = 1 << (bits - 1)
        return (0, 1) if bits == 1 else (0, 1, -1, 2, 3, -7, bits - 1, 100, top - 1, -top, 1 - top, top // 3)
    limits = ml_dtypes.finfo(FLOATS[t.name])  # type: ignore[no-untyped-call]
    sizes = (0, 1, 0.5, 2.5, 0.1, 127.5, 300, 1 + limits.eps, limits.max, limits.tiny, limits.smallest_subnormal, "inf")
    return (*(sign * float(size) for size in sizes for sign in (1, -1)), float("nan"))


@functools.cache
def _input(t: Type) -> NDArray[Any]:
    """A quarter are edges. No NaN signals, since LLVM lets any op quiet one, or not."""
    random = np.random.default_rng(0)
    if t.name in FLOATS:
        numbers = random.normal(size=INPUT_ELEMENTS) * 4.0 ** random.integers(-3, 6, INPUT_ELEMENTS)
    else:
        numbers = random.integers(-(1 << 63), 1 << 63, INPUT_ELEMENTS) >> random.choice([0, 60], INPUT_ELEMENTS)
    mixed = np.where(random.random(INPUT_ELEMENTS) < 0.25, random.choice(edges(t), INPUT_ELEMENTS), numbers)
    return mixed.astype(dtype_of(t))


def dtype_of(t: Type) -> np.dtype[Any]:
    return np.dtype(FLOATS.get(t.name) or f"int{type_bits(t)}")


def _argument(param: Param) -> Any:
    t = innermost(param.type)
    if t is param.type:
        return COUNT
    if param.attrs.get("readonly"):
        return _input(t)
    return np.zeros(param.attrs["dereferenceable"], np.uint8).view(dtype_of(t))


def arguments_of(kernel: KernelDef) -> dict[str, Any]:
    return {param.name: _argument(param) for param in kernel.params}


def outputs_among(arguments: dict[str, Any]) -> Outputs:
    return {name: array for name, array in arguments.items() if name.startswith("out")}


def launch(run: Run, kernel: KernelDef) -> Outputs:
    arguments = arguments_of(kernel)
    run(*arguments.values(), grid=GRID, block=BLOCK)
    return outputs_among(arguments)


def first_difference(one: Outputs, other: Outputs) -> str | None:
    """Bit for bit, except that any NaN equals any other."""
    for name, left in one.items():
        right = other[name]
        bits = f"uint{8 * left.itemsize}"
        differing = np.flatnonzero((left.view(bits) != right.view(bits)) & ((left == left) | (right == right)))
        if differing.size:
            return f"{name}[{differing[0]}] is {left[differing[0]]} against {right[differing[0]]}"
    return None
