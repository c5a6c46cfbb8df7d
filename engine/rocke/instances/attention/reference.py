"""What the checks compare with."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rocke.instances.common import blocks, random

TOLERANCE = {"f16": 1e-3, "bf16": 8e-3}  # for values in -1..1: the rounding of the weights, and of the result


def attend(q: NDArray[Any], k: NDArray[Any], v: NDArray[Any], scale: float, causal: bool = False) -> NDArray[Any]:
    """Arrays are (..., token, head, dimension). With `causal`, the last query lines up with the last key."""
    group = q.shape[-2] // k.shape[-2]
    q, k, v = (each.astype(np.float64).swapaxes(-2, -3) for each in (q, k.repeat(group, -2), v.repeat(group, -2)))
    scores = scale * q @ k.swapaxes(-1, -2)
    if causal:
        queries, keys = scores.shape[-2:]
        scores = np.where(np.tri(queries, keys, keys - queries, dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    result: NDArray[Any] = weights @ v / weights.sum(-1, keepdims=True)
    return result.swapaxes(-2, -3)


def softmax(
    logits: NDArray[Any], seen: NDArray[Any], sink: NDArray[Any] | float = -np.inf
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The weights along the last axis, and the log of their sum before division. A row that sees nothing has zeros."""
    logits = np.where(seen, logits, -np.inf)
    largest = np.maximum(logits.max(-1, keepdims=True, initial=-np.inf), sink)
    shift = np.where(largest > -np.inf, largest, 0)
    weights = np.exp(logits - shift)
    total = np.maximum(weights.sum(-1, keepdims=True) + np.exp(sink - shift), 1)  # it is 0, or else at least 1
    return weights / total, (largest + np.log(total))[..., 0]


class Pages:
    """A table that deals pages out to sequences from both ends of a cache of over 4 GiB."""

    def __init__(self, lengths: NDArray[Any], page_size: int, row_bytes: int) -> None:
        self.lengths = lengths
        self.page_size = page_size
        shape = len(lengths), blocks(int(lengths.max()), page_size) + 1
        self.count = blocks(2**32, page_size * row_bytes) + math.prod(shape)
        shuffled = np.random.default_rng(shape).permutation(math.prod(shape)) - math.prod(shape) // 2
        self.table = (shuffled.reshape(shape) % self.count).astype(np.int32)

    def cache(self, dtype: DTypeLike, row: tuple[int, ...], seed: int) -> NDArray[Any]:
        """Only the table's pages are touched, and so take memory. They hold NaN past the end of each sequence."""
        cache = np.zeros((self.count, self.page_size, *row), dtype)
        rows = random("f32", len(self.table), self.table.shape[1] * self.page_size, *row, seed=seed)
        rows[np.arange(rows.shape[1]) >= self.lengths[:, None]] = np.nan
        cache[self.table] = rows.reshape(*self.table.shape, self.page_size, *row)
        return cache
