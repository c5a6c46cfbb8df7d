"""Whether the layouts in each recorded matrix multiply make it compute the product."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rocke.helpers.tiling.soundness import mma_pair_compatible

if TYPE_CHECKING:
    from rocke.helpers.tiling.pipeline import RecordedPipeline


class MmaSoundnessError(RuntimeError):
    pass


def verify_mma_soundness(pipeline: RecordedPipeline) -> int:
    """Returns how many were checked."""
    products = [op for op in pipeline.ops if op.kind == "mma"]
    for op in products:
        assert op.a_enc and op.b_enc and op.a_canon and op.b_canon
        found = mma_pair_compatible(op.a_enc, op.b_enc, a_canon=op.a_canon, b_canon=op.b_canon)
        if found.severity != "ok":
            raise MmaSoundnessError(f"step {op.seq}, {op.note}: {found.message}")
    return len(products)
