"""HIP text needs no header, but people will paste it after HIP's own."""

import dataclasses
import os
import subprocess

import pytest

from gates.engine.ops.harness import kernels
from rocke import IRBuilder, lower_kernel_to_hip
from rocke.data.hip import RESERVED_NAMES


# Debian's headers are older than the later clangs can read.
@pytest.mark.rocke(flavors=["llvm20"], needs=["llvm20", "hip_headers", "source"])
@pytest.mark.parametrize("side", ["--cuda-device-only", "--cuda-host-only"])
def test_every_op_and_reserved_name_compiles_after_hips_headers(toolchain, tmp_path, side):
    samples = [
        dataclasses.replace(each, name=f"k{index}") for index, each in enumerate(kernels("gfx90a", "llvm20", "hip"))
    ]
    texts = [
        lower_kernel_to_hip(each, arch="gfx90a")
        for each in samples + [IRBuilder(name).kernel for name in RESERVED_NAMES]
    ]
    (tmp_path / "k.hip").write_text("#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n" + "".join(texts))
    prefix = os.environ["HIP_PATH"]
    host = ["--no-default-config", "--target=x86_64-linux-gnu", "--gcc-toolchain=/usr", "--sysroot=/"]
    headers = [f"--rocm-path={prefix}", "-isystem", f"{prefix}/include", "-nogpulib"]
    command = [
        toolchain.clang,
        "-x",
        "hip",
        side,
        "--offload-arch=gfx90a",
        *host,
        *headers,
        "-fsyntax-only",
        "-w",
        "k.hip",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
