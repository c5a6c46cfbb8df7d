"""What holds of emitted text beyond each op's own form, which gates/engine/test_ops.py covers."""

import os
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from rocke import (
    F32,
    FP4E2M1,
    I32,
    I64,
    ArchDomainError,
    ArchDomainWarning,
    IRBuilder,
    PtrType,
    TemporalHint,
    Type,
    lower_kernel_to_hip,
    parse,
    serialize,
    verify,
    verify_or_raise,
)
from rocke.core.ir import gpu_check_word_symbol, kernel_checks_on_gpu
from rocke.core.lower_hip import HIP_PROLOGUE
from rocke.data.hip import RESERVED_NAMES
from rocke.runtime import KernelFault, open_device

llvm22 = pytest.mark.rocke(flavors=["llvm22"])
emulated = pytest.mark.rocke(needs=["emulator", "llvm22"])


def run(text, lang, *arguments):
    device = open_device("gfx942", kind="emulator")
    (device.load_hip if lang == "hip" else device.load_llvm)(text)(*arguments, grid=1, block=1)


@pytest.mark.parametrize("name", ['a"b', "a b", "naïve", "", "1st", "a.b", "x" * 961])
def test_odd_kernel_names_are_refused(name):
    with pytest.raises(ValueError, match=r"kernel name .* is not allowed"):
        IRBuilder(name)


@pytest.mark.parametrize("name", ['a"b', "a b", "naïve", "", "a\n"])
def test_odd_parameter_names_are_refused(b, name):
    with pytest.raises(ValueError, match=r"parameter name .* is not allowed"):
        b.param(name, I32)


@llvm22
def test_a_kernel_keeps_a_reserved_name_as_its_symbol(engine, toolchain):
    names = [*RESERVED_NAMES, "__global__", "_Float16", "ordinary"]
    text = "".join(engine.lower_hip(IRBuilder(name).kernel, arch="gfx942") for name in names)
    assert sorted(toolchain.compile_or_skip(text, "gfx942", "hip").kernels) == sorted(names)


@emulated
def test_names_never_collide_or_change_meaning(lower):
    b = IRBuilder("double")
    out = b.param("int", PtrType(I32, "global"))
    total = b.add(b.const_i32(1), b.const_i32(0))
    names = ["entry", "add3", "if", "0", "v0", "a.b", "a_b", "a_b_2", "store", "i.next", "NULL", "c1"]
    for weight, name in enumerate(names, 1):
        total = b.add(total, b.mul(b.param(name, I32), b.const_i32(2**weight)))
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(2), b.const_i32(1), [('é "; x', total)], "i")
    with loop as (i, (carried,)):
        tile = b.smem_alloc(I32, [1], "*/ @x\n")
        b.smem_store_vN(tile, [b.const_i32(0)], b.add(carried, i), 1)
        b.scf_yield(b.vec_extract(b.smem_load_vN(tile, b.const_i32(0), dtype=I32, n=1), 0))
    with b.scf_if(b.cmp_gt(total, b.const_i32(0))):
        b.store(loop.results[0], out)
    result = np.zeros(1, np.int32)
    run(lower(b.kernel), lower.lang, result, *[1] * len(names))
    assert result[0] == 2 ** (len(names) + 1)


@emulated
@pytest.mark.parametrize(("name", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16), ("f32", np.float32)])
def test_constants_round_as_numpy_rounds(b, lower, name, dtype):
    limits = ml_dtypes.finfo(dtype)
    tiny, step, most = float(limits.smallest_subnormal), float(limits.eps), float(limits.max)
    values = [
        tiny / 2,
        tiny * 0.75,
        tiny * 1.5,
        1 + step / 2,
        1 + 1.5 * step,
        most,
        most * (1 + step),
        -0.0,
        0.1,
        1e-300,
    ]
    out = b.param("out", PtrType(Type(name), "global"))
    for index, value in enumerate(values):
        b.store(b._constant(Type(name), value), out, b.const_i32(index))
    result = np.ones(len(values), dtype)
    run(lower(b.kernel), lower.lang, result)
    with np.errstate(over="ignore"):
        assert result.tobytes() == np.array(values).astype(dtype).tobytes()


def test_text_is_the_same_under_any_hash_seed():
    script = """
import hashlib, rocke.instances as families
from rocke import lower_kernel_to_hip, lower_kernel_to_llvm, serialize
by_family = ([case for case in getattr(families, name).cases if case.arch == "gfx1201"] for name in families.__all__)
cases = [case for cases in by_family for case in cases[:1]]
texts = [lower(case.kernel, arch=case.arch) for case in cases for lower in (lower_kernel_to_llvm, lower_kernel_to_hip)]
print(len(texts), hashlib.sha256("".join(texts + [serialize(case.kernel) for case in cases]).encode()).hexdigest())
"""
    settings = ({"PYTHONHASHSEED": seed, "ROCKE_BACKEND": "python"} for seed in ("1", "2"))
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | each) for each in settings
    )
    assert first == second
    assert int(first.split()[0]) > 10


def test_importing_rocke_loads_neither_numpy_nor_the_families():
    script = "import sys, rocke; print(sorted({'numpy', 'pytest', 'rocke.instances'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


class TestPointerSpaces:
    @llvm22
    @pytest.mark.parametrize("declaration", [("constant", None), ("global", "constant")])
    def test_loads_and_select_keep_the_constant_space(self, b, lower, toolchain, declaration):
        one, other = (b.param(name, PtrType(F32, declaration[0]), addr_space=declaration[1]) for name in "xy")
        tid = b.thread_id_x()
        loaded = b.global_load_f32(b.select(b.cmp_lt(tid, b.const_i32(3)), one, other), tid)
        b.store(loaded, b.param("out", PtrType(F32, "global")))
        toolchain.compile_or_skip(text := lower(b.kernel), "gfx942", lower.lang)
        assert lower.lang == "hip" or "load float, ptr addrspace(4)" in text

    @pytest.mark.parametrize(("space", "spelled"), [("lds", "ptr addrspace(3)"), ("private", "ptr")])
    def test_loads_refuse_other_spaces(self, b, lower, space, spelled):
        b.global_load_f32(b.param("p", PtrType(F32, space)), b.thread_id_x())
        with pytest.raises(TypeError, match=re.escape(f"global_load: pointer operand is {spelled}, but")):
            lower(b.kernel)

    @pytest.mark.parametrize(("space", "moved_to"), [("constant", None), ("global", "constant"), ("lds", "constant")])
    def test_addr_space_is_named_only_where_it_moved_the_pointer(self, b, lower, space, moved_to):
        b.global_load_lds(b.param("p", PtrType(F32, space), addr_space=moved_to), b.thread_id_x(), b.const_i64(0), 4)
        with pytest.raises(TypeError, match=r"src_ptr must be a global pointer, got ptr addrspace\(4\)") as caught:
            lower(b.kernel)
        assert ("addr_space" in str(caught.value)) == bool(moved_to)

    def test_only_hip_makes_a_descriptor_of_a_constant_pointer(self, b, engine):
        b.buffer_rsrc(b.param("p", PtrType(F32, "constant")), b.const_i32(4))
        assert "make_buffer_rsrc" in engine.lower_hip(b.kernel, arch="gfx942")
        with pytest.raises(TypeError, match="buffer_rsrc ptr must be a global pointer"):
            engine.lower_llvm(b.kernel, arch="gfx942")

    def test_an_i64_size_needs_llvm22(self, b, engine):
        b.buffer_rsrc(b.param("p", PtrType(F32, "global")), b.param("size", I64))
        assert "i64 %size" in engine.lower_llvm(b.kernel, arch="gfx942", flavor="llvm22")
        for flavor in ("llvm20", "hip"):
            with pytest.raises(ValueError, match="num_bytes"):
                engine.lower_serialized(serialize(b.kernel), arch="gfx942", flavor=flavor)


def pointer(b):
    return b.param("p", PtrType(F32, "global"))


def carry_a_pointer(b):
    with b.scf_for_iter(*[b.const_i32(1)] * 3, [("at", pointer(b))]) as (_, carried):
        b.scf_yield(*carried)


def unroll_too_much(b):
    with b.scf_for_iter(b.const_i64(-(2**63)), b.const_i64(2**63 - 1), b.const_i64(1), [], unroll=True):
        pass


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (carry_a_pointer, NotImplementedError, "a carried ptr<f32,global> cannot be lowered"),
        (unroll_too_much, ValueError, "unrolling makes is over the limit"),
        (lambda b: b.param("x", FP4E2M1), NotImplementedError, "no register holds a fp4e2m1"),
        (lambda b: b.fma(*[b.const_f64(1)] * 3), NotImplementedError, "use fmul and fadd"),
        (lambda b: b.buffer_load_f16(b.zero_vec(I32, 4), *[b.const_i32(0)] * 2), TypeError, "a plain vector"),
        (lambda b: b.dpp_xor(b.thread_id_x(), 5), ValueError, "use ds_swizzle_xor"),
        (lambda b: b.set_cluster_dims(2), ValueError, "target gfx1250"),
        (
            lambda b: b.global_load_vN(pointer(b), b.const_i32(0), F32, 4, temporal_hint=TemporalHint.STREAMING),
            ValueError,
            "not supported on gfx90a",
        ),
        (lambda b: b.kernel.attrs.update(workgroup_size=64, max_workgroup_size=64), ValueError, "both set"),
        (lambda b: b.kernel.attrs.update(max_workgroup_size=2048), ValueError, "in 1..1024"),
        (lambda b: b.kernel.attrs.update(waves_per_eu=(4, 2)), ValueError, "at least low"),
        (lambda b: b.kernel.attrs.update(agpr_alloc='0" "evil'), TypeError, "must be an integer"),
    ],
)
def test_lowering_refuses(b, lower, build, error, words):
    build(b)
    with pytest.raises(error, match=re.escape(words)):
        lower(b.kernel, "gfx90a")


@llvm22
def test_kernel_attributes_reach_the_compiler(b, lower, toolchain):
    b.kernel.attrs |= {"max_workgroup_size": 512, "waves_per_eu": (2, 4), "agpr_alloc": "0,0"}
    text = lower(b.kernel)
    assert ".max_flat_workgroup_size: 512" in toolchain.compile_or_skip(text, "gfx942", lower.lang).assembly
    wanted = ['size"="64,512"', '"amdgpu-waves-per-eu"="2,4"', '"amdgpu-agpr-alloc"="0,0"']
    assert all(each in text for each in (["amdgpu_waves_per_eu(2, 4)"] if lower.lang == "hip" else wanted))


def test_an_unrolled_loop_leaves_no_loop(b, lower):
    with b.scf_for_iter(b.const_i32(0), b.const_i32(5), b.const_i32(2), [], unroll=True):
        b.sync()
    assert len(re.findall(r"s[._]barrier", text := lower(b.kernel))) == 3
    assert not re.search(r"\bphi\b|\bfor\b", text)


class TestOpsThatTheTargetLacks:
    @pytest.fixture
    def kernel(self, b):
        b.permlane64(b.thread_id_x())
        return b.kernel

    def test_error(self, kernel, lower, monkeypatch):
        monkeypatch.setenv("ROCKE_ARCH_DOMAIN", " Error ")
        with pytest.raises(ArchDomainError, match="permlane64: gfx942 has no permlane64; target gfx1100") as caught:
            lower(kernel)
        error = caught.value
        assert (error.key, error.op, error.arch, error.status) == (
            "permlane64",
            "tile.permlane64",
            "gfx942",
            "arch_absent",
        )
        assert error.__notes__ == [f"at {kernel.body.ops[-1].location}"]
        assert __file__ in error.__notes__[0]

    def test_the_default_warns(self, kernel, lower):
        with pytest.warns(ArchDomainWarning, match="gfx942 has no permlane64") as caught:
            assert "permlane64" in lower(kernel)
        assert [(each.message.key, each.message.waived) for each in caught] == [("permlane64", False)]

    def test_off(self, kernel, lower, monkeypatch, recwarn):
        monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "off")
        assert "permlane64" in lower(kernel)
        assert not recwarn

    def test_a_misspelt_mode(self, kernel, lower, monkeypatch):
        monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "eror")
        with pytest.raises(ValueError, match="error, warn, off"):
            lower(kernel)


class TestLocations:
    def build(self):
        b = IRBuilder("k")
        b.store(b.const_f32(1), pointer(b))
        return b.kernel

    def test_they_stay_out_of_the_text_unless_asked_for(self, lower, monkeypatch):
        assert "test_lowering" not in lower(self.build()) + serialize(self.build())
        monkeypatch.setenv("ROCKE_DEBUG_LOC", "1")
        assert "test_lowering.py" in lower(self.build())
        assert lower(parse(serialize(self.build()))) == lower(self.build())

    @llvm22
    def test_a_file_name_stays_text(self, lower, toolchain):
        kernel = self.build()
        kernel.attrs["debug_info"] = True
        kernel.body.ops[-1].loc = 'C:\\a "b"\n{x}??/é\udc80.py:12'
        toolchain.compile_or_skip(text := lower(kernel), "gfx942", lower.lang)
        assert text.isascii()
        assert re.search(r"#line 12 |line: 12,", text)


def test_verify_lists_errors_with_their_lines_and_warns_of_an_empty_body(b):
    assert [diagnostic.severity for diagnostic in verify(b.kernel)] == ["warning"]
    verify_or_raise(b.kernel)
    with b.scf_if(b.cmp_eq(b.thread_id_x(), b.const_i32(0))):
        inner = b.lane_id()
    b.add(inner, inner)
    b.scf_yield()
    assert [(each.op, each.loc.rpartition(":")[0]) for each in verify(b.kernel)] == [
        ("arith.add", __file__),
        ("scf.yield", __file__),
    ]
    with pytest.raises(ValueError, match=r"(?s)outside the region.*scf_yield: must be the last"):
        verify_or_raise(b.kernel)


@emulated
def test_a_failed_device_check_is_reported(b, lower):
    data = b.param("data", PtrType(I32, "global"))
    b.store(b.gpu_checked_value(b.global_load_i32(data, b.const_i32(1)), ge=0, lt=64, multiple_of=8), data)
    assert kernel_checks_on_gpu(b.kernel)
    assert gpu_check_word_symbol("k") in lower(b.kernel)
    run(lower(b.kernel), lower.lang, passing := np.array([0, 56], np.int32))
    assert passing[0] == 56
    for value in (-8, 12, 64):
        with pytest.raises(KernelFault, match="gpu_checked_value"):
            run(lower(b.kernel), lower.lang, np.array([0, value], np.int32))


def test_lower_kernel_to_hip_options(b):
    with pytest.warns(UserWarning, match="assumes gfx950"):
        text = lower_kernel_to_hip(b.kernel)
    assert text.startswith(HIP_PROLOGUE)
    bare = lower_kernel_to_hip(b.kernel, arch="gfx950", launch_bounds=64, include_prologue=False)
    assert bare.startswith('extern "C" __global__ __launch_bounds__(64) void k()')
    assert b.kernel.max_workgroup_size == 256


def test_debug_info_set_by_hand_brings_the_locations(b, lower):
    b.thread_id_x()
    b.kernel.attrs["debug_info"] = True
    assert "test_lowering.py" in lower(b.kernel)


def test_a_loops_result_is_not_defined_in_its_body(b, lower):
    i = b.thread_id_x()
    loop = b.scf_for_iter(i, i, i, [("total", i)])
    with loop:
        b.scf_yield(b.add(loop.results[0], i))
    with pytest.raises(ValueError, match=r"^add: %for2 is not defined before this use"):
        lower(b.kernel)


@pytest.mark.parametrize("t", [F32, Type("i1"), PtrType(I32, "global")], ids=str)
def test_a_bound_names_an_integer_parameter(b, lower, t):
    b.param("limit", t)
    b.param("n", I32).param.attrs["le"] = "%limit"
    with pytest.raises(ValueError, match="le is neither, but must be an integer or an earlier integer parameter"):
        lower(b.kernel)


@pytest.mark.rocke(flavors=["llvm23"])
@pytest.mark.parametrize(
    ("call", "numbers"),
    [
        ("s_barrier_signal(n)", {64: True, 65: False, 2**32 - 17: False, 2**32 - 16: True}),
        ("global_prefetch(p, cachepolicy=n)", {30: True, 7: False}),
        ("flat_prefetch(flat, cachepolicy=n)", {30: True, 15: False}),
        ("cluster_load(p, i, cachepolicy=n)", {30: True, 23: False}),
        ("cluster_load_async_to_lds(p, b.const_i64(0), i, width_bytes=4, cachepolicy=n)", {30: True, 31: False}),
    ],
)
def test_immediates_that_the_instruction_cannot_hold_are_refused(engine, flavor, toolchain, call, numbers):
    for n, fits in numbers.items():
        b = IRBuilder("k")
        pointers = {"p": b.param("p", PtrType(I32, "global")), "flat": b.param("flat", PtrType(I32, "shared"))}
        eval(f"b.{call}", {"b": b, "n": n, "i": b.const_i32(1), **pointers})
        if fits:
            toolchain.compile_or_skip(engine.lower_llvm(b.kernel, arch="gfx1250", flavor=flavor), "gfx1250")
        else:
            with pytest.raises(ValueError, match=f"is {n}, but must be"):
                engine.lower_llvm(b.kernel, arch="gfx1250", flavor=flavor)
