"""Functions of an f32 that are built on the hardware's `exp2` and `log2`."""

import math

from rocke.core.ir import IRBuilder, Value

LOG2E = math.log2(math.e)
LN2 = math.log(2)
SOFTPLUS_THRESHOLD = 20.0  # above it, softplus(x) rounds to x
GELU_SCALE = math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715


def exp(b: IRBuilder, value: Value) -> Value:
    """e to the power of the value."""
    return b.exp2(b.fmul(value, b.const_f32(LOG2E)))


def relu(b: IRBuilder, value: Value) -> Value:
    """max(value, 0)."""
    return b.fmax(value, b.const_f32(0))


def sigmoid(b: IRBuilder, x: Value) -> Value:
    """1 / (1 + exp(-x))."""
    return b.rcp(b.fadd(b.const_f32(1), exp(b, b.fneg(x))))


def silu(b: IRBuilder, value: Value) -> Value:
    """value * sigmoid(value)."""
    return b.fdiv(value, b.fadd(b.const_f32(1), exp(b, b.fneg(value))))


def gelu(b: IRBuilder, value: Value) -> Value:
    """The approximation by tanh."""
    slope = b.fma(b.fmul(value, value), b.const_f32(GELU_SCALE * GELU_CUBIC), b.const_f32(GELU_SCALE))
    half = b.fmul(value, b.const_f32(0.5))
    return b.fma(half, b.tanh(b.fmul(value, slope)), half)


def softplus(b: IRBuilder, x: Value) -> Value:
    """log(1 + exp(x)). Above `SOFTPLUS_THRESHOLD` it is x itself, so that it cannot overflow."""
    smooth = b.fmul(b.log2(b.fadd(b.const_f32(1), exp(b, x))), b.const_f32(LN2))
    return b.select(b.fcmp("ogt", x, b.const_f32(SOFTPLUS_THRESHOLD)), x, smooth)


# rocKE's kernels import these two names. Its tanh is NaN above about 44, where this one is 1.
_sigmoid_via_exp2 = sigmoid


def _tanh_via_exp2(b: IRBuilder, x: Value) -> Value:
    return b.tanh(x)
