"""Time verdicts against one clang process per cell, in CPU time on one core.

    python benchmarks/compilers.py [--flavor llvm22] [--rounds 3] [--bundled]

The baseline only compiles to an object. Our verdicts also assemble and link.
"""

import argparse
import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from rocke.toolchain import Cell, find_compiler, servers, settings, sweep

TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1201")
STATES = ("cold", "warm")
IMMEDIATES = "i32 0, i32 0, i32 0"
# Name, result, per-lane operands and constant operands. About a fifth of the cells do not compile.
INTRINSICS = [
    *((f"workitem.id.{axis}", "i32", [], "") for axis in "xz"),
    *((f"workgroup.id.{axis}", "i32", [], "") for axis in "xyz"),
    *((f"{name}.f32", "float", ["float"], "") for name in ("rcp", "rsq", "sqrt", "exp2", "log", "sin", "cos", "fract")),
    *((name, "i32", ["i32"] * 2, "") for name in ("mbcnt.lo", "mbcnt.hi", "ds.bpermute", "ds.permute")),
    *((name, "i32", ["i32"] * 3, "") for name in ("perm", "alignbyte", "sad.u8", "lerp")),
    *((name, "i32", ["i32"], "") for name in ("readfirstlane", "permlane64", "prng.b32")),
    *((name, "i32", ["i32"] * 3, "i1 0") for name in ("sdot4", "udot4", "udot8")),
    *((f"cvt.f32.{name}", "float", ["i32"], "i32 0") for name in ("fp8", "bf8")),
    ("permlanex16", "i32", ["i32"] * 4, "i1 0, i1 0"),
    ("permlane32.swap", "{i32, i32}", ["i32"] * 2, "i1 0, i1 0"),
    *(
        (f"mfma.f32.16x16x{shape}", "<4 x float>", [operand, operand, "<4 x float>"], IMMEDIATES)
        for shape, operand in {
            "4f32": "float",
            "16f16": "<4 x half>",
            "16bf16.1k": "<4 x i16>",
            "8.xf32": "<2 x float>",
            "32.fp8.fp8": "i64",
            "32.f16": "<8 x half>",
            "32.bf16": "<8 x bfloat>",
        }.items()
    ),
    ("wmma.f32.16x16x16.f16", "<8 x float>", ["<8 x half>", "<8 x half>", "<8 x float>"], ""),
    ("wmma.f32.16x16x16.bf16", "<8 x float>", ["<8 x i16>", "<8 x i16>", "<8 x float>"], ""),
]
OPENING = """target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [256 x <4 x half>] undef
define amdgpu_kernel void @k(ptr addrspace(1) %base, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.y()
  %p = getelementptr [64 x i32], ptr addrspace(1) %base, i32 %lane
"""


def probe(name, result, operands, constants):
    loads = "".join(f"  %a{at} = load volatile {kind}, ptr addrspace(1) %p\n" for at, kind in enumerate(operands))
    arguments = ", ".join(filter(None, [*(f"{kind} %a{at}" for at, kind in enumerate(operands)), constants]))
    call = f"  %r = call {result} @llvm.amdgcn.{name}({arguments})\n"
    return f"{OPENING}{loads}{call}  store {result} %r, ptr addrspace(1) %p\n  ret void\n}}\n"


def kernel(stride):
    """A loop that stages a tile in LDS and multiplies it."""
    return f"""{OPENING}  %mine = getelementptr <4 x half>, ptr addrspace(3) @tile, i32 %lane
  %partner = xor i32 %lane, {stride}
  %theirs = getelementptr <4 x half>, ptr addrspace(3) @tile, i32 %partner
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <4 x float> [zeroinitializer, %entry], [%more, %loop]
  %from = getelementptr <4 x half>, ptr addrspace(1) %p, i32 %i
  %a = load <4 x half>, ptr addrspace(1) %from
  store <4 x half> %a, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %b = load <4 x half>, ptr addrspace(3) %theirs
  %more = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %sum,
                                                             {IMMEDIATES})
  %next = add i32 %i, {stride}
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  store <4 x float> %more, ptr addrspace(1) %p
  ret void
}}
"""


def one_clang_per_cell(toolchain, cells):
    flags = [
        "-x",
        "ir",
        "--target=amdgcn-amd-amdhsa",
        "-O3",
        "-nogpulib",
        "-fno-crash-diagnostics",
        "-c",
        "-o",
        "-",
        "-",
    ]
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    commands = [([toolchain.clang, f"-mcpu={cell.arch}", *flags], cell.text.encode()) for cell in cells]
    return [
        not subprocess.run(line, input=text, capture_output=True, env=environment).returncode for line, text in commands
    ]


def swept(toolchain, cells):
    return [verdict.status == "accepted" for verdict in sweep(toolchain, cells, jobs=1)]


def one_by_one(toolchain, cells):
    return [toolchain.verdict(*cell).status == "accepted" for cell in cells]


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(method, toolchain, cells):
    """Includes starting the servers, whose time is counted only once they have ended."""
    start = cpu_seconds()
    accepted = method(toolchain, cells)
    servers.close()
    return cpu_seconds() - start, accepted


def measure(toolchain, cells):
    """One round: the baseline's seconds, and each method's speed-up over it."""
    baseline, expected = timed(one_clang_per_cell, toolchain, cells)
    ratios = {}
    with tempfile.TemporaryDirectory() as os.environ["ROCKE_CACHE_DIR"]:
        for method, state in itertools.product((swept, one_by_one), STATES):
            seconds, accepted = timed(method, toolchain, cells)
            assert accepted == expected, f"{method.__name__} disagrees with clang"
            ratios[f"{method.__name__.replace('_', ' ')}, {state}"] = baseline / seconds
    return baseline, sum(expected), ratios


def measure_validity(toolchain):
    """The whole command on the bundled cases of one target: starting, building and lowering count too."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROCKE_CACHE_DIR"] = folder
        os.environ[settings.compiler_variable(toolchain.flavor)] = str(toolchain.clang.parent)
        command = [sys.executable, "-m", "pytest_rocke.cli", "validity", "--strict", f"--flavor={toolchain.flavor}"]
        command += ["--arch=gfx942", "--jobs=1", f"--keep-ir={folder}/ir"]
        seconds = {state: timed(lambda *_: subprocess.check_output(command), None, None)[0] for state in STATES}
        cells = [Cell(path.read_text(), "gfx942") for path in sorted(Path(folder).glob("ir/*.ll"))]
    baseline, accepted, ratios = measure(toolchain, cells)
    return cells, (baseline, accepted, ratios | {f"validity, {state}": baseline / seconds[state] for state in STATES})


def measure_hip(toolchain):
    """A warm verdict must read every header again, so the gain depends on what the source includes."""
    includes = {"HIP's headers": "hip/hip_runtime.h", "and <iostream>": "iostream"}
    for name, header in includes.items():
        sources = [f"#include <{header}>\n__global__ void k(int* p) {{ *p = {number}; }}" for number in range(10)]
        seconds = []
        with tempfile.TemporaryDirectory() as os.environ["ROCKE_CACHE_DIR"]:
            for _ in STATES:
                spent, accepted = timed(one_by_one, toolchain, [Cell(each, "gfx942", "hip") for each in sources])
                assert all(accepted)
                seconds.append(spent / len(sources))
        cold, warm = seconds
        print(f"{name}: cold {1000 * cold:.0f} ms, warm {1000 * warm:.1f} ms, {cold / warm:.0f}x")


def report(name, cells, rounds):
    seconds, accepted, ratios = zip(*rounds, strict=True)
    each = 1000 * statistics.median(seconds) / len(cells)
    print(f"{name}: {len(cells)} cells, {accepted[0]} accepted; one clang per cell takes {each:.0f} ms")
    for method in ratios[0]:
        values = [one_round[method] for one_round in ratios]
        print(f"  {method:17} {statistics.median(values):6.1f}x  ({min(values):.1f} to {max(values):.1f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flavor", default="llvm22")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bundled", action="store_true", help="also one round of `rocke validity` and its kernels")
    arguments = parser.parse_args()
    toolchain = find_compiler(arguments.flavor)
    if not toolchain.library:
        parser.error(toolchain.missing or "this compiler has no shared libLLVM")
    print(toolchain.description)
    workloads = {
        "probes": [Cell(probe(*intrinsic), arch) for arch in TARGETS for intrinsic in INTRINSICS],
        "kernels": [Cell(kernel(stride), arch) for arch in TARGETS[:3] for stride in range(1, 41)],
    }
    for name, cells in workloads.items():
        report(name, cells, [measure(toolchain, cells) for _ in range(arguments.rounds)])
    measure_hip(toolchain)
    if arguments.bundled:
        cells, one_round = measure_validity(toolchain)
        report("bundled kernels", cells, [one_round])


if __name__ == "__main__":
    main()
