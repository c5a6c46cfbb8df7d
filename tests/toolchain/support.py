"""Texts for real compilers, and stand-ins for the rest."""

import os
import sys
import time
from pathlib import Path

from rocke.requirements import MissingRequirement
from rocke.toolchain import find_compiler

INSTALLABLE = ("llvm20", "llvm22", "llvm23")


def real(flavor):
    toolchain = find_compiler(flavor)
    if toolchain.missing:
        raise MissingRequirement(flavor, toolchain.missing)
    return toolchain


def kernel(body="", top="", name="k"):
    return f"""target triple = "amdgcn-amd-amdhsa"
{top}
define amdgpu_kernel void @{name}(ptr addrspace(1) %base) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %base, i32 %lane
  {body}
  store volatile i32 %lane, ptr addrspace(1) %p
  ret void
}}
"""


def mfma(cbsz=0, operand="<4 x half>"):
    return kernel(f"""%a = load {operand}, ptr addrspace(1) %p
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16({operand} %a, {operand} %a, <4 x float> zeroinitializer,
                                                          i32 {cbsz}, i32 0, i32 0)
  store volatile <4 x float> %d, ptr addrspace(1) %p""")


def lds(size, name="k"):
    return kernel(
        f"%s = getelementptr i8, ptr addrspace(3) @{name}.lds, i32 %lane\n store volatile i8 1, ptr addrspace(3) %s",
        f"@{name}.lds = internal addrspace(3) global [{size} x i8] undef",
        name,
    )


def hip(body="", top=""):
    return f"""{top}
extern "C" __attribute__((global)) void k(int* p) {{
  {body}
  p[__builtin_amdgcn_workitem_id_x()] = 1;
}}
"""


def program(path, banner, script):
    """A tool that reports `banner`, runs the shell `script` for anything else, and counts those runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!/bin/sh
PATH=/usr/bin:/bin
if [ "$1" = --version ]; then echo "{banner}"; exit; fi
echo $$ >> "$0.runs"
for output; do :; done
{script}
""")
    path.chmod(0o755)
    return path


def stand_in(folder, version="22.0.0", *, clang='echo x > "$output"', linker='echo x > "$output"', name="clang"):
    if linker:
        program(folder / "ld.lld", f"AMD LLD {version} (compatible with GNU linkers)", linker)
    if clang:
        program(folder / name, f"AMD clang version {version} (a stand-in)", clang)
    return folder


def runs(path):
    """The process id of each run of a stand-in."""
    log = Path(f"{path}.runs")
    return [int(line) for line in log.read_text().split()] if log.exists() else []


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def rocke(*words):
    return [sys.executable, "-m", "pytest_rocke.cli", *map(os.fspath, words)]
