"""rocKE's import path for making a tile's layout."""

from rocke.helpers.tiling.tiles import make_tile_desc

__all__ = ["make_tile_desc"]
