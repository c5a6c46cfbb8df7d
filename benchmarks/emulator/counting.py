"""What a profile and coverage cost, against a plain launch at the same level, and the memory that counting takes.

    python benchmarks/emulator/counting.py

Times are CPU time on one thread: the median of 15 launches, with and without counting in turns. A profiled launch is
`run.profile`, so it includes making the profile. The kernels are those of speed.py, and a gather at random.
"""

import resource
import statistics
import time
from pathlib import Path

import numpy as np
from kernels import ELEMENTS, THREADS, problems

from rocke.runtime import open_device

SOURCE = (Path(__file__).parent / "kernels.hip").read_text()
FURTHER = """#include <hip/hip_runtime.h>
extern "C" __global__ void gather(const float* a, const int* places, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  c[i] = a[places[i]];
}
extern "C" __global__ void spin(float* out, int trips) {
  __shared__ float tile[64][32];
  for (int trip = 0; trip < trips; ++trip) {
    tile[threadIdx.x][trip % 32] = trip;
    __builtin_amdgcn_wave_barrier();
    out[threadIdx.x] = tile[threadIdx.x][0];
  }
}
"""


def ratio(plain, counted):
    times = {plain: [], counted: []}
    for _ in range(16):
        for launch, seconds in times.items():
            start = time.thread_time()
            launch()
            seconds.append(time.thread_time() - start)
    before, after = (statistics.median(seconds[1:]) for seconds in times.values())
    return after / before


def costs(source, name, arguments, grid):
    def launcher(level, covers=False, profiles=False):
        device = open_device("gfx942", "emulator", level)
        device.covers = covers
        run = device.load_hip(source, name)
        return lambda: (run.profile if profiles else run)(*arguments, grid=grid, block=THREADS)

    yield ratio(launcher("machine"), launcher("machine", profiles=True))
    yield from (ratio(launcher(level), launcher(level, covers=True)) for level in ("ir", "machine"))


def peak_after(trips):
    run = open_device("gfx942", "emulator", "machine").load_hip(FURTHER, "spin")
    run.device._checks = False  # the race detector's history is not what is measured here
    run.profile(np.zeros(64, np.float32), trips, grid=1, block=64)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


short, long = peak_after(1_000), peak_after(1_000_000)
print(f"peak memory of a profiled launch with 1,000 times the trips: {long / short:.3f} times")

cases = {name: (SOURCE, (a, b, np.ones_like(c), n), grid) for name, (_, a, b, c, n, grid) in problems().items()}
places, values = np.random.default_rng(0).permutation(ELEMENTS).astype(np.int32), np.ones(ELEMENTS, np.float32)
cases["gather"] = FURTHER, (values, places, np.zeros_like(values), ELEMENTS), ELEMENTS // THREADS
print(f"{'kernel':8}{'profile':>10}{'coverage, IR':>16}{'coverage, machine':>20}")
for name, (source, arguments, grid) in cases.items():
    profile, ir, machine = costs(source, name, arguments, grid)
    print(f"{name:8}{profile:10.2f}{ir:16.2f}{machine:20.2f}")
