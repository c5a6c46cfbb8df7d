import pytest

from rocke import F32, I32, IRBuilder, PtrType
from rocke.core.backend import get_engine
from rocke.data.targets import DEFAULT_TARGETS, compiler_knows
from rocke.toolchain.barriers import has_barrier, unwaited_stores

from .support import kernel

STORE, LOAD = "ds_write_b32 v0, v1", "ds_read_b32 v2, v0"
WAIT = "s_waitcnt lgkmcnt(0)"
# Each has its findings, as the lines of the store and the barrier.
LISTINGS = {
    "waited": ([STORE, WAIT, "s_barrier"], []),
    "not waited": ([STORE, "s_barrier", WAIT], [(1, 2)]),
    "another counter": ([STORE, "s_waitcnt vmcnt(0)", "s_barrier"], [(1, 3)]),
    "the count lets the store stay": ([STORE, "s_waitcnt vmcnt(0) lgkmcnt(1)", "s_barrier"], [(1, 3)]),
    "the count lets only a later load stay": ([STORE, LOAD, "s_waitcnt lgkmcnt(1)", "s_barrier"], []),
    "a load": ([LOAD, "ds_bpermute_b32 v0, v1, v2", "s_barrier"], []),
    "an atomic": (["ds_add_u32 v0, v1", "s_barrier"], [(1, 2)]),
    "a branch round the wait": ([STORE, "s_cbranch_execz .L1", WAIT, ".L1:", "s_barrier"], [(1, 5)]),
    "a jump over the barrier": ([STORE, "s_branch .L1", "s_barrier", ".L1:", "s_endpgm", "s_barrier"], []),
    "the next trip of a loop": ([".L0:", "s_barrier", STORE, LOAD, "s_cbranch_scc1 .L0", WAIT], [(3, 2)]),
    "split, waited": (["ds_store_b32 v0, v1", "s_wait_storecnt_dscnt 0x100", "s_barrier_signal -1"], []),
    "split, waited late": (["ds_store_b32 v0, v1", "s_barrier_signal -1", "s_wait_dscnt 0x0"], [(1, 2)]),
    "split, the other half": (["ds_store_b32 v0, v1", "s_wait_loadcnt_dscnt 0x1", "s_barrier_signal -1"], [(1, 3)]),
}


@pytest.mark.parametrize("name", LISTINGS)
def test_listings(name):
    lines, expected = LISTINGS[name]
    assert unwaited_stores("\n".join(f"\t{line}" for line in lines)) == expected


def exchange(fence):
    body = f"""%mine = getelementptr i32, ptr addrspace(3) @slots, i32 %lane
  store i32 %lane, ptr addrspace(3) %mine
  {fence} release
  call void @llvm.amdgcn.s.barrier()
  {fence} acquire
  %theirs = load i32, ptr addrspace(3) @slots
  store volatile i32 %theirs, ptr addrspace(1) %p"""
    return kernel(body, "@slots = internal addrspace(3) global [1024 x i32] undef")


def test_real_code_with_a_fenced_barrier_passes_and_with_a_bare_one_does_not(compiler):
    for arch in DEFAULT_TARGETS:
        if compiler_knows(compiler.flavor, arch):
            assembly = compiler.verdict(exchange('fence syncscope("workgroup")'), arch).code.assembly
            assert has_barrier(assembly) and not unwaited_stores(assembly), arch
    # For some other targets, clang 20 waits at a bare barrier too.
    assert unwaited_stores(compiler.verdict(exchange(";"), "gfx942").code.assembly)


@pytest.mark.parametrize("method", ["sync", "sync_lds_only", "s_barrier_bare"])
def test_a_barrier_waits_for_the_stores_of_the_previous_trip(compiler, method):
    """With the fences alone, clang 20 and 22 emit no wait here."""
    b = IRBuilder("double_buffer")
    x, trips = b.param("x", PtrType(F32, "global")), b.param("trips", I32)
    tile, i, one = b.smem_alloc(F32, [2, 256]), b.thread_id_x(), b.const_i32(1)
    loop = b.scf_for_iter(b.const_i32(0), trips, one, [("total", b.const_f32(0))])
    with loop as (trip, [total]):
        fetched, current = b.global_load_f32(x, b.add(i, trip)), b.land(trip, one)
        getattr(b, method)(fence="workgroup")
        theirs = b.smem_load_vN_f32(tile, current, b.xor(i, b.const_i32(255)), n=1)
        b.smem_store_vN(tile, [b.xor(current, one), i], fetched, 1)
        b.scf_yield(b.fadd(total, b.vec_extract(theirs, 0)))
    b.global_store(x, i, loop.results[0], align=4)
    for arch in ("gfx942", "gfx1100", "gfx1201"):
        text = get_engine("python").lower_llvm(b.kernel, arch=arch, flavor=compiler.flavor)
        assembly = compiler.verdict(text, arch).code.assembly
        assert has_barrier(assembly) and not unwaited_stores(assembly), arch
