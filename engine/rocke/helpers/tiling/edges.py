"""What it takes to get from one layout of a tile to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rocke.helpers.tiling.arguments import integer, refuse
from rocke.helpers.tiling.encoding import Layout, forward_map

Tier = Literal["reorder", "cross_lane"]


@dataclass(frozen=True)
class TransformPlan:
    """Whether a change of layout only reorders each lane's registers, or moves data between lanes."""

    tier: Tier
    permutation: tuple[int, ...] | None  # for each source register, its target register
    reason: str


@dataclass(frozen=True)
class ReorderPlan:
    """What it costs to load a tile in one layout and compute in another, as `reorder_between` estimates it."""

    tier: Tier
    permutation: tuple[int, ...] | None
    label: str
    vperm_per_lane: int  # an estimate of the v_perm_b32 that it needs
    cost: str


def classify_transform(source: Layout, target: Layout) -> TransformPlan:
    """A "reorder" is one permutation of registers that serves every lane; anything else is "cross_lane"."""
    old, new = forward_map(source), forward_map(target)
    homes = {element: slot for slot, element in new.items()}
    if len(homes) != len(new) or len(set(old.values())) != len(old):
        raise refuse("a layout holds copies, so an element has no one place to go; load it in the layout that you need")
    if set(old.values()) != homes.keys():
        raise refuse("the layouts hold different elements; give both the same shape and axis order")
    if old.keys() != new.keys():
        raise refuse("the layouts differ in their numbers of lanes and registers; store the tile and load it again")
    moves: dict[int, int] = {}
    for (lane, register), element in old.items():
        new_lane, new_register = homes[element]
        if new_lane != lane:
            return TransformPlan("cross_lane", None, f"element {element} moves from lane {lane} to lane {new_lane}")
        if moves.setdefault(register, new_register) != new_register:
            return TransformPlan("cross_lane", None, f"where register {register} goes depends on the lane")
    return TransformPlan(
        "reorder", tuple(moves[key] for key in sorted(moves)), "every lane permutes its registers alike"
    )


def sources_of(permutation: Sequence[int]) -> list[int]:
    """For each target register, its source register."""
    return sorted(range(len(permutation)), key=permutation.__getitem__)


def describe_edge(
    src: Layout,
    tgt: Layout | None = None,
    *,
    src_dims: Sequence[str] = ("d0", "d1"),
    tgt_dims: Sequence[str] | None = None,
    to_space: str | None = None,
    relabel: bool = False,
) -> tuple[str, str]:
    """One step of a tile's way through a kernel, as (kind, text)."""
    old, new = (f"({', '.join(dims)})" for dims in (src_dims, tgt_dims or src_dims))
    if relabel:
        return "relabel", f"{old} is read as {new}; no data moves"
    if to_space is not None:
        return "reposition", f"{old} goes to {to_space} as {new}; each element keeps its coordinates"
    if tgt is None or forward_map(src) == forward_map(tgt):
        return "identity", f"{old} stays where it is"
    plan = classify_transform(src, tgt)
    return plan.tier, f"{old} to {new}: {plan.reason}"


def reorder_between(coalesced_fwd: Layout, requested_fwd: Layout, *, pack: int) -> ReorderPlan | None:
    """The price of loading in one layout and computing in another, with `pack` elements in 32 bits. None if equal."""
    pack = integer("pack", pack)
    if forward_map(coalesced_fwd) == forward_map(requested_fwd):
        return None
    plan = classify_transform(coalesced_fwd, requested_fwd)
    if plan.permutation is None:
        return ReorderPlan(plan.tier, None, "move between lanes", 0, f"a trip through LDS: {plan.reason}")
    sources = sources_of(plan.permutation)
    count = 0
    for start in range(0, len(sources), pack):
        word = sources[start : start + pack]
        if word[0] % pack or word != list(range(word[0], word[0] + len(word))):
            count += max(1, len({source // pack for source in word}) - 1)  # each v_perm_b32 joins two words
    label = "reorder within words" if count else "reorder whole words"
    return ReorderPlan(plan.tier, plan.permutation, label, count, f"{count} v_perm_b32 in each lane")
