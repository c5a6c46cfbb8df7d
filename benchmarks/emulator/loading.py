"""How long the emulator takes to load large LLVM text, against another checkout, such as release 0.1.0.

    python benchmarks/emulator/loading.py [--against CHECKOUT] [--lines 2000 20000]

The text is clang's unoptimised output for a HIP kernel with a branch on every line. Each load is the first of a new
process, and its CPU time is taken: once with an empty cache, and once more. The other loads only the shortest text.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rocke.toolchain import find_compiler

LOAD = """
import sys, time
from pathlib import Path
from rocke.runtime import open_device

device, text = open_device("gfx942", kind="emulator"), Path(sys.argv[1]).read_text()
start = time.process_time()
device.load_llvm(text)
print(time.process_time() - start)
"""


def source(lines: int) -> str:
    body = (f"  if (x[i] > {line}) total += {line}; else total ^= i;\n" for line in range(lines))
    start = "#include <hip/hip_runtime.h>\n__global__ void branching(int* x) {\n  int i = threadIdx.x, total = 0;\n"
    return f"{start}{''.join(body)}  x[i] = total;\n}}\n"


def seconds(python: Path | str, path: Path) -> float:
    environment = os.environ | {"ROCKE_CACHE_DIR": str(path.parent)}
    return float(subprocess.check_output([python, "-c", LOAD, path], cwd=path.parent, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--lines", type=int, nargs="+", default=[2000, 20_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for lines in options.lines:
            path = Path(folder, "kernel.ll")
            path.write_text(find_compiler("llvm22").hip_to_llvm(source(lines), "gfx942"))
            ours, again = (seconds(sys.executable, path) for _ in range(2))
            print(f"{lines:,} lines: {ours:.2f} s, or {ours / lines * 1e6:.0f} µs for each; again {again:.2f} s")
            if options.against and lines == min(options.lines):
                theirs = seconds(options.against / ".venv/bin/python", path)
                print(f"  the other takes {theirs:.2f} s: ours is {theirs / ours:.1f} times as fast (target 3)")


if __name__ == "__main__":
    main()
