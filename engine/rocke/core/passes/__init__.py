"""Optional clean-ups, in place: constant folding, common subexpressions and dead ops. The entries say what is pure."""

from collections import ChainMap
from dataclasses import dataclass

from rocke.core.ir_serialize.writer import attribute_map
from rocke.core.nodes import KernelDef, Op, Region, Value
from rocke.core.passes.folding import constant_int, fold
from rocke.core.verify import verify_or_raise

__all__ = ["PassStats", "canonicalize_region", "constant_int", "eliminate_dead_pure_ops", "optimize_kernel"]


@dataclass(frozen=True)
class PassStats:
    """How many ops each pass changed. Two of these can be added."""

    constants_folded: int = 0
    common_subexpressions: int = 0
    dead_ops_removed: int = 0

    def __add__(self, other: "PassStats") -> "PassStats":
        return PassStats(
            self.constants_folded + other.constants_folded,
            self.common_subexpressions + other.common_subexpressions,
            self.dead_ops_removed + other.dead_ops_removed,
        )


def optimize_kernel(kernel: KernelDef, *, max_iter: int = 3) -> PassStats:
    """Canonicalize a sound kernel until nothing changes, at most `max_iter` times."""
    verify_or_raise(kernel)
    total = PassStats()
    for _ in range(max_iter):
        if (stats := canonicalize_region(kernel.body)) == PassStats():
            break
        total += stats
    return total


def canonicalize_region(region: Region) -> PassStats:
    """One round of all three passes, over the region and those inside it."""
    return _simplify(region, ChainMap(), ChainMap()) + PassStats(dead_ops_removed=eliminate_dead_pure_ops(region))


def eliminate_dead_pure_ops(region: Region) -> int:
    """Remove the pure ops whose results nothing uses, and count them."""
    return _sweep(region, set())


def _simplify(region: Region, computed: ChainMap[object, Op], replaced: ChainMap[str, Value]) -> PassStats:
    """Each region gets a layer of its own in both maps, so nothing is reused outside the region that computed it."""
    kept = []
    inner = PassStats()
    folded = 0
    merged = 0
    for op in region.ops:
        op.operands = [replaced.get(value.name, value) for value in op.operands]
        for nested in op.regions:
            inner += _simplify(nested, computed.new_child(), replaced.new_child())
        if op.name == "arith.select" and (condition := constant_int(op.operands[0])) is not None:
            replaced[op.result.name] = op.operands[1 if condition else 2]
            folded += 1
            continue
        if (number := fold(op)) is not None:
            op.name = "arith.constant"
            op.operands = []
            op.attrs = {"value": number, "ity": op.result.type.name}
            folded += 1
        if op.is_pure and (first := computed.setdefault(_computation(op), op)) is not op:
            replaced.update(zip((result.name for result in op.results), first.results, strict=True))
            merged += 1
            continue
        kept.append(op)
    region.ops[:] = kept
    return inner + PassStats(folded, merged)


def _computation(op: Op) -> object:
    # Attributes count as text, in which 0.0 is not -0.0 and NaNs have their payloads.
    operands = (value.name for value in op.operands)
    results = (value.type for value in op.results)
    return op.name, attribute_map(op.attrs), *operands, *results


def _sweep(region: Region, used: set[str]) -> int:
    kept = []
    removed = 0
    for op in reversed(region.ops):
        defined = {result.name for result in op.results}
        if op.is_pure and used.isdisjoint(defined):
            removed += 1
            continue
        used -= defined
        removed += sum(_sweep(nested, used) for nested in op.regions)
        used.update(value.name for value in op.operands)
        kept.append(op)
    region.ops[:] = reversed(kept)
    return removed
