"""How elements lie in registers and in memory. Below 8 bits they fill i32 words from the low bit, with no padding."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from rocke.core.dtypes import DTypeCategory, dtype_info
from rocke.core.refusal import misfit, quoted

REGISTER_BITS = 32
SCALE_ENCODINGS = ("e8m0", "e5m3")

_STORED_AS = {"tf32": "i32", **dict.fromkeys(SCALE_ENCODINGS, "i8")}


def _require_counts(owner: str, least: int, **counts: int) -> None:
    for name, count in counts.items():
        if isinstance(count, bool) or not hasattr(count, "__index__"):
            raise misfit(owner, name, quoted(repr(count)), "an integer", error="wrong_type")
        if count < least:
            raise misfit(owner, name, count, f"at least {least}")


def _divide_up(total: int, each: int) -> int:
    return -(-total // each)


@dataclass(frozen=True)
class BitPacking:
    """Bit patterns side by side, lowest bit first, each in a slot of `slot_bits` (by default, its own width)."""

    element_bits: int
    slot_bits: int | None = None

    def __post_init__(self) -> None:
        _require_counts("BitPacking", 1, element_bits=self.element_bits)
        object.__setattr__(self, "slot_bits", self._slot)
        _require_counts("BitPacking", self.element_bits, slot_bits=self._slot)

    @property
    def _slot(self) -> int:
        return self.element_bits if self.slot_bits is None else self.slot_bits

    def group(self, carrier_bits: int) -> tuple[int, int]:
        """The fewest elements that fill whole carriers, and how many carriers they fill."""
        _require_counts("group", 1, carrier_bits=carrier_bits)
        bits = math.lcm(self._slot, carrier_bits)
        return bits // self._slot, bits // carrier_bits

    def bit_offset(self, index: int) -> int:
        _require_counts("bit_offset", 0, index=index)
        return index * self._slot

    def byte_size(self, count: int, bit_offset: int = 0) -> int:
        _require_counts("byte_size", 0, count=count, bit_offset=bit_offset)
        return _divide_up(bit_offset + count * self._slot, 8) if count else 0

    def pack(self, patterns: Iterable[int], *, bit_offset: int = 0) -> bytes:
        values = [operator.index(pattern) for pattern in patterns]
        size = self.byte_size(len(values), bit_offset)
        for value in values:
            if value >> self.element_bits:
                raise misfit("pack", "a pattern", value, f"in 0..{(1 << self.element_bits) - 1}")
        digits = "".join(f"{value:0{self._slot}b}" for value in reversed(values))
        return (int(digits or "0", 2) << bit_offset).to_bytes(size, "little")

    def unpack(self, data: bytes, count: int, *, bit_offset: int = 0) -> tuple[int, ...]:
        if len(data) < (size := self.byte_size(count, bit_offset)):
            raise misfit("unpack", "the data", f"{len(data)} bytes", f"at least {size}")
        starts = (divmod(bit_offset + index * self._slot, 8) for index in range(count))
        reach = self.byte_size(1, 7)
        mask = (1 << self.element_bits) - 1
        return tuple((int.from_bytes(data[byte : byte + reach], "little") >> bit) & mask for byte, bit in starts)


@dataclass(frozen=True)
class FragmentPacking:
    """`count` elements of one lane, in `carrier_count` registers of `carrier_bits`."""

    packing: BitPacking
    count: int
    carrier_bits: int
    carrier_count: int

    def __post_init__(self) -> None:
        _require_counts("FragmentPacking", 0, count=self.count)
        _require_counts("FragmentPacking", 1, carrier_bits=self.carrier_bits)
        _require_counts("FragmentPacking", self.live_carriers, carrier_count=self.carrier_count)

    @property
    def payload_bits(self) -> int:
        return self.count * self.packing.element_bits

    @property
    def live_carriers(self) -> int:
        return _divide_up(self.packing.bit_offset(self.count), self.carrier_bits)

    @property
    def padding_bits(self) -> int:
        return self.carrier_count * self.carrier_bits - self.payload_bits

    def pack(self, patterns: Iterable[int]) -> tuple[int, ...]:
        """Each carrier's bits, with zeros for padding."""
        values = list(patterns)
        if len(values) != self.count:
            raise misfit("pack", "the number of patterns", len(values), str(self.count))
        carriers = BitPacking(self.carrier_bits)
        data = self.packing.pack(values).ljust(carriers.byte_size(self.carrier_count), b"\0")
        return carriers.unpack(data, self.carrier_count)


@dataclass(frozen=True)
class MatrixFragmentLayout:
    """How a row of an operand is dealt out: `lane_groups` groups of lanes take turns at chunks of it."""

    fragment: FragmentPacking
    chunk_elements: int
    lane_groups: int
    lanes_per_group: int

    def __post_init__(self) -> None:
        owner = "MatrixFragmentLayout"
        _require_counts(owner, 1, chunk_elements=self.chunk_elements, lane_groups=self.lane_groups)
        _require_counts(owner, 1, lanes_per_group=self.lanes_per_group)
        if self.fragment.count % self.chunk_elements:
            raise misfit(owner, "chunk_elements", self.chunk_elements, f"a divisor of {self.fragment.count}")
        if (bits := self.fragment.packing.bit_offset(self.chunk_elements)) % 8:
            raise misfit(owner, "a chunk", f"{bits} bits", "whole bytes")

    @property
    def chunks_per_lane(self) -> int:
        return self.fragment.count // self.chunk_elements

    @property
    def chunk_bytes(self) -> int:
        return self.fragment.packing.byte_size(self.chunk_elements)


@dataclass(frozen=True)
class TensorStorage:
    """A row-major tensor in memory. By default its elements and its rows lie close, and each row starts on a byte."""

    dtype: str
    shape: tuple[int, ...]
    packing: BitPacking
    row_stride_bytes: int
    alignment_bytes: int  # of its first byte
    base_bit_offset: int

    def __init__(
        self,
        dtype: str,
        shape: Iterable[int],
        packing: BitPacking | None = None,
        row_stride_bytes: int | None = None,
        alignment_bytes: int = 1,
        base_bit_offset: int = 0,
    ) -> None:
        shape = tuple(shape)
        packing = packing or BitPacking(_bits(dtype))
        _require_counts("TensorStorage", 1, rank=len(shape), alignment_bytes=alignment_bytes)
        _require_counts("TensorStorage", 1, **{f"shape[{axis}]": length for axis, length in enumerate(shape)})
        if packing.element_bits != _bits(dtype):
            raise misfit("TensorStorage", "the packing's element_bits", packing.element_bits, str(_bits(dtype)))
        row_bytes = packing.byte_size(shape[-1], base_bit_offset)
        stride = row_bytes if row_stride_bytes is None else row_stride_bytes
        _require_counts("TensorStorage", row_bytes, row_stride_bytes=stride)
        vars(self).update(dtype=dtype_info(dtype).name, shape=shape, packing=packing, row_stride_bytes=stride)
        vars(self).update(alignment_bytes=alignment_bytes, base_bit_offset=base_bit_offset)

    @property
    def byte_size(self) -> int:
        last_row = self.packing.byte_size(self.shape[-1], self.base_bit_offset)
        return (math.prod(self.shape[:-1]) - 1) * self.row_stride_bytes + last_row


def _bits(dtype: str) -> int:
    info = dtype_info(dtype)
    if info.category is DTypeCategory.PREDICATE:
        raise misfit("storage", "the dtype", info.name, "one that memory can hold", "keep a predicate as an i8")
    return info.encoded_bits


def is_register_packed(dtype: str) -> bool:
    return _bits(dtype) < 8


def storage_dtype(dtype: str) -> str:
    """The dtype of the registers and LDS tiles that hold this one."""
    name = dtype_info(dtype).name
    return "i32" if is_register_packed(dtype) else _STORED_AS.get(name, name)


def storage_group(dtype: str) -> tuple[int, int]:
    """The fewest elements that fill whole storage elements, and how many they fill."""
    return BitPacking(_bits(dtype)).group(_bits(storage_dtype(dtype)))


def elements_to_storage(dtype: str, count: int) -> int:
    """The storage elements that `count` elements need."""
    _require_counts("elements_to_storage", 0, count=count)
    elements, stored = storage_group(dtype)
    return _divide_up(count * stored, elements)


def storage_to_elements(dtype: str, storage_count: int) -> int:
    """The whole elements that `storage_count` storage elements hold."""
    _require_counts("storage_to_elements", 0, storage_count=storage_count)
    elements, stored = storage_group(dtype)
    return storage_count * elements // stored


def element_bytes(dtype: str) -> int:
    if is_register_packed(dtype):
        raise misfit("element_bytes", dtype, f"{_bits(dtype)} bits", "whole bytes", "use elements_to_storage")
    return _bits(dtype) // 8


def register_packing(dtype: str, count: int) -> FragmentPacking | None:
    """How `count` elements fill i32 registers; None from 8 bits up, where each is an element of a vector."""
    _require_counts("register_packing", 0, count=count)
    if not is_register_packed(dtype):
        return None
    elements, words = storage_group(dtype)
    if count % elements:
        found = f"{count}, which is not a whole number of {REGISTER_BITS}-bit registers"
        raise misfit("register_packing", f"the count of {dtype}", found, f"a multiple of {elements}")
    return FragmentPacking(BitPacking(_bits(dtype)), count, REGISTER_BITS, count // elements * words)


def packed_word_range(packing: FragmentPacking, start: int, length: int) -> range:
    """The carriers that hold `length` elements from `start` on, and nothing else."""
    _require_counts("packed_word_range", 0, start=start, length=length)
    elements, words = packing.packing.group(packing.carrier_bits)
    if start + length > packing.count:
        raise misfit("packed_word_range", "the run's end", start + length, f"at most {packing.count}")
    if start % elements or length % elements:
        found = f"{length} elements from {start}"
        raise misfit("packed_word_range", "the run", found, f"in multiples of {elements}, to fill registers")
    return range(start // elements * words, (start + length) // elements * words)
