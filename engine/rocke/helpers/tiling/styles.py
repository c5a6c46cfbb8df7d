"""Layout styles: how one wave's tile of A, B or C is dealt out to a grid of matrix instructions."""

import abc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rocke.data.matrix.schema import Operand
from rocke.helpers.tiling.arguments import integer, refuse
from rocke.helpers.tiling.encoding import Coordinates, Digit, WarpDistributionEncoding, total
from rocke.helpers.tiling.tiles import TileDesc
from rocke.helpers.tiling.traits import MmaTraits


class _Atom(NamedTuple):
    """One instruction's operand, as A (M, K), B (N, K) or C (M, N)."""

    lanes: list[Digit]
    slots: list[Digit]

    def on_axis(self, axis: int) -> list[Digit]:
        return [digit for digit in (*self.lanes, *self.slots) if digit.axis == axis]

    def extent(self, axis: int) -> int:
        return total(self.on_axis(axis))

    def changed(self, change: Callable[[Digit], Digit]) -> "_Atom":
        return _Atom(list(map(change, self.lanes)), list(map(change, self.slots)))

    def stretched(self, *factors: int) -> "_Atom":
        """With room for `factors[axis]` elements between neighbours."""
        return self.changed(lambda digit: digit._replace(place=digit.place * factors[digit.axis or 0]))

    def tile(self, *registers: Digit) -> TileDesc:
        layout = WarpDistributionEncoding.from_digits(2, self.lanes, registers)
        return TileDesc(layout.shape, layout)


def _merged(digits: Iterable[Digit]) -> list[Digit]:
    """Neighbours that count on along one axis become one digit, and so one longer run in memory."""
    merged: list[Digit] = []
    for digit in digits:
        if merged and (merged[-1].axis, merged[-1].place) == (digit.axis, digit.size * digit.place):
            digit = digit._replace(size=merged.pop().size * digit.size)
        merged.append(digit)
    return merged


def _digits(count: int, held: Callable[[int], Coordinates]) -> list[Digit]:
    """Read a lane map's digits off it. Each bit of a lane's or a slot's number moves one coordinate, or none."""
    moves = (enumerate(held(1 << bit)) for bit in reversed(range(count.bit_length() - 1)))
    return _merged(next((Digit(axis, 2, step) for axis, step in move if step), Digit(None, 2)) for move in moves)


def require_one_block(traits: MmaTraits) -> None:
    if traits.dims.B > 1:
        problem = f"{traits.op_id} multiplies {traits.dims.B} separate blocks, which no tile describes"
        raise refuse(f"{problem}; choose a row of one block, or issue it with b.mma", NotImplementedError)


def _atom(traits: MmaTraits, operand: Operand) -> _Atom:
    require_one_block(traits)
    stride = traits.result_stride if operand == "c" else 1

    def held(lane: int, slot: int) -> Coordinates:
        element = traits.element(operand, lane, slot * stride)
        assert element is not None
        _, row, column = element
        if operand == "a" and traits.dims.S > 1:  # a sparse A is tiled as it is stored, two values to a group of four
            return row, column // 2 + slot % 2
        return (column, row) if operand == "b" else (row, column)

    lanes = _digits(traits.wave_size, lambda lane: held(lane, 0))
    return _Atom(lanes, _digits(traits.slots(operand) // stride, lambda slot: held(0, slot)))


def _input(traits: MmaTraits, role: str) -> _Atom:
    if role not in ("A", "B"):
        raise refuse(f"role is {role!r}, but must be 'A' or 'B'")
    return _atom(traits, "a" if role == "A" else "b")


class LayoutStyle(abc.ABC):
    """`free_sub`, `k_sub`, `m_sub` and `n_sub` count the instructions along an axis."""

    name: ClassVar[str]

    @abc.abstractmethod
    def operand_desc(self, traits: MmaTraits, *, role: str, free_sub: int, k_sub: int) -> TileDesc:
        """The layout of "A" or "B"."""

    @abc.abstractmethod
    def accumulator_desc(self, traits: MmaTraits, *, m_sub: int, n_sub: int) -> TileDesc:
        """The layout of C and D that follows from those of A and B."""

    def lds_bridge(
        self, traits: MmaTraits, *, role: str, free_sub: int, k_sub: int
    ) -> tuple[TileDesc, TileDesc] | None:
        """A layout to read LDS in, and the operand's to `transform_fragment` that to; None if they are the same."""
        return None


def _blocked(atom: _Atom, *counts: int) -> TileDesc:
    grid = (
        Digit(axis, integer("a count of instructions", count), atom.extent(axis)) for axis, count in enumerate(counts)
    )
    return atom.tile(*grid, *atom.slots)


@dataclass(frozen=True)
class CanonicalStyle(LayoutStyle):
    """Each instruction has a block of the tile, laid out as the hardware numbers it."""

    name = "canonical"

    def operand_desc(self, traits: MmaTraits, *, role: str, free_sub: int, k_sub: int) -> TileDesc:
        return _blocked(_input(traits, role), free_sub, k_sub)

    def accumulator_desc(self, traits: MmaTraits, *, m_sub: int, n_sub: int) -> TileDesc:
        return _blocked(_atom(traits, "c"), m_sub, n_sub)


@dataclass(frozen=True)
class InterleavedStyle(LayoutStyle):
    """The instructions take turns row by row, so that a lane's rows are adjacent, and so are its values of K."""

    name = "interleaved"

    def operand_desc(self, traits: MmaTraits, *, role: str, free_sub: int, k_sub: int) -> TileDesc:
        return self.lds_bridge(traits, role=role, free_sub=free_sub, k_sub=k_sub)[1]

    def accumulator_desc(self, traits: MmaTraits, *, m_sub: int, n_sub: int) -> TileDesc:
        atom = _atom(traits, "c").stretched(integer("m_sub", m_sub), integer("n_sub", n_sub))
        return atom.tile(Digit(0, m_sub), Digit(1, n_sub), *atom.slots)

    def lds_bridge(self, traits: MmaTraits, *, role: str, free_sub: int, k_sub: int) -> tuple[TileDesc, TileDesc]:
        atom = _input(traits, role).stretched(integer("free_sub", free_sub), 1)
        # Renumbering K is sound only if A and B do it alike, so fp8 x fp4 and its kin keep the hardware's order.
        if _input(traits, "A").on_axis(1) == _input(traits, "B").on_axis(1):
            along_k = atom.on_axis(1)
            places = {digit: total(along_k[index + 1 :]) for index, digit in enumerate(along_k)}
            atom = atom.changed(lambda digit: digit._replace(place=places.get(digit, digit.place)))
            atom = atom._replace(slots=_merged(atom.slots))
        free, depth = Digit(0, free_sub), Digit(1, integer("k_sub", k_sub), atom.extent(1))
        return atom.tile(depth, *atom.slots, free), atom.tile(free, depth, *atom.slots)
