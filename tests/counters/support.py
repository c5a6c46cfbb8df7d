"""Kernels in which each lane makes one access, at an address that the test gives it."""

import functools

import numpy as np

from rocke.runtime import open_device

TYPES = {1: "i8", 2: "i16", 4: "i32", 8: "<2 x i32>", 12: "<3 x i32>", 16: "<4 x i32>"}
IDLE = -1  # the address of a lane that makes no access

_KERNEL = """
define amdgpu_kernel void @{name}(ptr addrspace(1) %table, ptr addrspace(1) %global) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %entry = getelementptr i32, ptr addrspace(1) %table, i32 %lane
  %offset = load i32, ptr addrspace(1) %entry
  %is_idle = icmp slt i32 %offset, 0
  br i1 %is_idle, label %end, label %access
access:
  %at = getelementptr i8, ptr addrspace({space}) {base}, i32 %offset
  {access}
  br label %end
end:
  ret void
}}
"""


def _text():
    kernels = ['target triple = "amdgcn-amd-amdhsa"', "@lds = addrspace(3) global [32768 x i8] poison, align 16"]
    for size, type in TYPES.items():
        align = min(size, 4) if size < 8 else 16 if size > 8 else 8
        accesses = {
            f"read{size}": (3, f"%value = load volatile {type}, ptr addrspace(3) %at, align {align}"),
            f"write{size}": (3, f"store {type} zeroinitializer, ptr addrspace(3) %at, align {align}"),
            f"global{size}": (1, f"%value = load volatile {type}, ptr addrspace(1) %at, align {align}"),
        }
        for name, (space, access) in accesses.items():
            access = access.replace("store", "store volatile")
            kernels.append(
                _KERNEL.format(name=name, space=space, access=access, base="@lds" if space == 3 else "%global")
            )
    atomic = "%old = atomicrmw volatile add ptr addrspace(3) %at, i32 %lane monotonic"
    return "\n".join([*kernels, _KERNEL.format(name="atomic4", space=3, access=atomic, base="@lds")])


@functools.cache
def _module(arch):
    return open_device(arch, "emulator", "machine").load_llvm(_text(), "read4").module


@functools.cache
def kernel(arch, name):
    return _module(arch).kernel(name)


def access(arch, name, addresses):
    """The line of the access. It is the last that touches memory, after the load of its address."""
    table = np.array(addresses, np.int32)
    profile = kernel(arch, name).profile(table, np.zeros(1 << 16, np.uint8), grid=1, block=len(table))
    return [line for line in profile.lines if line.bytes_moved][-1], profile


TRANSPOSE = """#include <hip/hip_runtime.h>
extern "C" __global__ void transpose(const ELEMENT* in, ELEMENT* out) {
  __shared__ ELEMENT tile[SIDE][SIDE + PAD];
  int x = threadIdx.x, y = threadIdx.y;
  for (int row = y; row < SIDE; row += 256 / SIDE)
    tile[row][x] = in[row * SIDE + x];
  __syncthreads();
  for (int row = y; row < SIDE; row += 256 / SIDE)
    out[row * SIDE + x] = tile[x][row];
}
"""
COLUMN_READ = 9  # its line


def transpose(arch, pad=0, side=32, element="float"):
    flags = [f"-DPAD={pad}", f"-DSIDE={side}", f"-DELEMENT={element}"]
    run = open_device(arch, "emulator").load_hip(TRANSPOSE, flags=flags)
    dtype = {"float": np.float32, "short": np.int16, "double": np.float64}[element]
    matrix = np.arange(side * side).astype(dtype).reshape(side, side)
    out = np.zeros_like(matrix)
    profile = run.profile(matrix, out, grid=1, block=(side, 256 // side))
    assert (out == matrix.T).all()
    return profile
