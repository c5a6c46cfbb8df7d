"""The op table: one entry for each op, read by the builder, the verifier and both lowerings of both engines."""

from . import (
    arithmetic,
    atomics,
    barriers,
    basics,
    buffers,
    conversions,
    copies,
    cross_lane,
    gfx1250,
    global_memory,
    lds,
    matrix,
    scheduling,
    vectors,
)
from .kernel import KERNEL_ATTRIBUTES, PARAMETER
from .schema import Row

__all__ = ["GROUPS", "KERNEL_ATTRIBUTES", "OPS", "PARAMETER", "Row"]

GROUPS = (
    basics,
    arithmetic,
    conversions,
    vectors,
    global_memory,
    buffers,
    lds,
    copies,
    atomics,
    cross_lane,
    barriers,
    scheduling,
    gfx1250,
    matrix,
)

OPS: dict[str, Row] = {row.name: row for group in GROUPS for row in group.ROWS}
