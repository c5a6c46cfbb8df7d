"""Proof 3: each instruction computes A·B + C, as NumPy does with ml_dtypes' formats.

The values are small enough that every sum is exact in f32, so the results must be equal and not merely close.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke.data.dtypes import SPELLINGS
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import LaneMap, Operand
from rocke.data.targets import TARGETS

from .probes import CELL, Issue, inputs

Array = NDArray[Any]
MapOf = Callable[[MatrixRow, Operand], LaneMap]

_FLOATS: dict[str, Any] = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "tf32": np.float32,
    "fp64": np.float64,
    "fp8e4m3": ml_dtypes.float8_e4m3fn,
    "bf8e5m2": ml_dtypes.float8_e5m2,
    "e8m0": ml_dtypes.float8_e8m0fnu,
    "fp6e2m3": ml_dtypes.float6_e2m3fn,
    "fp6e3m2": ml_dtypes.float6_e3m2fn,
    "fp4e2m1": ml_dtypes.float4_e2m1fn,
}
_FNUZ: dict[str, Any] = {"fp8e4m3": ml_dtypes.float8_e4m3fnuz, "bf8e5m2": ml_dtypes.float8_e5m2fnuz}
_SCALES = {"e8m0": (0.5, 1, 2), "e5m3": (0.5, 1, 1.5, 2), "fp8e4m3": (0.5, 1, 1.5, 2)}
_INCREASING = np.array([(first, second) for first in range(4) for second in range(first + 1, 4)])
_TF32_IGNORES = 1 << 13


class Problem:
    """Random operands for one issue, as codes, and the product that they stand for."""

    def __init__(self, issue: Issue, arch: str) -> None:
        self.issue = issue
        (row, self.attrs) = issue
        self.row = row
        self.formats = _FLOATS | (_FNUZ if TARGETS[arch].fp8 == "fnuz" else {})
        self.random = np.random.default_rng(random.Random(row.op_id).getrandbits(32))
        self.codes: dict[Operand, Array] = {}
        blocks = row.dims.B
        m = row.m
        n = row.n
        k = row.k
        a, b = self.draw("a", blocks, m, k // row.dims.S), self.draw("b", blocks, k, n)
        c = self.draw("c", blocks, m, n)
        if row.family == "sparse":
            fields = _INCREASING[self.random.integers(len(_INCREASING), size=(blocks, m, k // 4))].reshape(a.shape)
            self.codes["index"] = fields
            stored = a
            a = np.zeros((blocks, m, k))
            np.put_along_axis(a, np.arange(k // 2) // 2 * 4 + fields, stored, axis=2)
        if row.scale:
            step = row.scale.block_k
            a = a * self.draw_scales("a_scale", blocks, m, k // step).repeat(step, axis=2)
            b = b * self.draw_scales("b_scale", blocks, k // step, n).repeat(step, axis=1)
        total = a @ b + c
        if self.attrs.get("clamp"):
            total = total.clip(-(2**31), 2**31 - 1)
        self.codes["d"] = self.encode(total, row.d_dtype)

    def encode(self, values: Array, dtype: str) -> Array:
        if dtype == "e5m3":  # the exponent and the top of the mantissa of an f16, which ml_dtypes has no name for
            return values.astype(np.float16).view(np.uint16) >> 7
        if dtype not in self.formats:
            return values.astype(np.int64)
        typed = values.astype(self.formats[dtype])
        return typed.view(f"u{typed.itemsize}")

    def draw(self, operand: Operand, *shape: int) -> Array:
        dtype = self.row.dtype(operand)
        if dtype in self.formats:
            typed = (self.random.integers(-12, 13, shape) / 4).astype(self.formats[dtype])
            values = typed.astype(np.float64)
        else:
            bits = SPELLINGS[dtype].bits
            low = -(1 << (bits - 1)) if self.attrs.get(f"{operand}_signed", True) else 0
            values = self.random.integers(low, low + (1 << bits), shape).astype(np.float64)
            if operand == "c":  # so that some sums overflow
                values[..., :2] = (low, -low - 1)
        self.codes[operand] = self.encode(values, dtype)
        if dtype == "tf32":
            self.codes[operand] = self.codes[operand] + self.random.integers(_TF32_IGNORES, size=shape)
        return values

    def draw_scales(self, operand: Operand, *shape: int) -> Array:
        scale_format = self.attrs[f"{operand}_format"]
        values = self.random.choice(_SCALES[scale_format], shape)
        self.codes[operand] = self.encode(values, scale_format)
        return values

    def slots(self, operand: Operand, lane_map: LaneMap) -> tuple[Array, Array]:
        """The code in each lane and slot, with noise where the map has nothing; and where it has something."""
        table = np.array([[element or (-1, 0, 0) for element in lane] for lane in lane_map])
        block, row, column = table.transpose(2, 0, 1)
        if self.row.family == "sparse" and operand in ("a", "index"):
            column = column // 2 + np.arange(column.shape[1]) % 2
        codes = self.codes[operand][block, row, column].astype(np.uint64)
        return np.where(block >= 0, codes, self.random.integers(1 << 16, size=codes.shape, dtype=np.uint64)), block >= 0

    def packed(self, operand: Operand, codes: Array) -> Array:
        """Slots joined from the low bit, as [lane][CELL] bytes."""
        width = self.row.bits(operand) // self.row.slots(operand)
        bits = ((codes[..., None] >> np.arange(width, dtype=np.uint64)) & np.uint64(1)).astype(np.uint8)
        data = np.packbits(bits.reshape(len(codes), -1), axis=1, bitorder="little")
        return np.pad(data, ((0, 0), (0, CELL - data.shape[1])))


def wrong_results(run: Callable[..., Any], issues: Sequence[Issue], arch: str, map_of: MapOf) -> Iterator[str]:
    """Launch `probe(issues)` on operands that are packed through `map_of`, and name each issue that is wrong."""
    problems = [Problem(issue, arch) for issue in issues]
    wave_size = TARGETS[arch].wave_size
    cells = [
        problem.packed(operand, problem.slots(operand, map_of(problem.row, operand))[0])
        for problem in problems
        for operand in inputs(problem.row)
    ]
    results = np.zeros((len(issues), wave_size, CELL), np.uint8)
    run(np.array(cells), results, grid=1, block=wave_size)
    for problem, result in zip(problems, results, strict=True):
        row = problem.row
        codes, used = problem.slots("d", map_of(row, "d"))
        dtype = problem.formats.get(row.d_dtype, np.int32)
        count = row.slots("d")
        found, needed = (data.view(dtype)[:, :count] for data in (result, problem.packed("d", codes)))
        with np.errstate(invalid="ignore"):  # the noise in an unused slot may be a signalling NaN
            differs = found != needed
        if len(wrong := np.argwhere(differs & used)):
            lane, slot = wrong[0]
            yield (
                f"{problem.issue}: {len(wrong)} of {used.sum()} values are wrong; "
                f"lane {lane}, slot {slot} is {found[lane, slot]}, but NumPy has {needed[lane, slot]}"
            )
