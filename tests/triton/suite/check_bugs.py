import contextlib

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def copy(source, target, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, mask=at <= n), mask=at < n)


def test_a_swallowed_overrun():
    with contextlib.suppress(Exception):
        copy[(1,)](torch.ones(10, device="cuda"), torch.ones(10, device="cuda"), 10, BLOCK=16)


def test_an_overrun_is_not_the_assertion_that_was_expected():
    with pytest.raises(AssertionError):
        copy[(1,)](torch.ones(10, device="cuda"), torch.ones(10, device="cuda"), 10, BLOCK=16)


def test_reading_what_is_empty():
    copy[(1,)](torch.empty(11, device="cuda"), torch.ones(10, device="cuda"), 10, BLOCK=16)


def test_an_assert():
    @triton.jit(debug=True)
    def check(x):
        tl.device_assert(tl.load(x + tl.arange(0, 4)) < 3, "the index is too large")

    check[(1,)](torch.arange(4, device="cuda"))


def test_a_large_tensor():
    torch.randn(2**20, 2**20, device="cuda")


def clear(arguments):
    arguments["cleared"].zero_()


@triton.autotune(
    [triton.Config({"N": n, "SIDE": side}, pre_hook=clear) for n, side in ((16, 256), (16, 16), (64, 16), (99, 16))],
    key=[],
    prune_configs_by={"early_config_prune": lambda configs, arguments, **options: configs[:3]},
)
@triton.jit
def count(counts, cleared, tile, N: tl.constexpr, SIDE: tl.constexpr):
    tl.atomic_add(counts + tl.arange(0, N), 1)
    tl.atomic_add(cleared, 1)
    square = tile + tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    tl.store(square, tl.dot(tl.load(square), tl.load(square)))


def tune(size):
    counts, cleared = (
        torch.zeros(size, dtype=torch.int32, device="cuda"),
        torch.ones(1, dtype=torch.int32, device="cuda"),
    )
    count[(1,)](counts, cleared, torch.zeros(16, 16, device="cuda"))
    assert (counts[:16].tolist(), cleared.item()) == ([1] * 16, 1)


def test_every_config_is_right():
    tune(64)


def test_one_config_overruns():
    tune(16)
