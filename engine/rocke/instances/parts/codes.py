"""The 8-bit formats of quantised data. fp8 and bf8 are in the target's own dialect: FNUZ on gfx942, else OCP."""

from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from rocke.data.targets import TARGETS
from rocke.helpers.quant import CODES as CODES
from rocke.helpers.quant import Code as Code
from rocke.helpers.quant import Conversion as Conversion
from rocke.helpers.quant import Convert as Convert
from rocke.runtime.launch import FP8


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
