"""A swizzle of any shape: each bit of a row's number flips some bits in the index of the row's elements."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from rocke.core.builder.alignment import proven_divisor
from rocke.core.ir import IRBuilder, Value
from rocke.helpers.elements import as_value, summed
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.tensors import Position, TensorDesc


def lowest_bit(number: int) -> int:
    return number & -number


@dataclass(frozen=True)
class RowSwizzle:
    """The row is the position on the last axis but one. `conflict_free_swizzle` finds the masks."""

    masks: tuple[int, ...]  # of an index in elements, for each bit of the row from the lowest on

    def __bool__(self) -> bool:
        return any(self.masks)

    @property
    def vw_elems(self) -> int:
        """The length of the aligned runs that it leaves whole, or 0 if it moves nothing."""
        return lowest_bit(functools.reduce(operator.or_, self.masks, 0))

    @property
    def reach(self) -> int:
        """No element leaves the aligned block of this length."""
        return 1 << max(self.masks, default=0).bit_length()

    def of_row(self, row: int) -> int:
        """The mask with which the index of each element of this row is XORed."""
        return functools.reduce(operator.xor, (mask for bit, mask in enumerate(self.masks) if (row >> bit) & 1), 0)

    def check(self, tensor: TensorDesc) -> None:
        """It permutes the elements if each mask stays within the rows that share its bit and all higher ones."""
        if not self:
            return
        lengths, strides = tensor.known("a swizzle")
        if tensor.rank < 2 or strides[-1] != 1 or strides[-2] != lengths[-1]:
            raise refuse(f"a RowSwizzle needs rows that follow one another, but the strides are {strides}")
        fits = all(stride % self.reach == 0 for stride in strides[:-2])
        for bit, mask in enumerate(self.masks):
            fits &= not mask or (0 < mask < lowest_bit(strides[-2] << bit) and lengths[-2] % (1 << bit) == 0)
        if not fits:
            raise refuse(f"the masks {self.masks} would make elements of a tensor of {lengths} meet, or leave it")

    def indexer(self, b: IRBuilder, row: Position, index: Position) -> Callable[[int, int], Value]:
        """From constant steps of the row and of the plain index to the swizzled one. Steps share what they can."""
        period = 1 << max((bit + 1 for bit, mask in enumerate(self.masks) if mask), default=0)
        aligned = math.gcd(proven_divisor(b, row) if isinstance(row, Value) else row, period)

        @functools.cache
        def flips(rows: int) -> Position:
            return self._emit(b, summed(b, [row, rows]))

        @functools.cache
        def within_reach(rows: int, step: int) -> Position:
            return _xor(b, summed(b, [index, step]), flips(rows))

        @functools.cache
        def swizzled(rows: int, step: int) -> Position:
            return _xor(b, within_reach(rows - rows % aligned, step), self.of_row(rows % aligned))

        def at(rows: int, step: int) -> Value:
            near = step % self.reach
            return as_value(b, summed(b, [swizzled(rows % period, near), step - near]))

        return at

    def _emit(self, b: IRBuilder, row: Position) -> Position:
        """The bits that move equally far make one term."""
        if not isinstance(row, Value):
            return self.of_row(row)
        terms: dict[int, int] = {}
        for bit, mask in enumerate(self.masks):
            for flipped in (each for each in range(mask.bit_length()) if (mask >> each) & 1):
                terms[flipped - bit] = terms.get(flipped - bit, 0) | (1 << bit)
        flips: Position = 0
        for distance, bits in terms.items():
            term = b.land(row, b.const_i32(bits))
            if distance:
                term = (b.shl if distance > 0 else b.lshr)(term, b.const_i32(abs(distance)))
            flips = _xor(b, flips, term)
        return flips


def _xor(b: IRBuilder, one: Position, other: Position) -> Position:
    if isinstance(one, Value) or isinstance(other, Value):
        if other == 0:
            return one
        return other if one == 0 else b.xor(as_value(b, one), as_value(b, other))
    return one ^ other
