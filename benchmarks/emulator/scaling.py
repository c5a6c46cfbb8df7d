"""How the emulator's time grows with workgroups that take locks, and its memory with launches.

python benchmarks/emulator/scaling.py [--most WORKGROUPS]
"""

import argparse
import resource
import time

import numpy as np

from rocke.runtime import open_device

LOCKS = 256
LAUNCHES = 30_000
SOURCE = """
__device__ void add_under_lock(int* locks, int* sums, unsigned which) {
  while (atomicCAS(locks + which, 0, 1)) {}
  __threadfence();
  sums[which] += 1;
  __threadfence();
  atomicExch(locks + which, 0);
}
__global__ void one_lock(int* locks, int* sums) {
  if (threadIdx.x == 0) add_under_lock(locks, sums, blockIdx.x % 256);
}
__global__ void scattered_locks(int* locks, int* sums) {
  if (threadIdx.x % 64 == 0) add_under_lock(locks, sums, (blockIdx.x * 4 + threadIdx.x / 64) * 2654435761u >> 24);
  __syncthreads();
  if (threadIdx.x == 0) add_under_lock(locks, sums, blockIdx.x * 40503u * blockIdx.x >> 7 & 255);
}
__global__ void save(int** table, int* x) { *table = x, *x = 1; }
"""


def locks(name, per_workgroup, most):
    run, groups = open_device("gfx942", "emulator").load_hip(SOURCE, name), 4096
    while groups <= most:
        sums, start = np.zeros(LOCKS, np.int32), time.thread_time()
        run(np.zeros(LOCKS, np.int32), sums, grid=groups, block=256)
        seconds = time.thread_time() - start
        assert sums.sum() == groups * per_workgroup
        print(f"{name}: {groups:6,} workgroups in {seconds:.2f} s, {seconds / groups * 1e6:.0f} us each")
        groups *= 4


def memory():
    run, table = open_device("gfx942", "emulator").load_hip(SOURCE, "save"), np.zeros(1, np.uint64)
    for launch in range(1, LAUNCHES + 1):
        run(table, np.ones(1 << 14, np.int32), grid=1, block=1)
        if launch in (3000, LAUNCHES):
            print(f"after {launch:,} launches: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--most", type=int, default=65536)
    most = parser.parse_args().most
    memory()
    locks("one_lock", 1, most)
    locks("scattered_locks", 5, most)
