"""What the checks compare with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
