"""Layouts as numbers and as text, for people."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from rocke.helpers.tiling.encoding import Coordinates, WarpDistributionEncoding, forward_map, fragment_length, total


def describe(encoding: WarpDistributionEncoding) -> dict[str, Any]:
    """`num_lanes` counts the threads of all waves, and `num_repeat` the copies of each element."""
    return {
        "num_lanes": total(encoding.thread_digits),
        "num_vector_items": fragment_length(encoding),
        "num_repeat": math.prod(encoding.replication_lengths),
        "matrix_major_size": encoding.shape[0],
        "matrix_minor_size": math.prod(encoding.shape[1:]),
        "hierarchical_lengths": encoding.hierarchical_lengths,
        "replication_lengths": encoding.replication_lengths,
    }


def _commas(parts: Sequence[object]) -> str:
    return ",".join(map(str, parts))


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ([cell.rjust(width) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return [f"{label} | {' '.join(cells)}" for label, *cells in padded]


def render_forward_map(encoding: WarpDistributionEncoding, *, axis_names: Sequence[str] = ("major", "minor")) -> str:
    """A line for each lane, with the coordinates in each of its registers."""
    held = forward_map(encoding)
    registers = range(fragment_length(encoding))
    lanes = range(total(encoding.thread_digits))
    rows = [[str(lane), *(_commas(held[lane, register]) for register in registers)] for lane in lanes]
    heading, *lines = _table([["lane", *(f"r{register}" for register in registers)], *rows])
    return "\n".join([f"(lane, register) -> ({', '.join(axis_names)})", heading, "-" * len(heading), *lines])


def render_inverse_map(encoding: WarpDistributionEncoding, *, axis_names: Sequence[str] = ("major", "minor")) -> str:
    """A line for each row of the tile, with the lowest lane that holds each element, and its register."""
    owners: dict[Coordinates, str] = {}
    for (lane, register), element in forward_map(encoding).items():
        owners.setdefault(element, f"L{lane}r{register}")
    *leading, columns = map(range, encoding.shape)
    rows = [[_commas(row), *(owners[*row, column] for column in columns)] for row in itertools.product(*leading)]
    return "\n".join([f"({', '.join(axis_names)}) -> lane and register", *_table(rows)])
