"""Write coverage as a tracefile of lcov, which `genhtml` and most CI services read."""

from collections.abc import Iterator
from pathlib import Path, PurePath

from rocke.runtime.measures import FileCoverage, Measures

_STARTS = (b"", b"TN:", b"SF:")


def write(path: Path, measures: Measures) -> None:
    """A source that was given as a string becomes a file in a folder beside it. Raises ValueError."""
    folder = path.absolute().with_name(f"{path.name}.sources")
    try:
        if path.is_file() and path.read_bytes()[:3] not in _STARTS:
            raise ValueError(f"{path} is not an lcov file, and would be written over")
        path.parent.mkdir(parents=True, exist_ok=True)
        records: list[str] = []
        for file, coverage in sorted(measures.coverage.items()):
            source = Path(file).absolute()
            if file in measures.texts:
                folder.mkdir(exist_ok=True)
                source = folder / PurePath(file).name
                source.write_text(measures.texts[file], encoding="utf-8", errors="replace", newline="")
            records += _record(source, coverage)
        path.write_text("".join(f"{line}\n" for line in records), "utf-8", "surrogateescape", newline="\n")
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None


def _record(source: Path, coverage: FileCoverage) -> Iterator[str]:
    lines = coverage.all_lines()
    branches = coverage.all_branches()
    if not lines:
        return
    yield "TN:"
    yield "SF:" + str(source).replace("\n", "?")
    for line, number, ways in branches:
        for way, lanes in enumerate(ways):
            yield f"BRDA:{line},{number},{way},{lanes if any(ways) else '-'}"
    yield f"BRF:{2 * len(branches)}"
    yield f"BRH:{sum(lanes > 0 for branch in branches for lanes in branch.ways)}"
    yield from (f"DA:{line},{lanes}" for line, lanes in lines.items())
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(lanes > 0 for lanes in lines.values())}"
    yield "end_of_record"
