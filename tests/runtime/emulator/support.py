"""Short ways to write a kernel and run it on the emulator."""

import inspect
import subprocess

import numpy as np
import pytest

from rocke import I32, IRBuilder, PtrType
from rocke.runtime import open_device
from rocke.toolchain import find_compiler

EMULATOR = pytest.mark.rocke(needs=["emulator"])
CLANG = pytest.mark.rocke(needs=["llvm22"])
BOTH_LOWERINGS = pytest.mark.parametrize("via", ["llvm", pytest.param("hip", marks=CLANG)])

HIP_PRELUDE = """\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define TID ((int)__builtin_amdgcn_workitem_id_x())
#define BID ((int)__builtin_amdgcn_workgroup_id_x())
#define FENCE(order, scope) __builtin_amdgcn_fence(__ATOMIC_##order, scope)
#define SYNC() (FENCE(RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), FENCE(ACQUIRE, "workgroup"))
#define WORKGROUP 3
#define AGENT 4
#define ADD(at, value, order) __hip_atomic_fetch_add(at, value, __ATOMIC_##order, AGENT)
#define LOAD(at, order) __hip_atomic_load(at, __ATOMIC_##order, AGENT)
#define STORE(at, value, order) __hip_atomic_store(at, value, __ATOMIC_##order, AGENT)
"""


def emulator(arch="gfx942"):
    """For the IR, unless --rocke-level says otherwise."""
    device = open_device(arch, kind="emulator")
    device.level = device.level or "ir"
    return device


def optimise(source, arch):
    flags = f"-x hip --cuda-device-only --offload-arch={arch} -nogpuinc -nogpulib --no-default-config -O2 -S -emit-llvm"
    return subprocess.check_output([find_compiler("llvm22").clang, *flags.split(), "-o-", "-"], input=source, text=True)


def hip(source, arch="gfx942", optimised=False, **macros):
    defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    if optimised:
        return emulator(arch).load_llvm(optimise(HIP_PRELUDE + defines + source, arch))
    return emulator(arch).load_hip(HIP_PRELUDE + defines + source)


def llvm(body, parameters="ptr addrspace(1) %out", arch="gfx942", before=""):
    """The body starts on line 3, and has the thread's id in %tid."""
    head = f"define amdgpu_kernel void @k({parameters}) {{\n  %tid = call i32 @llvm.amdgcn.workitem.id.x()\n"
    return emulator(arch).load_llvm(f"{head}{body.strip()}\n  ret void\n}}\n{before}")


def per_lane(body, result, dtype, *inputs, arch="gfx942", active="true", vectors=512, before=""):
    """Each thread gets its row of the (type, array) inputs as %a, %b and so on, and computes %r."""
    names, count = "abcde"[: len(inputs)], len(inputs[0][1])
    loads = "".join(
        f"%{name}.at = getelementptr {type}, ptr %{name}.in, i32 %id\n%{name} = load {type}, ptr %{name}.at, align 1\n"
        for name, (type, _) in zip(names, inputs, strict=True)
    )
    device = emulator(arch)
    device._vectors, wave = vectors, device.target.wave_size
    run = device.load_llvm(f"""{before}
        define amdgpu_kernel void @k(ptr %out, {", ".join(f"ptr %{name}.in" for name in names)}) {{
          %tid = call i32 @llvm.amdgcn.workitem.id.x()
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %first = mul i32 %group, {wave}
          %id = add i32 %first, %tid
          %odd = trunc i32 %tid to i1
          {loads}
          br i1 {active}, label %body, label %end
        body:
          {body}
          %out.at = getelementptr {result}, ptr %out, i32 %id
          store {result} %r, ptr %out.at, align 1
          br label %end
        end:
          ret void
        }}""")
    out = np.zeros(count, dtype)
    run(out, *(np.ascontiguousarray(array) for _, array in inputs), grid=count // wave, block=wave)
    return out


def start(*names, dtype=I32):
    """A builder, the thread's id, and a pointer parameter for each name."""
    b = IRBuilder("k")
    pointers = [b.param(name, PtrType(dtype, "global")) for name in names]
    return b, b.thread_id_x(), *pointers


def line_of(function, mark):
    """The number of the line of `function` that ends in the comment `mark`."""
    lines, first = inspect.getsourcelines(function)
    (number,) = (first + index for index, line in enumerate(lines) if line.rstrip().endswith(f"# {mark}"))
    return number


def zeros(count, dtype=np.int32):
    return np.zeros(count, dtype)
