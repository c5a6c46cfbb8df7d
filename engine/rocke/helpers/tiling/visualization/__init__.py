"""Layouts and recorded pipelines as text and as pictures. Only drawing needs matplotlib."""

from rocke.helpers.tiling.reflection import describe, render_forward_map, render_inverse_map
from rocke.helpers.tiling.visualization.canvas import ACCENTS, NACC, accent_tint
from rocke.helpers.tiling.visualization.diagram import block_diagram
from rocke.helpers.tiling.visualization.layout_render import (
    FlowStage,
    LdsBankView,
    LogicalTileComponent,
    MmaTee,
    Pipeline,
    RegisterFileComponent,
    render_coalescing,
    render_views,
)
from rocke.helpers.tiling.visualization.maps import classify_epilogue, coop_forward_map, field_inputs, lds_inputs

__all__ = [
    "ACCENTS",
    "NACC",
    "FlowStage",
    "LdsBankView",
    "LogicalTileComponent",
    "MmaTee",
    "Pipeline",
    "RegisterFileComponent",
    "accent_tint",
    "block_diagram",
    "classify_epilogue",
    "coop_forward_map",
    "describe",
    "field_inputs",
    "lds_inputs",
    "render_coalescing",
    "render_forward_map",
    "render_inverse_map",
    "render_views",
]
