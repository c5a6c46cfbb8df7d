"""Check a launch against the kernel's signature, before any device touches memory."""

import itertools
import math
import numbers
import operator
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke.data.dtypes import DTYPES
from rocke.data.targets import Target
from rocke.unwritten import owner_of

from .names import fits
from .records import Record, lay_out
from .signature import Parameter, Signature

Extent = tuple[int, int, int]
Argument = NDArray[Any] | bytes | Record | None  # an array, a value's little-endian bytes, or a null pointer


class Launch(NamedTuple):
    signature: Signature
    arguments: tuple[Argument, ...]
    grid: Extent
    block: Extent
    dynamic_lds: int
    symbols: Mapping[str, NDArray[Any]]


ALLOCATION_ALIGN = 256  # of hipMalloc
LARGEST_GRID = (2**31 - 1, 65536, 65536)  # that hipModuleLaunchKernel takes
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
_BYTES = ("uint8", "int8")
_WORDS = ("int32", "uint32")
# The arrays that may stand for each pointee. Integers may carry the bits of the types that NumPy itself lacks.
_ARRAYS = {
    "i1": ("bool", *_BYTES),
    "i8": ("int8", "uint8", "bool"),
    "u8": (*_BYTES, "bool"),
    "i16": ("int16", "uint16"),
    "i32": _WORDS,
    "i64": ("int64", "uint64"),
    "f16": ("float16",),
    "bf16": ("bfloat16", "uint16", "int16"),
    "f32": ("float32",),
    "f64": ("float64",),
    "tf32": ("float32", *_WORDS),
    "e8m0": ("float8_e8m0fnu", *_BYTES),
}
FP8 = {
    "fp8e4m3": {"ocp": "float8_e4m3fn", "fnuz": "float8_e4m3fnuz"},
    "bf8e5m2": {"ocp": "float8_e5m2", "fnuz": "float8_e5m2fnuz"},
}
_BOUNDS = {
    "ge": (operator.ge, "at least"),
    "gt": (operator.gt, "more than"),
    "le": (operator.le, "at most"),
    "lt": (operator.lt, "less than"),
    "eq": (operator.eq, "equal to"),
    "multiple_of": (lambda value, step: value % step == 0, "a multiple of"),
}


def skew(array: NDArray[Any]) -> int:
    """A whole array is as aligned as a device allocation, and a view lies as far into that as it does on the host."""
    return int(array.ctypes.data - owner_of(array).ctypes.data) % ALLOCATION_ALIGN


def bounds(array: NDArray[Any]) -> tuple[int, int]:
    """The host's address of a view's lowest byte, and that after its highest."""
    start = int(array.ctypes.data)
    if array.flags.c_contiguous or not array.size:
        return start, start + array.nbytes
    reaches = [(side - 1) * stride for side, stride in zip(array.shape, array.strides, strict=True)]
    backwards = sum(reach for reach in reaches if reach < 0)
    forwards = sum(reach for reach in reaches if reach > 0)
    return start + backwards, start + forwards + array.itemsize


def span(view: NDArray[Any]) -> NDArray[Any]:
    """The memory from a view's first element to its last, for a kernel that is also given the strides."""
    memory = owner_of(view).ravel("K")
    if view.flags.c_contiguous or min(view.strides) < 0 or not np.may_share_memory(memory, view):
        return view
    start = view.ctypes.data - memory.ctypes.data
    last = sum((side - 1) * stride for side, stride in zip(view.shape, view.strides, strict=True))
    spanned = memory.view(np.uint8)[start : start + last + view.itemsize].view(view.dtype)
    spanned.flags.writeable = view.flags.writeable
    return spanned


def check_launch(
    signature: Signature,
    target: Target,
    values: Sequence[Any],
    grid: Any,
    block: Any,
    dynamic_lds: Any,
    symbols: Mapping[str, Any] | None = None,
) -> Launch:
    """Raises TypeError or ValueError, naming the kernel and the parameter."""
    try:
        _check_count(signature, values)
        pairs = list(zip(signature.parameters, values, strict=True))
        arguments = tuple(_CONVERTERS[parameter.kind](parameter, value, target) for parameter, value in pairs)
        _check_bounds(pairs)
        _check_aliasing(pairs)
        shape = _extent("grid", grid), _extent("block", block)
        launch = Launch(signature, arguments, *shape, dynamic_lds, symbols or {})
        _check_shape(launch, target)
    except (TypeError, ValueError) as error:
        raise type(error)(f"cannot launch {signature.name}: {error}") from None
    return launch


def variable_named(signature: Signature, name: str, symbols: Collection[str]) -> str:
    """The symbol of the variable that a key of `symbols=` stands for: its own, `ns::name`, or the last part of that."""
    fitting = [name] if name in symbols else [each for each in symbols if fits(each, name)]
    if len(fitting) > 1:
        raise ValueError(f"cannot launch {signature.name}: the symbol {name!r} may be any of {', '.join(fitting)}")
    if not fitting:
        check_symbol(signature, name, None, None)
    return fitting[0]


def check_symbol(signature: Signature, name: str, array: Any, size: int | None) -> None:
    """`size` is that of the variable, or None if there is none of this name."""
    start = f"cannot launch {signature.name}: the symbol {name!r}"
    if size is None:
        raise ValueError(f"{start} is no __constant__ or __device__ variable")
    if not isinstance(array, np.ndarray) or not array.flags.c_contiguous:
        raise TypeError(f"{start} takes a C-contiguous NumPy array")
    if array.nbytes > size:
        raise ValueError(f"{start} has {size} bytes, but got {array.nbytes}")


def _check_count(signature: Signature, values: Sequence[Any]) -> None:
    names = [parameter.name for parameter in signature.parameters]
    if len(values) != len(names):
        left = names[len(values) :]
        missing = f"; nothing was given for {', '.join(map(repr, left))}" if left else ""
        raise TypeError(f"it takes {len(names)} arguments ({', '.join(names)}), but got {len(values)}{missing}")


def _pointer(parameter: Parameter, value: Any, target: Target) -> Argument:
    name = f"parameter {parameter.name!r}"
    attrs = parameter.attrs
    if value is None:
        if attrs.get("nonnull") or attrs.get("dereferenceable"):
            raise ValueError(f"{name} is declared never to be null, but got None")
        return None
    if not parameter.dtype and _lists_members(value):
        return _record(parameter, value, target)
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{name} is a pointer and takes a NumPy array or None, but got {type(value).__name__}")
    if value.dtype.hasobject or not value.dtype.isnative:
        raise TypeError(f"{name} needs plain numbers in this machine's byte order, but the array is {value.dtype}")
    accepted = _accepted_arrays(parameter.dtype, target)
    if accepted and value.dtype.name not in accepted:
        wanted = " or ".join(accepted)
        raise TypeError(f"{name} points to {parameter.dtype}, so on {target.name} it takes {wanted}, not {value.dtype}")
    if value.nbytes < (attrs.get("dereferenceable") or 0):
        raise ValueError(f"{name} is declared to hold {attrs['dereferenceable']} bytes, but got {value.nbytes}")
    if attrs.get("writeonly") and not value.flags.writeable:
        raise ValueError(f"{name} is declared writeonly, but got a read-only array")
    return value


def _lists_members(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], np.ndarray | np.generic | tuple)


def _record(parameter: Parameter, members: Sequence[Any], target: Target) -> Record:
    record = lay_out(parameter.name, members)
    for _, name, array in record.pointers:
        _pointer(Parameter(name, "pointer", 8), array, target)
    return record


def _accepted_arrays(dtype: str | None, target: Target) -> tuple[str, ...]:
    if dtype in FP8:
        dialects = FP8[dtype]
        return (*([dialects[target.fp8]] if target.fp8 else dialects.values()), *_BYTES)
    return _ARRAYS.get(dtype, (*_BYTES, *_WORDS)) if dtype in DTYPES else ()


def _integer(parameter: Parameter, value: Any, target: Target) -> Argument:
    if not isinstance(value, (numbers.Integral, np.bool_)):
        raise TypeError(f"parameter {parameter.name!r} takes an integer, but got {type(value).__name__}")
    bits = 8 * parameter.size
    low, high = -(1 << (bits - 1)), (1 << bits) - 1  # LLVM text does not say whether an integer is signed
    if parameter.dtype == "i1":
        low, high = 0, 1
    elif parameter.dtype == "u8":
        low = 0
    elif parameter.dtype and not isinstance(value, np.unsignedinteger):
        high >>= 1
    if not low <= int(value) <= high:
        raise ValueError(f"parameter {parameter.name!r} holds {low} to {high}, but got {value}")
    return (int(value) % (1 << bits)).to_bytes(parameter.size, "little")


def _float(parameter: Parameter, value: Any, target: Target) -> Argument:
    if not isinstance(value, (numbers.Real, ml_dtypes.bfloat16)):
        raise TypeError(f"parameter {parameter.name!r} takes a real number, but got {type(value).__name__}")
    with np.errstate(over="ignore"):
        rounded = np.array(float(value)).astype(FLOATS[parameter.dtype or f"f{8 * parameter.size}"])
    if math.isfinite(value) and not np.isfinite(rounded):
        raise ValueError(f"parameter {parameter.name!r} is {rounded.dtype}, which cannot hold {value}")
    return rounded.tobytes()


def _bytes(parameter: Parameter, value: Any, target: Target) -> Argument:
    wanted = (
        f"parameter {parameter.name!r} takes {parameter.size} bytes, as a NumPy scalar, record or array, or a tuple"
    )
    if isinstance(value, tuple):
        record = _record(parameter, value, target)
        if len(record.data) != parameter.size:
            raise ValueError(f"{wanted}, but these members make {len(record.data)} bytes")
        return record
    if isinstance(value, numbers.Integral):
        return _integer(parameter, value, target)
    if not isinstance(value, (bytes, np.generic, np.ndarray)):
        raise TypeError(f"{wanted}, but got {type(value).__name__}")
    data = value.tobytes() if isinstance(value, (np.generic, np.ndarray)) else value
    if len(data) != parameter.size:
        raise ValueError(f"{wanted}, but got {len(data)} bytes")
    return data


def _number(parameter: Parameter, value: Any, target: Target) -> Argument:
    return (_float if type(value) is float else _bytes)(parameter, value, target)


_CONVERTERS = {"pointer": _pointer, "integer": _integer, "float": _float, "bytes": _bytes, "number": _number}


def _check_bounds(pairs: list[tuple[Parameter, Any]]) -> None:
    integers = {parameter.name: int(value) for parameter, value in pairs if parameter.kind == "integer"}
    for parameter, value in pairs:
        for key, (holds, words) in _BOUNDS.items():
            bound = parameter.attrs.get(key)
            if bound is None:
                continue
            limit = integers[bound.lstrip("%")] if isinstance(bound, str) else bound
            if not holds(int(value), limit):
                said = f"{bound} = {limit}" if isinstance(bound, str) else limit
                raise ValueError(f"parameter {parameter.name!r} is declared {words} {said}, but got {value}")


def _check_aliasing(pairs: list[tuple[Parameter, Any]]) -> None:
    """Two readers may share memory whatever they declare: `noalias` is about memory that is written."""
    pointers = [(each, value) for each, value in pairs if each.kind == "pointer" and isinstance(value, np.ndarray)]
    for (first, one), (second, other) in itertools.combinations(pointers, 2):
        claims = [parameter.name for parameter in (first, second) if parameter.attrs.get("noalias")]
        only_read = first.attrs.get("readonly") and second.attrs.get("readonly")
        if claims and not only_read and np.shares_memory(one, other):
            raise ValueError(
                f"parameter {claims[0]!r} is declared noalias, but {first.name!r} and {second.name!r} share memory"
            )


def _extent(name: str, value: Any) -> Extent:
    sides = tuple(value) if isinstance(value, (tuple, list)) else (value,)
    if not all(isinstance(side, numbers.Integral) and not isinstance(side, bool) for side in sides):
        raise TypeError(f"{name} is an integer or a tuple of integers, but got {value!r}")
    if not 1 <= len(sides) <= 3 or min(sides) < 1:
        raise ValueError(f"{name} has one to three sides, each at least 1, but got {value!r}")
    x, y, z = (*map(int, sides), 1, 1)[:3]
    return x, y, z


def _check_shape(launch: Launch, target: Target) -> None:
    signature = launch.signature
    threads = math.prod(launch.block)
    if signature.exact_threads not in (None, threads):
        raise ValueError(f"block has {threads} threads, but the kernel's workgroup_size is {signature.exact_threads}")
    if signature.exact_block not in (None, launch.block):
        raise ValueError(f"block is {launch.block}, but the kernel's reqd_work_group_size is {signature.exact_block}")
    if threads > signature.max_threads:
        raise ValueError(f"block has {threads} threads, but the kernel's max_workgroup_size is {signature.max_threads}")
    if any(groups * side >= 1 << 32 for groups, side in zip(launch.grid, launch.block, strict=True)):
        raise ValueError(f"grid {launch.grid} of block {launch.block} has 2**32 or more threads along one axis")
    if any(groups > most for groups, most in zip(launch.grid, LARGEST_GRID, strict=True)):
        raise ValueError(f"grid is {launch.grid}, but HIP takes at most {LARGEST_GRID}")
    if not isinstance(launch.dynamic_lds, numbers.Integral) or launch.dynamic_lds < 0:
        raise ValueError(f"dynamic_lds is a number of bytes, but got {launch.dynamic_lds!r}")
    if signature.static_lds + launch.dynamic_lds > target.lds_bytes:
        raise ValueError(
            f"{signature.static_lds} bytes of static LDS and dynamic_lds={launch.dynamic_lds} "
            f"exceed the {target.lds_bytes} of {target.name}"
        )
