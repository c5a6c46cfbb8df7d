"""The matrix catalog: every MFMA and WMMA variant that the engines can issue, with its register layout."""

from .rows import CATALOG, ROWS_BY_ID
from .schema import ARGUMENTS, SCHEMA_VERSION, Dims, LayoutParams, MatrixRow, Scale

__all__ = ["ARGUMENTS", "CATALOG", "ROWS_BY_ID", "SCHEMA_VERSION", "Dims", "LayoutParams", "MatrixRow", "Scale"]
