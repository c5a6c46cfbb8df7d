"""The matrix catalog: every MFMA and WMMA variant that the engines can issue, with its register layout."""

from typing import Any

from .schema import ARGUMENTS, SCHEMA_VERSION, Dims, LayoutParams, MatrixRow, Scale

__all__ = ["ARGUMENTS", "CATALOG", "ROWS_BY_ID", "SCHEMA_VERSION", "Dims", "LayoutParams", "MatrixRow", "Scale"]

# These two are built on first use, so code that `import rocke` loads reads them as `matrix.CATALOG`.
CATALOG: tuple[MatrixRow, ...]
ROWS_BY_ID: dict[str, MatrixRow]  # by rocKE's op ids too


def __getattr__(name: str) -> Any:
    if name not in ("CATALOG", "ROWS_BY_ID"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import rows

    return getattr(rows, name)
