"""Whether fragments in given layouts make the matrix instructions compute A times B transposed.

The hardware knows no coordinates. It multiplies what lies at hardware row x and hardware K of A with what lies at the
same hardware K of B, and the `canon` layouts, which are the canonical style's, say where those places are.
"""

import collections
from dataclasses import dataclass
from typing import Literal

from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.encoding import Coordinates, ForwardMap, Layout, forward_map


@dataclass(frozen=True)
class Diagnostic:
    """Whether some layouts suit a matrix instruction, and why."""

    severity: Literal["ok", "warning", "error"]
    message: str


def _labels(held: ForwardMap, axis: int, canon: ForwardMap, canon_axis: int) -> dict[int, set[int]]:
    """For each hardware position along one axis, the coordinates that the layout puts there."""
    found = collections.defaultdict(set)
    for slot, place in canon.items():
        found[place[canon_axis]].add(held[slot][axis])
    return found


def _size(held: ForwardMap) -> str:
    return f"{len({lane for lane, _ in held})} lanes of {len({register for _, register in held})} registers"


def _misfit(role: str, held: ForwardMap, canon: ForwardMap) -> Diagnostic | None:
    if held.keys() != canon.keys():
        return Diagnostic("error", f"{role} has {_size(held)}, but one wave's instructions take {_size(canon)}")
    if (rank := len(next(iter(held.values())))) != 2:
        return Diagnostic("error", f"{role} has {rank} axes, but must have 2")
    return None


def mma_operand_layout_sound(
    layout: Layout, canon: Layout, *, free_axis: int = 0, k_axis: int = 1, role: str = "operand"
) -> Diagnostic:
    """Whether each hardware row holds one row of the operand, whole. The axes say how `layout` is turned."""
    held, places = forward_map(layout), forward_map(canon)
    if misfit := _misfit(role, held, places):
        return misfit
    for row, labels in _labels(held, free_axis, places, 0).items():
        if len(labels) > 1:
            return Diagnostic("error", f"hardware row {row} of {role} mixes the rows {sorted(labels)}")
    placed: dict[Coordinates, Coordinates] = {}
    for (lane, register), place in places.items():
        element = (held[lane, register][free_axis], held[lane, register][k_axis])
        if placed.setdefault(place, element) != element:
            return Diagnostic("error", f"lane {lane} of {role} must repeat {placed[place]}, but holds {element}")
    if len(set(placed.values())) < len(placed) or {k for _, k in placed.values()} != {k for _, k in placed}:
        return Diagnostic("error", f"the hardware rows of {role} do not each hold a row of their own, with every K")
    return Diagnostic("ok", f"each hardware row of {role} holds one row, with every K")


def _reorder_aligns(held: ForwardMap, canon: ForwardMap, k_axis: int, partner: dict[int, set[int]]) -> bool:
    """Whether one permutation of every lane's registers would give this operand its partner's K."""
    have, need = collections.defaultdict(list), collections.defaultdict(list)
    for (lane, register), (_, k) in canon.items():
        have[register].append([held[lane, register][k_axis]])
        need[register].append(sorted(partner.get(k, ())))
    return sorted(have.values()) == sorted(need.values())


def mma_pair_k_aligned(a: Layout, b: Layout, *, a_canon: Layout, b_canon: Layout, k_axis: int = 1) -> Diagnostic:
    """Whether all rows of A and of B put the same K at each hardware K."""
    a, b, a_canon, b_canon = map(forward_map, (a, b, a_canon, b_canon))
    if misfit := _misfit("A", a, a_canon) or _misfit("B", b, b_canon):
        return misfit
    in_a, in_b = _labels(a, k_axis, a_canon, 1), _labels(b, k_axis, b_canon, 1)
    k = min((k for k in {*in_a, *in_b} if in_a[k] != in_b[k] or len(in_a[k]) > 1), default=None)
    if k is None:
        return Diagnostic("ok", "A and B put the same K at each hardware K")
    problem = f"at hardware K {k}, A holds K {sorted(in_a[k])} and B holds K {sorted(in_b[k])}"
    if _reorder_aligns(a, a_canon, k_axis, in_b) or _reorder_aligns(b, b_canon, k_axis, in_a):
        return Diagnostic("warning", f"{problem}, which a register reorder with transform_fragment would align")
    return Diagnostic("error", problem)


def mma_pair_compatible(
    a_enc: Layout, b_enc: Layout, *, a_canon: Layout, b_canon: Layout, k_axis: int = 1
) -> Diagnostic:
    """Whether both operands are sound, and their K aligned."""
    for role, layout, canon in (("A", a_enc, a_canon), ("B", b_enc, b_canon)):
        found = mma_operand_layout_sound(layout, canon, free_axis=1 - k_axis, k_axis=k_axis, role=role)
        if found.severity != "ok":
            return found
    return mma_pair_k_aligned(a_enc, b_enc, a_canon=a_canon, b_canon=b_canon, k_axis=k_axis)


def derive_c_distribution(
    a_enc: Layout, b_enc: Layout, *, a_canon: Layout, b_canon: Layout, c_canon: Layout
) -> dict[tuple[int, int], Coordinates]:
    """The (M, N) that the instructions leave in each (lane, register) of the accumulator."""
    labels = []
    for role, layout, canon in (("A", a_enc, a_canon), ("B", b_enc, b_canon)):
        found = mma_operand_layout_sound(layout, canon, role=role)
        if found.severity != "ok":
            raise refuse(f"no accumulator follows from these layouts: {found.message}")
        labels.append(_labels(forward_map(layout), 0, forward_map(canon), 0))
    rows, columns = labels
    return {slot: (*rows[row], *columns[column]) for slot, (row, column) in forward_map(c_canon).items()}


def mma_accumulator_flow_consistent(
    c: Layout, a: Layout, b: Layout, *, a_canon: Layout, b_canon: Layout, c_canon: Layout
) -> Diagnostic:
    """Whether the accumulator's layout is the one that follows from A's and B's."""
    try:
        derived = derive_c_distribution(a, b, a_canon=a_canon, b_canon=b_canon, c_canon=c_canon)
    except ValueError as error:
        return Diagnostic("error", str(error))
    held = forward_map(c)
    if misfit := _misfit("the accumulator", held, derived):
        return misfit
    for (lane, register), element in derived.items():
        if held[lane, register] != element:
            where = f"lane {lane}, register {register} of the accumulator"
            return Diagnostic("error", f"{where} stands for {held[lane, register]}, but receives {element}")
    return Diagnostic("ok", "the accumulator's layout follows from A's and B's")
