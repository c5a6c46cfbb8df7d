"""Keep the elements above a threshold, in order, in one pass: a scan that is chained through the workgroups by flags.

Each workgroup counts what its tile keeps, waits for the flag of the tile before, and publishes where its own output
ends. It takes its tile from a counter, not from its id, so it only ever waits for a workgroup that has started.
A flag is raised by a releasing store, or by a fence and then a relaxed store.

`ends` and `flags` have an element for each tile, after a first that is 0 and 1. The last end is the output's length.
"""

import itertools

import numpy as np

from rocke import F32, I32, Family, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    counters,
    destination,
    linear,
    random,
    shared,
    size,
    source,
    unwritten,
)
from rocke.instances.parts.access import Span, full_vector, guarded, load
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.teams import Team, kernel


def build(arch: str, dtype: str, block: int, release: str, scope: str) -> KernelDef:
    b = kernel("compact", block)
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    team = Team(b, arch, block)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    threshold = b.param("threshold", F32)
    counter, flags, ends = (shared(b, name, I32) for name in ("counter", "flags", "ends"))
    vectors = size(b, "vectors")
    one = b.const_i32(1)

    tile = team.broadcast(lambda: b.global_atomic_add(counter, b.const_i32(0), one))
    vector = linear(b, tile, block, team.rank)
    span = Span(b, b.mul(vector, b.const_i32(lanes)), lanes)
    values = guarded(b, b.cmp_lt(vector, vectors), lambda: span.load_f32(x), [threshold] * lanes)
    keeps = [b.fcmp("ogt", value, threshold) for value in values]
    counts = list(itertools.accumulate((b.zext(keep, I32) for keep in keeps), b.add))
    before, total = team.prefix_sum(counts[-1])

    def pass_on() -> Value:
        b.global_flag_wait_eq(flags, tile, one, scope=scope)
        start = load(b, ends, tile)
        following = b.add(tile, one)
        b.store(b.add(start, total), ends, following)
        if release == "fence":
            b.fence(scope=scope, ordering="release")
        b.global_flag_store(
            flags, following, one, scope=scope, ordering="monotonic" if release == "fence" else "release"
        )
        return start

    first = b.add(team.broadcast(pass_on), before)
    places = [first, *(b.add(first, count) for count in counts[:-1])]
    for value, keep, place in zip(values, keeps, places, strict=True):
        with b.scf_if(keep):
            b.store(b.cast_f32_to(value, t), out, place)
    return b.kernel


def check(run: Run, arch: str, dtype: str, block: int, release: str, scope: str) -> None:
    tiles = 5
    threshold = -0.25
    vectors = (tiles - 1) * block + 77
    x = random(dtype, vectors * full_vector(dtype))
    x[::13] = threshold
    expected = x[x > threshold]
    out = unwritten(dtype, expected.size)
    counter = np.zeros(1, np.int32)
    flags = np.array([1] + [0] * tiles, np.int32)
    ends = np.array([0] + [-1] * tiles, np.int32)
    run(x, out, threshold, counter, flags, ends, vectors, grid=tiles, block=block)
    assert_equal(out, expected)
    assert ends[-1] == expected.size


COMPACT = Family(
    "compact",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype block release scope",
        ("f32", 256, "store", "agent"),
        ("f32", 128, "fence", "agent"),
        ("f32", 512, "store", "system"),
        ("f16", 128, "store", "agent"),
        ("bf16", 256, "fence", "system"),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 40, "lds_bytes": 68, **counters(conflicts=0, coalescing=0.3, occupancy=7)},
)
