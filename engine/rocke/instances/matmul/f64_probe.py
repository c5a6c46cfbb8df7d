"""C += A B on each of the two f64 instructions, for a batch of matrices of that instruction's M and N.

It is a probe: the lane maps are written out here, apart from the catalog's, and the data needs more bits than an f32
has. A wave takes one 16 x 16 product, or four of 4 x 4. K is a multiple of 4.
"""

import numpy as np

from rocke import F64, Family, KernelDef, assert_close
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, linear, size, source, split
from rocke.instances.parts.teams import kernel

LINES, DEPTH = 16, 4  # of A and of B in one instruction


def build(arch: str, side: int) -> KernelDef:
    b = kernel(f"f64_probe_{side}x{side}x{DEPTH}", LINES * DEPTH)
    x = source(b, "A", F64)
    w = source(b, "B", F64)
    out = in_place(b, "C", F64)
    k = size(b, "K", multiple_of=DEPTH)

    # A lane holds one K of one line of A, and of B. Of C it holds that line's column, in every fourth row.
    group, line = split(b, b.thread_id_x(), LINES)
    line = linear(b, b.block_id_x(), LINES, line)
    matrix, column = split(b, line, side)
    first = linear(b, linear(b, matrix, side, group), side, column)
    places = [first, *(b.add(first, b.const_i32(row * side)) for row in range(DEPTH, side, DEPTH))]

    before = b.vec_pack([b.global_load_f64(out, place) for place in places], F64)
    loop = b.scf_for_iter(b.const_i32(0), k, b.const_i32(DEPTH), [("sums", before)])
    with loop as (k0, [sums]):
        index = linear(b, line, k, b.add(k0, group))
        op_id = f"mfma_f64_{side}x{side}x{DEPTH}_f64"
        b.scf_yield(b.mma(op_id, b.global_load_f64(x, index), b.global_load_f64(w, index), sums))
    for register, place in enumerate(places):
        b.store(b.vec_extract(loop.results[0], register), out, place)
    return b.kernel


def check(run: Run, arch: str, side: int) -> None:
    workgroups, k = 3, 20
    batch = workgroups * LINES // side
    rng = np.random.default_rng(side)
    a, b, c = (rng.uniform(-1, 1, (batch, side, columns)) for columns in (k, k, side))
    expected = c + a @ b.swapaxes(1, 2)
    run(a, b, c, k, grid=workgroups, block=LINES * DEPTH)
    assert_close(c, expected, rtol=0, atol=1e-14)


F64_PROBE = Family(
    "f64_probe",
    build,
    archs=["gfx90a", "gfx942", "gfx950"],
    configs=[{"side": 16}, {"side": 4}],
    check=check,
    budget={**NO_SPILLS, "vgprs": 56, **counters(conflicts=0, coalescing=0.25, occupancy=7)},
)
