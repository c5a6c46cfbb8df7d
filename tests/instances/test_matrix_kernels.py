"""What the matrix families do beyond their configs, which the gates cover."""

import re

import pytest

from rocke import instances
from rocke.instances.attention.paged_cache import PagedCache
from rocke.instances.attention.paged_decode import build_decode, launch, problem
from rocke.runtime import open_device

emulated = pytest.mark.rocke(needs=["emulator"])


def changed(family, **changes):
    return family.cases[0].config | changes


@emulated
@pytest.mark.parametrize("arch", ["gfx950", "gfx1100"])
@pytest.mark.parametrize(
    ("family", "changes"),
    [
        (instances.GEMM_UNIVERSAL, {"tile": (128, 64)}),
        (instances.GEMM_SPLIT_K, {"tile": (32, 192)}),  # a width that does not divide the threads, or exceeds them
        (instances.CONVOLUTION, {"window": (1, 1)}),
        (instances.GEMM_I4_WEIGHTS, {"group": 8}),
        (instances.FLASH_ATTENTION, {"head_dim": 128}),
        (instances.PAGED_DECODE, {"head_dim": 256, "page": 48}),
    ],
)
def test_other_sizes_compute_the_right_numbers(family, changes, arch):
    config = changed(family, **changes)
    family.check(open_device(arch, "emulator").load(family.build(arch, **config)), arch, **config)


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        (instances.GEMM_UNIVERSAL, {"dtype": "fp8e4m3"}, "gfx90a has no 16 x 16 matrix instruction for fp8e4m3"),
        (instances.GEMM_UNIVERSAL, {"buffers": 3}, "buffers is 3, but must be 1 or 2"),
        (instances.GEMM_UNIVERSAL, {"epilogue": "gelu"}, "bias_relu"),
        (instances.GEMM_I4_WEIGHTS, {"group": 12}, "group is 12, but must be a multiple of 8"),
        (instances.FLASH_ATTENTION, {"head_dim": 80}, "head_dim is 80, but must be 32, 64 or 128"),
        (instances.PAGED_DECODE, {"group": 17}, "group is 17, but must be 1 to 16"),
    ],
)
def test_what_a_kernel_cannot_serve_is_refused(family, changes, message):
    with pytest.raises(ValueError, match=message):
        family.build("gfx90a", **changed(family, **changes))


@emulated
def test_query_heads_that_do_not_divide_among_the_caches_are_refused():
    layout = PagedCache("f16", page=16, kv_heads=2, head_dim=32)
    run, given = open_device("gfx942", "emulator").load(build_decode(layout, 2)), problem(layout, 3, 2**20)
    with pytest.raises(ValueError, match=re.escape("q has the shape (3, 5, 32), but")):
        launch(run, layout, *given._replace(q=given.q[:, :5].copy()))


def test_a_tile_with_an_odd_side_is_refused():
    with pytest.raises(ValueError, match="cannot share a tile of 33 x 32"):
        instances.GEMM_STREAM_K.build("gfx942", **changed(instances.GEMM_STREAM_K, tile=(33, 32)))
