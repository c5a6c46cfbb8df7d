"""Launches under `rocke run` against the same under TRITON_INTERPRET=1.

    python -m benchmarks.triton_driver [--rounds 3]

Each time is the CPU time of a kernel's first launch in a new process, with Triton's cache warm. So ours includes
reading that cache and translating the kernel. A tiny other kernel is launched before, which pays for the imports.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time


def matmul(torch, kernels, device):
    """512 x 512 x 512 in f16, in tiles of 64 x 64 x 32."""
    n = 512
    a, b = (torch.randn(n, n, device=device).half() for _ in range(2))
    c = torch.empty(n, n, device=device)
    launch = kernels.matmul.fn[((n // 64) ** 2,)]
    return lambda: launch(a, b, c, n, n, n, a.stride(), b.stride(), BM=64, BN=64, BK=32), c, a.float() @ b.float()


def layer_norm(torch, kernels, device):
    """256 rows of 4,096 in f16, in blocks of 1,024."""
    rows, columns = 256, 4096
    x = torch.randn(rows, columns, device=device).half()
    weight, bias = torch.randn(2, columns, device=device)
    y, means = torch.empty_like(x), torch.empty(rows, device=device)
    expected = torch.nn.functional.layer_norm(x.float(), (columns,), weight, bias).half()
    return lambda: kernels.layer_norm[(rows,)](x, weight, bias, y, means, columns, 1e-5, BLOCK=1024), y, expected


def attention(torch, kernels, device):
    """Causal, 2 heads of 1,024 x 64 in f16, in tiles of 128 x 64."""
    heads, length, head = 2, 1024, 64
    q, k, v = torch.randn(3, heads, length, head, device=device).half()
    out = torch.empty(heads, length, head, device=device)
    expected = torch.nn.functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    launch = kernels.attention[(length // 128, heads)]
    return lambda: launch(q, k, v, out, length, head**-0.5, HEAD=head, BM=128, BN=64), out, expected


PROBLEMS = (matmul, layer_norm, attention)


def time_launches(device):
    import torch

    from tests.triton import kernels

    kernels.double_in_place[(1,)](torch.ones(64, device=device), N=64)
    seconds = {}
    for problem in PROBLEMS:
        launch, result, expected = problem(torch, kernels, device)
        start = time.process_time()
        launch()
        seconds[problem.__name__] = time.process_time() - start
        torch.testing.assert_close(result, expected, atol=1e-2, rtol=1e-2)
    return seconds


def measure(device):
    command = [sys.executable, "-m", __spec__.name, f"--device={device}"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TRITON_DEFAULT_FP_FUSION": "1"}
    if device == "cuda":
        command = [sys.executable, "-m", "pytest_rocke.cli", "run", "--arch=gfx942", "--", *command]
    else:
        environment["TRITON_INTERPRET"] = "1"
    return json.loads(subprocess.check_output(command, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.device:
        print(json.dumps(time_launches(options.device)))
        return
    measure("cuda")  # which fills Triton's cache
    rounds = [(measure("cuda"), measure("cpu")) for _ in range(options.rounds)]
    for problem in PROBLEMS:
        ours, theirs = (statistics.median(each[side][problem.__name__] for each in rounds) for side in (0, 1))
        print(f"{problem.__name__}: {problem.__doc__}")
        print(f"  {ours * 1000:.0f} ms against {theirs * 1000:.0f} ms: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
