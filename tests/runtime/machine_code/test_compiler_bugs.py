"""Bugs of the pinned compilers that this level has found. When one is mended, its test fails, and its excuse can go."""

import re

import ml_dtypes
import numpy as np
import pytest

import rocke.instances
from pytest_rocke.checks.catalog.probes import batches, probe
from pytest_rocke.plugin.families import in_module
from rocke.core.backend import get_engine
from rocke.runtime import HazardWarning, Source
from rocke.toolchain import find_compiler
from tests.runtime.machine_code.support import MACHINE_CODE, device

pytestmark = MACHINE_CODE

KERNEL = """define amdgpu_kernel void @k(ptr addrspace(1) %x, ptr addrspace(1) %y) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr {0}, ptr addrspace(1) %x, i32 %id
  %to = getelementptr {0}, ptr addrspace(1) %y, i32 %id
  %a = load {0}, ptr addrspace(1) %at
  %b = load {0}, ptr addrspace(1) %to
  %r = {1}
  store {0} %r, ptr addrspace(1) %to
  store {0} %a, ptr addrspace(1) %at
  ret void
}}"""


def at_both_levels(text, arch, flavor, x, y):
    for level in ("ir", "machine"):
        result = y.copy()
        device(arch).load_source(Source("llvm", text, flavor=flavor, level=level))(x, result, grid=1, block=len(x))
        yield result


@pytest.mark.parametrize("flavor", ["llvm22", "llvm23"])
def test_a_bf16_product_loses_the_sign_of_zero_on_gfx1250(flavor):
    """It becomes a fused multiply-add with +0, where only -0 is neutral."""
    x, y = np.array([[-1], [0]], ml_dtypes.bfloat16)
    ir, machine = at_both_levels(KERNEL.format("bfloat", "fmul bfloat %a, %b"), "gfx1250", flavor, x, y)
    assert np.signbit(ir[0]) and not np.signbit(machine[0])


@pytest.mark.parametrize("flavor", ["llvm20", "llvm22", "llvm23"])
def test_so_does_a_product_that_is_narrowed_to_f16(flavor):
    steps = "fmul float %a, %b\n %narrow = fptrunc float %r to half\n %wide = fpext half %narrow to float"
    text = KERNEL.format("float", steps).replace("store float %r", "store float %wide")
    ir, machine = at_both_levels(text, "gfx90a", flavor, *np.float32([[-1], [0]]))
    assert np.signbit(ir[0]) and not np.signbit(machine[0])


@pytest.mark.parametrize(("flavor", "total"), [("llvm22", 3), ("llvm23", 192)])
def test_clang_22_folds_the_wave_sum_of_a_constant_to_that_constant(flavor, total):
    text, zeros = (
        KERNEL.format("i32", "call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 3, i32 0)"),
        np.zeros(64, np.int32),
    )
    assert [each[0] for each in at_both_levels(text, "gfx942", flavor, zeros, zeros)] == [192, total]


@pytest.mark.parametrize(("flavor", "is_sunk"), [("llvm20", True), ("llvm22", True), ("llvm23", False)])
def test_a_wmma_is_sunk_into_a_branch_that_only_some_lanes_take(flavor, is_sunk):
    text = """define amdgpu_kernel void @k(ptr addrspace(1) %x, <16 x half> %a) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %sums = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> ZERO)
      %is_first = icmp eq i32 %id, 0
      br i1 %is_first, label %keep, label %end
    keep:
      store <8 x float> %sums, ptr addrspace(1) %x
      br label %end
    end:
      ret void
    }""".replace("ZERO", "zeroinitializer")
    assembly = find_compiler(flavor).verdict(text, "gfx1100").code.assembly
    assert (assembly.index("s_cbranch_execz") < assembly.index("v_wmma")) == is_sunk


def test_permlane64_is_no_move_in_a_wave_of_32():
    """The instruction does nothing there, but LLVM lets its result have another register than its source."""
    text = KERNEL.format(
        "i32", 'call i32 @llvm.amdgcn.permlane64.i32(i32 %a)\n  call void asm sideeffect "", "v,v"(i32 %a, i32 %r)'
    )
    assembly = find_compiler("llvm22").verdict(text, "gfx1100").code.assembly
    result, source = re.search(r"v_permlane64_b32 (\w+), (\w+)", assembly).groups()
    assert result != source


def as_hand_written(kernel, arch):
    """The checks spare a compiler's code these two. They know it by a key of its metadata."""
    text = get_engine("python").lower_llvm(kernel, arch=arch, flavor="llvm22")
    assembly = find_compiler("llvm22").verdict(text, arch).code.assembly
    device(arch).load_assembly(assembly)
    return re.sub(r".*\.vgpr_spill_count.*\n", "", assembly)


def test_a_branch_skips_the_padding_after_an_mfma():
    cases = (case for family in in_module(rocke.instances) for case in family.cases)
    case = next(case for case in cases if case.id.startswith("kda_chunkwise-gfx942"))
    assembly = as_hand_written(case.kernel, case.arch)
    with pytest.warns(HazardWarning, match="of v_mfma.* after . wait states, and needs 7"):
        device(case.arch).load_assembly(assembly)


def test_llvm_looks_back_19_wait_states_where_gfx950_needs_20():
    kernel = probe(
        next(each for each in batches("gfx950") if any("f8f6f4" in row.mnemonic("gfx950") for row, _ in each))
    )
    assembly = as_hand_written(kernel, "gfx950")
    with pytest.warns(HazardWarning, match="after 19 wait states, and needs 20"):
        device("gfx950").load_assembly(assembly)
