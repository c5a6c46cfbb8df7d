"""Print the CPU seconds that Triton's interpreter takes for one kernel. Runs in the peer's own environment."""

import sys
import time

import torch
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


def main(name, n):
    torch.set_num_threads(1)
    shape, tile = (n,) if name == "add" else (n, n), {"add": 256, "mfma": 32, "scalar": 16}[name]
    a, b = (torch.randint(-4, 5, shape).to(torch.float16 if name == "mfma" else torch.float32) for _ in range(2))
    c, kernel = torch.zeros(shape), add if name == "add" else gemm
    kernel[(1,)](a, b, c, n, tile)  # the first launch also rewrites the function
    start = time.process_time()
    kernel[(n // tile,) * len(shape)](a, b, c, n, tile)
    print(time.process_time() - start)
    assert torch.equal(c, a + b if name == "add" else a.float() @ b.float())


main(sys.argv[1], int(sys.argv[2]))
