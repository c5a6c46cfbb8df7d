"""The 8-bit formats of quantised data. fp8 and bf8 are in the target's own dialect: FNUZ on gfx942, else OCP."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from rocke import BF8E5M2, FP8E4M3, I8, I32, U8, IRBuilder, Type, Value
from rocke.data.targets import TARGETS
from rocke.runtime.launch import FP8

Convert = Callable[[IRBuilder, Value], Value]


class Conversion(NamedTuple):
    one: Convert
    four: Convert | None = None  # where the hardware has a packed form

    def __call__(self, b: IRBuilder, values: Sequence[Value]) -> list[Value]:
        if self.four is None or len(values) % 4:
            return [self.one(b, value) for value in values]
        words = [self.four(b, b.vec_pack(values[at : at + 4], values[0].type)) for at in range(0, len(values), 4)]
        return [b.vec_extract(word, lane) for word in words for lane in range(4)]


class Code(NamedTuple):
    type: Type
    encode: Conversion
    decode: Conversion


CODES = {
    "u8": Code(U8, Conversion(IRBuilder.cvt_f32_to_u8_sat), Conversion(IRBuilder.uitofp_f32)),
    "i8": Code(
        I8,
        Conversion(IRBuilder.cvt_f32_to_i8_sat, IRBuilder.cvt_pk_i8_f32x4),
        Conversion(lambda b, code: b.sitofp_f32(b.sext(code, I32))),
    ),
    "fp8": Code(
        FP8E4M3,
        Conversion(IRBuilder.cvt_f32_to_fp8, IRBuilder.cvt_pk_fp8_f32x4),
        Conversion(IRBuilder.cvt_fp8_to_f32, IRBuilder.cvt_pk_f32_fp8x4),
    ),
    "bf8": Code(
        BF8E5M2,
        Conversion(IRBuilder.cvt_f32_to_bf8, IRBuilder.cvt_pk_bf8_f32x4),
        Conversion(IRBuilder.cvt_bf8_to_f32, IRBuilder.cvt_pk_f32_bf8x4),
    ),
}


def is_float(code: str) -> bool:
    return CODES[code].type.name in FP8


def numpy_type(arch: str, code: str) -> np.dtype[Any]:
    if is_float(code):
        return np.dtype(FP8[CODES[code].type.name][str(TARGETS[arch].fp8)])
    return np.dtype({"u8": np.uint8, "i8": np.int8}[code])


def largest(arch: str, code: str) -> float:
    dtype = numpy_type(arch, code)
    return float(ml_dtypes.finfo(dtype).max if is_float(code) else np.iinfo(dtype).max)  # type: ignore[no-untyped-call]


def supported(configs: Sequence[dict[str, Any]]) -> Callable[[str], list[dict[str, Any]]]:
    """For each target, the configs whose code it can convert."""
    return lambda arch: [config for config in configs if TARGETS[arch].fp8 or not is_float(config["code"])]
