"""What orders accesses across waves and workgroups, and that waiting for one another ends."""

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import CLANG, EMULATOR, hip, llvm, zeros

pytestmark = [EMULATOR, CLANG]

LAST_BLOCK = """
__global__ void k(const int* x, int* partial, int* count, int* total, int groups) {
  __shared__ int sum, is_last;
  if (TID == 0) sum = 0;
  SYNC();
  __hip_atomic_fetch_add(&sum, x[BID * 128 + TID], __ATOMIC_RELAXED, WORKGROUP);
  SYNC();
  if (TID == 127) partial[BID] = sum;
  PUBLISH;
  SYNC();
  if (!is_last) return;
  AFTER;
  for (int i = TID; i < groups; i += 128) ADD(total, partial[i], RELAXED);
}"""
COUNT = "if (TID == 0) is_last = ADD(count, 1, %s) == groups - 1"


def reduce(publish, after="", groups=300):
    x, total = np.arange(groups * 128, dtype=np.int32) % 7, zeros(1)
    hip(LAST_BLOCK, PUBLISH=publish, AFTER=after)(x, zeros(groups), zeros(1), total, groups, grid=groups, block=128)
    assert total[0] == x.sum()


@pytest.mark.parametrize(
    ("publish", "after"),
    [
        ("SYNC(); " + COUNT % "ACQ_REL", ""),
        ('SYNC(); FENCE(RELEASE, "agent"); ' + COUNT % "RELAXED", 'FENCE(ACQUIRE, "agent")'),
        ('FENCE(SEQ_CST, "agent"); SYNC(); ' + COUNT % "RELAXED", 'FENCE(SEQ_CST, "")'),
    ],
)
def test_a_last_block_reduction_is_clean(publish, after):
    reduce(publish, after)


@pytest.mark.parametrize(
    ("publish", "after"),
    [
        ("SYNC(); " + COUNT % "RELAXED", ""),
        ("SYNC(); " + COUNT % "RELEASE", ""),
        ("SYNC(); " + COUNT % "ACQUIRE", ""),
        (COUNT % "ACQ_REL", ""),  # another wave's store comes after the count
        ('SYNC(); FENCE(RELEASE, "workgroup"); ' + COUNT % "RELAXED", 'FENCE(ACQUIRE, "agent")'),
        ('SYNC(); FENCE(RELEASE, "agent"); ' + COUNT % "RELAXED", 'FENCE(ACQUIRE, "workgroup")'),
    ],
)
def test_a_last_block_reduction_with_a_link_missing_races(publish, after):
    with pytest.raises(KernelFault, match=r"(?s)race.*load by workgroup 299.*earlier store by workgroup"):
        reduce(publish, after)


def test_a_persistent_work_queue():
    run = hip("""
        __global__ void k(int* next, int* done, int items) {
          __shared__ int item;
          for (;;) {
            if (TID == 0) item = ADD(next, 1, RELAXED);
            SYNC();
            if (item >= items) return;
            done[item * 128 + TID] += item;
            SYNC();
          }
        }""")
    done = zeros((2000, 128))
    run(zeros(1), done, 2000, grid=6, block=128)
    assert (done == np.arange(2000)[:, None]).all()


GRID_BARRIER = """
__global__ void k(int* arrived, int* x, int* y, int groups, int expected) {
  for (int round = 1; round <= 3; ++round) {
    y[BID * 128 + TID] = x[(BID + 1) % groups * 128 + 127 - TID] + 1;
    SYNC();
    if (TID == 0) {
      ADD(arrived, 1, RELEASE);
      while (LOAD(arrived, ACQUIRE) < round * expected) {}
    }
    SYNC();
    int* spare = x; x = y; y = spare;
  }
}"""


@pytest.mark.parametrize("groups", [2, 304])
def test_a_grid_barrier(groups):
    x, y = np.arange(groups * 128, dtype=np.int32).reshape(groups, 128), zeros((groups, 128))
    expected = np.roll(x, -3, axis=0)[:, ::-1] + 3
    hip(GRID_BARRIER)(zeros(1), x, y, groups, groups, grid=groups, block=128)
    np.testing.assert_array_equal(y, expected)


def test_a_true_deadlock_ends_at_the_step_limit_and_names_the_wait():
    run = hip(GRID_BARRIER)
    run.device.step_limit = 1_000_000
    with pytest.raises(KernelFault, match=r"(?s)polls memory.*while \(LOAD") as caught:
        run(zeros(1), zeros(512), zeros(512), 4, 5, grid=4, block=128)
    assert caught.value.kind == "step_limit"


def test_order_is_transitive_along_a_chain_that_runs_against_the_launch_order():
    run = hip("""
        __global__ void k(int* ready, int* x, int last) {
          if (BID == last) x[last] = 5;
          else { while (!LOAD(ready + BID + 1, ACQUIRE)) {} x[BID] = x[BID + 1] + x[last]; }
          STORE(ready + BID, 1, RELEASE);
        }""")
    x = zeros(100)
    run(zeros(100), x, 99, grid=100, block=1)
    assert x.tolist() == list(range(500, 0, -5))


def test_a_wave_that_polls_lds_yields_to_a_later_wave():
    run = hip("""
        __global__ void k(int* out) {
          __shared__ int flag, message;
          flag = 0;
          SYNC();
          if (TID == 255) { message = 42; __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, WORKGROUP); }
          while (!__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, WORKGROUP)) {}
          out[TID] = message;
        }""")
    out = zeros(256)
    run(out, grid=1, block=256)
    assert (out == 42).all()


def test_a_wait_that_keeps_changing_memory_still_lets_other_workgroups_start():
    run = hip("""
        __global__ void k(int* lock, int* value) {
          for (bool done = false; !done;) {
            while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, AGENT)) {}
            *value += BID;
            done = *value != 0;
            STORE(lock, 0, RELEASE);
          }
        }""")
    run.device.step_limit, value = 100_000, zeros(1)
    run(zeros(1), value, grid=2, block=1)
    assert value[0] == 1


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("x[0] += 1", True),
        ("ADD(x, 1, RELAXED)", False),
        ("if (BID) ADD(x, 1, RELAXED); else x[0] = 7", True),
        ("if (BID) y[BID] = x[0]; else ADD(x, 1, RELAXED)", True),
        ("y[BID] = x[0]; if (BID == 3) x[0] = 1", True),
        ("x[0] = 9", False),
        ("x[0] = 9; if (BID == 3) x[0] = 8", True),
        ("y[BID] = x[0]; x[0] = 0", True),
        ("((char*)x)[BID] = BID", False),
        ("((char*)x)[BID] = 1; if (BID == 3) y[0] = ((short*)x)[1]", True),
    ],
)
def test_races_between_workgroups(body, races):
    run = hip(f"__global__ void k(int* x, int* y) {{ {body}; }}")
    try:
        run(zeros(4), zeros(4), grid=4, block=1)
    except KernelFault as fault:
        assert (fault.kind, races) == ("race", True), str(fault)
    else:
        assert not races


def test_arguments_that_overlap_race_as_one_buffer():
    run, x = hip("__global__ void k(const int* from, int* to) { to[BID] = from[BID] + 1; }"), zeros(9)
    run(x[:8], x[:8], grid=8, block=1)
    with pytest.raises(KernelFault, match="race"):
        run(x[:8], x[1:], grid=8, block=1)


SPLIT = """
    %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %tid
    %partner = xor i32 %tid, 32
    %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
    {}
    %at = getelementptr i32, ptr addrspace(1) %out, i32 %tid
    store i32 %value, ptr addrspace(1) %at"""
STEPS = {
    "store": "store i32 %tid, ptr addrspace(3) %mine",
    "signal": "call void @llvm.amdgcn.s.barrier.signal(i32 -1)",
    "wait": "call void @llvm.amdgcn.s.barrier.wait(i16 -1)",
    "load": "%value = load i32, ptr addrspace(3) %theirs",
}


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ("store signal wait load", None),
        ("signal store wait load", "race"),
        ("store wait load", "barrier_divergence"),
        ("store signal signal wait load", "barrier_divergence"),
    ],
)
def test_a_split_barrier_orders_what_precedes_its_signal(steps, kind):
    body, out = SPLIT.format("\n".join(map(STEPS.get, steps.split()))), zeros(64)
    run = llvm(body, arch="gfx1201", before="@tile = addrspace(3) global [64 x i32] poison")
    if kind:
        with pytest.raises(KernelFault) as caught:
            run(out, grid=1, block=64)
        assert caught.value.kind == kind
    else:
        run(out, grid=1, block=64)
        assert (out == np.arange(64) ^ 32).all()
