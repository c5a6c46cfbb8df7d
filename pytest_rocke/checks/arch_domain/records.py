"""A baseline as a file: rocKE's JSON, with one line for each cell so that a diff shows just what changed."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from rocke.core.arch import domain

Document = dict[str, Any]

BY_KEY = ("keys", "canonical", "probe_operands")
METHOD = ("flavor", "generator", "probe_cflags", "probe_timeout_s")
_SPREAD_LEVELS = {"keys": 2}  # of the other parts, one level is spread over lines


def read(path: Path) -> Document:
    """Raises ValueError for a file that is no baseline at all; `faults` looks closer."""
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_unambiguous)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    schema = document.get("schema") if isinstance(document, dict) else None
    if schema != domain.SCHEMA:
        raise ValueError(f"the schema of {path} is {schema!r}, but must be {domain.SCHEMA!r}")
    return dict(document) | {part: document.get(part, {}) for part in ("canonical", "probe_operands")}


def _unambiguous(pairs: list[tuple[str, Any]]) -> Document:
    """A merge can leave both versions of a line, and the last would win in silence."""
    if len(found := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"{name!r} is given twice in one map")
    return found


def write(path: Path, document: Document) -> None:
    parts = (f' "{name}": {_spread(part, _SPREAD_LEVELS.get(name, 1), " ")}' for name, part in document.items())
    draft = path.with_name(f"{path.name}.draft")
    try:
        draft.write_bytes(("{\n" + ",\n".join(parts) + "\n}\n").encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _spread(value: Any, levels: int, indent: str) -> str:
    if not (levels and value and isinstance(value, dict)):
        return json.dumps(value)
    lines = (f"{indent} {json.dumps(name)}: {_spread(item, levels - 1, f'{indent} ')}" for name, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def narrowed(document: Document, keys: Collection[str], arches: Collection[str]) -> Document:
    return document | {
        "toolchain": document["toolchain"] | {"arches": list(arches)},
        "processors": {arch: document["processors"][arch] for arch in arches},
        "keys": {key: {arch: document["keys"][key][arch] for arch in arches} for key in keys},
    }


def faults(document: Document) -> Iterator[str]:
    """What makes a record malformed. Once there is none, every field can be read without a check."""
    if lacking := [part for part in ("toolchain", "processors", *BY_KEY) if not isinstance(document.get(part), dict)]:
        yield from (f"there is no map of {part}" for part in lacking)
        return
    toolchain = document["toolchain"]
    if not _is_text(toolchain.get("clang")):
        yield "toolchain.clang, the compiler's identity, is missing"
    yield from (f"toolchain.{field} is missing" for field in METHOD if field not in toolchain)
    arches = toolchain.get("arches")
    if not (isinstance(arches, list) and arches and all(map(_is_text, arches))):
        yield "toolchain.arches lists no targets"
        return
    for arch in arches:
        record = document["processors"].get(arch)
        if not (isinstance(record, dict) and isinstance(record.get("accepted"), bool)):
            yield f"processors does not say whether {arch} is accepted"
    for key, cells in document["keys"].items():
        for arch in arches:
            if fault := _cell_fault(cells.get(arch) if isinstance(cells, dict) else None, toolchain.get("flavor")):
                yield f"{key} on {arch} {fault}"


def _cell_fault(record: Any, flavor: str | None) -> str | None:
    if not isinstance(record, dict):
        return "has no cell"
    cell = domain.Cell.of(record)
    if cell.status not in domain.STATUSES:
        return f"has the unknown status {cell.status!r}"
    if cell.verified_on != flavor:
        return f"has verified_on {cell.verified_on!r}, not {flavor!r}" if cell.verified_on else "has no verified_on"
    if cell.status != domain.STATUS_OK and not _is_text(cell.evidence):
        return f"is {cell.status}, with no evidence"
    if cell.probe_imm is not None and (cell.status != domain.STATUS_OK or type(cell.probe_imm) is not int):
        return f"is {cell.status} with probe_imm {cell.probe_imm!r}, which must be an integer on an ok cell"
    return None


def probe_errors(document: Document) -> Iterator[str]:
    for key, cells in document["keys"].items():
        for arch in document["toolchain"]["arches"]:
            if cells[arch]["status"] == domain.STATUS_PROBE_ERROR:
                yield f"{key} on {arch} is a probe_error: {cells[arch]['evidence']}"
            elif cells[arch]["status"] == domain.STATUS_OK and not document["processors"][arch]["accepted"]:
                yield f"{key} on {arch} is ok, but the processor is not accepted"


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
