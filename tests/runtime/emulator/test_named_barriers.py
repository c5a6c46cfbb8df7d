"""gfx1250's named barriers, in a workgroup of three waves of which the first hands a value to the second."""

import pytest

from rocke import I32
from rocke.runtime import KernelFault, Unsupported
from tests.runtime.emulator.support import EMULATOR, emulator, start, zeros

pytestmark = [EMULATOR]

BOTH_LEVELS = pytest.mark.parametrize(
    "level", ["ir", pytest.param("machine", marks=pytest.mark.rocke(needs=["machine_code", "llvm23"]))]
)


def hand_over(level, expected=2, signalling=(0, 1), leaving=(), in_lds=False):
    b, tid, out = start("out")
    tile, zero = b.smem_alloc(I32, [1], "tile"), b.const_i32(0)
    barrier = b.smem_addr_of(b.smem_alloc(I32, [4])) if in_lds else b.named_barrier(2)

    def in_wave(number):
        return b.scf_if(b.cmp_eq(b.readfirstlane(tid), b.const_i32(32 * number)))

    with in_wave(0):
        b.s_barrier_init(barrier, b.const_i32(expected))
    b.sync()
    b.s_barrier_join(barrier)
    b.sync()
    with in_wave(0):
        b.smem_store_vN(tile, [zero], b.const_i32(7), 1)
    b.fence(scope="workgroup", ordering="release")
    for wave in signalling:
        with in_wave(wave):
            b.s_barrier_signal_var(barrier, zero)
    for wave in leaving:
        with in_wave(wave):
            b.s_barrier_leave(1)
    with in_wave(1):
        b.s_barrier_wait(1)
        b.fence(scope="workgroup", ordering="acquire")
        b.global_store(out, zero, b.vec_extract(b.smem_load_vN(tile, zero, dtype=I32, n=1), 0), align=4)
    run, results = emulator("gfx1250").load(b.kernel, flavor="llvm23", level=level), []
    for run.device.schedule in (None, 1):
        run(result := zeros(1), grid=2, block=96)
        results.append(result[0])
    return results


@BOTH_LEVELS
def test_it_orders_those_who_signal_before_those_who_wait(level):
    assert hand_over(level) == [7, 7]
    with pytest.raises(KernelFault, match="race"):
        hand_over(level, signalling=(1, 2))


@BOTH_LEVELS
def test_a_wave_that_ends_is_still_expected_but_one_that_leaves_is_not(level):
    assert hand_over(level, expected=3, leaving=(2,)) == [7, 7]
    with pytest.raises(KernelFault, match="waits at a barrier that some have not signalled"):
        hand_over(level, expected=3)


def test_ordinary_lds_is_no_barrier():
    with pytest.raises(Unsupported, match="use the builder's named_barrier"):
        hand_over("ir", in_lds=True)
