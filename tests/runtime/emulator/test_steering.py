"""Allowances, going on past a fault, and what a kernel prints."""

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import BOTH_LOWERINGS, CLANG, EMULATOR, emulator, start, zeros

pytestmark = [EMULATOR, CLANG]

THREE_FAULTS = """__global__ void k(int* x, int* out) {
  __shared__ int never[64];
  x[0] = blockIdx.x;  RACE
  out[0] = never[3];
  x[4 + blockIdx.x] = 9;
  out[1] = x[-1] + 5;
}"""


def faults_of(device, comment=""):
    memory, out = zeros(8), zeros(2)
    memory[0] = 70
    try:
        device.load_hip(THREE_FAULTS.replace("RACE", comment))(memory[1:5], out, grid=2, block=1)
    except KernelFault as fault:
        return [(each.kind, each.line) for each in (fault, *fault.others)], fault
    assert (memory.tolist(), out[1]) == ([70, 1, 0, 0, 0, 0, 0, 0], 5), "an access out of bounds touched the host"
    return [], None


def test_keep_going_finds_each_fault_once():
    device = emulator()
    assert faults_of(device)[0] == [("uninitialized", 4)]
    device.keep_going = True
    found, fault = faults_of(device)
    assert found == [("uninitialized", 4), ("out_of_bounds", 5), ("out_of_bounds", 6), ("race", 3)]
    assert "Also race" in "".join(fault.__notes__)


def test_an_allowance_covers_only_what_it_names():
    device = emulator()
    device.keep_going = True
    device.allow("race", reason="wrong kernel", kernel="other")
    device.allow("race", reason="wrong line", line=4)
    device.allow("race", reason="wrong file", file="ernel.hip")
    device.allow("out_of_bounds", reason="this one", kernel="k", file="kernel.hip", line=5)
    device.allow("uninitialized", reason="all")
    assert faults_of(device)[0] == [("out_of_bounds", 6), ("race", 3)]
    assert {each.reason for each, faults in device.allowances.items() if faults} == {"this one", "all"}


@pytest.mark.parametrize(("allowed", "found"), [("uninitialized", "overflow"), ("overflow", "uninitialized")])
def test_an_allowed_fault_hides_no_other_in_the_same_value(allowed, found):
    device = emulator()
    device.allow(allowed, reason="it is known")
    run = device.load_hip("__global__ void k(int* x, int n) { __shared__ int never; x[0] = never ^ (n + 1); }")
    with pytest.raises(KernelFault) as caught:
        run(zeros(1), 2**31 - 1, grid=1, block=1)
    assert caught.value.kind == found


def test_a_comment_allows_its_own_line_of_its_own_source(monkeypatch):
    monkeypatch.setenv("ROCKE_ALLOW", "out_of_bounds kernel.hip it reads zero\n\nuninitialized kernel.hip:4 unused")
    device = emulator()
    for comment in ("// rocke: allow(race) any winner will do", "/* rocke: allow(overflow, race): any will do */"):
        assert faults_of(device, comment)[0] == []
    assert faults_of(device)[0] == [("race", 3)]
    for comment in ("// rocke: allow(race)", "// rocke: allow(races) any will do"):
        assert "needs `rocke: allow(race) REASON`" in str(faults_of(device, comment)[1])


@BOTH_LOWERINGS
def test_a_comment_in_python(via):
    b, tid, out = start("out")
    b.global_store(out, b.const_i32(0), tid, align=4)  # rocke: allow(race) any thread's number will do
    emulator().load(b.kernel, via=via)(zeros(1), grid=1, block=128)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kind": "races", "reason": "x"}, "cannot allow 'races'"),
        ({"kind": "step_limit", "reason": "x"}, "cannot allow"),
        ({"kind": "race"}, "give the reason"),
        ({"kind": "race", "reason": "x", "line": "3"}, "positive integer"),
    ],
)
def test_a_bad_allowance_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        emulator().allow(**arguments)


def test_printf_formats_as_c_does(capsys):
    source = r"""__global__ void k(const char* text) {
      printf("%d %5u|%-4x|%+.2f %e %g %c %s %.2s|%*d %lld %hhd %zu %#o %p %a 100%%\n",
             -3, -1, 255, 1.005f, 1e10, 0.5, 'x', text, text, 4, 7, -(1ll << 40), 200, sizeof(long), 8, nullptr, 1.5);
    }"""
    emulator().load_hip(source)(np.frombuffer(b"hello\0", np.uint8), grid=1, block=1)
    expected = (
        "-3 4294967295|ff  |+1.00 1.000000e+10 0.5 x hello he|   7 -1099511627776 -56 8 010 (nil) 0x1.8p+0 100%\n"
    )
    assert capsys.readouterr().out == expected


def test_printf_has_one_order_under_every_schedule(capsys):
    run = emulator().load_hip(r"""__global__ void k() {
      for (int round = 0; round < 2; ++round) {
        if (threadIdx.x % 32 == 0) printf("%d.%d.%d ", blockIdx.x, round, threadIdx.x);
        __syncthreads();
      }
    }""")
    expected = "".join(f"{b}.{round}.{t} " for b in range(3) for round in range(2) for t in range(0, 128, 32))
    for run.device.schedule in (None, 1, 9):
        run(grid=3, block=128)
        assert capsys.readouterr().out == expected


def test_a_failed_assert_shows_its_message_after_what_was_printed(capsys):
    run = emulator().load_hip(r"""__global__ void k(int n) {
      if (threadIdx.x == 0) printf("n is %d\n", n);
      assert(threadIdx.x %n < 5 && "too many");
    }""")
    run(5, grid=1, block=64)
    with pytest.raises(KernelFault, match=r'(?s)an assert failed: threadIdx.x %n < 5 && "too many".*lane 5') as caught:
        run(6, grid=1, block=64)
    assert (caught.value.kind, caught.value.line) == ("trap", 3)
    assert capsys.readouterr().out == "n is 5\nn is 6\n"


def test_a_clock_counts_steps_so_that_a_delay_ends():
    source = """__global__ void k(long* out, long delay) {
      out[0] = clock64();
      while (clock64() - out[0] < delay) {}
      out[1] = wall_clock64();
    }"""

    def readings():
        run, out = emulator().load_hip(source), zeros((2, 2), np.int64)
        for row in out:
            run(row, 1000, grid=1, block=1)
        return out.ravel().tolist()

    first, second, third, _ = times = readings()
    assert first + 1000 <= second < third
    assert times == readings()
