import dataclasses
import re

import numpy as np
import pytest

from rocke import assert_close
from rocke.instances.attention.paged_cache import PagedCache, needs_64_bit_addressing
from rocke.instances.attention.paged_decode import BLOCK, build_decode, launch, problem
from rocke.runtime import KernelFault, open_device

emulated = pytest.mark.rocke(needs=["emulator"])

GROUP, BLOCK_BYTES, FOUR_GIB = 2, 8192, 2**32
REACH = {"buffer": 0x7FFF0000, "global": 2**31, "indexed": 2 * 2**31}  # the last is 2**31 elements of f16


def layout(loader="buffer", blocks=None):
    return PagedCache("f16", page=16, kv_heads=2, head_dim=64, loader=loader, blocks=blocks)


def cache_of(size):
    """An array of this many bytes that takes no memory."""
    return np.broadcast_to(np.float16(0), (size // BLOCK_BYTES, 2, 16, 2, 64))


def load(built_for, arch="gfx942"):
    return open_device(arch, "emulator").load(build_decode(built_for, GROUP))


def unguarded(run, given):
    out = np.full_like(given.q, np.nan)
    run(*given[:4], out, given.table.shape[1], given.scale, grid=(2, len(out)), block=BLOCK)
    return out


@pytest.mark.parametrize(
    ("size", "needed"), [(0, False), (0x7FFEFFFF, False), (0x7FFF0000, False), (0x7FFF0001, True), (2**40, True)]
)
def test_64_bits_are_needed_above_one_descriptor(size, needed):
    assert needs_64_bit_addressing(size) is needed


@pytest.mark.parametrize("loader", ["buffer", "global"])
def test_the_block_count_decides_what_is_built(loader):
    def has_64_bit_offsets(blocks):
        return any(op.name == "arith.zext" for op in build_decode(layout(loader, blocks), GROUP).body.walk())

    most = 0x7FFF0000 // BLOCK_BYTES
    assert [has_64_bit_offsets(blocks) for blocks in (None, most, most + 1)] == [False, False, True]


@pytest.mark.parametrize(("loader", "reach"), REACH.items())
def test_a_cache_may_fill_the_reach_and_not_pass_it(loader, reach):
    layout(loader).check(cache_of(reach))
    with pytest.raises(ValueError, match=f"has {reach + BLOCK_BYTES:,} bytes, but the kernel reaches only {reach:,} "):
        layout(loader).check(cache_of(reach + BLOCK_BYTES))


@pytest.mark.parametrize("loader", ["buffer", "global"])
def test_64_bits_have_no_limit(loader):
    built_for = layout(loader, blocks=300_000)
    assert built_for.reach is None
    built_for.check(cache_of(2**44))


STALE = "The block count is stale: the kernel was built for 1000; build again with blocks=1048576."
NARROW = "This is a 32-bit build, made with no block count: build with blocks=1048576."
NO_PATH = "The loader 'indexed' has no 64-bit path: build with loader='buffer' or 'global', and blocks=1048576."


@pytest.mark.parametrize(
    ("loader", "blocks", "hint"),
    [
        *((loader, 1000, STALE) for loader in ("buffer", "global")),
        *((loader, None, NARROW) for loader in ("buffer", "global")),
        *(("indexed", blocks, NO_PATH) for blocks in (None, 1000, 1048576)),
    ],
)
def test_the_hint_fits_the_cause(loader, blocks, hint):
    with pytest.raises(ValueError, match=re.escape(f"so attention would be wrong. {hint}") + "$"):
        layout(loader, blocks).check(cache_of(2**33))


@emulated
@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
def test_without_the_guard_a_cache_of_4_gib_gives_zeros_and_no_error(arch):
    given, run = problem(layout(), GROUP, FOUR_GIB), load(layout(), arch)
    assert given.cache.nbytes == FOUR_GIB
    assert given.table[0, 0] == len(given.cache) - 1  # which holds all of sequence 0
    out = unguarded(run, given)
    assert given.expected()[0].all()
    assert not out[0].any()
    assert np.isfinite(out).all()
    assert run.device.clipped


@emulated
def test_the_guard_stops_that_launch():
    run = load(layout())
    with pytest.raises(ValueError, match="through one buffer descriptor"):
        launch(run, layout(), *problem(layout(), GROUP, FOUR_GIB))
    assert run.launches == 0


@emulated
@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
@pytest.mark.parametrize("loader", ["buffer", "global"])
def test_with_64_bits_the_same_cache_gives_the_right_answer(arch, loader):
    built_for = layout(loader, blocks=FOUR_GIB // BLOCK_BYTES)
    given, run = problem(built_for, GROUP, FOUR_GIB), load(built_for, arch)
    assert_close(launch(run, built_for, *given), given.expected(), rtol=0, atol=5e-4)
    assert not run.device.clipped


@emulated
@pytest.mark.parametrize(("loader", "reach"), REACH.items())
def test_each_reach_is_where_its_kernel_starts_to_go_wrong(loader, reach):
    run, fitting, beyond = load(layout(loader)), *(problem(layout(), GROUP, reach + more) for more in (0, BLOCK_BYTES))
    assert_close(launch(run, layout(loader), *fitting), fitting.expected(), rtol=0, atol=5e-4)
    if loader == "buffer":
        assert not unguarded(run, beyond)[0].any()
    else:
        with pytest.raises(KernelFault, match=r"^overflow"):
            unguarded(run, beyond)


@emulated
def test_the_guard_goes_by_the_kernel_that_is_loaded():
    wide = layout(blocks=FOUR_GIB // BLOCK_BYTES)
    with pytest.raises(ValueError, match=r"the loaded kernel is \w+_buffer32, but .* \w+_buffer64"):
        launch(load(layout()), wide, *problem(wide, GROUP, FOUR_GIB))


def test_a_block_count_may_come_from_a_table_of_int32():
    assert layout(blocks=np.int32(FOUR_GIB // BLOCK_BYTES)).is_64_bit


@emulated
@pytest.mark.parametrize(
    ("field", "at", "value", "message"),
    [
        ("lengths", 1, 65, "sequence 1 has 65 tokens, but must have 1 to 64"),
        ("lengths", 2, 0, "sequence 2 has 0 tokens"),
        ("table", (1, 3), 16, "sequence 1 uses block 16, but the cache has 16 blocks"),
        ("table", (0, 0), -1, "sequence 0 uses block -1"),
    ],
)
def test_a_token_that_is_not_in_the_cache_is_refused(field, at, value, message):
    run, given = load(layout()), problem(layout(), GROUP, 16 * BLOCK_BYTES)
    given.table[0, 1:] = -1  # padding, which no token uses
    launch(run, layout(), *given)
    getattr(given, field)[at] = value
    with pytest.raises(ValueError, match=message):
        launch(run, layout(), *given)
    assert run.launches == 1


def test_a_cache_of_other_blocks_is_refused():
    with pytest.raises(ValueError, match=re.escape("blocks are (2, 16, 2, 64), but the kernel's are (2, 32, 2, 64)")):
        dataclasses.replace(layout(), page=32).check(cache_of(BLOCK_BYTES))


@pytest.mark.parametrize(("field", "value"), [("dtype", "f32"), ("head_dim", 80), ("loader", "flat"), ("page", 8)])
def test_a_layout_that_no_kernel_serves_is_refused(field, value):
    with pytest.raises(ValueError, match=f"^{field} is {value!r}, but must be"):
        dataclasses.replace(layout(), **{field: value})
