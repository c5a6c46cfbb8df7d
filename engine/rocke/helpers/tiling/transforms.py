"""rocKE's import path for changing a fragment's layout, and for comparing layouts."""

from rocke.helpers.tiling.edges import (
    ReorderPlan,
    Tier,
    TransformPlan,
    classify_transform,
    describe_edge,
    reorder_between,
    sources_of,
)
from rocke.helpers.tiling.fragments import transform_fragment
from rocke.helpers.tiling.soundness import (
    Diagnostic,
    derive_c_distribution,
    mma_accumulator_flow_consistent,
    mma_operand_layout_sound,
    mma_pair_compatible,
    mma_pair_k_aligned,
)

__all__ = [
    "Diagnostic",
    "ReorderPlan",
    "Tier",
    "TransformPlan",
    "classify_transform",
    "derive_c_distribution",
    "describe_edge",
    "mma_accumulator_flow_consistent",
    "mma_operand_layout_sound",
    "mma_pair_compatible",
    "mma_pair_k_aligned",
    "reorder_between",
    "sources_of",
    "transform_fragment",
]
