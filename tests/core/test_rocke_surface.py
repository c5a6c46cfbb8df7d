"""What rocKE's kernels and tests ask of the builder, the targets and `compile_kernel`."""

import numpy as np
import pytest

from rocke import (
    F16,
    F32,
    I32,
    I64,
    CodegenPolicy,
    IRBuilder,
    PtrType,
    SchedulerStrategy,
    UnknownAttributeWarning,
    apply_codegen_policy,
    codegen_policy_for_kernel,
    compile_kernel,
    constant_int,
    serialize,
    verify,
)
from rocke.core import arch as targets
from rocke.core.arch import ArchTarget, MmaOp
from rocke.core.isa.backend import wired_arches
from rocke.data.matrix import CATALOG
from rocke.runtime import open_device

MOVED = "got ptr addrspace(4) (its parameter's addr_space)"


class TestKernelAttributes:
    @pytest.mark.parametrize("strategy", SchedulerStrategy)
    def test_a_policy_reaches_the_text(self, b, lower, strategy):
        apply_codegen_policy(b.kernel, CodegenPolicy(strategy))
        assert codegen_policy_for_kernel(b.kernel) == CodegenPolicy(strategy.value)
        spelled = {"llvm": f'"amdgpu-sched-strategy"="{strategy}"', "hip": f"-amdgpu-sched-strategy={strategy}"}
        assert spelled[lower.lang] in lower(b.kernel)
        assert "sched-strategy" not in lower(apply_codegen_policy(b.kernel, CodegenPolicy()))

    @pytest.mark.rocke(needs=["llvm22"])
    def test_the_compiler_heeds_the_strategy(self):
        from rocke.instances import GEMM_BATCHED

        kernel = GEMM_BATCHED.build("gfx942", dtype="f16", tile=(32, 64), buffers=2)
        plain = compile_kernel(kernel, arch="gfx942", llvm_flavor="llvm22", backend="python").hsaco
        kernel.attrs["scheduler_strategy"] = SchedulerStrategy.ITERATIVE_MINREG
        assert compile_kernel(kernel, arch="gfx942", llvm_flavor="llvm22", backend="python").hsaco != plain

    @pytest.mark.parametrize("strategy", ["fastest", 'max-ilp" noinline "', 3, ""])
    def test_another_strategy_is_refused(self, b, lower, strategy):
        b.kernel.attrs["scheduler_strategy"] = strategy
        with pytest.raises(ValueError, match="strategy"):
            lower(b.kernel)
        with pytest.raises(ValueError, match="iterative-maxocc"):
            CodegenPolicy(strategy)

    def test_an_unknown_one_gets_a_warning_with_the_nearest_name(self, b, lower):
        b.kernel.attrs["wave_per_eu"] = 2
        with pytest.warns(UnknownAttributeWarning, match="'wave_per_eu'.* nearest known one is 'waves_per_eu'"):
            lower(b.kernel)
        assert "'waves_per_eu'" in verify(b.kernel)[0].message


def pointer(b, space="global", **qualifiers):
    return b.param("p", PtrType(F16, space), **qualifiers)


def constant(b):
    return pointer(b, addr_space="constant")


def wide_count(b):
    b.buffer_rsrc(pointer(b), b.param("size", I64))


PINNED = [
    (
        lambda b: b.buffer_rsrc(constant(b), b.const_i32(4)),
        "llvm22",
        f"buffer_rsrc ptr must be a global pointer, {MOVED}",
    ),
    (
        wide_count,
        "llvm20",
        "buffer_rsrc num_bytes must be i32 at llvm20, got i64; the llvm20 make.buffer.rsrc takes an i32 num_records, "
        "so pass the byte count as i32",
    ),
    (
        wide_count,
        "hip",
        "buffer_rsrc num_bytes must be i32 in the HIP lowering, got i64; the HIP lowering casts num_records to (int), "
        "so a wider byte count would be truncated; pass it as i32",
    ),
    (
        lambda b: b.global_store(pointer(b, "lds"), b.const_i32(0), b.fp16_zero()),
        "llvm22",
        "global_store ptr must be a global pointer, got ptr addrspace(3)",
    ),
    (
        lambda b: b.store_f16(constant(b), b.const_i32(0), b.fp16_zero()),
        "llvm22",
        f"store_f16 ptr must be a global pointer, {MOVED}",
    ),
    (
        lambda b: b.global_load_lds(constant(b), b.const_i32(0), b.const_i64(0), 4),
        "llvm22",
        f"global_load_lds src_ptr must be a global pointer, {MOVED}",
    ),
    (
        lambda b: b.global_load_vN(pointer(b, "private"), b.const_i32(0), F16, 2),
        "llvm22",
        "global_load_vN: pointer operand is ptr, but the op accepts only ptr addrspace(1), ptr addrspace(4)",
    ),
    (
        lambda b: b.flat_prefetch(pointer(b, "private", addr_space="constant")),
        "llvm23",
        f"flat_prefetch ptr must be a flat pointer, {MOVED}",
    ),
]


@pytest.mark.parametrize(("emit", "flavor", "text"), PINNED, ids=list(range(len(PINNED))))
def test_rockes_refusal_texts_are_kept_whole_with_advice_in_a_note(b, engine, emit, flavor, text):
    emit(b)
    with pytest.raises(TypeError if "pointer" in text else ValueError) as caught:
        arch = "gfx1250" if "prefetch" in text else "gfx942"
        engine.lower_serialized(serialize(b.kernel), arch=arch, flavor=flavor)
    assert str(caught.value) == text
    assert caught.value.__notes__[0].startswith(("declare it", "narrow it"))


@pytest.mark.parametrize(
    ("name", "operand", "dtype", "arguments"),
    [
        ("global_store_vN", "ptr", F16, lambda b, i: (i, b.zero_vec(F16, 2), 2)),
        ("global_atomic_add", "ptr", I32, lambda b, i: (i, i)),
        ("global_atomic_add_f32", "ptr", F32, lambda b, i: (i, b.const_f32(1))),
        ("global_atomic_add_pk_f16", "ptr", F16, lambda b, i: (i, b.zero_vec(F16, 2))),
        ("global_flag_store", "ptr", I32, lambda b, i: (i, i)),
        ("global_flag_wait_eq", "ptr", I32, lambda b, i: (i, i)),
        ("cooperative_global_store", "ptr", I32, lambda b, i: [b.zero_vec(I32, 2)] * 2),
        ("global_prefetch", "ptr", I32, lambda b, i: ()),
        ("cluster_load", "ptr", I32, lambda b, i: (i,)),
        ("global_load_tr16_b128", "src_ptr", F16, lambda b, i: ()),
    ],
    ids=list(range(10)),
)
def test_each_op_refuses_a_constant_pointer_under_its_own_name(b, engine, name, operand, dtype, arguments):
    getattr(b, name)(b.param("p", PtrType(dtype, "global"), addr_space="constant"), *arguments(b, b.const_i32(0)))
    with pytest.raises(TypeError) as caught:
        engine.lower_llvm(b.kernel, arch="gfx1250", flavor="llvm23")
    assert str(caught.value) == f"{name} {operand} must be a global pointer, {MOVED}"


def test_advice_does_not_crowd_out_the_authors_line(b, lower):
    b.store_f16(constant(b), b.const_i32(0), b.fp16_zero())
    with pytest.raises(TypeError) as caught:
        lower(b.kernel)
    advice = 'declare it as PtrType(..., "global"), with no addr_space'
    assert caught.value.__notes__ == [advice, f"at {b.kernel.body.ops[-1].location}"]


class TestBuilder:
    @pytest.mark.parametrize(("given", "expected"), [(7, 7), (-12, -12), (False, None), (1.5, None)])
    def test_constant_int_takes_python_numbers(self, given, expected):
        assert constant_int(given) is expected or constant_int(given) == expected is not None

    def test_an_lds_store_with_n_of_one_takes_a_whole_vector(self, b, engine):
        b.smem_store_vN(b.smem_alloc(F32, [8]), [b.const_i32(0)], b.zero_vec(F32, 2), 1)
        store = next(
            line for line in engine.lower_llvm(b.kernel, arch="gfx942").splitlines() if line.startswith("  store")
        )
        assert "store <2 x float>" in store and store.endswith("align 4")

    def test_extracting_from_a_scalar_is_left_for_the_verifier(self, b):
        b.vec_extract(b.const_f32(1), 0)
        assert "must be a vector" in verify(b.kernel)[0].message

    def test_a_loop_names_its_variables(self, b):
        loop = b.scf_for_iter(*[b.const_i32(1)] * 3, [("total", b.const_f32(0))])
        with loop as (index, carried):
            b.scf_yield(*carried)
        assert loop.iv is index and loop.iter_vars == carried and loop.body.ops[-1].name == "scf.yield"


class TestTargets:
    @pytest.mark.parametrize("error", [KeyError, ValueError])
    def test_an_unknown_target_is_both_errors(self, error):
        with pytest.raises(error, match=r"^unknown target 'gfx999'"):
            ArchTarget.from_gfx("gfx999")

    @pytest.mark.parametrize(
        ("target_id", "base", "compiled"),
        [
            ("gfx942:sramecc+:xnack-", "gfx942", "gfx942:sramecc+:xnack-"),
            ("gfx1250-strict", "gfx1250", "gfx1250"),
            ("gfx1250-strict:xnack-", "gfx1250", "gfx1250:xnack-"),
            ("gfx11-generic", "gfx11-generic", "gfx11-generic"),
        ],
    )
    def test_target_ids(self, target_id, base, compiled):
        isa = f"amdgcn-amd-amdhsa--{target_id}"
        assert targets.base_arch_from_target_id(target_id) == targets.arch_from_isa(isa) == base
        assert targets.compiler_target_from_target_id(target_id) == compiled
        assert targets.target_id_from_isa(isa) == target_id
        assert base in wired_arches()

    @pytest.mark.parametrize(
        ("arch", "op_id", "lengths"),
        [
            ("gfx1151", "wmma_f32_16x16x16_f16", (16, 16, 8)),
            ("gfx942", "mfma_f32_32x32x16_fp8", (8, 8, 16)),
            ("gfx942", "mfma_f32_16x16x4_f32", (1, 1, 4)),
            ("gfx1250", "wmma_gfx1250_f32_16x16x64_fp8_bf8", (8, 8, 8)),
        ],
    )
    def test_fragment_lengths(self, arch, op_id, lengths):
        op = ArchTarget.from_gfx(arch).mma.by_op_id(op_id)
        assert (op.a_frag_len, op.b_frag_len, op.c_frag_len) == lengths
        assert tuple(each.frag_len for each in (*op.srcs[:2], op.dst)) == lengths

    @pytest.mark.rocke(needs=["cpp"])
    def test_coord_emits_every_lane_map_of_the_catalog(self):
        for row in {(row.dims, row.layout_params, row.wave_size, row.result_stride): row for row in CATALOG}.values():
            b, expected = IRBuilder("places"), []
            out, lane = b.param("out", PtrType(I32, "global")), b.thread_id_x()
            op = MmaOp.of(row)
            for layout, rows in ((op.a_layout(), row.m), (op.b_layout(), row.k), (op.acc_layout(), row.m)):
                for slot in {0, layout.frag_len - (row.result_stride if layout.role == "c" else 1)}:
                    block, *place = np.array([layout.element(each, slot) for each in range(row.wave_size)]).T
                    for value, wanted in zip(
                        layout.coord(b, lane, slot), (block * rows + place[0], place[1]), strict=True
                    ):
                        b.store(value, out, b.add(lane, b.const_i32(len(expected) * row.wave_size)))
                        expected.append(wanted)
            found = np.zeros_like(expected, np.int32)
            open_device("gfx942", kind="emulator").load(b.kernel)(found, grid=1, block=row.wave_size)
            np.testing.assert_array_equal(found, expected, row.op_id)

    def test_a_slot_out_of_range_is_refused(self, b):
        with pytest.raises(ValueError, match=r"slot is 4, but must be in 0\.\.3"):
            ArchTarget.from_gfx("gfx942").mma.by_op_id("mfma_f32_16x16x16_f16").c_layout().coord(b, b.lane_id(), 4)


@pytest.mark.rocke(needs=["llvm22"])
class TestCompileKernel:
    def compiled(self, b, **keywords):
        b.add(b.const_i32(1), b.const_i32(2))
        return compile_kernel(b.kernel, llvm_flavor="llvm22", backend="python", **keywords)

    @pytest.mark.parametrize(
        ("keywords", "target"),
        [
            ({}, "gfx950"),
            ({"isa": "amdgcn-amd-amdhsa--gfx90a:xnack+"}, "gfx90a:xnack+"),
            ({"isa": "amdgcn-amd-amdhsa--gfx90a", "arch": "gfx942:sramecc+:xnack-"}, "gfx942:sramecc+:xnack-"),
        ],
    )
    def test_the_code_object_is_for_the_target_with_its_features(self, b, keywords, target):
        artifact = self.compiled(b, **keywords)
        assert artifact.isa == f"amdgcn-amd-amdhsa--{target}" and artifact.isa.encode() in artifact.hsaco
        assert artifact.hsaco_bytes == len(artifact.hsaco)
        assert artifact.timings["total"] >= artifact.timings["ir_lower_llvm"] > 0

    def test_optimizing_and_leaving_out_the_ir_text(self, b):
        artifact = self.compiled(b, optimize_ir=True, capture_ir_text=False)
        assert artifact.pass_stats.constants_folded == 1 and artifact.ir_text == ""
