"""No release of LLVM 24 can be installed, so the code generator in Triton's wheel judges our llvm24 text."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from gates.engine.ops.harness import kernels as op_samples
from pytest_rocke.plugin.summary import count
from rocke import Family, instances, lower_kernel_to_llvm
from rocke.toolchain import Verdict
from rocke.toolchain.code_object import undefined_symbols
from rocke.toolchain.steps import is_misprint

pytestmark = pytest.mark.rocke(needs=["triton"], archs=["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"])


def complaints(folder, arch, texts):
    """Nothing, if each text compiles and assembles to an object that would need no other to link."""
    files = [folder / f"{name}.ll" for name in texts]
    for file, text in zip(files, texts.values(), strict=True):
        file.write_text(text)
    command = [sys.executable, "-P", Path(__file__).with_name("llvm24.py"), arch, *files]
    done = subprocess.run(command, capture_output=True, text=True)
    errors = re.findall(r"error: .*\n.*", done.stderr)  # it can report one and still succeed
    if done.returncode or not all(map(is_excused, errors)):
        return done.stderr
    objects = [file.read_bytes() for file in folder.glob("*.o")]
    assert errors or len(objects) == len(texts)
    return ", ".join(name for image in objects for name in undefined_symbols(image))


def is_excused(error):
    """This is a code generator alone, and it is the optimiser that trims an fp4 or fp6 operand to its registers."""
    return "wrong register tuple size" in error or is_misprint(Verdict("rejected", error))


def first_cases(arch):
    for family in vars(instances).values():
        cases = family.cases if isinstance(family, Family) else ()
        if case := next((case for case in cases if case.arch == arch and not case.refusal("llvm24")), None):
            yield case


def test_it_compiles_each_family_and_every_op(request, tmp_path, arch):
    kernels = {case.id: case.kernel for case in first_cases(arch)}
    kernels |= {f"samples{index}": kernel for index, kernel in enumerate(op_samples(arch, "llvm24"))}
    texts = {name: lower_kernel_to_llvm(kernel, arch=arch, llvm_flavor="llvm24") for name, kernel in kernels.items()}
    if said := complaints(tmp_path, arch, texts):
        pytest.fail(said, pytrace=False)
    for _ in texts:
        count(request.node, "compiled but not linked", "by Triton's LLVM 24")


@pytest.mark.parametrize("arch", ["gfx1100"])
@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("call void @llvm.amdgcn.s.barier()", "s.barier"),
        ("call void @llvm.amdgcn.s.wait.dscnt(i16 0)", "wait.dscnt"),
        ('call void asm sideeffect "s_nonsense", ""()', "s_nonsense"),
        ("call void @elsewhere()", "elsewhere"),
    ],
)
def test_it_refuses_bad_text(tmp_path, arch, call, named):
    text = f"declare void @elsewhere()\ndefine amdgpu_kernel void @k() {{\n{call}\nret void\n}}"
    assert named in complaints(tmp_path, arch, {"planted": text})
