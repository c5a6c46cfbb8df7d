"""Tiles of tensors as fragments in registers, and matrix multiplies on them. docs/tiling.md is the guide."""

from rocke.helpers.tiling.addresses import emit_positions
from rocke.helpers.tiling.banking import (
    LdsUse,
    by_lanes,
    conflict_free_padding,
    conflict_free_swizzle,
    reading,
    writing,
)
from rocke.helpers.tiling.edges import (
    ReorderPlan,
    TransformPlan,
    classify_transform,
    describe_edge,
    reorder_between,
)
from rocke.helpers.tiling.emit import (
    emit_tensor_coordinates,
    lds_allocation,
    lds_element_span,
    load_fragment,
    store_fragment,
)
from rocke.helpers.tiling.encoding import WarpDistributionEncoding, fragment_length
from rocke.helpers.tiling.fragments import Fragment, fill_fragment, make_fragment, transform_fragment
from rocke.helpers.tiling.mma import TileMma, TileMmaDriver
from rocke.helpers.tiling.plan import TileMmaPlan, Tiling
from rocke.helpers.tiling.reflection import describe, render_forward_map, render_inverse_map
from rocke.helpers.tiling.row_swizzle import RowSwizzle
from rocke.helpers.tiling.scheduling import InstrClass, derive_sched_group_counts
from rocke.helpers.tiling.soundness import (
    Diagnostic,
    derive_c_distribution,
    mma_accumulator_flow_consistent,
    mma_operand_layout_sound,
    mma_pair_compatible,
    mma_pair_k_aligned,
)
from rocke.helpers.tiling.staging import (
    cooperative_load_desc,
    cooperative_load_width,
    lds_read,
    lds_store,
    lds_tile_desc,
)
from rocke.helpers.tiling.styles import CanonicalStyle, InterleavedStyle, LayoutStyle
from rocke.helpers.tiling.tensors import TensorDesc, TensorWindow, check_gemm_shapes, make_tensor_desc, make_window
from rocke.helpers.tiling.tiles import TileDesc, make_tile_desc
from rocke.helpers.tiling.traits import DEFAULT_TRAITS_PATH, MmaTraits, MmaTraitsCatalog, load_mma_traits

__all__ = [
    "DEFAULT_TRAITS_PATH",
    "CanonicalStyle",
    "Diagnostic",
    "Fragment",
    "InstrClass",
    "InterleavedStyle",
    "LayoutStyle",
    "LdsUse",
    "MmaTraits",
    "MmaTraitsCatalog",
    "ReorderPlan",
    "RowSwizzle",
    "TensorDesc",
    "TensorWindow",
    "TileDesc",
    "TileMma",
    "TileMmaDriver",
    "TileMmaPlan",
    "Tiling",
    "TransformPlan",
    "WarpDistributionEncoding",
    "by_lanes",
    "check_gemm_shapes",
    "classify_transform",
    "conflict_free_padding",
    "conflict_free_swizzle",
    "cooperative_load_desc",
    "cooperative_load_width",
    "derive_c_distribution",
    "derive_sched_group_counts",
    "describe",
    "describe_edge",
    "emit_positions",
    "emit_tensor_coordinates",
    "fill_fragment",
    "fragment_length",
    "lds_allocation",
    "lds_element_span",
    "lds_read",
    "lds_store",
    "lds_tile_desc",
    "load_fragment",
    "load_mma_traits",
    "make_fragment",
    "make_tensor_desc",
    "make_tile_desc",
    "make_window",
    "mma_accumulator_flow_consistent",
    "mma_operand_layout_sound",
    "mma_pair_compatible",
    "mma_pair_k_aligned",
    "reading",
    "render_forward_map",
    "render_inverse_map",
    "reorder_between",
    "store_fragment",
    "transform_fragment",
    "writing",
]
