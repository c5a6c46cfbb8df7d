"""`IRBuilder`, assembled from one class for each group of methods."""

from rocke.core.builder.barriers import Barriers
from rocke.core.builder.control import Control
from rocke.core.builder.matrix import Matrix


class IRBuilder(Barriers, Control, Matrix):
    """Builds one kernel, op by op. There is no finishing call: `kernel` is the `KernelDef` at any time.

    Each method checks its operands against the op's row at once, and raises `TypeError` or `ValueError`.
    """
