"""Reductions over a wave or a workgroup, whose result every thread gets. All the threads must reach each call.

None ends in a barrier, so place one before its buffer is written again.
"""

from collections.abc import Callable, Sequence

from rocke.core.ir import F32, F64, IRBuilder, SmemType, Value
from rocke.core.refusal import choose, misfit
from rocke.helpers.elements import add, read_tile

State = Sequence[Value]
Merge = Callable[[IRBuilder, State, State], State]

REGISTER_TILE_MAX_ELEMS_PER_THREAD = 64

_COMBINERS: dict[str, Callable[[IRBuilder, Value, Value], Value]] = {
    "sum": IRBuilder.fadd,
    "max": IRBuilder.fmax,
    "min": IRBuilder.fmin,
    "prod": IRBuilder.fmul,
}


def row_norm_needs_two_pass(elems_per_thread: int, *, max_cached: int = REGISTER_TILE_MAX_ELEMS_PER_THREAD) -> bool:
    """Whether a thread's share of a row is too long to keep in registers, and so must be read twice."""
    return elems_per_thread > max_cached


def powers_below(limit: int) -> list[int]:
    return [1 << power for power in range((limit - 1).bit_length())]


def tree_reduce(b: IRBuilder, combine: Callable[[Value, Value], Value], xs: Sequence[Value]) -> Value:
    """Fold one thread's values, neighbour with neighbour, so that the chain of dependent ops is short."""
    values = list(xs)
    if not values:
        raise misfit("tree_reduce", "the list of values", "empty", "at least one")
    while len(values) > 1:
        pairs = [combine(left, right) for left, right in zip(values[::2], values[1::2], strict=False)]
        values = pairs + values[2 * len(pairs) :]
    return values[0]


def wave_merge(b: IRBuilder, merge: Merge, state: State, lanes: int) -> State:
    """Merge the states of each `lanes` adjacent lanes, a power of two, by a butterfly."""
    for distance in powers_below(lanes):
        state = merge(b, state, [b.warp_shuffle_xor(value, distance) for value in state])
    return state


def _by_name(*combiners: str) -> Merge:
    chosen = [_COMBINERS[choose("combine", name, _COMBINERS)] for name in combiners]
    return lambda b, left, right: [combine(b, *pair) for combine, *pair in zip(chosen, left, right, strict=True)]


def wave_reduce(b: IRBuilder, val: Value, *, lanes: int, combine: str = "sum") -> Value:
    """Combine an f32 or an f64 over each `lanes` adjacent lanes, a power of two."""
    if lanes.bit_count() != 1:
        raise misfit("wave_reduce", "lanes", lanes, "a power of two")
    return wave_merge(b, _by_name(combine), [val], lanes)[0]


def require_slots(owner: str, buffer: Value, dtype: object, count: int) -> None:
    t = buffer.type
    if not isinstance(t, SmemType) or t.elem is not dtype or len(t.shape) != 1 or t.shape[0] < count:
        raise misfit(owner, "the LDS buffer", t, f"one axis of at least {count} {dtype}")


def _lds_tree(b: IRBuilder, merge: Merge, state: State, buffers: State, tid: Value, block_size: int) -> State:
    """At each step the first half of the live slots takes in the second."""

    def read(slot: Value) -> State:
        return [read_tile(b, buffer, slot) for buffer in buffers]

    def write(values: State) -> None:
        for buffer, value in zip(buffers, values, strict=True):
            b.smem_store_vN(buffer, [tid], value, 1)

    if state[0].type is not F32:
        raise misfit("block_lds_reduce", "the value", state[0].type, "f32")
    for buffer, value in zip(buffers, state, strict=True):
        require_slots("block_lds_reduce", buffer, value.type, block_size)
    write(state)
    b.sync()
    live = block_size
    while live > 1:
        kept = (live + 1) // 2
        with b.scf_if(b.cmp_lt(tid, b.const_i32(live - kept))):
            write(merge(b, read(tid), read(add(b, tid, kept))))
        b.sync()
        live = kept
    return read(b.const_i32(0))


def block_lds_reduce(
    b: IRBuilder, val: Value, lds_buf: Value, tid: Value, *, block_size: int, combine: str = "sum"
) -> Value:
    """Combine an f32 through a buffer with a slot for each thread. `combine` is sum, max, min or prod."""
    return _lds_tree(b, _by_name(combine), [val], [lds_buf], tid, block_size)[0]


def block_lds_reduce_pair(
    b: IRBuilder,
    val_a: Value,
    val_c: Value,
    lds_a: Value,
    lds_c: Value,
    tid: Value,
    *,
    block_size: int,
    combine_a: str = "sum",
    combine_c: str = "sum",
) -> tuple[Value, Value]:
    """Two reductions for the barriers of one."""
    first, second = _lds_tree(b, _by_name(combine_a, combine_c), [val_a, val_c], [lds_a, lds_c], tid, block_size)
    return first, second


def larger_entry(b: IRBuilder, left: State, right: State) -> State:
    """Of two entries, each an f32 and its i32 index, that with the larger value, or else with the lower index."""
    earlier = b.land(b.fcmp("oeq", left[0], right[0]), b.cmp_lt(left[1], right[1]))
    wins = b.lor(b.fcmp("ogt", left[0], right[0]), earlier)
    return [b.select(wins, *pair) for pair in zip(left, right, strict=True)]


def block_lds_reduce_with_index(
    b: IRBuilder, val: Value, idx: Value, lds_val: Value, lds_idx: Value, tid: Value, *, block_size: int
) -> tuple[Value, Value]:
    """The largest f32 and its i32 index. A tie goes to the lower index."""
    value, index = _lds_tree(b, larger_entry, [val, idx], [lds_val, lds_idx], tid, block_size)
    return value, index


def block_lds_reduce_with_wave_prologue(
    b: IRBuilder, val: Value, lds_buf: Value, tid: Value, *, block_size: int, combine: str = "sum", wave_size: int = 64
) -> Value:
    """Combine an f32 or an f64 within each wave, and then through a buffer with a slot for each wave."""
    owner = "block_lds_reduce_with_wave_prologue"
    if val.type not in (F32, F64):
        raise misfit(owner, "the value", val.type, "f32 or f64")
    if block_size < 1 or block_size % wave_size:
        raise misfit(owner, "block_size", block_size, f"a multiple of wave_size, which is {wave_size}")
    val = wave_reduce(b, val, lanes=wave_size, combine=combine)
    waves = block_size // wave_size
    if waves == 1:
        return val
    require_slots(owner, lds_buf, val.type, waves)
    width = b.const_i32(wave_size)
    with b.scf_if(b.cmp_eq(b.mod(tid, width), b.const_i32(0))):
        b.smem_store_vN(lds_buf, [b.div(tid, width)], val, 1)
    b.sync()
    partials = [read_tile(b, lds_buf, b.const_i32(wave)) for wave in range(waves)]
    return tree_reduce(b, lambda left, right: _COMBINERS[combine](b, left, right), partials)
