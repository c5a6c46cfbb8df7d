"""Activation functions, each as IR on an f32 and in NumPy."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocke import IRBuilder, Value
from rocke.instances.parts.data import Array

LOG2_E = math.log2(math.e)  # the hardware has exp2, so kernels fold this into a scale
GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


class Activation(NamedTuple):
    emit: Callable[[IRBuilder, Value], Value]
    reference: Callable[[Array], Array]


def exp(b: IRBuilder, value: Value) -> Value:
    return b.exp2(b.fmul(value, b.const_f32(LOG2_E)))


def relu(b: IRBuilder, value: Value) -> Value:
    return b.fmax(value, b.const_f32(0))


def silu(b: IRBuilder, value: Value) -> Value:
    return b.fdiv(value, b.fadd(b.const_f32(1), exp(b, b.fneg(value))))


def gelu(b: IRBuilder, value: Value) -> Value:
    slope = b.fma(b.fmul(value, value), b.const_f32(GELU_SCALE * GELU_CUBIC), b.const_f32(GELU_SCALE))
    half = b.fmul(value, b.const_f32(0.5))
    return b.fma(half, b.tanh(b.fmul(value, slope)), half)


ACTIVATIONS = {
    "relu": Activation(relu, lambda x: np.maximum(x, 0)),
    "silu": Activation(silu, lambda x: x / (1 + np.exp(-x))),
    "gelu": Activation(gelu, lambda x: x / 2 * (1 + np.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))),
}
