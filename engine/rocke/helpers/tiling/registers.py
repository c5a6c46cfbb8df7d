"""Take vectors apart and put them together."""

import functools
from collections.abc import Sequence

from rocke.core.ir import I32, IRBuilder, Value, VectorType, lane_count
from rocke.core.storage import REGISTER_BITS


def join(b: IRBuilder, pieces: Sequence[Value]) -> Value:
    """One vector from scalars, or from vectors."""
    if not isinstance(pieces[0].type, VectorType):
        return b.vec_pack(pieces, pieces[0].type)
    if len(pieces) == 1:
        return pieces[0]
    half = len(pieces) // 2
    return b.vec_concat(join(b, pieces[:half]), join(b, pieces[half:]))


def _narrowest(vector: Value, start: int, count: int) -> tuple[Value, int]:
    """Look through `join`, so that what was loaded piece by piece is not rebuilt lane by lane."""
    if vector.op is not None and vector.op.name in ("vector.concat", "vector.pack"):
        offset = start
        for piece in vector.op.operands:
            if 0 <= offset <= lane_count(piece.type) - count:
                return _narrowest(piece, offset, count)
            offset -= lane_count(piece.type)
    return vector, start


def lane_of(b: IRBuilder, vector: Value, index: int) -> Value:
    piece, index = _narrowest(vector, index, 1)
    return b.vec_extract(piece, index) if isinstance(piece.type, VectorType) else piece


def lanes_of(b: IRBuilder, vector: Value, start: int, count: int) -> Value:
    piece, offset = _narrowest(vector, start, count)
    if isinstance(piece.type, VectorType) and piece.type.count == count:
        return piece
    return join(b, [lane_of(b, piece, index) for index in range(offset, offset + count)])


def permute_packed(b: IRBuilder, words: Value, bits: int, sources: Sequence[int]) -> Value:
    """Words whose field `i`, of `bits` bits, is field `sources[i]` of these. A field may straddle two words."""
    word = functools.cache(lambda index: lane_of(b, words, index))
    source_bits = [source * bits + bit for source in sources for bit in range(bits)]
    result = []
    for first in range(0, len(source_bits), REGISTER_BITS):
        masks: dict[tuple[int, int], int] = {}  # the bits that come from one word by one shift
        for bit, source in enumerate(source_bits[first : first + REGISTER_BITS]):
            key = (source // REGISTER_BITS, bit - source % REGISTER_BITS)
            masks[key] = masks.get(key, 0) | (1 << bit)
        parts = []
        for (index, shift), mask in masks.items():
            moved = (b.shl if shift > 0 else b.lshr)(word(index), b.const_i32(abs(shift))) if shift else word(index)
            parts.append(b.land(moved, b.const_i32(mask)) if len(masks) > 1 else moved)
        result.append(functools.reduce(b.lor, parts))
    return b.vec_pack(result, I32)
