"""Profiles, coverage and budgets over whole runs: under pytest, and under `rocke run`."""

import re
import subprocess
import sys

import pytest

from pytest_rocke.cli import main
from pytest_rocke.results.format import read_receipt
from tests.counters.support import TRANSPOSE
from tests.counters.test_profile import assembly

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])

KERNELS = """\
#include <hip/hip_runtime.h>
__device__ int same(int x) { return x; }
extern "C" __global__ void pick(int* out, int mode) {
  int i = same(threadIdx.x);
  if (mode == 1) {
    out[i] = 10;
  } else if (mode == 2) {
    out[i] = 20;
  } else {
    out[i] = min(i, 30);
  }
  if (i > 1000) {
    out[0] = -1;
  }
#ifdef __gfx1100__
  out[i] += 1;
#endif
}
extern "C" __global__ void unused(int* out) {
  out[0] = 5;
}
"""
TESTS = """
import numpy as np
from pathlib import Path

@pytest.mark.rocke(archs=["gfx942", "gfx1100"])
@pytest.mark.parametrize("mode", [1, 2])
def test_pick(device, mode):
    device.load_hip(Path(__file__).with_name("kernels.hip"), "pick")(np.zeros(64, np.int32), mode, grid=1, block=64)
"""
FLAGS = '["-DSIDE=32", "-DELEMENT=float", "-DPAD=0"]'
TRANSPOSES = f"""
import numpy as np
from pathlib import Path
from rocke.runtime import open_device

def test_transpose():
    run = open_device("gfx942", "emulator").load_hip(Path("transpose.hip"), flags={FLAGS})
    for _ in range(3):
        run(np.zeros(1024, np.float32), np.zeros(1024, np.float32), grid=1, block=(32, 8))
"""


def records(path, kind):
    rows = [line.partition(":")[2].split(",") for line in path.read_text().splitlines() if line.startswith(f"{kind}:")]
    return [tuple(int(each) if each.isdecimal() else each for each in row) for row in rows]


def missed(path):
    return [line for line, lanes in records(path, "DA") if not lanes]


@pytest.fixture
def picks(project):
    (project.pytester.path / "kernels.hip").write_text(KERNELS)
    project.test(TESTS)
    return project


@pytest.fixture
def transposes(project):
    (project.pytester.path / "transpose.hip").write_text(TRANSPOSE)
    project.test(TRANSPOSES)
    return project


def test_coverage_is_merged_over_tests_targets_workers_and_shards(picks):
    folder = picks.pytester.path
    result = picks.run("--rocke-cov=alone.info")
    result.stdout.fnmatch_lines(
        [
            "kernel coverage: * lines (*%), 4 of 6 branches (66%)",
            "  kernels.hip: *",
            "    never run: 10, 13-14, 20-21",
            "    branches that went one way only: 7, 12",
        ]
    )
    alone = folder / "alone.info"
    assert records(alone, "SF") == [(str(folder / "kernels.hip"),)]
    lines = dict(records(alone, "DA"))
    assert (lines[5], lines[6], lines[8], lines[16]) == (256, 128, 128, 128)

    picks.run("--rocke-cov=workers.info", "-n2")
    assert (folder / "workers.info").read_text() == alone.read_text()

    for shard in (1, 2):
        picks.run("--rocke-cov", f"--rocke-shard={shard}/2", f"--rocke-receipt=receipts/{shard}.json")
    assert main(["report", "receipts", "-o", "report.html", "--cov=shards.info"]) == 0
    assert (folder / "shards.info").read_text() == alone.read_text()


def test_machine_code_shows_the_same_statements_as_never_run(picks):
    picks.run("--rocke-cov=out.info", "--rocke-level=machine", "--rocke-arch=gfx942")
    found = missed(picks.pytester.path / "out.info")
    assert {13, 20} <= set(found) and not {2, 4, 5, 12, 18} & set(found)


def test_each_condition_of_a_line_is_a_branch(picks):
    (picks.pytester.path / "kernels.hip").write_text(KERNELS.replace("i > 1000", "i % 2 && i > 1000"))
    picks.run("--rocke-cov", "--rocke-arch=gfx942").stdout.fnmatch_lines(["*6 of 8 branches*", "*one way only: 7, 12"])


@pytest.mark.rocke(needs=["lcov"])
def test_genhtml_reads_the_file_with_sources_that_were_strings(picks):
    (picks.pytester.path / "kernel.asm").write_text(
        assembly("s_cmp_eq_u32 0, 0\ns_cbranch_scc1 end\ns_nop 0\nend: s_endpgm")
    )
    picks.test(
        """
        import numpy as np
        from pathlib import Path
        from tests_of_builder import build

        @pytest.mark.rocke(archs="gfx942")
        def test_others(device):
            text = Path("kernels.hip").read_text()
            device.load_hip(text, "pick")(np.zeros(64, np.int32), 3, grid=1, block=64)
            device.load_assembly(Path("kernel.asm").read_text())(grid=1, block=64)
            device.load(build())(np.zeros(1, np.int32), grid=1, block=64)
        """,
        "test_others",
    )
    picks.pytester.makepyfile(
        tests_of_builder="""
        from rocke import I32, IRBuilder, PtrType
        def build():
            b = IRBuilder("never")
            x, thread = b.param("x", PtrType(I32, "global")), b.thread_id_x()
            with b.scf_if(b.cmp_gt(thread, b.const_i32(64))):
                b.global_store(x, thread, thread, align=4)
            return b.kernel
        """
    )
    result = picks.run("--rocke-cov=out/kernels.info")
    result.stdout.fnmatch_lines(
        ["  tests_of_builder.py: *", "    never run: 6", "    branches that went one way only: 5"]
    )
    result.stdout.fnmatch_lines(["  kernel-*.s: 3 of 4 lines (75%), 1 of 2 branches (50%)"])
    totals = next(line for line in result.stdout.lines if line.startswith("kernel coverage:"))
    command = ["genhtml", "--branch-coverage", "out/kernels.info", "-o", "html"]
    made = subprocess.run(command, capture_output=True, text=True)
    assert (made.returncode, made.stderr) == (0, "")
    for counts in totals.removeprefix("kernel coverage: ").split(", "):
        assert f"({counts.partition(' (')[0]})" in made.stdout
    assert len(list((picks.pytester.path / "html").rglob("*.gcov.html"))) == 4


def test_the_option_never_writes_over_what_is_not_lcov(picks):
    picks.run("--rocke-cov", "test_it.py", "--rocke-arch=gfx942").stdout.fnmatch_lines(["kernel coverage: *"])
    picks.run("--rocke-cov=kernels.hip", status=4).stderr.fnmatch_lines(["*kernels.hip is not an lcov file*"])
    assert (picks.pytester.path / "kernels.hip").read_text() == KERNELS


def test_the_summary_has_the_worst_lines_of_all_launches(transposes):
    transposes.run("--rocke-profile", "-n1").stdout.fnmatch_lines(
        [
            "  transpose on gfx942: 2,976 cycles of bank conflicts, coalescing 1.00, occupancy 8 of 8 waves *",
            "most bank conflicts:",
            "  transpose.hip:9: 2,976 of 3,072 LDS cycles lost to bank conflicts, in transpose on gfx942",
            "      32-way in ds_read*: lanes 0 and 1 collide in bank 0, at LDS bytes 0 and 128",
            "      Pad each row of 128 bytes by 4 bytes, to 132, which removes it on gfx942.",
        ]
    )
    transposes.run("--rocke-profile", "--rocke-level=ir", status=4)
    transposes.edit(".load_hip(", ".load_hip(level='ir', source=", "test_it.py")
    transposes.run("--rocke-profile").stdout.fnmatch_lines(["no profile of transpose: * at the level 'ir'"])


def test_compare_lists_what_got_worse(transposes, capsys):
    transposes.run("--rocke-profile", "--rocke-receipt=head.json")
    transposes.edit("PAD=0", "PAD=1", "test_it.py")
    transposes.run("--rocke-profile", "--rocke-receipt=base.json")
    capsys.readouterr()
    assert main(["compare", "base.json", "head.json"]) == 0
    worse = capsys.readouterr().out.partition("got worse (1)\n  transpose on gfx942, in test_it.py::test_transpose: ")
    assert "bank_conflicts for each launch 0 -> 992\n" in worse[2]
    assert main(["compare", "head.json", "base.json"]) == 0
    assert "conflicts" not in capsys.readouterr().out


def test_compare_sees_the_resources_of_launched_kernels_and_takes_no_offence_at_more_work(project, capsys):
    tests = """
        import numpy as np
        from rocke.runtime import open_device

        SOURCE = '''__global__ __attribute__((amdgpu_flat_work_group_size(64, THREADS))) void k(volatile float* x) {
          __shared__ float tile[128];
          float held[HELD];
          _Pragma("unroll") for (int i = 0; i < HELD; ++i) held[i] = x[i];
          _Pragma("unroll") for (int i = 0; i < HELD; ++i) x[256 * (1 + 64 * blockIdx.x + threadIdx.x) + i] = held[i];
          tile[2 * threadIdx.x] = held[0];
          __syncthreads();
          x[256 * (1 + 64 * blockIdx.x + threadIdx.x)] = tile[126 - 2 * threadIdx.x];
        }'''

        def launch(held=1, threads=64, launches=1, grid=1):
            run = open_device("gfx942", "emulator").load_hip(SOURCE, flags=[f"-DHELD={held}", f"-DTHREADS={threads}"])
            for _ in range(launches):
                run(np.zeros(1 << 16, np.float32), grid=grid, block=64)

        def test_registers(): launch(held=30 if GROWN else 1)
        def test_spills(): launch(held=140 if GROWN else 1, threads=1024)
        def test_more_launches(): launch(launches=3 if GROWN else 1)
        def test_larger_launch(): launch(grid=3 if GROWN else 1)
    """
    for name, grown in {"base": "False", "head": "True"}.items():
        project.test(tests.replace("GROWN", grown))
        project.run("--rocke-profile", f"--rocke-receipt={name}.json")
    capsys.readouterr()
    assert main(["compare", "base.json", "head.json"]) == 0
    registers, spills = capsys.readouterr().out.partition("got worse (2)\n")[2].splitlines()
    assert re.search(r"test_registers: vgprs \d -> 3\d", registers) and "occupancy" not in registers
    assert re.search(r"test_spills: vgprs \d -> 128, .*spills 0 -> \d+, .*occupancy 8 -> 4", spills)


def test_rocke_run_adds_up_its_processes_and_keeps_the_coverage_of_one_that_crashes(transposes):
    folder = transposes.pytester.path
    (folder / "kernels.hip").write_text(KERNELS)
    transposes.pytester.makepyfile(
        main="""
        import os, subprocess, sys, numpy as np
        from pathlib import Path
        from rocke.runtime import open_device
        from test_it import test_transpose
        test_transpose()
        if not os.fork():
            run = open_device("gfx942", "emulator", "ir").load_hip(Path("kernels.hip"), "pick")
            for mode in (1, 1, 2):
                run(np.zeros(64, np.int32), mode, grid=1, block=64)
            os._exit(0)
        os.wait()
        """
    )
    command = [sys.executable, "-m", "pytest_rocke.cli", "run", "--profile", "--cov=out.info", "--receipt=run.json"]
    ran = subprocess.run([*command, "--", sys.executable, "main.py"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "  transpose.hip:9: 2,976 of 3,072 LDS cycles" in ran.stderr
    assert missed(folder / "out.info") == [10, 13, 14, 20, 21]
    assert [each.bank_conflicts for each in read_receipt(folder / "run.json").tests[0].counters] == [2976]


MAIN = """
int main() {
  float *in, *out;
  (void)hipMalloc(&in, 4096), (void)hipMalloc(&out, 4096), (void)hipMemset(in, 0, 4096);
  for (int launch = 0; launch < 3; ++launch) transpose<<<1, dim3(32, 8)>>>(in, out);
  return hipDeviceSynchronize();
}
__global__ void never(float* out) { *out = 1; }
"""


@pytest.mark.rocke(needs=["llvm23", "cc"])
def test_rocke_run_counts_every_launch_of_a_hip_program(tmp_path):
    (tmp_path / "main.hip").write_text(TRANSPOSE + MAIN)
    build = ["hipcc", "--offload-arch=gfx942", "-DSIDE=32", "-DELEMENT=float", "-DPAD=0", "main.hip", "-o", "main"]
    for words in (build, ["run", "--profile", "--cov=out.info", "--", "./main"]):
        command = [sys.executable, "-m", "pytest_rocke.cli", *words]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
    assert "  main.hip:9: 2,976 of 3,072 LDS cycles" in ran.stderr
    assert missed(tmp_path / "out.info") == [18]


FAMILY = """
from pathlib import Path
from rocke.runtime import Source

def transposed(run, arch):
    x, out = np.arange(1024, dtype=np.float32), np.zeros(1024, np.float32)
    run(x, out, grid=1, block=(32, 8))
    assert (out.reshape(32, 32) == x.reshape(32, 32).T).all()

def source(arch):
    return Source("hip", '#include "%s"' % Path("transpose.hip").resolve(), flags=["-DSIDE=32", "-DELEMENT=float", "-DPAD=1"])

budget = {"bank_conflicts": 0, "min_coalescing": 1, "min_occupancy": 8}
T = Family("transpose", source, archs=["gfx942"], check=transposed, budget=budget)
"""  # noqa: E501


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (
            "my_kernels.py",
            "PAD=1",
            "PAD=0",
            [
                "*budget: bank_conflicts 992, where the budget is 0",
                "*transpose.hip:9: 992 of 1,024 *",
                "*Pad each row*",
            ],
        ),
        (
            "transpose.hip",
            "out[row * SIDE + x] = tile[x][row]",
            "out[x * SIDE + row] = tile[row][x]",
            [
                "*budget: coalescing 0.117, where min_coalescing is 1",
                "*transpose.hip:9: 512 cache lines touched, where 32*",
            ],
        ),
        (
            "my_kernels.py",
            "PAD=1",
            "PAD=129",
            [
                "*budget: occupancy 3, where min_occupancy is 8",
                "*3 of 8 waves for each SIMD, limited by 20,608 bytes of LDS*",
            ],
        ),
    ],
    ids=["conflicts", "coalescing", "occupancy"],
)
def test_each_budget_goes_red_with_the_limit_the_measure_and_the_line(transposes, file, old, new, expected):
    transposes.families(FAMILY)
    result = transposes.gates("--rocke-flavor=llvm22", only="test_budget")
    result.stdout.fnmatch_lines(["within budget: 1 profiles"])
    transposes.edit(old, new, file)
    transposes.gates("--rocke-flavor=llvm22", only="test_budget", status=1).stdout.fnmatch_lines(expected)


def test_the_gates_cover_and_profile_a_builder_s_lines(project):
    project.families("ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 250}], check=check)")
    options = "--rocke-flavor=llvm22", "--rocke-cov", "--rocke-profile"
    result = project.gates(*options, only="test_numerics or test_machine_code")
    result.stdout.fnmatch_lines(
        ["  my_kernels.py:11: * cache lines touched*", "  my_kernels.py: * lines (100%), 1 of 2 *"]
    )
    result.stdout.fnmatch_lines(["    branches that went one way only: 10"])
    result.stdout.no_fnmatch_line("*kernel-*")
