"""A workgroup's passes over one row of a window, unrolled. Each thread takes `vec` elements at a time, in turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rocke.core.ir import IRBuilder, Value
from rocke.core.refusal import misfit
from rocke.helpers.elements import weighted_sum
from rocke.helpers.tensor_view import TileWindow


@dataclass(frozen=True)
class RowChunkSweepResult:
    """What `sweep_row_chunks` kept of a row, so that a second pass need not load it again."""

    cached: list[Value]  # the thread's values, chunk after chunk
    chunks_per_thread: int


def _on_row(owner: str, tile: TileWindow, row: Value | None) -> TileWindow:
    if tile.rank != 2:
        raise misfit(owner, "the window's rank", tile.rank, "2")
    return tile if row is None else tile.move_to(row, tile.origin[1])


def _columns(b: IRBuilder, tid: Value, block_size: int, vec: int, elems_per_thread: int) -> Iterator[Value]:
    if vec < 1 or elems_per_thread % vec:
        raise misfit("sweep", "elems_per_thread", elems_per_thread, f"a multiple of vec, which is {vec}")
    return (weighted_sum(b, [tid], [vec], chunk * block_size * vec) for chunk in range(elems_per_thread // vec))


def sweep_row_chunks(
    b: IRBuilder,
    tile: TileWindow,
    *,
    tid: Value,
    block_size: int,
    vec: int,
    elems_per_thread: int,
    row: Value | None = None,
    body: Callable[[Value, list[Value]], object] | None = None,
    cache: bool = False,
) -> RowChunkSweepResult:
    """Load each chunk as f32, and call `body(column, values)`. `row` replaces the row of the window's origin."""
    tile = _on_row("sweep_row_chunks", tile, row)
    cached: list[Value] = []
    for column in _columns(b, tid, block_size, vec, elems_per_thread):
        values = tile.load_vec_as_f32(b, 0, column, n=vec)
        if cache:
            cached += values
        if body is not None:
            body(column, values)
    return RowChunkSweepResult(cached, elems_per_thread // vec)


def pass2_row_chunks(
    b: IRBuilder,
    tile: TileWindow,
    *,
    tid: Value,
    block_size: int,
    vec: int,
    elems_per_thread: int,
    row: Value | None = None,
    body: Callable[[Value, int, list[Value]], Sequence[Value]] | None = None,
    cached_f32: Sequence[Value] = (),
) -> None:
    """Store what `body(column, chunk, values)` returns, where `values` is the chunk's share of the cache, if any."""
    owner = "pass2_row_chunks"
    tile = _on_row(owner, tile, row)
    if body is None:
        raise misfit(owner, "body", None, "a function that gives the values to store")
    if len(cached_f32) not in (0, elems_per_thread):
        raise misfit(owner, "the length of cached_f32", len(cached_f32), f"0 or {elems_per_thread}")
    for chunk, column in enumerate(_columns(b, tid, block_size, vec, elems_per_thread)):
        values = body(column, chunk, list(cached_f32[chunk * vec : (chunk + 1) * vec]))
        if len(values) != vec:
            raise misfit(owner, "the number of values from body", len(values), str(vec))
        tile.store_vec_from_f32(b, 0, column, values=values)
