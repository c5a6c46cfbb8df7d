"""Print the CPU seconds that Triton's interpreter takes for one kernel. Runs in the peer's own environment."""

import functools
import statistics
import sys
import time
import timeit

import torch
from kernels_triton import KERNELS


def main(name, n):
    torch.set_num_threads(1)
    shape, (kernel, tile) = (n,) if name == "add" else (n, n), KERNELS[name]
    a, b = (torch.randint(-4, 5, shape).to(torch.float16 if name == "mfma" else torch.float32) for _ in range(2))
    c = torch.zeros(shape)
    kernel[(1,)](a, b, c, n, tile)  # the first launch also rewrites the function
    launch = functools.partial(kernel[(n // tile,) * len(shape)], a, b, c, n, tile)
    print(statistics.median(timeit.repeat(launch, "gc.enable()", time.process_time, repeat=3, number=1)))
    assert torch.equal(c, a + b if name == "add" else a.float() @ b.float())


main(sys.argv[1], int(sys.argv[2]))
