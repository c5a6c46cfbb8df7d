"""Ways of sharing memory that work on a GPU, each beside the mistake that is nearest to it."""

import re

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import CLANG, EMULATOR, emulator, zeros

pytestmark = [EMULATOR, CLANG]

PRELUDE = """
#define FENCE(order, ...) __builtin_amdgcn_fence(__ATOMIC_##order, __VA_ARGS__)
#define BARRIER(of) FENCE(RELEASE, "workgroup", of), __builtin_amdgcn_s_barrier(), FENCE(ACQUIRE, "workgroup", of)
#define VOLATILE(place) (*(volatile int*)&(place))
using Global = __attribute__((address_space(1))) void*;
using Lds = __attribute__((address_space(3))) void*;
template <bool BUG> __global__ void k(int* x, int* out) {
  const int t = threadIdx.x, b = blockIdx.x;
  __shared__ int s[256], flag;
"""
# The body, the grid and the block; what out[0] is then; and the kind and some words of the fault with BUG.
IDIOMS = {
    "a racing load that goes nowhere": (
        "int v = x[t % 64]; if (t < 64) x[t] = v + 1; if (t == (BUG ? 64 : 0)) out[0] = v + 5;",
        (1, 256, 5),
        ("race", "Put a barrier"),
    ),
    "the same, with the store in the last wave": (
        "int v = x[t % 64]; if (t >= 192) x[t % 64] = v + 1; if (t == (BUG ? 0 : 192)) out[0] = x[0] + v;",
        (1, 256, 1),
        ("race", "earlier load by workgroup 0, wave 0"),
    ),
    "a racing load that picks between two values which go nowhere": (
        "int v = x[t % 64] > 0 ? t / 3 : t + 2; if (t < 64) x[t] = v; if (t == (BUG ? 64 : 0)) out[0] = v;",
        (1, 256, 2),
        ("race", "Put a barrier"),
    ),
    "a racing load that decides on a loop whose sum goes nowhere": (
        """int sum = 1; if (x[t % 64] == 0) for (int i = 0; i < 3; ++i) sum += x[100 + i] + i;
           if (t < 64) x[t] = sum; if (t == (BUG ? 64 : 0)) out[0] = sum;""",
        (1, 256, 4),
        ("race", "Put a barrier"),
    ),
    "a wait for a flag, which must not be a plain read": (
        "if (b == 0) atomicExch(x, 1); else while (!(BUG ? x[0] : atomicAdd(x, 0))) {} atomicAdd(out, 1);",
        (2, 1, 2),
        ("race", ""),
    ),
    "waves whose stores to LDS interleave": (
        """char* bytes = (char*)s; bytes[t % 64 * 8 + t / 64 * 2] = t;
           bytes[t % 64 * 8 + (BUG && t == 255 ? 1 : t / 64 * 2 + 1)] = t / 64;
           __syncthreads(); if (t == 0) out[0] = bytes[7];""",
        (1, 256, 3),
        ("race", "byte offset 505"),
    ),
    "waves whose loads from LDS lie between the stores of others": (
        """s[t] = 1; __syncthreads();
           if (t < 64) s[2 * t] = 5; else if (t < 128) x[t] = s[2 * (t - 64) + (BUG && t == 100 ? 0 : 1)];
           __syncthreads(); if (t == 0) out[0] = s[0] + s[1];""",
        (1, 256, 6),
        ("race", "(element 72) of LDS array 's'"),
    ),
    "a read that seeds a swap, which only a loop tries again": (
        """int seen = *out;
           if (BUG) atomicCAS(out, seen, seen + 1);
           else for (int guess = -1; guess != seen;) seen = atomicCAS(out, guess = seen, seen + 1);""",
        (4, 1, 4),
        ("race", ""),
    ),
    "a read that seeds a swap": (
        """int seen = *out, guess; if (BUG) x[b * 128 + t] = seen;
           do { guess = seen; seen = atomicCAS(out, guess, guess + 2); } while (seen != guess);""",
        (2, 128, 512),
        ("race", "cmpxchg"),
    ),
    "a seed that may end the loop": (
        """int seen = *out, mine = b * 128 + t;
           while (seen < mine) { int was = atomicCAS(BUG ? x : out, seen, mine); if (was == seen) break; seen = was; }
           if (BUG) atomicAdd(out, 1);""",
        (2, 128, 255),
        ("race", ""),
    ),
    "the guide's last block, which reads through volatile and resets the count": (
        """x[1 + b] = b; if (!BUG) __threadfence();
           if (atomicAdd(x, 1) == 3) { for (int i = 0; i < 4; ++i) *out += VOLATILE(x[1 + i]); x[0] = 0; }""",
        (4, 1, 6),
        ("race", "release is missing"),
    ),
    "a volatile flag between workgroups": (
        """if (b == 1) { x[1] = 9; __threadfence(); VOLATILE(x[0]) = 1; }
           else { while (!VOLATILE(x[0])) {} if (!BUG) __threadfence(); out[0] = x[1]; }""",
        (2, 1, 9),
        ("race", "acquire is missing"),
    ),
    "a volatile flag in LDS": (
        """flag = 0; __syncthreads();
           if (t == 255) { s[0] = 9; if (!BUG) __threadfence_block(); VOLATILE(flag) = 1; }
           if (t == 0) { while (!VOLATILE(flag)) {} out[0] = VOLATILE(s[0]); }""",
        (1, 256, 9),
        ("race", ""),
    ),
    "a volatile reduction, which is safe only within a wave": (
        """volatile int* v = s; v[t] = 1; __syncthreads();
           if (t < 64) v[t] += v[t + 64] + v[t + 128] + v[t + 192];
           for (int step = BUG ? 64 : 32; step; step /= 2) if (t < 2 * step) v[t] += v[t ^ step];
           if (t == 0) out[0] = v[0];""",
        (1, 256, 256),
        ("race", ""),
    ),
    "a volatile update under a lock": (
        """if (!BUG) while (atomicCAS(x, 0, 1)) {}
           VOLATILE(*out) += 1; __threadfence(); atomicExch(x, 0);""",
        (8, 1, 8),
        ("race", "an update can be lost"),
    ),
    "a ticket lock": (
        """const int ticket = atomicAdd(x, 1);
           if (!BUG) while (VOLATILE(x[1]) != ticket) {}
           __threadfence(); *out += 1; __threadfence(); VOLATILE(x[1]) += 1;""",
        (8, 1, 8),
        ("race", ""),
    ),
    "a volatile flag that each workgroup raises unless it is up": (
        "if (BUG || !VOLATILE(*out)) VOLATILE(*out) = BUG ? VOLATILE(*out) + 1 : 1;",
        (4, 1, 1),
        ("race", "an update can be lost"),
    ),
    "an acquire, which must come after the flag is seen": (
        """if (b == 0) { x[1] = 9; __threadfence(); atomicExch(x, 1); }
           else { if (BUG) __threadfence(); while (!atomicAdd(x, 0)) {} if (!BUG) __threadfence(); out[0] = x[1]; }""",
        (2, 1, 9),
        ("race", "acquire is missing"),
    ),
    "a vector that is copied whole": (
        "int4 v; v.x = 3; v.y = v.z = 0; if (!BUG) v.w = 0; *(int4*)out = v;",
        (1, 1, 3),
        ("uninitialized", ""),
    ),
    "a struct with padding": (
        "struct { char tag; int n; } v, *to = (decltype(to))x; if (!BUG) v.tag = v.n = 3; *to = v; out[0] = to->n;",
        (1, 1, 3),
        ("uninitialized", ""),
    ),
    "an atomic of workgroup scope": (
        "atomicAdd_block(out + (BUG ? 0 : b), 1);",
        (4, 128, 128),
        ("race", "workgroup scope"),
    ),
    "a barrier for LDS alone, and global memory": (
        """x[t] = t; if (BUG) BARRIER("local"); else BARRIER("global"); if (t == 0) out[0] = x[255];""",
        (1, 256, 255),
        ("race", "do not cover global memory"),
    ),
    "a barrier for global memory alone, and LDS": (
        """s[t] = t; if (BUG) BARRIER("global"); else BARRIER("local"); if (t == 255) out[0] = s[7];""",
        (1, 256, 7),
        ("race", "do not cover LDS"),
    ),
    "a full fence before a barrier for LDS": (
        """x[t] = t; if (!BUG) __threadfence_block(); BARRIER("local"); if (t == 255) out[0] = x[7];""",
        (1, 256, 7),
        ("race", ""),
    ),
    "agent fences for LDS alone": (
        """if (b == 0) { x[1] = 9; if (BUG) FENCE(RELEASE, "agent", "local"); else FENCE(RELEASE, "agent", "global");
                         atomicExch(x, 1); }
           else { while (!atomicAdd(x, 0)) {} __threadfence(); out[0] = x[1]; }""",
        (2, 1, 9),
        ("race", "release is missing"),
    ),
    "a copy to LDS, and a fence that does not wait for it": (
        """x[t] = t; __builtin_amdgcn_global_load_lds((Global)(x + t), (Lds)(s + (t & 192)), 4, 0, 0);
           if (BUG) BARRIER("global"); else BARRIER("local");
           if (t == 0) out[0] = s[255];""",
        (1, 256, 255),
        ("race", ""),
    ),
    "waves that a bare barrier has staggered": (
        """if (t >= 128) { if (BUG) __syncthreads(); else __builtin_amdgcn_s_barrier(); }
           for (int i = 0; i < 3; ++i) { s[t] = i; __syncthreads(); x[t] = s[t ^ 64]; __syncthreads(); }
           if (t < 128) __builtin_amdgcn_s_barrier();
           __syncthreads(); if (t == 0) out[0] = x[200];""",
        (1, 256, 2),
        ("barrier_divergence", "two waves"),
    ),
    "lanes that leave before a barrier": (
        "if (t % 2 == 0) __syncthreads(); else if (BUG) __syncthreads(); out[0] = 1;",
        (1, 64, 1),
        ("barrier_divergence", "lanes of one wave"),
    ),
    "a local array in each trip of a loop": (
        "for (int r = 0; r < 2; ++r) { int a[2]; if (r == 0 || !BUG) a[0] = a[1] = r; out[0] = a[t & 1]; }",
        (1, 64, 1),
        ("uninitialized", "private array 'a'"),
    ),
    "a local variable in each trip of a loop": (
        "for (int r = 0; r < 2; ++r) { int v; if (r == 0 || !BUG) v = r; out[0] = v; }",
        (1, 64, 1),
        ("uninitialized", "local variable 'v'"),
    ),
    "the mask of a _sync function": (
        "if (t < 40) out[0] = __shfl_sync(BUG ? ~0ull : __activemask(), t, 7);",
        (1, 64, 7),
        ("lane_mask", "0xffffffffff"),
    ),
    "two groups of lanes, each with its own mask": (
        "int v = __any_sync(t < 32 || BUG ? 0xffffffffull : ~0ull << 32, t == 40); if (t == 33) out[0] = v;",
        (1, 64, 1),
        ("lane_mask", "has 64 lanes"),
    ),
    "a ballot in 32 bits": (
        "unsigned votes = __ballot(t % 2 && (BUG || t < 32)); out[0] = __popc(votes);",
        (1, 64, 16),
        ("lane_mask", "lanes 32 to 63"),
    ),
    "a ballot in two halves": (
        "auto votes = __ballot(1); out[0] = __popc(votes); if constexpr (!BUG) out[0] += __popc(votes >> 32);",
        (1, 64, 64),
        ("lane_mask", "narrowed"),
    ),
    "more waiting workgroups than fit": (
        """__shared__ int big[BUG ? 15000 : 10]; big[t] = 1; atomicAdd(out, big[0]);
           while (atomicAdd(out, 0) < gridDim.x) {}""",
        (320, 1, 320),
        ("step_limit", "320 workgroups, but at most 304 can be resident"),
    ),
}


@pytest.mark.parametrize("name", IDIOMS)
def test_the_idiom_is_clean_and_its_twin_is_not(name):
    body, (grid, block, expected), (kind, words) = IDIOMS[name]
    device = emulator()
    device.step_limit = 2_000_000
    source = f"{PRELUDE}{body}\n}}\n" + "".join(f"template __global__ void k<{bug}>(int*, int*);" for bug in "01")
    right = device.load_hip(source, "_Z1kILb0EEvPiS0_")
    wrong = right.module.kernel("_Z1kILb1EEvPiS0_")
    for device.schedule in (None, 1, 5):
        out = zeros(8)
        right(zeros(256), out, grid=grid, block=block)
        assert out[0] == expected
        with pytest.raises(KernelFault) as caught:
            wrong(zeros(256), zeros(8), grid=grid, block=block)
        assert caught.value.kind == kind, str(caught.value)
        assert device.schedule or words in str(caught.value), str(caught.value)
        workgroups = set(re.findall(r"by workgroup (\d+)", str(caught.value)))
        assert len(workgroups) < 2 or "barrier" not in str(caught.value)


def test_a_launch_that_runs_again_to_judge_a_race_writes_only_once():
    """The racing loads come before the stores, in many more words than a first run lists."""
    source = """__global__ void k(int* x, int* count) {
      int* at = x + blockIdx.x * 64 + threadIdx.x % 64;
      int v = *at;
      if (threadIdx.x >= 64) { *at = v + 1; atomicAdd(count, 1); }
    }"""
    x, count = np.arange(64 * 1200, dtype=np.int32), zeros(1)
    emulator().load_hip(source)(x, count, grid=1200, block=128)
    assert np.array_equal(x, np.arange(x.size) + 1)
    assert count[0] == x.size


def test_a_schedule_shows_code_that_assumes_an_order_and_each_seed_repeats():
    run = emulator().load_hip(
        "__global__ void k(int* n, int* x) { x[atomicAdd(n, 1)] = blockIdx.x * 256 + threadIdx.x; }"
    )

    def order(seed):
        run.device.schedule, x = seed, zeros(37 * 256)
        run(zeros(1), x, grid=37, block=256)
        return tuple(x[::64] // 64)

    assert order(None) == tuple(range(148))
    assert order(1) == order(None)[::-1]
    assert order(2) == order(2)
    assert len({order(seed) for seed in (None, 0, 1, 2, 3)}) == 5
    assert sorted(order(3)) == list(range(148))
