"""The three kernels of kernels.py, in Triton: for its interpreter, and compiled for the emulator."""

import triton
import triton.language as tl


@triton.jit
def add(a, b, c, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(c + index, tl.load(a + index, mask=inside) + tl.load(b + index, mask=inside), mask=inside)


@triton.jit
def gemm(a, b, c, n: tl.constexpr, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    rows, columns = tl.program_id(1) * TILE + steps, tl.program_id(0) * TILE + steps
    left, right = a + rows[:, None] * n + steps[None, :], b + steps[:, None] * n + columns[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(0, n, TILE):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += TILE
        right += TILE * n
    tl.store(c + rows[:, None] * n + columns[None, :], total)


# Each kernel's function and tile size.
KERNELS = {"add": (add, 256), "mfma": (gemm, 32), "scalar": (gemm, 16)}
