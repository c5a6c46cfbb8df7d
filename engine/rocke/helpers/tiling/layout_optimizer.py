"""Rank the layouts that a fragment could be changed to, by whether they suit a matrix instruction and what they cost.

The costs are rocKE's rules of thumb, in no unit. One that is `empirical` is only a guess until it is measured.
"""

import contextlib
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocke.helpers.tiling.arguments import integer, integers, refuse
from rocke.helpers.tiling.edges import reorder_between
from rocke.helpers.tiling.encoding import ForwardMap, Layout, WarpDistributionEncoding, forward_map
from rocke.helpers.tiling.soundness import mma_operand_layout_sound, mma_pair_k_aligned
from rocke.helpers.tiling.tiles import make_tile_desc

NOT_ASKED = "n/a"


@dataclass(frozen=True)
class Edge:
    kind: str  # identity, relabel, reorder, cross_lane, reposition_lds or invalid
    cost: float
    detail: str
    empirical: bool = False


@dataclass(frozen=True)
class Assessment:
    works: bool
    sound: str  # the severity of mma_operand_layout_sound
    k_match: str  # and of mma_pair_k_aligned
    edge: Edge  # the cheapest way
    reason: str
    contenders: tuple[Edge, ...] = ()  # all the ways, where there are several


Ranked = tuple[str, Assessment]


def _is_relabelled(old: ForwardMap, new: ForwardMap) -> bool:
    orders = itertools.permutations(range(len(next(iter(old.values())))))
    return any(new == {slot: tuple(place[axis] for axis in order) for slot, place in old.items()} for order in orders)


def _edges(
    old: ForwardMap, new: ForwardMap, dtype_bits: int, lds_cost: float | None, ops_per_register: float
) -> list[Edge]:
    """The ways from one layout to the other. `lds_cost` is that of bank conflicts, or None if LDS is not to be used."""
    if old == new:
        return [Edge("identity", 0, "the layouts are the same")]
    if _is_relabelled(old, new):
        return [Edge("relabel", 0, "only the axes are renamed")]
    pack = max(1, 32 // integer("dtype_bits", dtype_bits))
    registers = len({register for _, register in old})
    try:
        plan = reorder_between(old, new, pack=pack)
    except ValueError as error:
        return [Edge("invalid", math.inf, str(error))]
    assert plan
    if plan.permutation is not None:
        return [Edge("reorder", pack if plan.vperm_per_lane else 1, plan.label)]
    edges = [Edge("cross_lane", 8 + 0.5 * ops_per_register * registers, "shuffles between lanes", empirical=True)]
    if lds_cost is not None:
        edges.append(
            Edge("reposition_lds", 1 + 0.25 * registers + lds_cost, "a store to LDS, and a read", empirical=True)
        )
    return edges


def evaluate_transform(
    source: Layout,
    target: Layout,
    *,
    canon: Layout | None = None,
    k_partner: Layout | None = None,
    k_partner_canon: Layout | None = None,
    dtype_bits: int = 16,
    through_lds: bool = False,
    lds_conflict_cost: float | tuple[float, float] | None = None,
    cross_lane_ops_per_reg: float = 1.0,
) -> Assessment:
    """With `canon`, `target` must be a sound operand; with `k_partner`, the other operand, their K must also agree."""
    findings = {}
    if canon is not None:
        findings["sound"] = mma_operand_layout_sound(target, canon)
    if k_partner is not None:
        if canon is None or k_partner_canon is None:
            raise refuse("k_partner needs both canon and k_partner_canon, which say where the hardware has each K")
        findings["k_match"] = mma_pair_k_aligned(target, k_partner, a_canon=canon, b_canon=k_partner_canon)
    conflicts = sum(lds_conflict_cost) if isinstance(lds_conflict_cost, Sequence) else lds_conflict_cost or 0
    edges = _edges(
        forward_map(source), forward_map(target), dtype_bits, conflicts if through_lds else None, cross_lane_ops_per_reg
    )
    edge = min(edges, key=lambda each: each.cost)
    problems = [found.message for found in findings.values() if found.severity != "ok"]
    sound, k_match = (findings[name].severity if name in findings else NOT_ASKED for name in ("sound", "k_match"))
    works = not problems and edge.kind != "invalid"
    contenders = tuple(edges) if len(edges) > 1 else ()
    return Assessment(works, sound, k_match, edge, "; ".join(problems) or edge.detail, contenders)


def optimize_layout(source: Layout, candidates: Mapping[str, Layout], **keywords: Any) -> list[Ranked]:
    """`evaluate_transform` on each candidate. Those that work come first, and then the cheaper ones."""
    assessed = [(name, evaluate_transform(source, target, **keywords)) for name, target in candidates.items()]
    return sorted(assessed, key=lambda pair: (not pair[1].works, pair[1].edge.cost))


def recommend(ranked: Sequence[Ranked]) -> tuple[str, list[Ranked], tuple[Edge, ...]]:
    """Gives "none" if nothing works; "decided" with the best; or "measure", the best and its guessed edges."""
    working = [pair for pair in ranked if pair[1].works]
    if not working:
        return "none", [], ()
    _, best = working[0]
    guesses = tuple(edge for edge in best.contenders or (best.edge,) if edge.empirical)
    return "measure" if guesses else "decided", working[:1], guesses


def enumerate_stripings(shape: Sequence[int], wave_size: int) -> dict[str, WarpDistributionEncoding]:
    """Every way to give each lane one block of a tile with two axes, named like "lanes(16x4) tile(1x4) order10"."""
    if len(shape := integers("shape", shape)) != 2:
        raise refuse(f"shape is {shape}, but must have two axes")
    found = {}
    for down in range(1, integer("wave_size", wave_size) + 1):
        lanes = down, wave_size // down
        block = [length // count for length, count in zip(shape, lanes, strict=True)]
        for order in itertools.permutations(axis for axis in (0, 1) if lanes[axis] > 1):
            with contextlib.suppress(ValueError):  # the lanes do not divide the wave or the tile
                tile = make_tile_desc(
                    shape=shape, thread_tile=block, thread_dist=lanes, thread_order=order, wave_size=wave_size
                )
                found[f"lanes({lanes[0]}x{lanes[1]}) tile({block[0]}x{block[1]}) order{''.join(map(str, order))}"] = (
                    tile.layout
                )
    return found
