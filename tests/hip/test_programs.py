"""Whole programs, built by `rocke hipcc` and run by `rocke run`."""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zstandard

from pytest_rocke.results.format import read_receipt
from rocke.runtime import open_device
from rocke.toolchain import find_compiler, hip_headers, install

from .support import line_of

pytestmark = pytest.mark.rocke(needs=["emulator", "machine_code", "llvm23", "cc"])

PROGRAMS = Path(__file__).with_name("programs")
BUGS = PROGRAMS / "bugs.hip"
EXAMPLE = Path(__file__).parents[2] / "examples/cmake_project"


def rocke(*words, **options):
    command = [sys.executable, "-m", "pytest_rocke.cli", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def hipcc(*words, **options):
    built = rocke("hipcc", *words, **options)
    assert (built.returncode, built.stderr) == (0, "")


def test_a_correct_program_passes_at_either_level_on_each_of_its_targets(tmp_path):
    hipcc(
        "--offload-arch=gfx942", "--offload-arch=gfx1100", "-O1", "-Wall", PROGRAMS / "api.hip", "-o", tmp_path / "api"
    )
    for arch, level, lanes in (("gfx942", "ir", 64), ("gfx1100", "machine", 32)):
        ran = rocke("run", f"--arch={arch}", f"--level={level}", "--", tmp_path / "api")
        assert (ran.returncode, ran.stdout) == (0, f"{arch} has waves of {lanes}\n"), ran.stderr
        assert re.findall(r"note: \w+ at .*? returned (\w+)", ran.stderr) == [
            "hipErrorInvalidConfiguration",
            "hipErrorCooperativeLaunchTooLarge",
        ]
        assert "leak" not in ran.stderr
    ran = rocke("run", "--arch=gfx90a", "--", tmp_path / "api")
    assert ran.returncode == 1
    assert "has no code for gfx90a; it has code for gfx1100, gfx942" in ran.stderr


@pytest.mark.rocke(needs=["llvm20"])
def test_the_compiler_can_be_chosen():
    assert "clang version 20." in rocke("hipcc", "--version", env=os.environ | {"ROCKE_LLVM_FLAVOR": "llvm20"}).stdout


@pytest.mark.parametrize("compiler", ["c++", "rocke hipcc"])
def test_a_file_of_plain_cpp_can_use_the_types(compiler, tmp_path):
    """GCC has a bfloat16 only from version 13."""
    headers = ["runtime", "fp16", "complex", *([] if compiler == "c++" else ["bf16", "bfloat16", "fp8"])]
    text = "".join(f"#include <hip/hip_{name}.h>\n" for name in headers)
    text += "int main() { return __half2float(__float2half(2.5f)) * (float2(2) + make_float2(1, 4)).y; }"
    (tmp_path / "main.cpp").write_text(text)
    words = ["-x", "c++", "-std=c++17", f"-I{hip_headers.OWN_FOLDER}", "main.cpp"]
    if compiler == "c++":
        subprocess.run([compiler, *words], cwd=tmp_path, check=True)
    else:
        hipcc(*words, cwd=tmp_path)
    assert subprocess.run(tmp_path / "a.out").returncode == 15


def test_the_other_headers_serve_a_program_and_its_lines_are_counted(tmp_path):
    hipcc("-fgpu-default-stream=per-thread", "-O0", PROGRAMS / "extras.hip", cwd=tmp_path)
    for options in (["--cov=lines.info"], ["--level=machine"]):
        ran = rocke("run", *options, "--", "./a.out", cwd=tmp_path)
        assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "extras.hip" in (tmp_path / "lines.info").read_text()


# The start of each report, and the comments of the lines that it must show.
FINDINGS = {
    "past_the_end": (
        "out_of_bounds in kernel 'set'.* offset 256 of allocation 2",
        "the store, the launch, the allocation",
    ),
    "late_in_a_loop": ("out_of_bounds in kernel 'set'.* offset 0 of .*allocation 2 from byte 256 on", "the store"),
    "host_pointer": ("out_of_bounds in kernel 'set'.* through a host pointer", "the store"),
    "unwritten": ("uninitialized in kernel 'copy'", "the load, the allocation"),
    "unwritten_managed": ("uninitialized in kernel 'copy'.* allocation 3", "the load"),
    "unwritten_twice_copied": ("uninitialized in kernel 'copy'.* allocation 1", "the load"),
    "unwritten_copy": ("uninitialized in hipMemcpy", "the allocation"),
    "long_copy": ("out_of_bounds in hipMemcpy .* runs past its end", "the allocation"),
    "long_fill": ("out_of_bounds in hipMemset .* runs past its end", "the allocation"),
    "long_symbol": ("out_of_bounds in hipMemcpyToSymbol .* 'table', which has 16 bytes", ""),
    "freed_launch": ("out_of_bounds in kernel 'set'.* use after hipFree", "the store, the free, the allocation"),
    "freed_in_table": ("out_of_bounds in kernel 'follow'.* use after hipFree", "the free, the allocation"),
    "freed_copy": ("out_of_bounds in hipMemcpy .* use after hipFree", "the free, the allocation"),
    "freed_again": ("double_free in hipFree", "the free, the allocation"),
    "streams_kernel": (
        "race .* stream 1 and stream 2 both touch byte offset 252",
        "the load, the store, the allocation",
    ),
    "streams_fill": ("race .* stream 1 and stream 2", "the fill, the store"),
    "streams_free": ("race .* stream 1 and stream 2", "the store"),
    "branches": ("race .* branch 1 of a graph and branch 2", "the allocation"),
    "child": ("out_of_bounds in kernel 'set'.* which has 4 bytes", "the store"),
    "not_modelled": ("not modelled: .* hipIpcGetMemHandle", ""),
}


@pytest.fixture(scope="module")
def bugs(tmp_path_factory):
    program = tmp_path_factory.mktemp("a folder with spaces") / "bugs"
    hipcc("-O0", BUGS, "-o", program)
    return program


@pytest.mark.parametrize("level", ["ir", "machine"])
def test_each_bug_is_found_and_placed(bugs, level):
    """One run has them all, each in a process of its own, since a run is slower to start than a process."""
    ran = rocke("run", f"--level={level}", "--", "sh", "-c", 'for bug; do "$0" $bug; done; true', bugs, *FINDINGS)
    assert ran.returncode == 1
    reports = ran.stderr.split("\n\nrocke run: ")[1:]
    for (bug, (start, marks)), report in zip(FINDINGS.items(), reports, strict=True):
        assert re.match(start, report), bug
        for mark in filter(None, marks.split(", ")):
            assert "{}:{}:".format(*line_of(BUGS, mark)) in report, bug


def test_what_is_published_unwritten_is_the_fault_of_its_reader(bugs):
    assert "rocke run: uninitialized in kernel 'copy'" in rocke("run", "--", bugs, "published").stderr


def test_what_is_no_finding(bugs, tmp_path):
    script = '"$0" print && "$0" partly_written && "$0" streams_allowed'
    ran = rocke("run", "--receipt", tmp_path / "run.json", "--", "sh", "-c", script, bugs)
    assert (ran.returncode, ran.stdout) == (0, "before\nthe kernel has 7\n" + 3 * "the end\n")
    assert "leak: 256 bytes from hipMalloc at {}:{} ".format(*line_of(BUGS, "the allocation")) in ran.stderr
    assert "gave the host 4 of 4 bytes that nothing wrote" in ran.stderr
    receipt = read_receipt(tmp_path / "run.json")
    assert (receipt.tests[0].outcome, receipt.tests[0].executed) == ("passed", ["emulator"])
    assert list(receipt.allowances.values()) == [1]


def test_a_lost_launch_and_a_swapped_copy_are_noted(bugs):
    ran = rocke("run", "--", "sh", "-c", '"$0" destroyed_stream && "$0" swapped', bugs)
    assert ran.returncode == 0
    assert "{}:{} returned hipErrorContextIsDestroyed".format(*line_of(BUGS, "the lost launch")) in ran.stderr
    assert "{}:{} copied the opposite way".format(*line_of(BUGS, "the swapped copy")) in ran.stderr


def test_a_host_function_can_end_the_program(bugs):
    assert rocke("run", "--", bugs, "exit_in_host_function").returncode == 7


def test_a_call_through_an_overload_of_our_header_is_placed_in_the_program(tmp_path):
    (tmp_path / "leak.hip").write_text("#include <hip/hip_runtime.h>\nint main() { int* x; return hipMalloc(&x, 4); }")
    hipcc("-O0", "leak.hip", cwd=tmp_path)
    assert f"hipMalloc at {tmp_path}/leak.hip:2 " in rocke("run", "--", tmp_path / "a.out").stderr


def test_a_fault_stops_the_program_unless_it_is_to_keep_going(bugs):
    stopped, kept = (rocke("run", *options, "--", bugs, "past_the_end") for options in ([], ["--keep-going"]))
    assert (stopped.returncode, stopped.stdout, kept.returncode, kept.stdout) == (1, "", 1, "the end\n")


def test_a_crash_is_not_green(bugs, tmp_path):
    ran = rocke("run", "--receipt", tmp_path / "run.json", "--", bugs, "crash")
    assert (ran.returncode, read_receipt(tmp_path / "run.json").tests[0].outcome) == (139, "crashed")


def test_a_crash_loses_no_finding_of_launches_that_were_under_way(bugs):
    assert "rocke run: out_of_bounds in kernel 'set'" in rocke("run", "--", bugs, "late_and_crash").stderr


@pytest.mark.rocke(needs=["hip_runtime"])
def test_errors_are_those_of_the_real_runtime(tmp_path):
    real = install.prefix_of("hip-runtime") / "lib"
    library = [f"-L{real}", "-lamdhip64", f"-Wl,-rpath,{real},--allow-shlib-undefined"]
    subprocess.run(["cc", PROGRAMS / "errors.c", f"-I{hip_headers.OWN_FOLDER}", *library], cwd=tmp_path, check=True)
    expected = subprocess.check_output(tmp_path / "a.out", text=True)
    assert rocke("run", "--", tmp_path / "a.out").stdout == expected


def test_a_program_says_how_to_start_it(bugs):
    ran = subprocess.run([bugs, "print"], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "start it with `rocke run -- PROGRAM`" in ran.stderr


FILES = {
    "scale.hip": """__device__ int factor = 3;
        __device__ int scaled(int x) { return x * factor; }""",
    "launch.cpp": """#include <hip/hip_runtime.h>
        __device__ int scaled(int);
        static __global__ void apply(int* x) { *x = scaled(*x) + OFFSET; }
        extern "C" void launch(int* x) { apply<<<1, 1>>>(x); }""",
    "main.c": """#include <hip/hip_runtime_api.h>
        void launch(int*);
        int main(void) {
          int* x;
          hipMallocManaged((void**)&x, 4, 1), *x = 7, launch(x), hipDeviceSynchronize();
          return *x;
        }""",
    "flags": "-fgpu-rdc -D OFFSET=2 -std=c++20",
}


def test_objects_archives_and_relocatable_device_code(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    hipcc("@flags", "-c", "scale.hip", "launch.cpp", cwd=tmp_path)
    subprocess.run(["ar", "rc", "liblaunch.a", "launch.o"], cwd=tmp_path, check=True)
    hipcc("-fgpu-rdc", "--hip-link", "-w", "main.c", "scale.o", "-L.", "-llaunch", "-lamdhip64", cwd=tmp_path)
    for level in ("ir", "machine"):
        ran = rocke("run", f"--level={level}", "--", tmp_path / "a.out")
        assert ran.returncode == 7 * 3 + 2, ran.stderr


MODULE = """#include <hip/hip_runtime.h>
__device__ int bias = 100;
extern "C" __global__ void add(char small, long* x, int by) { x[threadIdx.x] += small + by + bias; }"""


def test_modules_from_files_and_from_memory_plain_and_compressed(tmp_path):
    (tmp_path / "module.hip").write_text(MODULE)
    hipcc("--genco", "module.hip", "-o", "ours.hsaco", cwd=tmp_path)
    toolchain = find_compiler("llvm23")
    flags = ["--no-default-config", "-nogpulib", *hip_headers.OWN.search, "-O2"]
    command = [toolchain.clang, *flags, "--offload-arch=gfx942", "--cuda-device-only", "--no-gpu-bundle-output"]
    subprocess.run([*command, "module.hip", "-o", "bare.hsaco"], cwd=tmp_path, check=True)
    plain = (tmp_path / "ours.hsaco").read_bytes()
    for version, sizes in ((2, "<2I8x"), (3, "<2Q8x")):
        packed, start = zstandard.compress(plain), b"CCOB" + struct.pack("<2H", version, 1)
        sized = struct.pack(sizes, 8 + struct.calcsize(sizes) + len(packed), len(plain))
        (tmp_path / f"compressed{version}.hsaco").write_bytes(start + sized + packed)
    hipcc("-O0", PROGRAMS / "modules.cpp", cwd=tmp_path)
    ran = rocke("run", "--", "./a.out", *sorted(each.name for each in tmp_path.glob("*.hsaco")), cwd=tmp_path)
    assert (ran.returncode, ran.stdout) == (0, "checked 4 modules\n"), ran.stderr

    x = np.zeros(1, np.int64)
    open_device("gfx942", "emulator").load_code_object(tmp_path / "compressed3.hsaco")(1, x, 20, grid=1, block=1)
    assert x[0] == 121


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["absent.hip"], 2, "there is no file absent.hip"),
        (["--offload-arch=gfx803", "wrong.hip"], 2, "the emulator knows none of gfx803"),
        (["wrong.hip", "-o"], 2, "-o needs a value"),
        (["wrong.hip"], 1, "wrong.hip:1:23: error: use of undeclared identifier"),
    ],
)
def test_bad_input_to_hipcc_is_named(tmp_path, words, status, message):
    (tmp_path / "wrong.hip").write_text("__global__ void k() { nonsense; }")
    built = rocke("hipcc", *words, cwd=tmp_path)
    assert built.returncode == status
    assert message in built.stderr


@pytest.mark.rocke(needs=["cmake"])
def test_the_cmake_example_passes_and_then_fails_without_its_barrier(tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "my project")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)

    def build_and_test():
        built = run("cmake", "--build", "build")
        assert built.returncode == 0, built.stdout + built.stderr
        return run("ctest", "--test-dir", "build", "--verbose")

    configured = run("cmake", "-B", "build", "--toolchain", rocke("hipcc", "--print-cmake-toolchain").stdout.strip())
    assert configured.returncode == 0, configured.stderr
    assert "failed" not in configured.stdout
    passed = build_and_test()
    assert (passed.returncode, "the sum is 500500" in passed.stdout) == (0, True), passed.stdout
    (project / "sum.hip").write_text((project / "sum.hip").read_text().replace("__syncthreads();", ""))
    failed = build_and_test()
    assert (failed.returncode != 0, "race in kernel 'sum_blocks'" in failed.stdout) == (True, True), failed.stdout
