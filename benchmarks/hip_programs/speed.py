"""What the runtime itself costs: a launch against one from Python, the start of a program, and a large hipMalloc.

    python benchmarks/hip_programs/speed.py

Times are CPU times of all processes, each the least of three runs.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import gtests
import numpy as np

from rocke.runtime import open_device

LAUNCHES, KERNELS = 10_000, 2_000
KERNEL = """template <int kStep>
__global__ void add(float* x, const float* y) { x[threadIdx.x] += kStep * y[threadIdx.x]; }"""
PROGRAM = f"""#include <hip/hip_runtime.h>
#include <utility>
{KERNEL}
template <int... kSteps> const void* const* all(std::integer_sequence<int, kSteps...>) {{
  static const void* const kernels[] = {{(const void*)add<kSteps + 1>...}};
  return kernels;
}}
int main(int, char** words) {{
  float *x, *y;
  if (hipMalloc(&x, atol(words[2])) || hipMalloc(&y, 256) || hipMemset(x, 0, 256) || hipMemset(y, 0, 256)) return 1;
  for (int left = atoi(words[1]); left; --left) add<1><<<1, 64>>>(x, y);
  return hipGetLastError() || !all(std::make_integer_sequence<int, KERNELS>());
}}"""


def built(folder, kernels):
    (folder / "program.hip").write_text(PROGRAM)
    program = folder / f"program{kernels}"
    command = [*gtests.ROCKE, "hipcc", f"-DKERNELS={kernels}", "-O0", folder / "program.hip", "-o", program]
    subprocess.run(command, env=os.environ | {"ROCKE_LEVEL": "ir"}, check=True)
    return program


def seconds(program, launches):
    runs = [gtests.rocke_run(["--", str(program), str(launches), "256"], 600) for _ in range(3)]
    assert all(status == 0 for status, _, _ in runs), runs
    return min(spent for _, _, spent in runs)


def mebibytes(program, size):
    """The most that any one process holds."""
    child = subprocess.Popen([*gtests.ROCKE, "run", "--", program, "1", str(size)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def seconds_from_python():
    run, x, y = open_device("gfx942", "emulator").load_hip(KERNEL, "add<1>"), *np.zeros((2, 64), np.float32)
    start = time.process_time()
    for _ in range(LAUNCHES):
        run(x, y, grid=1, block=64)
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        small, large = (built(Path(folder), kernels) for kernels in (1, KERNELS))
        start = seconds(small, 1)
        each = 1e6 * (seconds(small, LAUNCHES + 1) - start) / LAUNCHES
        print(f"to the first launch: {start:.2f} s with 1 kernel, {seconds(large, 1):.2f} s with {KERNELS:,}")
        print(f"memory: {mebibytes(small, 256):.0f} MiB with 256 bytes, {mebibytes(small, 64 << 30):.0f} with 64 GiB")
    peer = 1e6 * min(seconds_from_python() for _ in range(3)) / LAUNCHES
    print(f"a launch: {each:.0f} us through the runtime, {peer:.0f} us from Python, a ratio of {each / peer:.2f}")
