"""A team of threads to each row of a matrix: `Row` in the kernel, and `Shape` in its check.

`threads` is the size of the workgroup that takes a row, or "wave" for short rows, of which a workgroup takes several.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from rocke import IRBuilder, Value
from rocke.data.targets import TARGETS
from rocke.instances.common import Run, blocks, linear, random, size, split
from rocke.instances.parts.access import Span, Sweep, advance
from rocke.instances.parts.data import JUNK, Array, ragged_count
from rocke.instances.parts.teams import Team
from rocke.unwritten import empty

Threads = int | Literal["wave"]
BLOCK_OF_WAVES = 256


def _team_and_block(arch: str, threads: Threads) -> tuple[int, int]:
    return (TARGETS[arch].wave_size, BLOCK_OF_WAVES) if threads == "wave" else (threads, threads)


class Row:
    """This declares the last three parameters: rows, columns, and the pitch, which keeps every row aligned."""

    def __init__(self, b: IRBuilder, arch: str, threads: Threads, lanes: int) -> None:
        rows = size(b, "rows")
        self.columns = size(b, "columns")
        self.pitch = size(b, "pitch", multiple_of=lanes)
        team, block = _team_and_block(arch, threads)
        b.kernel.attrs["workgroup_size"] = block
        self.index = b.block_id_x()
        rank = b.thread_id_x()
        if team < block:
            wave, rank = split(b, rank, team)
            self.index = linear(b, self.index, block // team, wave)
            with b.scf_if(b.cmp_ge(self.index, rows)):
                b.ret()
        self.b = b
        self.lanes = lanes
        self.start = b.mul(self.index, self.pitch)
        self.team = Team(b, arch, team, rank)

    def of(self, *matrices: Value) -> list[Value]:
        return [advance(self.b, matrix, self.start) for matrix in matrices]

    def sweep(self) -> Sweep:
        return Sweep(self.b, self.team.rank, self.b.const_i32(self.team.threads), self.columns, self.lanes)

    def mean(self, sweep: Sweep, term: Callable[[Span], Value]) -> Value:
        """The sum of `term` over the row's spans, divided by its length, for every thread."""
        b = self.b
        [own] = sweep.fold(lambda span, total: [b.fadd(total, term(span))], b.const_f32(0))
        return b.fdiv(self.team.reduce(IRBuilder.fadd, own), b.sitofp_f32(self.columns))


class Shape(NamedTuple):
    rows: int
    columns: int
    pitch: int
    team: int
    block: int

    def random(self, dtype: str, seed: int = 0) -> Array:
        """Each row has its extremes in other columns near the end, so that every lane of a vector decides one."""
        matrix = random(dtype, self.rows, self.columns, seed=seed)
        row = np.arange(self.rows)
        matrix[row, (-1 - row) % self.columns] = 1.5 + row / 8
        matrix[row, (row - self.rows - 1) % self.columns] = -2.25 + row / 16
        return matrix

    def pad(self, matrix: Array) -> Array:
        """As it lies in memory: junk between the rows, and nothing after the last."""
        padded = np.full((self.rows, self.pitch), JUNK, matrix.dtype)
        padded[:, : self.columns] = matrix
        return padded.ravel()[: padded.size - self.pitch + self.columns].copy()

    def junk(self, dtype: DTypeLike) -> Array:
        """Laid out as by `pad`, for an array that the kernel may read before it writes."""
        return self.pad(np.full((self.rows, self.columns), JUNK, dtype))

    def output(self, dtype: DTypeLike) -> Array:
        """Laid out as by `pad`, with the rows unwritten."""
        memory = empty((self.rows - 1) * self.pitch + self.columns, dtype)
        memory[np.arange(memory.size) % self.pitch >= self.columns] = JUNK
        return memory

    def launch(self, run: Run, *arguments: object) -> None:
        grid = blocks(self.rows, self.block // self.team)
        run(*arguments, self.rows, self.columns, self.pitch, grid=grid, block=self.block)


def shapes(arch: str, threads: Threads, lanes: int) -> Iterator[Shape]:
    """Rows of several trips and a tail; of one trip and one vector; and so short that most threads get nothing."""
    team, block = _team_and_block(arch, threads)
    for rows, columns in ((17, ragged_count(team, lanes)), (5, (team + 1) * lanes), (3, 5 * lanes + 1)):
        yield Shape(rows, columns, (columns // lanes + 3) * lanes, team, block)
