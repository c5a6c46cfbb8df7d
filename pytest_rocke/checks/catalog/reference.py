"""Proof 1: the catalog's lane maps are those of the reference files, or have the digests taken from those files."""

import functools
import gzip
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from rocke.data import matrix
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import LaneMap, Operand
from rocke.data.targets import TARGETS

VARIABLE = "ROCKE_LANE_MAPS"
DIGESTS = Path(__file__).with_name("lane_map_digests.json")
DIGESTS_VERSION = 1

_INHERITED = {"inherited": "calculator"}

Maps = Mapping[Operand, list[LaneMap]]  # one map for each value of the operand's selector


class Instruction(NamedTuple):
    """What both a reference file and the catalog say about one instruction."""

    facts: tuple[Any, ...]
    maps: Maps


def from_catalog(row: MatrixRow) -> Instruction:
    dtypes = [row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype]
    operands: tuple[Operand, ...] = ("a", "b", "c", "d", *row.extras)
    maps = {name: [row.lane_map(name, selector) for selector in range(row.sets(name))] for name in operands}
    return Instruction((*row.dims[:4], *dtypes, row.operand_signedness, row.layout_source), maps)


def missing_reason() -> str | None:
    folder = os.environ.get(VARIABLE)
    return None if folder else f"{VARIABLE} does not name the folder of reference lane maps"


def from_files(isa: str) -> dict[str, Instruction]:
    """The reference file of one ISA, by op id."""
    return _read(Path(os.environ[VARIABLE], f"{isa}.json.gz"))


@functools.lru_cache(maxsize=1)
def _read(path: Path) -> dict[str, Instruction]:
    try:
        records = json.loads(gzip.decompress(path.read_bytes()))["instructions"]
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise ValueError(f"{path}, in {VARIABLE}, is not a file of lane maps: {error}") from None
    found = {}
    for record in records:
        operands = record["operands"]
        dtypes = [operands[name]["dtype"] for name in "ABCD"]
        facts = [record[key] for key in ("m", "n", "k", "blocks")]
        source = _INHERITED.get(record["status"], record["status"])
        maps = {_operand(name): _maps(operand) for name, operand in operands.items()}
        by_formats = record["mnemonic"].endswith("f8f6f4")
        for op_id in [f"{record['mnemonic'][2:]}_{dtypes[0]}_{dtypes[1]}"] if by_formats else record["builtins"]:
            found[op_id] = Instruction((*facts, *dtypes, record["signedness"], source), maps)
    return found


def _operand(name: str) -> Operand:
    """`scale_A` is our `a_scale`."""
    return cast(Operand, "_".join(reversed(name.lower().split("_"))))


def _maps(operand: dict[str, Any]) -> list[LaneMap]:
    listed = operand.get("map_by_set") or [operand[key] for key in ("map", "map_opsel1") if key in operand]
    return [[[element and tuple(element) for element in lane] for lane in each] for each in listed]


def rows_of(isa: str) -> list[MatrixRow]:
    target = next(target.name for target in TARGETS.values() if target.isa == isa)
    return [row for row in matrix.CATALOG if row.supports(target)]


def differences(isa: str) -> Iterator[str]:
    """Entry for entry; the first difference of each map."""
    reference = from_files(isa)
    rows = {row.op_id: row for row in rows_of(isa)}
    for op_id in sorted(reference.keys() ^ rows.keys()):
        yield f"{op_id}: only the {'catalog' if op_id in rows else 'reference file'} has it on {isa}"
    for op_id in sorted(reference.keys() & rows.keys()):
        ours = from_catalog(rows[op_id])
        theirs = reference[op_id]
        if ours.facts != theirs.facts:
            yield f"{op_id}: the catalog has {ours.facts}, and the reference file {theirs.facts}"
        for operand in dict.fromkeys([*ours.maps, *theirs.maps]):
            if ours.maps.get(operand) != theirs.maps.get(operand):
                mine, other = (_entries(side.maps.get(operand, [])) for side in (ours, theirs))
                place = min(place for place in mine | other if mine.get(place, 0) != other.get(place, 0))
                found, needed = (entries.get(place, "no such slot") for entries in (mine, other))
                where = "set {}, lane {}, slot {}".format(*place)
                yield f"{op_id}: {operand}, {where}: the catalog has {found}, and the reference file {needed}"


def _entries(maps: list[LaneMap]) -> dict[tuple[int, int, int], object]:
    return {
        (selector, lane, slot): element
        for selector, lanes in enumerate(maps)
        for lane, slots in enumerate(lanes)
        for slot, element in enumerate(slots)
    }


def digests(instruction: Instruction) -> dict[str, str]:
    parts = [("facts", instruction.facts), *instruction.maps.items()]
    return {name: hashlib.sha256(json.dumps(part).encode()).hexdigest()[:12] for name, part in parts}


@functools.cache
def committed_digests() -> dict[str, dict[str, str]]:
    document = json.loads(DIGESTS.read_bytes())
    if document["version"] != DIGESTS_VERSION:
        raise ValueError(f"{DIGESTS} has version {document['version']}, but must have {DIGESTS_VERSION}")
    return dict(document["rows"])


@functools.cache
def changed_maps(row: MatrixRow) -> list[str]:
    """The parts of an instruction that do not have the committed digest."""
    ours = digests(from_catalog(row))
    committed = committed_digests().get(row.op_id, {})
    return [name for name in ours | committed if ours.get(name) != committed.get(name)]


def changed_digests(isa: str) -> Iterator[str]:
    yield from (f"{row.op_id}: {', '.join(parts)}" for row in rows_of(isa) if (parts := changed_maps(row)))
    yield from (f"{op_id}: the catalog lacks it" for op_id in committed_digests() if op_id not in matrix.ROWS_BY_ID)


def digests_json() -> str:
    """The text of the committed digests, from the reference files alone."""
    isas = dict.fromkeys(target.isa for target in TARGETS.values())
    rows = {op_id: digests(instruction) for isa in isas for op_id, instruction in from_files(isa).items()}
    lines = ",\n".join(f'"{op_id}": {json.dumps(parts)}' for op_id, parts in sorted(rows.items()))
    return f'{{"version": {DIGESTS_VERSION}, "rows": {{\n{lines}\n}}}}\n'
