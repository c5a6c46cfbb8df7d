"""Our headers against ROCm's own: every function, in value, type and size."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rocke.runtime import open_device
from rocke.runtime.hip_host import api, declarations
from rocke.toolchain import find_compiler, hip_headers

from . import calls, host_api
from .support import printed

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm20", "rocm"])

OURS = hip_headers.OWN_FOLDER
COMPARISON = Path(__file__).parent / "programs/comparison.hip"
RECORD = np.dtype([("type", "S16"), ("size", np.int64), ("integer", np.int64), ("parts", np.float64, 4)])
SPECIAL = [0.0, -0.0, 1, -1, 0.5, 2.5, -3, 1e-20, 1e10, np.inf, -np.inf, np.nan]
# Relative, and absolute for the zeros of a function.
TOLERANCES = {b"float": 2e-5, b"double": 1e-11, b"__half": 2e-3, b"__hip_bfloat16": 1e-2}
GROUPS = {
    "math": ("gfx942", calls.MATH),
    "integers": ("gfx942", calls.INTEGERS + calls.ATOMICS + calls.COMPLEX),
    "waves of 64": ("gfx942", calls.LANES),
    "waves of 32": ("gfx1100", calls.LANES),
    "half and bfloat16": ("gfx942", calls.SMALL),
    "fp8 in software": ("gfx90a", calls.OCP + calls.FNUZ),
    "FNUZ in hardware": ("gfx942", calls.FNUZ),
    "OCP in hardware": ("gfx1201", calls.OCP),
}
# Where ROCm 6.4 is plainly wrong, ours are right. docs/hip-programs.md lists these.
WRONG_IN_ROCM = {
    "jnf(t % 5, f)": "its recurrence is unstable for small x",
    "__hbgtu2(x2, y2)": "false for a NaN",
    "__hbgeu2(x2, y2)": "false for a NaN",
    "__hisinf2(x2)": "true is -1",
    "__hbneu2(a2, b2)": "true if either half differs",
    "__hisnan2(a2)": "its second half is always 1",
    "__hgt2(a2, b2)": "its second half is always 1",
    "cg::tiled_partition(cg::coalesced_threads(), 4).thread_rank()": "its masks have 32 bits",
}
# Ours declare the per-thread functions only on request.
NOT_IN_OURS = re.compile(r"HIP_VERSION\w*|\w+_spt")
# Ours also take arrays of constant pointers. Triton has no later hipRTC to compare them with.
MORE_LENIENT = {"hiprtcCreateProgram", "hiprtcCompileProgram"}
NOT_COMPARED = re.compile(
    # Parts of other functions
    r"__rocke_\w+|HIP_vector_type|Integer|__hip_bfloat16|dim3|float4|uint3|at|of|new|packed|(de|en)code|get_[xyz]"
    r"|largest_\w+|require_on_target|\w*bessel|next_after|tail_erfcinv"
    # With no value that two runs share
    r"|__assert_fail|__trap|abort|__sync(threads|warp)|__threadfence\w*|\w*clock\w*|memcpy|memset"
    # Not in ROCm 6.4
    r"|atomic\w+_block|__reduce_\w+_sync|__bfloat162int_r.|__(u?int|floats?)2bfloat162?_rn|__double2half|__hdiv2"
    r"|make_bfloat162"
    # Not modelled
    r"|(tex|surf)([123]D|Cubemap)\w*|malloc|free|delete"
)


def rocm():
    return Path(os.environ["ROCKE_TEST_ROCM"], "usr")


def real_flags(arch):
    """AMD's device library is linked in, and runs on the emulator like the rest."""
    headers = hip_headers.found_in(rocm() / "include")
    (library,) = rocm().glob("lib/llvm-*/lib/clang/*/amdgcn/bitcode")
    names = f"""ocml ockl oclc_daz_opt_off oclc_unsafe_math_off oclc_finite_only_off
    oclc_correctly_rounded_sqrt_on oclc_abi_version_500
    oclc_wavefrontsize64_{"on" if arch.startswith("gfx9") else "off"} oclc_isa_version_{arch[3:]}"""
    files = [file for name in names.split() if (file := library / f"{name}.bc").is_file()]
    linking = [word for file in files for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(file))]
    return (*headers.search, *headers.prelude, *linking)


def records(text, arch, headers, count):
    random = np.random.default_rng(0)
    numbers = random.normal(size=(5, 64)) * 10 ** random.uniform(-1, 0.8, (5, 64))
    numbers[3, : len(SPECIAL)] = SPECIAL
    numbers[1, 20:24] = numbers[3, 20:24]
    numbers[4] = random.uniform(0.001, 1, 64)
    integers = random.integers(-(2**63), 2**63, 128)
    found, device = np.zeros((64, count), RECORD), open_device(arch, "emulator")
    device.allow("overflow", "ROCm's headers leave some results to the hardware")
    run = device.load_llvm(printed(text, arch, "llvm20", "-O0", (*headers, "-gline-tables-only")), level="ir")
    run(numbers, integers, found, count, np.zeros(64, np.uint32), grid=1, block=64)
    return found.T


@pytest.mark.parametrize("group", GROUPS)
def test_device_functions(group):
    arch, expressions = GROUPS[group]
    text = COMPARISON.read_text().replace("  CALLS\n", "".join(f"record(next, {each});\n" for each in expressions))
    ours, real = (records(text, arch, flags, len(expressions)) for flags in (hip_headers.OWN.search, real_flags(arch)))
    differences = []
    for expression, mine, theirs in zip(expressions, ours, real, strict=True):
        tolerance = TOLERANCES.get(theirs["type"][0], 0)
        if "2float_r" in expression or "2double_r" in expression or "2half" in expression or "nextafter" in expression:
            tolerance = 0
        same = np.isclose(mine["parts"], theirs["parts"], tolerance, tolerance / 10, equal_nan=True).all(axis=1)
        for field in ("type", "size", "integer"):
            same &= mine[field] == theirs[field]
        if expression in WRONG_IN_ROCM:
            same = mine["type"] == theirs["type"]
        if not same.all():
            lane = same.argmin()
            differences.append(f"{expression} in lane {lane} is {mine[lane]}, but {theirs[lane]} in ROCm")
    assert not differences, "\n".join(differences)


def test_no_device_function_is_left_out():
    clang = find_compiler("llvm20").clang
    flags = [
        "--no-default-config",
        "-xhip",
        "--cuda-device-only",
        "--offload-arch=gfx942",
        "-nogpulib",
        "-E",
        "-P",
        "-",
    ]
    includes = "".join(f"#include <hip/hip_{name}.h>\n" for name in ("fp8", "complex"))
    text = subprocess.check_output([clang, *hip_headers.OWN.search, *flags], input=includes, text=True)
    defined = set(re.findall(r"nodebug\)\) inline [^(){};=]*?(\w+) ?\(", text))
    called = set(re.findall(r"\w+", " ".join(each for _, group in GROUPS.values() for each in group)))
    assert len(defined) > 500
    assert " ".join(sorted(name for name in defined - called if not NOT_COMPARED.fullmatch(name))) == ""


@pytest.mark.rocke(needs=["cc", "triton"])
def test_the_host_api(tmp_path):
    """Every constant, type and function of ROCm 6.4 and 7.1, as the later has it. Triton ships the headers of 7.1."""
    shipped = Path(importlib.util.find_spec("triton").origin).with_name("backends") / "amd/include"
    older, newer, ours = (host_api.declared(folder, tmp_path) for folder in (rocm() / "include", shipped, OURS))
    assert len(older) > 1400
    assert len(newer.keys() - older.keys()) > 100
    real = older | newer
    differing = {name for name in real if ours.get(name) != real[name] and not NOT_IN_OURS.fullmatch(name)}
    assert differing == MORE_LENIENT
    assert {name: real[name] for name in declarations.NUMBERS} == declarations.NUMBERS


@pytest.mark.rocke(needs=["cc"])
def test_the_runtime_reads_what_a_program_of_rocm_6_passes(tmp_path):
    real = host_api.declared(rocm() / "include", tmp_path)
    renumbered = {name for name, number in declarations.NUMBERS.items() if real.get(name, number) != number}
    assert renumbered == {"hipLimitRange"}  # which only ends its list
    for name, layout in declarations.LAYOUTS.items():
        if layout.fields:
            places = {member: offset for member, (offset, *_) in real[name].items()}
            assert {member: offset for member, (_, offset) in layout.fields.items()} == places
            assert layout.itemsize == real[f"sizeof {name}"]


def test_our_library_has_every_symbol_of_the_real_one_in_its_version():
    def symbols(library):
        listed = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
        return set(re.findall(r" T (\w*hip[A-Z]\w+@@hip_.*)", listed))

    ours = subprocess.check_output([sys.executable, "-m", "pytest_rocke.cli", "hipcc", "--print-runtime"], text=True)
    real = symbols(rocm() / "lib/x86_64-linux-gnu/libamdhip64.so.6")
    assert len(real) > 400
    assert real - symbols(ours.strip()) == set()


def test_the_runtime_models_every_function_that_the_header_says():
    declared = set(re.findall(r"^\w+ (hip\w+)\(", (OURS / "hip/detail/host_functions.h").read_text(), re.MULTILINE))
    in_the_library = {"hipGetLastError", "hipExtGetLastError", "hipPeekAtLastError", "hipConfigureCall"}
    in_the_library |= {"hipDrvGetErrorName", "hipDrvGetErrorString"}
    assert declared - in_the_library == {name for name in api.FUNCTIONS if name.startswith("hip")}
