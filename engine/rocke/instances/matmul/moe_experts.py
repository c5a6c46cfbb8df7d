"""The experts of a mixture, fused into one kernel: out[token] += weight * (silu(x Gate) * (x Up)) Down.

It takes the four arrays of `moe_sorting`. Gate and Up are (expert, inner, hidden), and Down is (expert, hidden, inner);
together they may be of any size. A workgroup gathers some of one expert's tokens, makes 32 columns of their activations
in LDS, and multiplies those by Down. The parts meet in atomic adds, so the caller zeroes `out`, which is f32.
"""

from typing import Any

import numpy as np

from rocke import F32, I32, I64, Family, IRBuilder, KernelDef, Value, assert_close, type_bytes
from rocke.core.refusal import choose
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers import tiling as t
from rocke.helpers.activations import silu
from rocke.helpers.elements import load, unpack
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    blocks,
    counters,
    in_place,
    linear,
    one_text,
    random,
    size,
    source,
)
from rocke.instances.matmul.loaders import Matrix, Staged, gathering, read_run
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.tiles import launch_shape, longest_run, quarter
from rocke.instances.parts import ragged
from rocke.instances.parts.activations import ACTIVATIONS
from rocke.instances.parts.data import Array, exact, integers, table

SLICE = 32  # the columns of a workgroup's activations, and of its tiles of the output
TOLERANCE = {"f16": 5e-4, "bf16": 4e-3}  # of the largest output, for the rounding of the activations


def moe_experts_grid(pairs: int, experts: int, inner: int, rows: int) -> tuple[int, int]:
    return ragged.block_count(pairs, experts, rows), blocks(inner, SLICE)


def build(arch: str, dtype: str, rows: int, buffers: int) -> KernelDef:
    mma = quarter(arch, (rows, SLICE), choose("dtype", dtype, ("f16", "bf16")))
    b = IRBuilder("moe_fused_experts")
    element = mma.a_dtype
    x, *weights = (source(b, name, element) for name in ("x", "Gate", "Up", "Down"))
    offsets, counts, tokens = (source(b, name, I32) for name in ("Offsets", "Counts", "SortedTokenIds"))
    shares = source(b, "SortedWeights", F32)
    out = in_place(b, "out", F32)
    experts = b.param("experts", I32, ge=1, le=ragged.MOST_ITEMS)
    zero = b.const_i32(0)
    hidden, inner = (size(b, name, multiple_of=longest_run(element)) for name in ("hidden", "inner"))

    block = ragged.own_block(b, b.block_id_x(), experts, rows, offsets, counts)
    expert_bytes = b.mul(b.sext(b.mul(hidden, inner), I64), b.const_i64(type_bytes(element)))
    gate, up, down = (b.global_ptr_add(each, b.mul(b.sext(block.item, I64), expert_bytes)) for each in weights)
    group = Workgroup(b, mma, (b.div(block.corner, b.const_i32(rows)), b.block_id_y()))

    def place_of(row: Value) -> Value:
        """Among the sorted pairs. A row past the expert's last takes that one's, and is masked where it is used."""
        return b.add(block.start, b.smin(row, b.sub(block.length, b.const_i32(1))))

    def read_token(b: IRBuilder, row: Value, column: Value, count: int) -> Value:
        index = linear(b, load(b, tokens, place_of(row)), hidden, column)
        return read_run(b, x, index, b.cmp_lt(column, hidden), count)

    gates, ups = (
        unpack(
            b,
            group.multiply(
                gathering(element, read_token), Matrix(each, inner, hidden, hidden).loader, zero, hidden, buffers
            ).value,
        )
        for each in (gate, up)
    )
    activated = b.vec_pack([b.fmul(silu(b, one), other) for one, other in zip(gates, ups, strict=True)], F32)
    staged = Staged.for_uses(
        b, "activations", arch, element, (rows, SLICE), (t.reading(mma.a_desc), t.writing(mma.c_desc))
    )
    staged.store(b, t.make_fragment(mma.c_desc, F32, activated), (group.quarter[0], group.quarter[1]))
    b.sync_lds_only()

    activations = staged.load(b, mma.a_desc, (group.quarter[0], 0))
    no_sums = b.zero_vec(F32, len(gates))
    with b.scf_for(group.quarter[1], hidden, b.const_i32(SLICE), "column0") as first:
        part = Matrix(down, hidden, inner, inner).loader(b, mma.b_desc, (first, group.corner[1]))
        sums = mma(b, activations, part, t.make_fragment(mma.c_desc, F32, no_sums))
        positions = t.emit_positions(b, mma.c_layout, b.thread_id_x(), (b.add(block.corner, group.quarter[0]), first))
        for (row, column), value in zip(positions, unpack(b, sums.value), strict=True):
            with b.scf_if(b.land(b.cmp_lt(row, block.length), b.cmp_lt(column, hidden))):
                place = b.add(block.start, row)
                index = linear(b, load(b, tokens, place), hidden, column)
                b.global_atomic_add(out, index, b.fmul(value, load(b, shares, place)))
    return b.kernel


def check(run: Run, arch: str, dtype: str, rows: int, buffers: int) -> None:
    # An expert with no token comes first, so that a workgroup which ran for it would read before the arrays.
    _check_experts(run, arch, dtype, rows, integers([0, 5, 0, 67, 32, 0]), hidden=72, inner=40, used=40)
    # The last expert's weights lie past 4 GiB.
    _check_experts(run, arch, dtype, rows, integers([0] * 129 + [3]), hidden=32, inner=2**19, used=SLICE)


def _check_experts(
    run: Run, arch: str, dtype: str, rows: int, counts: Array, hidden: int, inner: int, used: int
) -> None:
    """Only the first `used` of the inner columns are not zero, and only their workgroups are launched."""
    x = random(dtype, 80, hidden)
    gate, up = (np.zeros((len(counts), inner, hidden), x.dtype) for _ in range(2))
    down = np.zeros((len(counts), hidden, inner), x.dtype)
    busy = np.flatnonzero(counts)
    gate[busy, :used] = random(dtype, len(busy), used, hidden, seed=1)
    up[busy, :used] = random(dtype, len(busy), used, hidden, seed=2)
    down[busy, :, :used] = random(dtype, len(busy), hidden, used)
    offsets = (counts.cumsum() - counts).astype(np.int32)
    shares = 1 + random("f32", counts.sum()) / 2
    chosen = (np.random.default_rng(each).permutation(len(x))[:each] for each in counts[busy])
    tokens = np.concatenate(list(chosen)).astype(np.int32)
    out, expected = np.zeros(x.shape, np.float32), np.zeros(x.shape)
    launch: dict[str, Any] = launch_shape(arch, (rows, SLICE), 1, 1)
    launch["grid"] = moe_experts_grid(len(tokens), len(counts), used, rows)
    run(x, gate, up, down, offsets, counts, tokens, shares, out, len(counts), hidden, inner, **launch)
    for token, share, expert in zip(tokens, shares, np.repeat(np.arange(len(counts)), counts), strict=True):
        row = exact(x[token])
        gates, ups = (exact(each[expert, :used]) @ row for each in (gate, up))
        expected[token] += share * (exact(down[expert, :, :used]) @ (ACTIVATIONS["silu"].reference(gates) * ups))
    assert_close(out, expected, rtol=0, atol=TOLERANCE[dtype] * abs(expected).max())


MOE_FUSED_EXPERTS = Family(
    "moe_fused_experts",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype rows buffers", ("f16", 32, 1), ("bf16", 32, 1), ("f16", 64, 1), ("bf16", 64, 2), ("f16", 32, 2)
    ),
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 144, **counters(conflicts=0, coalescing=0.35, occupancy=2)},
)
