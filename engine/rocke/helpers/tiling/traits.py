"""The matrix catalog under the names of rocKE's tiling layer, and the record of what the engines can issue."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from rocke.core.refusal import choose, misfit, quoted
from rocke.core.types import Type, is_known
from rocke.data import matrix
from rocke.data.dtypes import DTYPES
from rocke.data.matrix import SCHEMA_VERSION, Dims, LayoutParams, MatrixRow, Scale
from rocke.data.matrix.loader import load
from rocke.data.matrix.schema import Operand
from rocke.data.targets import TARGETS

MmaTraits = MatrixRow
DEFAULT_TRAITS_PATH = Path(matrix.__file__).with_name("rows.py")
COVERAGE_PATH = Path(__file__).with_name("backend_coverage.json")
COVERAGE_VERSION = 1
COVERAGE_CLASSES = (
    *("issuable", "no_backend_op", "other_instruction"),
    *("multi_block", "operand_form_words_only", "lane_map_differs"),
)

_OPERANDS: tuple[Operand, ...] = ("a", "b", "c", "d")
_TEXT_LAYOUTS = ("a_layout", "b_layout", "c_d_layout", "index_layout")
_RECORDS: dict[str, Any] = {"dims": Dims, "layout_params": LayoutParams, "scale": Scale}


class MmaTraitsCatalog:
    """The matrix instructions of all targets, as `load_mma_traits` gives them."""

    def __init__(self, rows: Iterable[MmaTraits]) -> None:
        self._by_any_id = load(rows)
        self.by_op_id: Mapping[str, MmaTraits] = MappingProxyType({row.op_id: row for row in self._by_any_id.values()})

    def __iter__(self) -> Iterator[MmaTraits]:
        return iter(self.by_op_id.values())

    def __len__(self) -> int:
        return len(self.by_op_id)

    def get(self, op_id: str) -> MmaTraits:
        """An instruction by its own op id or by that of rocKE's builder."""
        if op_id in self._by_any_id:
            return self._by_any_id[op_id]
        import difflib

        nearest = " or ".join(difflib.get_close_matches(str(op_id), self.by_op_id, cutoff=0))
        raise ValueError(f"the matrix catalog has no op_id {quoted(op_id)}; the nearest are {nearest}")

    def select(
        self,
        *,
        target: str,
        a: Type,
        b: Type,
        c: Type,
        m: int,
        n: int,
        k: int,
        d: Type | None = None,
        family: str = "dense",
        scale_block_k: int | None = None,
    ) -> MmaTraits:
        """The selectable instruction with this key. `d` defaults to `c`; `scale_block_k` chooses among two."""
        choose("target", target, TARGETS)
        choose("family", family, ("dense", "sparse", "scaled"))
        dtypes = [_canonical(name, t) for name, t in (("a", a), ("b", b), ("c", c), ("d", d or c))]
        offered = [row for row in self if row.supports(target) and row.family == family]
        typed = [row for row in offered if all(map(row.takes, _OPERANDS, dtypes))]
        fitting = [
            row
            for row in typed
            if row.dims[:3] == (m, n, k) and scale_block_k in (None, row.scale and row.scale.block_k)
        ]
        found = [row for row in fitting if row.auto_select]
        if len(found) == 1:
            return found[0]

        wanted = f"{family} {m}x{n}x{k} instruction for {_dtypes(*dtypes)}"
        if found:
            raise ValueError(f"{target} has more than one {wanted}; choose with scale_block_k: {_listed(found)}")
        wanted += f" with scale_block_k={scale_block_k}" if scale_block_k else ""
        if fitting:
            row = fitting[0]
            reason = "its layout is disputed" if row.layout_source == "disputed" else "auto_select is false"
            raise ValueError(f"{target} has no selectable {wanted}; ask for {row.op_id} by name, as {reason}")
        has = _listed([row for row in typed if row.auto_select] or [row for row in offered if row.auto_select])
        raise ValueError(f"{target} has no {wanted}; it has {has or f'no selectable {family} instruction'}")

    def to_json(self) -> str:
        """The text that `load_mma_traits` reads, one instruction to a line."""
        records = (
            {
                **{
                    key: value._asdict() if value and key in _RECORDS else value for key, value in row._asdict().items()
                },
                **{key: getattr(row, key) for key in _TEXT_LAYOUTS},
            }
            for row in self
        )
        lines = ",\n".join(map(json.dumps, records))
        return f'{{"schema_version": {SCHEMA_VERSION}, "operations": [\n{lines}\n]}}\n'


def _canonical(name: str, t: Type) -> str:
    if type(t) is not Type or not is_known(t):
        raise misfit("select", name, quoted(t), "an IR type such as F16", error="wrong_type")
    return DTYPES[t.name].canonical


def _dtypes(a: str, b: str, c: str, d: str) -> str:
    return f"{a} x {b} + {c} -> {d}"


def _listed(rows: Iterable[MmaTraits]) -> str:
    shapes: dict[str, list[str]] = {}
    for row in rows:
        shape = f"{row.m}x{row.n}x{row.k}" + (f" (scale_block_k={row.scale.block_k})" if row.scale else "")
        shapes.setdefault(_dtypes(row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype), []).append(shape)
    return "; ".join(f"{dtypes}: {', '.join(found)}" for dtypes, found in shapes.items())


def load_mma_traits(path: str | os.PathLike[str] = DEFAULT_TRAITS_PATH) -> MmaTraitsCatalog:
    """The bundled catalog, or one in the form that `MmaTraitsCatalog.to_json` writes."""
    if Path(path) == DEFAULT_TRAITS_PATH:
        return _bundled()
    records = _read(path, "schema_version", SCHEMA_VERSION, "operations", list)
    return MmaTraitsCatalog(_row(record, number) for number, record in enumerate(records, 1))


@functools.cache
def _bundled() -> MmaTraitsCatalog:
    return MmaTraitsCatalog(matrix.CATALOG)


def _read(path: str | os.PathLike[str], version_key: str, version: int, key: str, kind: type) -> Any:
    try:
        document = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get(version_key) != version or type(document.get(key)) is not kind:
        raise ValueError(f'{path} must hold "{version_key}": {version} and "{key}"')
    return document[key]


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _row(record: Any, number: int) -> MmaTraits:
    name = record.get("op_id", number) if isinstance(record, dict) else number
    try:
        fields = {key: value for key, value in _frozen(record).items() if key not in _TEXT_LAYOUTS}
        row = MatrixRow(**fields | {key: kind(**fields[key]) for key, kind in _RECORDS.items() if fields.get(key)})
        load([row])  # a field of the wrong type fails here, where the instruction can still be named
    except (TypeError, AttributeError) as error:
        raise ValueError(f"matrix catalog row {name}: {str(error).replace('.__new__()', '')}") from None
    return row


class CoverageEntry(NamedTuple):
    op_id: str
    target: str
    status: str  # one of COVERAGE_CLASSES

    @property
    def issuable(self) -> bool:
        return self.status == "issuable"

    @property
    def operand_dtypes(self) -> tuple[str, ...]:
        """Those of A, B, C and D."""
        return tuple(map(_bundled().get(self.op_id).dtype, _OPERANDS))


Coverage = Mapping[tuple[str, str], CoverageEntry]


class BackendCoverage(dict[tuple[str, str], CoverageEntry]):
    @property
    def entries(self) -> dict[tuple[str, str], tuple[CoverageEntry, ...]]:
        """rocKE's view, which has an entry for each set of dtypes. Here every such set has an op id of its own."""
        return {key: (entry,) for key, entry in self.items()}


def load_backend_coverage(path: str | os.PathLike[str] = COVERAGE_PATH) -> BackendCoverage:
    """The class of each (op id, target). The file lists the targets of each instruction by class."""
    entries = {
        (op_id, target): CoverageEntry(op_id, target, choose(f"class of {op_id}", status, COVERAGE_CLASSES))
        for op_id, classes in _read(path, "version", COVERAGE_VERSION, "rows", dict).items()
        for status, targets in classes.items()
        for target in targets
    }
    return BackendCoverage(entries)


@functools.cache
def committed_backend_coverage() -> Coverage:
    """The record that `rocke catalog` measures afresh."""
    return MappingProxyType(load_backend_coverage())


def coverage_json(coverage: Coverage) -> str:
    rows: dict[str, dict[str, list[str]]] = {}
    for entry in coverage.values():
        rows.setdefault(entry.op_id, {}).setdefault(entry.status, []).append(entry.target)
    lines = ",\n".join(f'"{op_id}": {json.dumps(classes)}' for op_id, classes in sorted(rows.items()))
    return f'{{"version": {COVERAGE_VERSION}, "rows": {{\n{lines}\n}}}}\n'
