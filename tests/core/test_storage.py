import ml_dtypes
import numpy as np
import pytest

from rocke.core import DTypeCategory, dtype_info, normalize_dtype, storage
from rocke.core.storage import BitPacking, FragmentPacking
from rocke.data.dtypes import DTYPES

FLOAT, INTEGER = DTypeCategory.FLOAT, DTypeCategory.INTEGER
WIDTHS = {  # canonical name: another spelling, category, bits, storage, (elements, storage elements)
    "i4": ("int4", INTEGER, 4, "i32", (8, 1)),
    "u4": ("uint4", INTEGER, 4, "i32", (8, 1)),
    "i8": ("int8", INTEGER, 8, "i8", (1, 1)),
    "u8": ("uint8", INTEGER, 8, "u8", (1, 1)),
    "i16": ("I16", INTEGER, 16, "i16", (1, 1)),
    "i32": ("int32", INTEGER, 32, "i32", (1, 1)),
    "i64": (" i64 ", INTEGER, 64, "i64", (1, 1)),
    "fp16": ("f16", FLOAT, 16, "fp16", (1, 1)),
    "bf16": ("bfloat16", FLOAT, 16, "bf16", (1, 1)),
    "fp32": ("f32", FLOAT, 32, "fp32", (1, 1)),
    "fp64": ("double", FLOAT, 64, "fp64", (1, 1)),
    "tf32": ("xf32", FLOAT, 32, "i32", (1, 1)),
    "fp8e4m3": ("fp8", FLOAT, 8, "fp8e4m3", (1, 1)),
    "bf8e5m2": ("bf8", FLOAT, 8, "bf8e5m2", (1, 1)),
    "fp4e2m1": ("fp4", FLOAT, 4, "i32", (8, 1)),
    "fp6e2m3": ("fp6", FLOAT, 6, "i32", (16, 3)),
    "fp6e3m2": ("bf6", FLOAT, 6, "i32", (16, 3)),
    "e8m0": ("E8M0", FLOAT, 8, "i8", (1, 1)),
    "e5m3": ("E5M3", FLOAT, 8, "i8", (1, 1)),
}


@pytest.mark.parametrize("name", [dtype.canonical for dtype in DTYPES.values() if dtype.name != "i1"])
def test_widths(name):
    spelling, category, bits, stored, group = WIDTHS[name]
    info = dtype_info(spelling)
    assert (normalize_dtype(spelling), info.name, info.category, info.encoded_bits) == (name, name, category, bits)
    assert (storage.storage_dtype(spelling), storage.storage_group(spelling)) == (stored, group)
    assert storage.is_register_packed(spelling) == (bits < 8) == (storage.register_packing(spelling, 32) is not None)
    if bits >= 8:
        assert storage.element_bytes(spelling) == bits // 8


def test_an_unknown_name_passes_through_but_has_no_info():
    assert normalize_dtype("posit8") == "posit8"
    with pytest.raises(ValueError, match="unknown dtype 'posit8'"):
        dtype_info("posit8")
    assert dtype_info("i1").category is DTypeCategory.PREDICATE


def test_storage_rounds_up_and_elements_round_down():
    assert [storage.elements_to_storage("fp6", count) for count in (0, 5, 6, 16, 17)] == [0, 1, 2, 3, 4]
    assert [storage.storage_to_elements("fp6", count) for count in (0, 1, 2, 3)] == [0, 5, 10, 16]
    assert storage.packed_word_range(storage.register_packing("fp6", 64), 16, 32) == range(3, 9)


@pytest.mark.parametrize(("bits", "slot", "offset"), [(4, 4, 0), (6, 6, 0), (6, 6, 5), (6, 8, 0), (19, 32, 11)])
def test_packing_equals_numpys(bits, slot, offset):
    patterns = np.random.default_rng(bits).integers(0, 1 << bits, 21)
    stream = np.concatenate([np.zeros(offset, int), (patterns[:, None] >> np.arange(slot) & 1).ravel()])
    data, packing = np.packbits(stream, bitorder="little").tobytes(), BitPacking(bits, slot)
    assert packing.pack(patterns, bit_offset=offset) == data
    assert packing.byte_size(21, offset) == len(data)
    assert packing.unpack(data, 21, bit_offset=offset) == tuple(patterns)


def test_a_fragment_is_padded_with_zeros():
    codes = np.array([0.5, 1, 1.5, 2, 3, 4, 6, -6, 1], ml_dtypes.float4_e2m1fn).view(np.uint8)
    fragment = FragmentPacking(BitPacking(4), 9, 32, 3)
    assert fragment.pack(codes) == (0xF7654321, 2, 0)
    assert (fragment.payload_bits, fragment.live_carriers, fragment.padding_bits) == (36, 2, 60)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: storage.storage_dtype("i1"), ValueError, "memory can hold"),
        (lambda: storage.element_bytes("fp4"), ValueError, "whole bytes"),
        (lambda: storage.register_packing("fp6", 8), ValueError, "multiple of 16"),
        (lambda: storage.register_packing("fp4", 8.0), TypeError, "an integer"),
        (lambda: storage.packed_word_range(storage.register_packing("i4", 16), 4, 8), ValueError, "multiples of 8"),
        (lambda: storage.packed_word_range(storage.register_packing("i4", 16), 8, 16), ValueError, "at most 16"),
        (lambda: BitPacking(6, 4), ValueError, "at least 6"),
        (lambda: BitPacking(4).pack([16]), ValueError, "is 16"),
        (lambda: BitPacking(4).pack([-1]), ValueError, "is -1"),
        (lambda: BitPacking(4).unpack(b"\0", 3), ValueError, "at least 2"),
        (lambda: FragmentPacking(BitPacking(6), 32, 32, 5), ValueError, "carrier_count is 5"),
    ],
)
def test_refusals(call, error, text):
    with pytest.raises(error, match=text):
        call()
