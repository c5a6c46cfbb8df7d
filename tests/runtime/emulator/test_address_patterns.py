"""The executor moves 16 lanes at once where their addresses have one stride. Each pattern here is held to NumPy."""

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import EMULATOR, llvm

pytestmark = EMULATOR

BYTES = 4096
TYPES = {1: "i8", 2: "i16", 3: "i24", 4: "i32", 6: "<3 x i16>", 8: "<2 x i32>", 12: "<3 x i32>", 16: "<4 x i32>"}
ABSENT = -1  # the offset of a lane that takes no part
WAVES = pytest.mark.parametrize(("arch", "wave"), [("gfx942", 64), ("gfx1100", 32)])


def kernel(arch, size, body, before=""):
    """Each lane that takes part runs `body`, with its byte offset in %offset and its own bytes of %lanes at %own."""
    head = f"""
        %offset.at = getelementptr i64, ptr addrspace(1) %offsets, i32 %tid
        %offset = load i64, ptr addrspace(1) %offset.at
        %own = getelementptr [{size} x i8], ptr addrspace(1) %lanes, i32 %tid
        %at = getelementptr i8, ptr addrspace(1) %memory, i64 %offset
        %takes_part = icmp ne i64 %offset, {ABSENT}
        br i1 %takes_part, label %body, label %end
      body:"""
    parameters = ", ".join(f"ptr addrspace(1) %{name}" for name in ("lanes", "memory", "offsets"))
    return llvm(f"{head}\n{body}\nbr label %end\nend:", parameters, arch, before)


def copy(size, source, destination, align=1):
    type = TYPES[size]
    return f"%v = load {type}, {source}, align {align}\nstore {type} %v, {destination}, align 1"


def gather(arch, size, align=1):
    return kernel(arch, size, copy(size, "ptr addrspace(1) %at", "ptr addrspace(1) %own", align))


def patterns(wave, size, room=BYTES):
    """Offsets that have one stride in each run or nearly do, for a whole wave, some of its lanes, and a short one."""
    lane = np.arange(wave)
    run, step = np.divmod(lane, 16)
    shapes = [
        *(stride * lane for stride in (0, 1, 2, 4, size, 2 * size)),
        *(stride * step + 600 * run[::-1] for stride in (0, 4, size, size + 1)),
        size * step,
        size * lane[::-1],
        size * (lane ^ 16),
        *(size * np.where(lane == stray, 100, lane) for stray in (1, 7, 15, 16, wave - 2, wave - 1)),
        size * np.where(run == 1, 2 * step + 100, lane),
    ]
    for shape in shapes:
        offsets = (shape + 3) % (room - size + 1)
        yield offsets
        yield offsets[: wave - 11]
        for absent in (lane == 0, lane == 16, run == 0, lane % 2 == 1):
            yield np.where(absent, ABSENT, offsets)


def random_bytes(*shape):
    return np.random.default_rng(0).integers(1, 256, shape, np.uint8)


def places(offsets, size):
    return offsets[offsets != ABSENT, None] + np.arange(size)


@WAVES
@pytest.mark.parametrize("size", TYPES)
def test_loads(arch, wave, size):
    run, memory = gather(arch, size), random_bytes(BYTES)
    for offsets in patterns(wave, size):
        lanes = np.zeros((len(offsets), size), np.uint8)
        expected = lanes.copy()
        expected[offsets != ABSENT] = memory[places(offsets, size)]
        run(lanes, memory, offsets, grid=1, block=len(offsets))
        assert np.array_equal(lanes, expected), offsets


@WAVES
@pytest.mark.parametrize("size", TYPES)
def test_stores(arch, wave, size):
    """Lanes that overlap store equal bytes there, so their order does not matter."""
    run, wanted = kernel(arch, size, copy(size, "ptr addrspace(1) %own", "ptr addrspace(1) %at")), random_bytes(BYTES)
    for offsets in patterns(wave, size):
        memory = np.zeros(BYTES, np.uint8)
        expected = memory.copy()
        expected[places(offsets, size)] = wanted[places(offsets, size)]
        run(wanted[offsets[:, None] + np.arange(size)], memory, offsets, grid=1, block=len(offsets))
        assert np.array_equal(memory, expected), offsets


@WAVES
@pytest.mark.parametrize("size", TYPES)
@pytest.mark.parametrize("arrays", [1, 2, 5])
def test_each_lane_has_its_own_private_memory(arch, wave, size, arrays):
    """The size of the local array adds to the stride."""
    body = f"""
        %local = alloca [{size * arrays} x i8], addrspace(5)
        %within = getelementptr i8, ptr addrspace(5) %local, i64 %offset
        %given = load {TYPES[size]}, ptr addrspace(1) %at.own, align 1
        store volatile {TYPES[size]} %given, ptr addrspace(5) %within, align 1
        {copy(size, "ptr addrspace(5) %within", "ptr addrspace(1) %own")}"""
    run = kernel(arch, size, f"%at.own = getelementptr [{size} x i8], ptr addrspace(1) %memory, i32 %tid{body}")
    for offsets in patterns(wave, size, room=size * arrays):
        given = random_bytes(len(offsets), size)
        lanes = np.zeros_like(given)
        run(lanes, given, offsets, grid=1, block=len(offsets))
        assert np.array_equal(lanes, given * (offsets != ABSENT)[:, None]), offsets


@WAVES
def test_addresses_whose_low_words_have_a_stride_only_as_they_wrap(arch, wave):
    """The offsets count from the first multiple of 4 GiB in the array, so all addresses have one high word."""
    body = f"""
        %address = ptrtoint ptr addrspace(1) %memory to i64
        %negated = sub i64 0, %address
        %skip = and i64 %negated, {2**32 - 1}
        %moved = getelementptr i8, ptr addrspace(1) %at, i64 %skip
        store i32 %tid, ptr addrspace(1) %moved
        store i64 %skip, ptr addrspace(1) %own"""
    run = kernel(arch, 8, body)
    for lanes_before_the_end in (1, 8, 16, 24):
        offsets = 4 * (np.arange(wave) - lanes_before_the_end) % 2**32
        skips, memory = np.zeros(wave, np.int64), np.zeros(2**31 + BYTES, np.int32)
        run(skips, memory, offsets, grid=1, block=wave)
        assert memory[(skips + offsets) // 4].tolist() == list(range(wave))


@WAVES
@pytest.mark.parametrize(
    ("stride", "second_run", "kind"),
    [(4, BYTES - 60, "out_of_bounds"), (4, -4, "out_of_bounds"), (4, 66, "misaligned"), (6, 128, "misaligned")],
)
def test_a_fault_of_one_run_or_of_the_stride(arch, wave, stride, second_run, kind):
    run, step = np.divmod(np.arange(wave), 16)
    offsets = stride * step + np.where(run == 1, second_run, 0)
    with pytest.raises(KernelFault) as caught:
        gather(arch, 4, align=4)(np.zeros((wave, 4), np.uint8), random_bytes(BYTES), offsets, grid=1, block=wave)
    assert caught.value.kind == kind
