"""The machine-code level against the IR level, and how the time to lift grows with the length of a kernel.

    python benchmarks/emulator/machine_code.py [--via WAY ...]

All times are CPU time on one thread, with all checks on. A launch's is the median of 15, the two levels in turns.
"""

import argparse
import statistics
import time

import numpy as np
from kernels import problems
from speed import WAYS, launcher

from rocke.runtime import open_device
from rocke.runtime.device import LEVELS

# Ten instructions, with a wait and a branch. No two pieces are alike.
PIECE = """global_load_dword v1, v0, s[0:1]
v_add_u32 v2, {0}, v0
v_lshlrev_b32 v3, 1, v2
s_waitcnt vmcnt(0)
v_add_u32 v4, v1, v3
s_cmp_eq_u32 s0, {0}
s_cbranch_scc1 2
v_xor_b32 v4, {0}, v1
v_cvt_f32_u32 v5, v4
v_fma_f32 v6, v5, v5, v5
"""
KERNEL = """k:
s_load_dwordx2 s[0:1], s[0:1], 0
s_waitcnt lgkmcnt(0)
{}s_endpgm
.globl k
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 2
.amdhsa_accum_offset 8
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
   .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 2, .vgpr_count: 8, .max_flat_workgroup_size: 64,
   .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""


def launch_times(name, problem, via):
    expected = problem[3]
    launches = [launcher(open_device("gfx942", "emulator", level), name, problem, via) for level in LEVELS]
    times = [[], []]
    for _ in range(15):
        for launch, seconds in zip(launches, times, strict=True):
            c, start = np.ones_like(expected), time.thread_time()
            launch(c)
            seconds.append(time.thread_time() - start)
            assert np.array_equal(c, expected)
    return map(statistics.median, times)


def load_times(instructions):
    """Of the first load of a code object, and of the second. The compiler and the decoder are other processes."""
    source = KERNEL.format("".join(PIECE.format(100 + number) for number in range(instructions // 10)))
    for _ in range(2):
        start = time.thread_time()
        run = open_device("gfx942", "emulator").load_assembly(source)
        yield time.thread_time() - start
        run(np.zeros(64, np.int32), grid=1, block=64)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--via", nargs="+", choices=WAYS, default=WAYS)
    ways = parser.parse_args().via
    for name, problem in problems().items():
        print(name)
        for via in ways:
            ir, machine = launch_times(name, problem, via)
            print(f"  {via:13}IR {ir * 1000:6.1f} ms; machine code {machine * 1000:6.1f} ms; {machine / ir:.2f}x")
    for instructions in (3_000, 10_000, 30_000):
        first, second = load_times(instructions)
        each = first / instructions * 1e6
        print(f"{instructions:6,} instructions load in {first:.2f} s, {each:.0f} us each; again in {second:.2f} s")


if __name__ == "__main__":
    main()
