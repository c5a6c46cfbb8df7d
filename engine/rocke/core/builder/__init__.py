"""`IRBuilder`, assembled from one class for each group of methods."""

from rocke.core.builder.atomics import Atomics
from rocke.core.builder.barriers import Barriers
from rocke.core.builder.checks import Checks
from rocke.core.builder.copies import Copies
from rocke.core.builder.gfx1250 import Gfx1250
from rocke.core.builder.matrix import Matrix
from rocke.core.builder.scheduling import Scheduling
from rocke.core.builder.tensor_descriptor import TensorDescriptor


class IRBuilder(Barriers, TensorDescriptor, Scheduling, Gfx1250, Checks, Atomics, Copies, Matrix):
    """Builds one kernel, op by op. There is no finishing call: `kernel` is the `KernelDef` at any time.

    Each method checks its operands against the op's entry at once, and raises `TypeError` or `ValueError`.
    """
