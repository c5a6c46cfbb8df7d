"""A paged KV cache: how a kernel addresses it, and the guard against one that is too large for that.

A buffer load at or past its descriptor's `num_records` gives zeros and no error, so a kernel that cannot reach the
whole cache computes wrong attention silently. Offsets of 32 bits overflow a little later.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from rocke import I64, IRBuilder, Value
from rocke.instances.common import linear
from rocke.instances.parts.access import pointee

DESCRIPTOR_BYTES = 0x7FFF0000
ELEMENT_BYTES, RUN = 2, 8  # a load is 8 elements, which are 16 bytes
RUN_BYTES = RUN * ELEMENT_BYTES


def needs_64_bit_addressing(cache_bytes: int) -> bool:
    """Whether a cache is too large for one buffer descriptor, which has the shortest reach of the loaders."""
    return cache_bytes > DESCRIPTOR_BYTES


# Each of these reads one run, given the cache, the runs in a block, the block's number and the run's within it.
Read = Callable[[IRBuilder, Value, int, Value, Value], Value]


def _one_descriptor(b: IRBuilder, cache: Value, runs: int, block: Value, run: Value) -> Value:
    # A shift, because the offset is unsigned, and a product may not pass 2**31.
    offset = b.shl(linear(b, block, runs, run), b.const_i32(RUN_BYTES.bit_length() - 1))
    descriptor = b.buffer_rsrc(cache, b.const_i32(DESCRIPTOR_BYTES))
    return b.buffer_load_vN(descriptor, offset, b.const_i32(0), pointee(cache), RUN)


def _descriptor_per_block(b: IRBuilder, cache: Value, runs: int, block: Value, run: Value) -> Value:
    """A descriptor serves a whole wave, whose tokens all lie in one block."""
    descriptor = b.buffer_rsrc(_start_of(b, cache, runs, b.readfirstlane(block)), b.const_i32(runs * RUN_BYTES))
    return b.buffer_load_vN(descriptor, b.mul(run, b.const_i32(RUN_BYTES)), b.const_i32(0), pointee(cache), RUN)


def _byte_offset(b: IRBuilder, cache: Value, runs: int, block: Value, run: Value) -> Value:
    moved = b.global_ptr_add(cache, b.mul(linear(b, block, runs, run), b.const_i32(RUN_BYTES)))
    return b.global_load_vN(moved, b.const_i32(0), pointee(cache), RUN)


def _pointer_per_block(b: IRBuilder, cache: Value, runs: int, block: Value, run: Value) -> Value:
    return b.global_load_vN(_start_of(b, cache, runs, block), b.mul(run, b.const_i32(RUN)), pointee(cache), RUN)


def _element_index(b: IRBuilder, cache: Value, runs: int, block: Value, run: Value) -> Value:
    return b.global_load_vN(cache, b.mul(linear(b, block, runs, run), b.const_i32(RUN)), pointee(cache), RUN)


def _start_of(b: IRBuilder, cache: Value, runs: int, block: Value) -> Value:
    return b.global_ptr_add(cache, b.mul(b.zext(block, I64), b.const_i64(runs * RUN_BYTES)))


class Loader(NamedTuple):
    narrow: Read
    reach: int  # of `narrow`, in bytes
    through: str
    wide: Read | None  # with 64-bit addresses, and no limit


LOADERS = {
    "buffer": Loader(_one_descriptor, DESCRIPTOR_BYTES, "one buffer descriptor", _descriptor_per_block),
    "global": Loader(_byte_offset, 2**31, "32-bit byte offsets", _pointer_per_block),
    "indexed": Loader(_element_index, 2**31 * ELEMENT_BYTES, "32-bit element indices", None),
}


@dataclass(frozen=True)
class PagedCache:
    """What a kernel is built for: an array of (block, K or V, token, head, dimension), of f16 or bf16.

    `blocks` is how many blocks to expect, and decides the addressing. Without it, that has 32 bits.
    """

    dtype: str
    page: int  # tokens in a block
    kv_heads: int
    head_dim: int
    loader: str = "buffer"
    blocks: int | None = None

    def __post_init__(self) -> None:
        for name, known in (("dtype", ("f16", "bf16")), ("head_dim", (32, 64, 128, 256)), ("loader", tuple(LOADERS))):
            if getattr(self, name) not in known:
                raise ValueError(f"{name} is {getattr(self, name)!r}, but must be one of {known}")
        if self.page < 16 or self.page % 16:
            raise ValueError(f"page is {self.page}, but must be a multiple of 16, so that a wave stays in one block")

    @property
    def block_shape(self) -> tuple[int, ...]:
        return 2, self.page, self.kv_heads, self.head_dim

    @property
    def block_bytes(self) -> int:
        return math.prod(map(int, self.block_shape)) * ELEMENT_BYTES

    @property
    def is_64_bit(self) -> bool:
        expected_bytes = int(self.blocks or 0) * self.block_bytes  # a count from a table of int32 would overflow
        return LOADERS[self.loader].wide is not None and needs_64_bit_addressing(expected_bytes)

    @property
    def reach(self) -> int | None:
        """The bytes that the kernel can address, or None for no limit."""
        return None if self.is_64_bit else LOADERS[self.loader].reach

    def read(self, b: IRBuilder, cache: Value, block: Value, run: Value) -> Value:
        loader = LOADERS[self.loader]
        chosen = loader.wide if loader.wide and self.is_64_bit else loader.narrow
        return chosen(b, cache, self.block_bytes // RUN_BYTES, block, run)

    def check(self, cache: NDArray[Any]) -> None:
        """The guard: raise ValueError unless the kernel can address all of this cache."""
        if cache.shape[1:] != self.block_shape:
            raise ValueError(f"the cache's blocks are {cache.shape[1:]}, but the kernel's are {self.block_shape}")
        if self.reach is not None and cache.nbytes > self.reach:
            raise ValueError(
                f"the cache has {cache.nbytes:,} bytes, but the kernel reaches only {self.reach:,} through "
                f"{LOADERS[self.loader].through}, so attention would be wrong. {self._hint(len(cache))}"
            )

    def _hint(self, blocks: int) -> str:
        if LOADERS[self.loader].wide is None:
            others = " or ".join(repr(name) for name, loader in LOADERS.items() if loader.wide)
            return f"The loader {self.loader!r} has no 64-bit path: build with loader={others}, and blocks={blocks}."
        if self.blocks is None:
            return f"This is a 32-bit build, made with no block count: build with blocks={blocks}."
        return f"The block count is stale: the kernel was built for {self.blocks}; build again with blocks={blocks}."
