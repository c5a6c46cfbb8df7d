"""Predict the bank conflicts of a tile's accesses to LDS, and recommend a padding.

The names are rocKE's. The rules are those of `rocke.data.banks`, by which the emulator counts too.
"""

import collections
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocke.core.ir import IRBuilder, dtype_to_ir_type
from rocke.core.refusal import choose
from rocke.core.storage import element_bytes as dtype_bytes_of
from rocke.data import banks
from rocke.data.targets import TARGETS
from rocke.helpers.tiling.access import Access, plan_access
from rocke.helpers.tiling.addresses import addresses
from rocke.helpers.tiling.analysis.geometry import Evaluator
from rocke.helpers.tiling.arguments import integer, integers, refuse
from rocke.helpers.tiling.swizzle import Swizzle, lds_allocation
from rocke.helpers.tiling.tensors import TensorDesc, make_window
from rocke.helpers.tiling.tiles import TileDesc

Histograms = Mapping[tuple[int, int], Mapping[int, int]]  # by (half, phase): the distinct dwords in each bank
_DWORDS = {"b32": 1, "b64": 2, "b128": 4}


@dataclass(frozen=True)
class ArchLDS:
    name: str
    NB: int  # banks, of a dword each
    HALF: int  # the most lanes that are served together
    PORT_BANKS: int  # this and the next belong to rocKE's own rule, and are not read
    COMBINE: int
    WAVE: int


def _for_writes(arch: str) -> ArchLDS:
    rule = banks.rule_for(arch, "write", banks.WORD_BYTES)
    return ArchLDS(arch, rule.banks, len(rule.groups[0]), PORT_BANKS=8, COMBINE=4, WAVE=TARGETS[arch].wave_size)


ARCHS = {arch: _for_writes(arch) for arch in TARGETS}
GFX90A = ARCHS["gfx90a"]


class ConflictModelError(AssertionError):
    """The model and a measurement differ."""


def arch_lds(arch: str | ArchLDS) -> ArchLDS:
    return arch if isinstance(arch, ArchLDS) else ARCHS[choose("target with a model of LDS", arch, ARCHS)]


def dwords_per_lane(wtag: str) -> int:
    return _DWORDS[choose("access width", wtag, _DWORDS)]


def _rule(arch: str | ArchLDS, direction: banks.Direction, size: int) -> banks.Rule:
    if size not in banks.SIZES:
        raise refuse(f"no instruction moves {size} bytes in a lane; the sizes are {banks.SIZES}")
    choose("direction", direction, ("read", "write"))
    return banks.rule_for(choose("target", arch_lds(arch).name, TARGETS), direction, size)


def served_phase(banks_used: int, max_depth: int, arch: str | ArchLDS) -> float:
    """The cycles of one phase: one for each dword of its deepest bank, on every target."""
    arch_lds(arch)
    return float(max_depth) if banks_used else 0.0


def simulate_hist(hists: Histograms, footprint_dwords: int, arch: str | ArchLDS) -> dict[str, Any]:
    """Of one instruction: its cycles `IDX`, the fewest that its phases could take, and those above that, `BC`.

    A phase takes a cycle however few its dwords, so `footprint_dwords` is not needed.
    """
    costs = [served_phase(len(depths), max(depths.values()), arch) for depths in hists.values() if depths]
    cycles = round(sum(costs))
    return {"IDX": cycles, "productive": len(costs), "BC": cycles - len(costs)}


def simulate(
    accesses: Iterable[Mapping[str, int]], arch: str | ArchLDS, dtype_bytes: int, direction: banks.Direction = "write"
) -> dict[str, Any]:
    """The same for the accesses of `addr_map`, summed over their instructions. `detail` is of the dearest of those."""
    model = arch_lds(arch)
    instructions: dict[tuple[int, int, int], dict[int, int]] = collections.defaultdict(dict)
    for access in accesses:
        wave, lane = divmod(access["lane"], model.WAVE)
        instructions[wave, access["reg0"], access["vw"] * dtype_bytes][lane] = access["base"] * dtype_bytes
    if not instructions:
        raise refuse("there is no access to simulate")
    results: list[dict[str, Any]] = []
    for (_, _, size), starts in instructions.items():
        phases = enumerate(banks.phases(_rule(model, direction, size), size, starts))
        detail = {
            (phase.lanes[0] // model.HALF, number): {bank: len(lanes) for bank, lanes in phase.banks.items()}
            for number, phase in phases
        }
        results.append(simulate_hist(detail, 0, model) | {"detail": detail})
    totals = {key: sum(result[key] for result in results) for key in ("IDX", "productive", "BC")}
    worst = max(results, key=lambda result: result["BC"])
    return totals | {"conflicts_per_access": totals["BC"] / totals["productive"], "detail": worst["detail"]}


def _plan(
    b: IRBuilder,
    tile: TileDesc,
    strides: Sequence[int] | TensorDesc,
    dtype_name: str | None,
    origin: Sequence[int] | None,
    swizzle: Swizzle,
) -> Access:
    """The accesses that `store_fragment` would make."""
    rank = strides.rank if isinstance(strides, TensorDesc) else len(strides)
    start = (0,) * rank if origin is None else integers("origin", origin, 0)
    if isinstance(strides, TensorDesc):
        tensor = strides
    elif dtype_name is None or len(start) != rank or rank < len(tile.shape):
        raise refuse("give a TensorDesc; or dtype_name, with a stride and an origin for each axis")
    else:
        extents = (1,) * (rank - len(tile.shape)) + tile.shape
        tensor = TensorDesc(tuple(map(int.__add__, start, extents)), tuple(strides), dtype_to_ir_type(dtype_name))
    dtype_bytes_of(tensor.dtype.name)  # refuses data below 8 bits
    element, count = lds_allocation(tensor, swizzle)
    return plan_access(b, b.smem_alloc(element, [count]), make_window(tensor, start), tile, swizzle, False, store=True)


def access_width(
    tile_desc: TileDesc,
    strides: Sequence[int] | TensorDesc,
    dtype_name: str | None = None,
    lds_swizzle: Swizzle = False,
) -> int:
    """The elements in each access of a store."""
    return _plan(IRBuilder("scratch"), tile_desc, strides, dtype_name, None, lds_swizzle).width


def addr_map(
    tile_desc: TileDesc,
    strides: Sequence[int] | TensorDesc,
    *,
    origin: Sequence[int] | None = None,
    n_lanes: int,
    dtype_name: str | None = None,
    lds_swizzle: Swizzle = False,
) -> tuple[list[dict[str, int]], int]:
    """Each access of a store, with its `lane`, first register `reg0`, width `vw` and element `base`; and that width."""
    b = IRBuilder("scratch")
    plan = _plan(b, tile_desc, strides, dtype_name, origin, lds_swizzle)
    emitted = list(addresses(b, plan, b.thread_id_x()))
    found = []
    for lane in range(integer("n_lanes", n_lanes)):
        evaluate = Evaluator({"tid": lane})
        found += [{"lane": lane, "reg0": first, "vw": plan.width, "base": evaluate(at)} for first, at, _ in emitted]
    return found, plan.width


def predict_pad_sweep(stride_dwords: int, wtag: str, arch: str | ArchLDS, *, pad0_depth: int) -> float:
    """The cycles that a store loses for each that it needs, if half a wave writes `pad0_depth` rows at this stride."""
    model = arch_lds(arch)
    size = banks.WORD_BYTES * dwords_per_lane(wtag)
    across = max(model.HALF // integer("pad0_depth", pad0_depth), 1)
    places = (divmod(lane, across) for lane in range(model.HALF))
    starts = dict(enumerate(row * stride_dwords * banks.WORD_BYTES + column * size for row, column in places))
    cycles = [phase.cycles for phase in banks.phases(_rule(model, "write", size), size, starts)]
    return sum(cycles) / len(cycles) - 1


def is_conflict_free(stride_dwords: int, wtag: str, arch: str | ArchLDS, *, pad0_depth: int) -> bool:
    return predict_pad_sweep(stride_dwords, wtag, arch, pad0_depth=pad0_depth) == 0


def recommend_pad(
    tile_free: int,
    wtag: str,
    arch: str | ArchLDS,
    *,
    dtype_bytes: int,
    pad0_depth: int,
    max_extra_pad: int | None = None,
    align: int | None = None,
) -> int | None:
    """The fewest elements to add to a row of `tile_free` that leave no conflict, in steps of `align` or one access."""
    step = align or 4 * dwords_per_lane(wtag) // dtype_bytes
    most = 4 * arch_lds(arch).NB // dtype_bytes if max_extra_pad is None else max_extra_pad
    for pad in range(0, most + 1, step):
        if is_conflict_free((tile_free + pad) * dtype_bytes // 4, wtag, arch, pad0_depth=pad0_depth):
            return pad
    return None


def gate(
    sim: Mapping[str, Any],
    measured: Mapping[str, Any],
    *,
    tol: float = 1e-6,
    rtol: float = 2e-2,
    label: str = "",
    absolute: bool = False,
) -> bool:
    """Hold `conflicts_per_access` to a measurement, and with `absolute` also `IDX` and `BC`."""
    for key in ("conflicts_per_access", *(("IDX", "BC") if absolute else ())):
        if not abs(sim[key] - measured[key]) <= tol + rtol * abs(measured[key]):
            raise ConflictModelError(
                f"{label or 'the model'} gives {key} = {sim[key]}, but {measured[key]} was measured"
            )
    return True
