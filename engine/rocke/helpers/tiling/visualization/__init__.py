"""Layouts as text."""

from rocke.helpers.tiling.reflection import describe, render_forward_map, render_inverse_map

__all__ = ["describe", "render_forward_map", "render_inverse_map"]
