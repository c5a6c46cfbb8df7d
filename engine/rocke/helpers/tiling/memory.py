"""rocKE's import path for staging tiles through LDS."""

from rocke.helpers.tiling.staging import (
    cooperative_load_desc,
    cooperative_load_width,
    lds_read,
    lds_store,
    lds_tile_desc,
)

__all__ = ["cooperative_load_desc", "cooperative_load_width", "lds_read", "lds_store", "lds_tile_desc"]
