"""The options that steer the emulator, and what a run says of its launches."""

import json

import pytest

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"])

SUITE = """
import numpy as np
from rocke import assert_close
from rocke.runtime import open_device

def launch(body, x=(0, 0), allow=None):
    device, x = open_device("gfx942", "emulator"), np.float32(x)
    if allow:
        device.allow(allow, reason="by the method")
    device.load_hip("__global__ void k(float* x) {\\n" + body + "\\n}")(x, grid=2, block=1)
    return x
"""


def run(pytester, tests, *options):
    pytester.makepyfile(test_it=SUITE + tests)
    return pytester.runpytest(*options)


def test_allowances_are_counted_and_the_unused_ones_listed(pytester):
    pytester.makeini("[pytest]\nrocke_allow =\n  race kernel.hip:3 by the ini key\n  overflow gone.hip mended")
    tests = """
def test_method(): launch("x[0] = blockIdx.x;", allow="race")
def test_again(): launch("x[1] = blockIdx.x;", allow="race")
def test_comment(): launch("x[0] = blockIdx.x;  // rocke: " + "allow(race) by a comment")
def test_ini(): launch("\\nx[0] = blockIdx.x;")
def test_needless(): launch("x[0] = 1;", allow="misaligned")
"""
    result = run(pytester, tests, "-n2", "--rocke-receipt=receipt.json")
    result.assert_outcomes(passed=5)
    result.stdout.fnmatch_lines(
        [
            "allowed: 4 faults",
            "  2 by race (by the method)",
            "  1 by race at kernel.hip:2 (by a comment)",
            "  1 by race at kernel.hip:3 (by the ini key)",
            "allowances never used:",
            "  misaligned (by the method)",
            "  overflow at gone.hip (mended)",
        ]
    )
    assert sorted(json.loads((pytester.path / "receipt.json").read_text())["allowances"].values()) == [0, 0, 1, 1, 2]


def test_a_bad_line_of_the_ini_key_is_a_usage_error(pytester):
    pytester.makeini("[pytest]\nrocke_allow = race kernel.hip")
    result = pytester.runpytest()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*rocke_allow: an allowance is written KIND FILE*"])


def test_keep_going_a_schedule_and_the_line_that_made_a_nan(pytester):
    tests = """
def test_faults(): launch("x[5] = 1;\\nx[0] = blockIdx.x;")
def test_order(): assert launch("atomicExch(x, float(blockIdx.x));")[0] == 1
def test_nan():
    assert_close(launch("float d = x[blockIdx.x];\\nd -= d;\\nx[blockIdx.x] = d + 1;", [np.inf, 1]), [1., 1.])
def test_discarded(): assert_close(launch("float d = x[blockIdx.x];\\nx[blockIdx.x] = fmaxf(d / d, 2);"), [1., 1.])
"""
    result = run(pytester, tests, "--rocke-keep-going", "--rocke-schedule=1")
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines(
        [
            "*out_of_bounds in kernel*",
            "*Also race in kernel*",
            "*A NaN was first made here:",
            "*kernel.hip:3: fsub*",
            "*d -= d;",
        ]
    )
    result.stdout.no_fnmatch_line("*fdiv made*")


ORDERED = '''
def build(arch, block):
    return """__global__ void last(int* out) { atomicExch(out, blockIdx.x); }"""

def check(run, arch, block):
    out = run.device.empty(1, np.int32)
    run(out, grid=4, block=1)
    assert out[0] == 3
'''
COUNTING = '''
def build(arch, block):
    return """__device__ int total;
    __global__ void count(int* out) { *out = ++total; }
    __global__ void get(int* out) { *out = total; }"""

def check(run, arch, block):
    out = np.zeros(1, np.int32)
    run(out, grid=1, block=1)
    run.module.kernel("get")(out, grid=1, block=1)
    assert out[0] == 1
'''
ONE = "ONE = Family('one', %s, archs=['gfx942'], configs=[{'block': 64}], check=check)"


def test_the_numerics_gate_fails_a_kernel_that_assumes_the_order_of_workgroups(project):
    project.families(ORDERED, ONE % "build")
    result = project.gates(only="test_source_computes", status=1)
    result.stdout.fnmatch_lines(["*failed in another order*--rocke-schedule=1*"])


def test_each_order_starts_with_fresh_variables(project):
    named = "lambda arch, block: Source('hip', build(arch, block), 'count')"
    project.families("from rocke.runtime import Source", COUNTING, ONE % named)
    project.gates(only="test_source_computes").stdout.fnmatch_lines(["executed: 1 on the emulator"])
