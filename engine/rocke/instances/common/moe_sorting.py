"""Group the (token, slot) pairs of a mixture of experts by expert: a histogram, its running sum, and a scatter.

`Counts[e]` is the number of pairs that chose expert e, and `Offsets[e]` is where their run starts in the three sorted
arrays, which have each pair's token, its slot among the token's choices, and its weight. The order within a run is not
fixed. A pair whose id is no expert's is dropped, so the ends of the sorted arrays may stay unwritten.

The three steps are three launches, before which the caller zeroes `Hist` and `Counter`; or one, of one workgroup.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import I32, Family, IRBuilder, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.elements import guarded, load, read_tile
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, counters, linear, random, specs
from rocke.instances.parts.data import Array, assert_equal, table
from rocke.runtime import Run

Parameters = dict[str, Value]
NO_EXPERT = -1


@dataclass(frozen=True)
class MoeSortingSpec:
    tokens: int  # for the grids; the kernels take any number
    topk: int
    experts: int
    block_size: int = 256
    name: str = "rocke_moe_sorting"

    def kernel_name(self, phase: str = "") -> str:
        return h.kernel_name_join(self.name, phase, f"E{self.experts}", f"b{self.block_size}")


def is_valid_spec(spec: MoeSortingSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    return specs.verdict(
        specs.target_problem(arch),
        specs.at_least(1, tokens=spec.tokens, topk=spec.topk, experts=spec.experts),
        specs.one_of("block_size", spec.block_size, specs.BLOCK_SIZES),
        specs.unless(spec.experts <= spec.block_size, f"experts is {spec.experts}, but must be at most block_size"),
    )


def moe_sort_histogram_signature(spec: MoeSortingSpec) -> Signature:
    return specs.signature(("*i32", "TopkIds Hist"), ("i32", "num_pairs num_experts"))


def moe_sort_scan_signature(spec: MoeSortingSpec) -> Signature:
    return specs.signature(("*i32", "Hist Offsets Counts"), ("i32", "num_experts"))


def _sorting_signature(counts: str) -> Signature:
    return specs.signature(
        ("*i32", "TopkIds"),
        ("*f32", "TopkWeights"),
        ("*i32", f"Offsets {counts} SortedTokenIds SortedTopkIds"),
        ("*f32", "SortedWeights"),
        ("i32", "tokens topk num_experts"),
    )


def moe_sort_scatter_signature(spec: MoeSortingSpec) -> Signature:
    return _sorting_signature("Counter")


def moe_sort_persistent_signature(spec: MoeSortingSpec) -> Signature:
    return _sorting_signature("Counts")


def moe_sort_histogram_grid(spec: MoeSortingSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((spec.tokens * spec.topk, spec.block_size))


def moe_sort_scan_grid(spec: MoeSortingSpec) -> tuple[int, int, int]:
    return 1, 1, 1


moe_sort_scatter_grid = moe_sort_histogram_grid
moe_sort_persistent_grid = moe_sort_scan_grid


def _declare(spec: MoeSortingSpec, arch: str, phase: str, signature: Signature) -> tuple[IRBuilder, Parameters]:
    specs.require(spec, is_valid_spec(spec, arch))
    return specs.declare(spec.kernel_name(phase), spec.block_size, signature, num_experts={"ge": 1, "le": spec.experts})


def _own_pair(b: IRBuilder, p: Parameters, spec: MoeSortingSpec, pairs: Value) -> tuple[Value, Value]:
    """With a thread to each pair: this thread's pair, and its expert."""
    pair = linear(b, b.block_id_x(), spec.block_size, b.thread_id_x())
    return pair, guarded(b, b.cmp_lt(pair, pairs), lambda: [load(b, p["TopkIds"], pair)], [b.const_i32(NO_EXPERT)])[0]


def _scan(b: IRBuilder, p: Parameters, spec: MoeSortingSpec, bins: Value) -> None:
    """Write Counts and Offsets, and leave the offsets in the bins."""
    tid = b.thread_id_x()
    has_expert = b.cmp_lt(tid, p["num_experts"])
    with b.scf_if(has_expert):
        b.store(read_tile(b, bins, tid), p["Counts"], tid)
    h.block_exclusive_scan_i32(b, bins, tid=tid, block_size=spec.block_size, length=spec.experts)
    with b.scf_if(has_expert):
        b.store(read_tile(b, bins, tid), p["Offsets"], tid)


def _scatter(b: IRBuilder, p: Parameters, pair: Value, expert: Value, next_place: Callable[[], Value]) -> None:
    with b.scf_if(b.cmp_ult(expert, p["num_experts"])):
        place = next_place()
        b.store(b.div(pair, p["topk"]), p["SortedTokenIds"], place)
        b.store(b.mod(pair, p["topk"]), p["SortedTopkIds"], place)
        b.store(load(b, p["TopkWeights"], pair), p["SortedWeights"], place)


def build_moe_sort_histogram(spec: MoeSortingSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch, "histogram", moe_sort_histogram_signature(spec))
    tid = b.thread_id_x()
    bins = b.smem_alloc(I32, [spec.experts], "bins")
    _, expert = _own_pair(b, p, spec, p["num_pairs"])
    h.block_histogram_i32(b, bins, [expert], tid=tid, block_size=spec.block_size, num_bins=spec.experts)
    with b.scf_if(b.cmp_lt(tid, p["num_experts"])):
        b.global_atomic_add(p["Hist"], tid, read_tile(b, bins, tid))
    return b.kernel


def build_moe_sort_scan(spec: MoeSortingSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch, "scan", moe_sort_scan_signature(spec))
    tid = b.thread_id_x()
    bins = b.smem_alloc(I32, [spec.block_size], "bins")
    [count] = guarded(b, b.cmp_lt(tid, p["num_experts"]), lambda: [load(b, p["Hist"], tid)], [b.const_i32(0)])
    b.smem_store_vN(bins, [tid], count, 1)
    b.sync_lds_only()
    _scan(b, p, spec, bins)
    return b.kernel


def build_moe_sort_scatter(spec: MoeSortingSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch, "scatter", moe_sort_scatter_signature(spec))
    pair, expert = _own_pair(b, p, spec, b.mul(p["tokens"], p["topk"]))

    def next_place() -> Value:
        return b.add(load(b, p["Offsets"], expert), b.global_atomic_add(p["Counter"], expert, b.const_i32(1)))

    _scatter(b, p, pair, expert, next_place)
    return b.kernel


def build_moe_sort_persistent(spec: MoeSortingSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    b, p = _declare(spec, arch, "persistent", moe_sort_persistent_signature(spec))
    tid = b.thread_id_x()
    bins = b.smem_alloc(I32, [spec.experts], "bins")
    one = b.const_i32(1)
    own_pairs = tid, b.mul(p["tokens"], p["topk"]), b.const_i32(spec.block_size)
    h.lds_zero_i32(b, bins, tid=tid, block_size=spec.block_size, length=spec.experts)
    with b.scf_for(*own_pairs, "pair") as pair:
        expert = load(b, p["TopkIds"], pair)
        with b.scf_if(b.cmp_ult(expert, p["num_experts"])):
            b.lds_atomic_add(bins, [expert], one)
    b.sync_lds_only()
    _scan(b, p, spec, bins)
    b.sync_lds_only()
    with b.scf_for(*own_pairs, "pair") as pair:
        expert = load(b, p["TopkIds"], pair)
        _scatter(b, p, pair, expert, lambda: b.lds_atomic_add(bins, [expert], one))
    return b.kernel


PHASES = {
    "persistent": build_moe_sort_persistent,
    "histogram": build_moe_sort_histogram,
    "scan": build_moe_sort_scan,
    "scatter": build_moe_sort_scatter,
}
TOKENS, TOPK = 157, 5


def build(arch: str, phase: str, **config: Any) -> KernelDef:
    return PHASES[phase](MoeSortingSpec(TOKENS, TOPK, **config), arch)


def _assert_sorted(
    ids: Array, weights: Array, counts: Array, tokens: Array, slots: Array, sorted_weights: Array
) -> None:
    used = counts.sum()
    pairs = tokens[:used] * TOPK + slots[:used]
    assert_equal(ids[tokens[:used], slots[:used]], np.repeat(np.arange(len(counts)), counts))
    assert_equal(np.sort(pairs), np.flatnonzero((ids >= 0) & (ids < len(counts))))
    assert_equal(sorted_weights[:used], weights.ravel()[pairs])
    assert_equal(tokens[used:], np.full(ids.size - used, -1))


def check(run: Run, arch: str, phase: str, **config: Any) -> None:
    spec = MoeSortingSpec(TOKENS, TOPK, **config)
    for experts in (spec.experts, spec.experts - 3):
        ids = np.random.default_rng(experts).integers(-1, spec.experts + 1, (TOKENS, TOPK), np.int32)
        ids[ids == 1] = 0
        ids[-1] = experts - 1
        counts = np.bincount(ids[(ids >= 0) & (ids < experts)], minlength=experts).astype(np.int32)
        offsets = (counts.cumsum() - counts).astype(np.int32)
        weights = random("f32", TOKENS, TOPK)
        found_counts, found_offsets = (run.device.empty(experts, np.int32) for _ in range(2))
        if phase in ("histogram", "scatter"):
            found_counts[:] = 0
            found_offsets[:] = offsets
        outputs = [np.full(ids.size, -1, dtype) for dtype in (np.int32, np.int32, np.float32)]
        arguments = {
            "histogram": (ids, found_counts, ids.size),
            "scan": (counts, found_offsets, found_counts),
        }.get(phase, (ids, weights, found_offsets, found_counts, *outputs, TOKENS, TOPK))
        grid = moe_sort_scan_grid(spec) if phase in ("scan", "persistent") else moe_sort_histogram_grid(spec)
        run(*arguments, experts, grid=grid, block=spec.block_size)
        assert_equal(found_counts, counts)
        assert_equal(found_offsets, offsets)
        if phase in ("scatter", "persistent"):
            _assert_sorted(ids, weights, counts, *outputs)


MOE_SORTING = Family(
    "moe_sorting",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "phase experts block_size",
        ("persistent", 70, 256),
        ("persistent", 8, 64),
        ("histogram", 128, 128),
        ("scan", 200, 256),
        ("scatter", 70, 256),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 32, "lds_bytes": 1024, **counters(conflicts=660, coalescing=0.1, occupancy=8)},
)
