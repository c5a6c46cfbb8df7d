"""Activation functions, each as IR on an f32 and in NumPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocke import IRBuilder, Value
from rocke.helpers.activations import GELU_CUBIC as GELU_CUBIC
from rocke.helpers.activations import GELU_SCALE as GELU_SCALE
from rocke.helpers.activations import LOG2E
from rocke.helpers.activations import exp as exp
from rocke.helpers.activations import gelu as gelu
from rocke.helpers.activations import relu as relu
from rocke.helpers.activations import silu as silu
from rocke.instances.parts.data import Array

LOG2_E = LOG2E  # the hardware has exp2, so kernels fold this into a scale


class Activation(NamedTuple):
    emit: Callable[[IRBuilder, Value], Value]
    reference: Callable[[Array], Array]


ACTIVATIONS = {
    "relu": Activation(relu, lambda x: np.maximum(x, 0)),
    "silu": Activation(silu, lambda x: x / (1 + np.exp(-x))),
    "gelu": Activation(gelu, lambda x: x / 2 * (1 + np.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))),
}
