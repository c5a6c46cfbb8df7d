import numpy as np
import pytest

from rocke import I32, IRBuilder, PtrType, compile_kernel, print_ir
from rocke.requirements import MissingRequirement
from rocke.tests.gpu import launch_with_buffers


def triangle():
    b = IRBuilder("triangle", capture_loc=False)
    out, i, one = b.param("out", PtrType(I32, "global"), noalias=True), b.thread_id_x(), b.const_i32(1)
    with (loop := b.scf_for_iter(one, i, one, [("total", i)], "k")) as (k, (total,)):
        b.scf_yield(b.add(total, k))
    with b.scf_if_else(b.cmp_lt(i, one)) as (_, otherwise), otherwise:
        b.global_store(out, i, loop.results[0], align=4)
    return b.kernel


PRINTED = """\
kernel @triangle(%out: ptr<i32,global> {noalias = True}) {
  %tid1 = gpu.thread_id {axis = 'x'} : i32
  %c2 = arith.constant {value = 1} : i32
  %for3 = scf.for %k = %c2 to %tid1 step %c2 iter_args(%total = %tid1) : i32 {
    %add4 = arith.add %total, %k : i32
    scf.yield %add4
  }
  %cmp5 = arith.cmp %tid1, %c2 {pred = 'lt'} : i1
  scf.if_else %cmp5 {
  } else {
    memref.global_store_typed %out, %tid1, %for3 {align = 4}
  }
}
"""


def test_print_ir():
    assert print_ir(triangle()) == PRINTED


@pytest.mark.rocke(needs=["cpp", "llvm22"])
def test_an_artifact_is_a_code_object_that_rockes_helpers_launch(monkeypatch, capsys):
    monkeypatch.setenv("ROCKE_TIME", "1")
    monkeypatch.setenv("ROCKE_DEBUG", "1")
    artifact = compile_kernel(triangle(), arch="gfx942", llvm_flavor="llvm22")
    assert artifact.hsaco.startswith(b"\x7fELF") and artifact.isa.encode() in artifact.hsaco
    pytest.LineMatcher(capsys.readouterr().err.splitlines()).fnmatch_lines(
        ["kernel @triangle*", "compiling for gfx942 at llvm22: clang*", "triangle: lower * ms, compile * ms"]
    )
    out = np.zeros(64, np.int32)
    launch_with_buffers(artifact, [{"name": "out"}], {"out": out}, grid=1, block=64)
    assert out.tolist() == np.arange(64).cumsum().tolist()


@pytest.mark.rocke(needs=["cpp", "llvm20"])
def test_a_compiler_that_does_not_know_the_target_skips_by_name():
    with pytest.raises(MissingRequirement, match=r"gfx1250 \[needs llvm20\]"):
        compile_kernel(triangle(), arch="gfx1250", llvm_flavor="llvm20")
