"""Peak memory of a process that reads and writes a few pages of a 5 GiB array on the emulator.

python benchmarks/emulator/memory.py
"""

import re
from pathlib import Path

import numpy as np

from rocke import F32, I64, IRBuilder, PtrType
from rocke.runtime import open_device

GROUPS, ELEMENTS = 20, (5 << 30) // 4

b = IRBuilder("sample")
x = b.param("x", PtrType(F32, "global"))
index = b.add(b.mul(b.zext(b.block_id_x(), I64), b.const_i64(ELEMENTS // GROUPS)), b.zext(b.thread_id_x(), I64))
b.global_store(x, index, b.fadd(b.global_load_f32(x, index), b.const_f32(1.0)), align=4)

array = np.zeros(ELEMENTS, np.float32)
open_device("gfx942", kind="emulator").load(b.kernel)(array, grid=GROUPS, block=256)
assert (array.reshape(GROUPS, -1)[:, :256] == 1).all()
# getrusage would count the memory of the process that started this one.
kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
print(f"peak resident memory: {kilobytes / 1024:.0f} MB")
