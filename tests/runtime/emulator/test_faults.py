"""Each kind of fault: a buggy kernel and its clean twin, through both lowerings."""

import inspect

import numpy as np
import pytest

from rocke import F32, I32, I64, IRBuilder, PtrType
from rocke.runtime import KernelFault
from tests.runtime.emulator.support import BOTH_LOWERINGS, EMULATOR, emulator, line_of, start, zeros

pytestmark = EMULATOR
THREADS = 128
IDS = np.arange(THREADS)


def get(b, tile, index):
    return b.vec_extract(b.smem_load_vN(tile, index, dtype=I32, n=1), 0)


def global_overrun(b, tid, out, bug):
    b.global_store(out, b.add(tid, b.const_i32(bug)), tid, align=4)  # here
    return IDS


def global_underrun(b, tid, out, bug):
    b.global_store(out, tid, b.global_load_i32(out, b.sub(tid, b.const_i32(bug))), align=4)  # here
    return 0 * IDS


def overrun_into_the_next_lds_array(b, tid, out, bug):
    first, second = b.smem_alloc(I32, [THREADS], "first"), b.smem_alloc(I32, [THREADS], "second")
    b.smem_store_vN(second, [tid], tid, 1)
    b.smem_store_vN(first, [b.add(tid, b.const_i32(bug))], tid, 1)  # here
    b.sync()
    b.global_store(out, tid, b.add(get(b, first, tid), get(b, second, tid)), align=4)
    return 2 * IDS


def read_without_barrier(b, tid, out, bug):
    tile = b.smem_alloc(I32, [THREADS], "tile")
    b.smem_store_vN(tile, [tid], tid, 1)  # other
    if not bug:
        b.sync()
    first = b.smem_load_vN(tile, b.mod(tid, b.const_i32(32)), dtype=I32, n=1)  # here
    b.global_store(out, tid, b.vec_extract(first, 0), align=4)
    return IDS % 32


def read_before_the_writer_has_run(b, tid, out, bug):
    tile = b.smem_alloc(I32, [THREADS], "tile")
    b.smem_store_vN(tile, [tid], tid, 1)  # here
    if not bug:
        b.sync()
    last = b.smem_load_vN(tile, b.sub(b.const_i32(THREADS - 1), tid), dtype=I32, n=1)  # other
    b.global_store(out, tid, b.vec_extract(last, 0), align=4)
    return IDS[::-1]


def overwrite_without_barrier(b, tid, out, bug):
    """The writer runs last, so the numbers come out right."""
    tile = b.smem_alloc(I32, [THREADS], "tile")
    b.smem_store_vN(tile, [tid], tid, 1)
    b.sync()
    read = b.smem_load_vN(tile, b.mod(tid, b.const_i32(64)), dtype=I32, n=1)  # other
    if not bug:
        b.sync()
    with b.scf_if(b.cmp_ge(tid, b.const_i32(64))):
        index = b.sub(tid, b.const_i32(64))
        b.smem_store_vN(tile, [index], index, 1)  # here
    b.global_store(out, tid, b.vec_extract(read, 0), align=4)
    return IDS % 64


def two_waves_store_to_one_place(b, tid, out, bug):
    lane = b.mod(tid, b.const_i32(64))
    b.global_store(out, lane, tid if bug else lane, align=4)  # here
    return IDS * (IDS < 64)


def copy_read_before_its_wait(b, tid, out, bug):
    tile = b.smem_alloc(I32, [THREADS], "tile")
    four = b.const_i32(4)
    offset = b.zext(b.mul(b.mul(b.div(tid, b.const_i32(64)), b.const_i32(64)), four), I64)
    b.global_load_lds(out, b.mul(tid, four), b.smem_ptr_add(b.smem_addr_of(tile), offset), 4)  # other
    if not bug:
        b.s_waitcnt(vmcnt=0)
    read = b.smem_load_vN(tile, tid, dtype=I32, n=1)  # here
    b.global_store(out, tid, b.add(b.vec_extract(read, 0), tid), align=4)
    return IDS


def unwritten_lds(b, tid, out, bug):
    tile = b.smem_alloc(I32, [THREADS], "tile")
    with b.scf_if(b.cmp_lt(tid, b.const_i32(THREADS - bug))):
        b.smem_store_vN(tile, [tid], tid, 1)
    b.sync()
    read = b.smem_load_vN(tile, tid, dtype=I32, n=1)  # here
    b.global_store(out, tid, b.add(b.vec_extract(read, 0), tid), align=4)  # other
    return 2 * IDS


def unwritten_lds_decides_a_branch(b, tid, out, bug):
    tile = b.smem_alloc(I32, [THREADS], "tile")
    if not bug:
        b.smem_store_vN(tile, [tid], tid, 1)
    read = b.smem_load_vN(tile, tid, dtype=I32, n=1)  # here
    with b.scf_if(b.cmp_eq(b.vec_extract(read, 0), tid)):
        b.global_store(out, tid, tid, align=4)
    return IDS


def alignment_claimed_wrongly(b, tid, out, bug):
    with b.scf_if(b.cmp_eq(tid, b.const_i32(0))):
        loaded = b.global_load_vN(out, b.const_i32(1), I32, 4, align=16 if bug else 4)  # here
        b.global_store(out, tid, b.vector_sum(loaded), align=4)
    return 0 * IDS


def overflow_in_an_address(b, tid, out, bug):
    wrapped = b.mul(b.add(tid, b.const_i32(1 << 16)), b.const_i32(1 << (16 if bug else 8)))  # here
    b.global_store(out, b.add(b.land(wrapped, b.const_i32(0xFF)), tid), tid, align=4)  # other
    return IDS


def oversized_shift(b, tid, out, bug):
    shifted = b.shl(b.const_i32(1), b.mod(tid, b.const_i32(31 + 2 * bug)))  # here
    b.global_store(out, tid, shifted, align=4)  # other
    return 1 << IDS % 31


def division_by_zero(b, tid, out, bug):
    quotient = b.div(b.const_i32(1000), b.add(tid, b.const_i32(1 - bug)))  # here
    b.global_store(out, tid, quotient, align=4)  # other
    return 1000 // (IDS + 1)


def waves_at_different_barriers(b, tid, out, bug):
    with b.scf_if_else(b.cmp_lt(tid, b.const_i32(64 if bug else THREADS))) as (then, otherwise):
        with then:
            b.sync()  # other
        with otherwise:
            b.sync()  # here
    return 0 * IDS


def endless_wait(b, tid, out, bug):
    b.global_flag_wait_eq(out, b.const_i32(0), b.const_i32(bug))  # here
    return 0 * IDS


def endless_loop(b, tid, out, bug):
    with b.scf_for(b.const_i32(0), b.const_i32(10), b.const_i32(1 - bug)):  # here
        pass
    return 0 * IDS


def trap(b, tid, out, bug):
    with b.scf_if(b.cmp_eq(tid, b.const_i32(THREADS - bug))):
        b.trap()  # here
    return 0 * IDS


def failed_device_check(b, tid, out, bug):
    b.gpu_checked_value(b.global_load_i32(out, tid), ge=bug)  # here
    return 0 * IDS


FAULTS = {
    global_overrun: ("out_of_bounds", "byte offset 512 (element 128) of parameter 'out'", "wave 1, lane 63"),
    global_underrun: ("out_of_bounds", "byte offset -4 (element -1) of parameter 'out'", "wave 0, lane 0"),
    overrun_into_the_next_lds_array: ("out_of_bounds", "byte offset 512", "first", "which has 512 bytes"),
    read_without_barrier: ("race", "byte offset 0", "tile", "load by workgroup 0, wave 1", "earlier store by"),
    read_before_the_writer_has_run: ("race", "store by workgroup 0, wave 1, lane 0", "wave 0, lane 63"),
    overwrite_without_barrier: ("race", "store by workgroup 0, wave 1, lane 0", "load by workgroup 0, wave 0, lane 0"),
    two_waves_store_to_one_place: ("race", "byte offset 0 (element 0) of parameter 'out'"),
    copy_read_before_its_wait: ("race", "async copy", "wait"),
    unwritten_lds: ("uninitialized", "byte offset 508", "tile", "wave 1, lane 63"),
    unwritten_lds_decides_a_branch: ("uninitialized", "branch"),
    alignment_claimed_wrongly: ("misaligned", "claims 16-byte alignment", "byte offset 4 "),
    overflow_in_an_address: ("overflow", "65,536 * 65,536 is 4,294,967,296"),
    oversized_shift: ("overflow", "shifted by 32 bits", "lane 32"),
    division_by_zero: ("trap", "division by zero"),
    waves_at_different_barriers: ("barrier_divergence", "wave 0", "wave 1"),
    endless_wait: ("step_limit", "100,000 steps", "polls"),
    endless_loop: ("step_limit", "100,000 steps"),
    trap: ("trap", "wave 1, lane 63"),
    failed_device_check: ("trap", "gpu_checked_value"),
}


def launch(write, bug, via):
    b, tid, out = start("out")
    expected, device, array = write(b, tid, out, bug), emulator(), zeros(THREADS)
    device.step_limit = 100_000
    device.load(b.kernel, via=via)(array, grid=1, block=THREADS)
    return array, expected


@BOTH_LOWERINGS
@pytest.mark.parametrize("write", FAULTS)
def test_the_clean_twin_is_right(write, via):
    np.testing.assert_array_equal(*launch(write, 0, via))


@BOTH_LOWERINGS
@pytest.mark.parametrize("write", FAULTS)
def test_the_bug_is_reported_with_its_line_and_alike_on_every_run(write, via):
    faults = []
    for _ in range(2):
        with pytest.raises(KernelFault) as caught:
            launch(write, 1, via)
        faults.append(caught.value)
    (kind, *phrases), (fault, again) = FAULTS[write], faults
    assert (fault.kind, fault.file, fault.line) == (kind, __file__, line_of(write, "here")), str(fault)
    assert [phrase for phrase in [*phrases, "# here"] if phrase not in str(fault)] == [], str(fault)
    assert ("# other" in str(fault)) == ("# other" in inspect.getsource(write))
    assert str(again) == str(fault)


@BOTH_LOWERINGS
def test_a_size_that_wraps_in_32_bits_is_reported_without_the_tensor(via):
    b = IRBuilder("count")
    out, (rows, heads, depth) = b.param("out", PtrType(I32, "global")), (b.param(name, I32) for name in "rhd")
    b.global_store(out, b.const_i32(0), b.mul(b.mul(rows, heads), depth), align=4)
    run, count = emulator().load(b.kernel, via=via), zeros(1)
    run(count, 1000, 8, 64, grid=1, block=1)
    assert count[0] == 512_000
    with pytest.raises(KernelFault, match="is 4,301,434,368, which i32 wraps to 6,467,072"):
        run(count, 8_401_239, 8, 64, grid=1, block=1)


@BOTH_LOWERINGS
def test_four_floats_of_lds_at_byte_offset_4_claim_no_more_than_they_have(via):
    b, tid, out = start("out", dtype=F32)
    tile = b.smem_alloc(F32, [64])
    b.smem_store_vN(tile, [tid], b.sitofp_f32(tid), 1)
    b.global_store(out, tid, b.vector_sum(b.smem_load_vN(tile, b.const_i32(1), dtype=F32, n=4)), align=4)
    sums = zeros(64, np.float32)
    emulator().load(b.kernel, via=via)(sums, grid=1, block=64)
    assert (sums == 1 + 2 + 3 + 4).all()


def exchange_within_a_wave(b, tid, out):
    tile = b.smem_alloc(I32, [THREADS])
    b.smem_store_vN(tile, [tid], tid, 1)
    b.global_store(out, tid, get(b, tile, b.xor(tid, b.const_i32(31))), align=4)
    return IDS ^ 31


def return_before_a_barrier(b, tid, out):
    tile = b.smem_alloc(I32, [THREADS])
    b.smem_store_vN(tile, [tid], tid, 1)
    with b.scf_if(b.cmp_ge(tid, b.const_i32(20))):
        b.ret()
    b.sync()
    b.global_store(out, tid, get(b, tile, b.add(tid, b.const_i32(100))), align=4)
    return (IDS + 100) * (IDS < 20)


def staggered_bare_barriers(b, tid, out):
    tile, late = b.smem_alloc(I32, [THREADS]), b.div(tid, b.const_i32(64))
    b.sync_half_block(late)
    b.smem_store_vN(tile, [tid], tid, 1)
    b.s_barrier_bare()
    b.global_store(out, tid, get(b, tile, b.mod(tid, b.const_i32(64))), align=4)
    b.sync_half_block(b.sub(b.const_i32(1), late))
    return IDS % 64


def every_wave_stores_the_same_and_reads_it(b, tid, out):
    tile, lane = b.smem_alloc(I32, [32]), b.mod(tid, b.const_i32(32))
    b.smem_store_vN(tile, [lane], lane, 1)
    b.global_store(out, tid, get(b, tile, lane), align=4)
    return IDS % 32


def a_select_discards_what_is_bad(b, tid, out):
    unwritten, huge = get(b, b.smem_alloc(I32, [THREADS]), tid), b.add(tid, b.const_i32(2**31 - 1))
    bad = b.add(b.add(unwritten, huge), b.add(b.div(tid, b.sub(tid, tid)), b.shl(tid, b.add(tid, b.const_i32(32)))))
    b.global_store(out, tid, b.select(b.cmp_ge(tid, b.const_i32(0)), tid, bad), align=4)
    return IDS


def inactive_lanes_would_go_wrong(b, tid, out):
    with b.scf_if(b.cmp_eq(tid, b.const_i32(0))):
        far = b.mul(tid, b.const_i32(2**30))
        b.global_store(out, far, b.div(b.const_i32(7), b.sub(b.const_i32(1), tid)), align=4)
    return 7 * (IDS == 0)


@BOTH_LOWERINGS
@pytest.mark.parametrize("arch", ["gfx942", "gfx1100", "gfx1201"])
@pytest.mark.parametrize(
    "write",
    [
        exchange_within_a_wave,
        return_before_a_barrier,
        staggered_bare_barriers,
        every_wave_stores_the_same_and_reads_it,
        a_select_discards_what_is_bad,
        inactive_lanes_would_go_wrong,
    ],
)
def test_a_correct_kernel_is_not_flagged(write, arch, via):
    b, tid, out = start("out")
    expected, array = write(b, tid, out), zeros(THREADS)
    emulator(arch).load(b.kernel, via=via)(array, grid=1, block=THREADS)
    np.testing.assert_array_equal(array, expected)
