"""The bundled kernel families. Each module reads as an example: a `build`, a `check` against NumPy, and a `Family`."""

from rocke.instances.buffer_copy import BUFFER_COPY
from rocke.instances.elementwise import ELEMENTWISE
from rocke.instances.gemm import GEMM
from rocke.instances.row_reduce import ROW_REDUCE
from rocke.instances.transpose import TRANSPOSE

__all__ = ["BUFFER_COPY", "ELEMENTWISE", "GEMM", "ROW_REDUCE", "TRANSPOSE"]
