"""Prefix sums and histograms of i32 in LDS. All the threads must reach each call.

Each `block_` and `lds_` function ends in a barrier. A scan expects one between the writing of its input and itself.
"""

from collections.abc import Sequence

from rocke.core.ir import F32, I32, IRBuilder, Value
from rocke.core.refusal import misfit
from rocke.helpers.elements import add, guarded, read_tile
from rocke.helpers.reduction import powers_below, require_slots


def plus(b: IRBuilder, left: Value, right: Value) -> Value:
    return b.fadd(left, right) if left.type is F32 else b.add(left, right)


def shift_up(b: IRBuilder, value: Value, lane: Value, distance: int, zero: Value) -> Value:
    """The i32 or f32 of the lane `distance` before this one, or `zero` if there is none."""
    origin = b.sub(lane, b.const_i32(distance))
    address = b.mul(origin, b.const_i32(4))
    if value.type is F32:
        moved = b.bitcast(b.ds_bpermute(address, b.bitcast(value, I32)), F32)
    else:
        moved = b.ds_bpermute(address, value)
    return b.select(b.cmp_ge(origin, b.const_i32(0)), moved, zero)


def wave_inclusive_scan(b: IRBuilder, value: Value, lane: Value, wave_size: int, zero: Value) -> Value:
    """The sum of an i32 or an f32 over this lane and those before it."""
    for distance in powers_below(wave_size):
        value = plus(b, value, shift_up(b, value, lane, distance, zero))
    return value


def lds_zero_i32(b: IRBuilder, lds_buf: Value, *, tid: Value, block_size: int, length: int) -> None:
    """Set the first `length` elements of a tile to 0, with the work shared among the workgroup's threads."""
    if length < 1:
        raise misfit("lds_zero_i32", "length", length, "at least 1")
    require_slots("lds_zero_i32", lds_buf, I32, length)
    for first in range(0, length, block_size):
        slot = add(b, tid, first)
        with b.scf_if(b.cmp_lt(slot, b.const_i32(length))):
            b.smem_store_vN(lds_buf, [slot], b.const_i32(0), 1)
    b.sync()


def _own_element(b: IRBuilder, lds_buf: Value, tid: Value, block_size: int, length: int) -> tuple[Value, Value]:
    """Whether this thread has an element, and that element or zero."""
    if not 1 <= length <= block_size:
        raise misfit("scan", "length", length, f"in 1..{block_size}, so that each element has a thread")
    require_slots("scan", lds_buf, I32, length)
    inside = b.cmp_lt(tid, b.const_i32(length))
    return inside, guarded(b, inside, lambda: [read_tile(b, lds_buf, tid)], [b.const_i32(0)])[0]


def _publish(b: IRBuilder, lds_buf: Value, tid: Value, inside: Value, value: Value) -> None:
    with b.scf_if(inside):
        b.smem_store_vN(lds_buf, [tid], value, 1)
    b.sync()


def block_exclusive_scan_i32(b: IRBuilder, lds_buf: Value, *, tid: Value, block_size: int, length: int) -> None:
    """Replace each of the first `length` elements with the sum of those before it."""
    inside, own = _own_element(b, lds_buf, tid, block_size, length)

    def earlier(distance: int) -> Value:
        origin = add(b, tid, -distance)
        exists = b.land(inside, b.cmp_ge(origin, b.const_i32(0)))
        return guarded(b, exists, lambda: [read_tile(b, lds_buf, origin)], [b.const_i32(0)])[0]

    total = own
    for distance in powers_below(length):
        total = b.add(total, earlier(distance))
        b.sync()
        _publish(b, lds_buf, tid, inside, total)
    _publish(b, lds_buf, tid, inside, b.sub(total, own))


def block_two_level_scan_i32(
    b: IRBuilder, lds_buf: Value, *, tid: Value, block_size: int, length: int, wave_size: int = 64
) -> None:
    """The same with two barriers: a scan across the lanes of each wave, and then the sums of the earlier waves."""
    if block_size % wave_size:
        raise misfit("block_two_level_scan_i32", "block_size", block_size, f"a multiple of {wave_size}")
    inside, own = _own_element(b, lds_buf, tid, block_size, length)
    width, zero = b.const_i32(wave_size), b.const_i32(0)
    wave = b.div(tid, width)
    lane = b.mod(tid, width)
    total = wave_inclusive_scan(b, own, lane, wave_size, zero)
    totals = b.smem_alloc(I32, [block_size // wave_size], "wave_totals")
    _publish(b, totals, wave, b.cmp_eq(lane, b.const_i32(wave_size - 1)), total)
    for other in map(b.const_i32, range((length - 1) // wave_size)):
        total = b.add(total, b.select(b.cmp_lt(other, wave), read_tile(b, totals, other), zero))
    _publish(b, lds_buf, tid, inside, b.sub(total, own))


def block_histogram_i32(
    b: IRBuilder,
    lds_hist: Value,
    keys: Sequence[Value],
    *,
    tid: Value,
    block_size: int,
    num_bins: int,
    valid_mask: Value | Sequence[Value] | None = None,
) -> None:
    """Count every thread's keys, but for those out of range or masked. The mask is one i1, or one for each key."""
    masks = valid_mask if isinstance(valid_mask, Sequence) else [valid_mask] * len(keys)
    if len(masks) != len(keys):
        raise misfit("block_histogram_i32", "the number of masks", len(masks), f"{len(keys)}, one for each key")
    lds_zero_i32(b, lds_hist, tid=tid, block_size=block_size, length=num_bins)
    for key, mask in zip(keys, masks, strict=True):
        counts = b.cmp_ult(key, b.const_i32(num_bins))
        with b.scf_if(counts if mask is None else b.land(counts, mask)):
            b.lds_atomic_add(lds_hist, [key], b.const_i32(1))
    b.sync()
