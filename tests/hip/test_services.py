"""printf, assert and a grid's sync in machine code: from our headers, and from AMD's device library."""

import re
import subprocess

import numpy as np
import pytest

from rocke.runtime import KernelFault, open_device
from rocke.toolchain import find_compiler, offload_bundle

from .support import printed
from .test_programs import PROGRAMS, hipcc, rocke
from .test_real_headers import real_flags

pytestmark = pytest.mark.rocke(needs=["emulator", "machine_code"])

SOURCE = PROGRAMS / "services.hip"
PRINTED = "".join(
    f"{group}.{t}: lane {t % 10} {t / 4:5.2f}% {-t:4} x {1 << 40} 1 0x10, and a format that is longer than one packet\n"
    for group in (0, 1)
    for t in (0, 33, 66)
)


def check(program, arch, *words):
    ran = rocke("run", f"--arch={arch}", "--level=machine", "--", program, *words)
    if words:
        assert re.search(r"rocke run: trap in kernel 'talk'.* trapped: .*t % 128 < most", ran.stderr)
    else:
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, PRINTED, "")


@pytest.mark.rocke(needs=["llvm23", "cc"])
def test_with_our_headers(tmp_path):
    hipcc("--offload-arch=gfx1201", "-O0", "-w", SOURCE, "-o", tmp_path / "program")
    check(tmp_path / "program", "gfx1201")
    check(tmp_path / "program", "gfx1201", "fail")


@pytest.mark.rocke(needs=["llvm20", "cc", "rocm"])
def test_as_amds_hipcc_builds_it(tmp_path):
    """Of these targets, only the first has a barrier across workgroups in hardware."""
    entries = {}
    for arch in ("gfx90a", "gfx1100"):
        clang = [find_compiler("llvm20").clang, "--no-default-config", "-nogpulib", "-w", f"--offload-arch={arch}"]
        device = ["--cuda-device-only", "--no-gpu-bundle-output", "-O3", "-o", tmp_path / "code"]
        subprocess.run([*clang, *real_flags(arch), *device, SOURCE], check=True)
        entries[f"{offload_bundle.CODE_OBJECT}--{arch}"] = (tmp_path / "code").read_bytes()
    (tmp_path / "bundle").write_bytes(offload_bundle.bundled(entries))
    host = ["--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", tmp_path / "bundle"]
    hipcc("-O0", "-w", *host, SOURCE, "-o", tmp_path / "program")
    check(tmp_path / "program", "gfx90a")
    check(tmp_path / "program", "gfx1100")
    check(tmp_path / "program", "gfx1100", "fail")


@pytest.mark.rocke(needs=["llvm22"])
def test_optimised_ir_prints_too(capsys):
    text = """#include <hip/hip_runtime.h>
    __global__ void k(int* x) { printf("%s %d\\n", "x is", *x); assert(*x); }"""
    run = open_device("gfx942", "emulator").load_llvm(printed(text, "gfx942", "llvm22", "-O2"), level="ir")
    with pytest.raises(KernelFault, match=r"trapped: \*x"):
        run(np.zeros(1, np.int32), grid=1, block=1)
    assert capsys.readouterr().out == "x is 0\n"
