"""Read and write rocKE's goldens, tables of SHA-256 digests, for suites that keep them.

New suites are better served by the plugin's `golden` fixture, which can show what changed.
"""

import argparse
import hashlib
import json
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocke.core.backend import get_engine
from rocke.core.refusal import choose
from rocke.data.flavors import FLAVORS

GOLDEN_SCHEMA = "ck.dsl.ir_golden_sha256/v2"
GOLDEN_FLAVORS = tuple(FLAVORS)

GoldenCase = Mapping[str, Any]  # case_id, family, arch, and build, which takes no argument and gives a kernel
Section = dict[str, dict[str, dict[str, Any]]]  # one flavor: "cases" and "expected_failures", each by case id
Document = dict[str, Any]
Run = Callable[[str], Section]

_COMPARED = {"cases": ("sha256",), "expected_failures": ("type", "message")}


def ir_sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def lower_golden_case(case: GoldenCase, flavor: str) -> tuple[dict[str, Any], str]:
    """A case's record and its text, always from the Python engine and with no source locations."""
    kernel = case["build"]()
    text = get_engine("python").lower_llvm(kernel, arch=case["arch"], flavor=flavor, locations=False)
    described = {"status": "ok", "family": case["family"], "arch": case["arch"], "kernel_name": kernel.name}
    return described | {"sha256": ir_sha256(text), "bytes": len(text.encode())}, text


def run_golden_cases(
    cases: Iterable[GoldenCase],
    flavor: str,
    *,
    lower: Callable[[GoldenCase, str], tuple[dict[str, Any], str]] = lower_golden_case,
    shards: Collection[str] | None = None,
    ir_dir: str | Path | None = None,
    ir_name: Callable[[str], str] | None = None,
) -> Section:
    """Lower the cases at one flavor. As in rocKE, any exception is recorded as an expected failure."""
    choose("flavor", flavor, FLAVORS)
    section = _empty()
    for case in cases:
        case_id = case["case_id"]
        if any(case_id in table for table in section.values()):
            raise ValueError(f"two cases have the id {case_id!r}")
        if shards is not None and _shard_of(case_id) not in shards:
            continue
        try:
            section["cases"][case_id], text = lower(case, flavor)
        except Exception as error:
            section["expected_failures"][case_id] = {"type": type(error).__name__, "message": str(error)}
            continue
        if ir_dir is not None:
            _replace(Path(ir_dir, ir_name(case_id) if ir_name else f"{quote(case_id, safe='')}.ll"), text)
    return section


def golden_document(run: Run) -> Document:
    return _document({flavor: run(flavor) for flavor in GOLDEN_FLAVORS})


def write_golden_shards(golden_dir: str | Path, doc: Document, shards: Collection[str] | None = None) -> list[Path]:
    """Write one whole document for each first segment of a case id, or only those of `shards`. None is deleted."""
    parts: dict[str, dict[str, Section]] = {}
    for flavor, section in doc["flavors"].items():
        for table in _COMPARED:
            for case_id, record in section.get(table, {}).items():
                part = parts.setdefault(_shard_of(case_id), {each: _empty() for each in doc["flavors"]})
                part[flavor][table][case_id] = record
    if unknown := sorted(set(shards or ()) - parts.keys()):
        raise ValueError(f"no case belongs to the shard {unknown[0]!r}; the shards are {', '.join(sorted(parts))}")
    paths = {
        name: Path(golden_dir, f"{quote(name, safe='')}.json") for name in sorted(parts if shards is None else shards)
    }
    for name, path in paths.items():
        _replace(path, json.dumps(_document(parts[name]), indent=2, sort_keys=True) + "\n")
    return list(paths.values())


def load_golden(path: str | Path) -> Document:
    """One file, or a folder of shards as one document."""
    files = sorted(Path(path).glob("*.json")) if Path(path).is_dir() else [Path(path)]
    if not files:
        raise FileNotFoundError(f"{path} holds no golden shard")
    flavors: dict[str, Section] = {}
    for file in files:
        for flavor, section in _read(file).items():
            for table, records in flavors.setdefault(flavor, _empty()).items():
                if twice := records.keys() & section[table].keys():
                    raise ValueError(f"{file}: another shard also holds {min(twice)!r}")
                records.update(section[table])
    return _document(flavors)


def compare(base: Section, cur: Section) -> list[str]:
    """One line for each drift between two sections; none if they agree."""
    drift = []
    for table, fields in _COMPARED.items():
        before, after = base.get(table, {}), cur.get(table, {})
        for case_id in sorted(before.keys() | after.keys()):
            if case_id not in before or case_id not in after:
                drift.append(f"{case_id}: {'new in' if case_id in after else 'gone from'} {table}")
            else:
                pairs = ((field, before[case_id].get(field), after[case_id].get(field)) for field in fields)
                drift += [f"{case_id}: {field} was {old!r}, and is {new!r}" for field, old, new in pairs if old != new]
    return drift


def check_golden_flavors(golden_path: str | Path) -> list[str]:
    """Drift between the flavors that a golden holds and those that exist."""
    return _flavor_drift(load_golden(golden_path)["flavors"])


def check_golden(golden_path: str | Path, run: Run, flavor: str | None = None) -> list[str]:
    """The drift at one flavor, or at all of them, whatever the host's. Comparing nothing counts as drift."""
    stored = load_golden(golden_path)["flavors"]
    drift = _flavor_drift(stored)
    for each in GOLDEN_FLAVORS if flavor is None else [choose("flavor", flavor, FLAVORS)]:
        if each in stored:
            current = run(each)
            lines = compare(stored[each], current) or ([] if any(current.values()) else ["no case was compared"])
            drift += [f"[{each}] {line}" for line in lines]
    return drift


def golden_main(run: Callable[..., Section], argv: Sequence[str] | None = None, *, description: str = "") -> int:
    """A command line around `run(flavor, shards=None, ir_dir=None)`. Drift gives 1, and wrong use 2."""
    parser = argparse.ArgumentParser(description=description or "Write or check digests of lowered LLVM text.")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--write", metavar="DIR", help="write the shards, at every flavor")
    action.add_argument("--check", metavar="PATH", help="compare with a file, or a folder of shards")
    parser.add_argument("--only", metavar="A,B", help="with --write: only these shards")
    parser.add_argument("--flavor", choices=GOLDEN_FLAVORS, help="with --check: only this flavor")
    parser.add_argument("--ir-dir", metavar="DIR", help="also keep the texts, in a folder for each flavor")
    options = parser.parse_args(argv)
    if (options.only and options.check) or (options.flavor and options.write):
        parser.error("--only goes with --write, and --flavor with --check")
    shards = options.only.replace(",", " ").split() if options.only else None

    def run_flavor(flavor: str) -> Section:
        keywords = {"shards": shards, "ir_dir": options.ir_dir and Path(options.ir_dir, flavor)}
        return run(flavor, **{name: value for name, value in keywords.items() if value})

    try:
        if options.write:
            print(f"wrote {len(write_golden_shards(options.write, golden_document(run_flavor), shards))} shards")
            return 0
        drift = check_golden(options.check, run_flavor, options.flavor)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    print("\n".join(drift) or "no drift")
    return 1 if drift else 0


def _empty() -> Section:
    return {table: {} for table in _COMPARED}


def _document(flavors: dict[str, Section]) -> Document:
    return {"schema": GOLDEN_SCHEMA, "aliases": {}, "flavors": flavors}


def _shard_of(case_id: str) -> str:
    return case_id.partition("/")[0]


def _flavor_drift(stored: Collection[str]) -> list[str]:
    absent = [f"[{flavor}] is missing from the golden" for flavor in GOLDEN_FLAVORS if flavor not in stored]
    return absent + [f"[{flavor}] is in the golden, but is no flavor" for flavor in stored if flavor not in FLAVORS]


def _read(file: Path) -> dict[str, Section]:
    data = file.read_bytes()
    try:
        document = json.loads(data)
    except ValueError as error:
        problem = "has conflict markers from a merge" if b"<<<<<<< " in data else f"is not whole JSON ({error})"
        raise ValueError(f"{file} {problem}") from None
    schema = document.get("schema") if isinstance(document, dict) else None
    if schema != GOLDEN_SCHEMA:
        raise ValueError(f"{file} has the schema {schema!r}, and only {GOLDEN_SCHEMA!r} can be read")
    try:
        sections = document["flavors"]
        # An alias is a flavor for which another's section stands.
        aliased = {flavor: sections[other] for flavor, other in document.get("aliases", {}).items()}
        return {
            flavor: {table: {key: {**each} for key, each in section.get(table, {}).items()} for table in _COMPARED}
            for flavor, section in (aliased | sections).items()
        }
    except (KeyError, AttributeError, TypeError):
        raise ValueError(f"{file} does not have the shape of {GOLDEN_SCHEMA}") from None


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode())
    partial.replace(path)
