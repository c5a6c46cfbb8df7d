"""The op table: one row for each op, read by the builder, the verifier and both lowerings of both engines."""

from . import arithmetic, barriers, basics, buffers, conversions, global_memory, lds, matrix, vectors
from .kernel import KERNEL_ATTRIBUTES, PARAMETER
from .schema import Row

__all__ = ["GROUPS", "KERNEL_ATTRIBUTES", "OPS", "PARAMETER", "Row"]

GROUPS = (basics, arithmetic, conversions, vectors, global_memory, buffers, lds, barriers, matrix)

OPS: dict[str, Row] = {row.name: row for group in GROUPS for row in group.ROWS}
