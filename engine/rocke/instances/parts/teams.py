"""Reductions, prefix sums and broadcasts: across lanes within a wave, then through LDS across waves."""

from collections.abc import Callable

from rocke import F32, I32, IRBuilder, Value
from rocke.core.builder.control import Scope
from rocke.data.targets import TARGETS
from rocke.helpers.reduction import Merge as Merge
from rocke.helpers.reduction import State as State
from rocke.helpers.reduction import wave_merge
from rocke.helpers.scan import plus, shift_up, wave_inclusive_scan
from rocke.instances.common import linear, size, split
from rocke.instances.parts.access import Sweep, read_tile

add = plus


def kernel(name: str, block: int) -> IRBuilder:
    """A builder for a kernel that is always launched with `block` threads to a workgroup."""
    b = IRBuilder(name)
    b.kernel.attrs["workgroup_size"] = block
    return b


def grid_sweep(b: IRBuilder, block: int, lanes: int) -> Sweep:
    """A grid of any size shares an array. This declares two parameters: its length, and the threads in the grid."""
    count, threads = size(b, "count"), size(b, "threads", multiple_of=block)
    return Sweep(b, linear(b, b.block_id_x(), block, b.thread_id_x()), threads, count, lanes)


class Team:
    """One wave, or a whole workgroup of 2, 4, 8... waves. All its threads must reach each call."""

    def __init__(self, b: IRBuilder, arch: str, threads: int, rank: Value | None = None) -> None:
        self.b = b
        self.threads = threads
        self.wave_size = TARGETS[arch].wave_size
        self.waves = threads // self.wave_size
        self.rank = b.thread_id_x() if rank is None else rank

    def leader(self) -> Scope[None]:
        return self.b.scf_if(self.b.cmp_eq(self.rank, self.b.const_i32(0)))

    def reduce(self, combine: Callable[[IRBuilder, Value, Value], Value], value: Value) -> Value:
        return self.merge(lambda b, left, right: [combine(b, *left, *right)], [value])[0]

    def merge(self, merge: Merge, state: State) -> State:
        """The states of all threads, merged, for every thread. In a loop, follow it with `next_trip`."""
        b = self.b
        state = wave_merge(b, merge, state, self.wave_size)
        if self.waves == 1:
            return state
        wave, lane = split(b, self.rank, self.wave_size)
        tiles = self._share(state, wave, b.cmp_eq(lane, b.const_i32(0)))
        slot = b.mod(lane, b.const_i32(self.waves))
        return wave_merge(b, merge, [read_tile(b, tile, slot) for tile in tiles], self.waves)

    def prefix_sum(self, value: Value) -> tuple[Value, Value]:
        """The sum over the threads before this one, and over all. In a loop, follow it with `next_trip`."""
        b = self.b
        wave, lane = split(b, self.rank, self.wave_size)
        zero = b.const_f32(0) if value.type is F32 else b.const_i32(0)
        value = wave_inclusive_scan(b, value, lane, self.wave_size, zero)
        before = shift_up(b, value, lane, 1, zero)
        [totals] = self._share([value], wave, b.cmp_eq(lane, b.const_i32(self.wave_size - 1)))
        earlier = zero
        total = read_tile(b, totals, b.const_i32(0))
        for other in map(b.const_i32, range(1, self.waves)):
            earlier = b.select(b.cmp_eq(wave, other), total, earlier)
            total = add(b, total, read_tile(b, totals, other))
        return add(b, earlier, before), total

    def broadcast(self, compute: Callable[[], Value]) -> Value:
        """An i32 that one thread computes for the workgroup."""
        b = self.b
        tile = b.smem_alloc(I32, [1], "broadcast")
        slot = b.const_i32(0)
        with self.leader():
            b.smem_store_vN(tile, [slot], compute(), 1)
        b.sync()
        return read_tile(b, tile, slot)

    def next_trip(self) -> None:
        """Keep a fast wave from overwriting the partial results that a slow one has yet to read."""
        if self.waves > 1:
            self.b.sync_lds_only()

    def _share(self, state: State, wave: Value, speaks_for_wave: Value) -> list[Value]:
        """For each value a tile, with one element from each wave."""
        b = self.b
        tiles = [b.smem_alloc(value.type, [self.waves], "partials") for value in state]
        with b.scf_if(speaks_for_wave):
            for tile, value in zip(tiles, state, strict=True):
                b.smem_store_vN(tile, [wave], value, 1)
        b.sync_lds_only()
        return tiles
