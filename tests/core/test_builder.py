"""The builder's refusals, with the exception types of rocKE's contract."""

from types import SimpleNamespace

import numpy as np
import pytest

from rocke import F16, F32, I4, I32, U8, IRBuilder, PtrType, SmemType, Type, VectorType, serialize, verify
from rocke.core import ir
from rocke.core.refusal import is_refusal


@pytest.fixture
def names(b):
    """What the calls below may use: a parameter for each type, named after it."""
    scalars = {name: Type(name) for name in ("i1", "u8", "i8", "i32", "i64", "f16", "f32", "f64")}
    vectors = {f"{name}x4": VectorType(Type(name), 4) for name in ("u8", "i32", "f32")}
    pointers = {name: PtrType(F32, space) for name, space in (("p", "global"), ("lds", "lds"))}
    values = {name: b.param(name, t) for name, t in (scalars | vectors | pointers).items()}
    values |= {"tile": b.smem_alloc(F32, [4, 4]), "rsrc": b.buffer_rsrc(values["p"], values["i32"])}
    return vars(ir) | values | {"b": b, "loaded": b.global_load_i32(values["p"], values["i32"])}


REFUSED = """
add(i32, i64)                                    | TypeError  | operand 'b' is i64, but must be i32
add(f32, f32)                                    | TypeError  | floats have fadd
add(i32, 1)                                      | TypeError  | const_i32
vector_splat(1.0, 4)                             | TypeError  | const_f32
vector_trunc(3, I8)                              | TypeError  | const_f32
vector_sext(3, I64)                              | TypeError  | const_f32
vec_cast_f32_to(1.0, F16)                        | TypeError  | const_f32
cast_to_f32(1.0)                                 | TypeError  | const_f32
cast_f32_to(1.0, F16)                            | TypeError  | const_f32
store(0.0, p)                                    | TypeError  | const_f32
global_store_vN(p, i32, 0.0, 1)                  | TypeError  | const_f32
smem_store_vN(tile, [i32, i32], 0.0, 1)          | TypeError  | const_f32
smem_store_f16(tile, [i32, i32], 0.0)            | TypeError  | const_f32
add_nuw(i8, i8)                                  | ValueError | i32 or i64
add_nuw(i32, i64)                                | TypeError  | operand 'b'
smax(u8, u8)                                     | TypeError  | use umax
smin(u8, u8)                                     | TypeError  | use umin
umax(i32, i32)                                   | TypeError  | must be u8
umul_hi_i32(i64, i64)                            | ValueError | must be i32
land(f32, f32)                                   | TypeError  | an integer or i1
fadd(f32, f16)                                   | TypeError  | the type of 'a'
fma(f32, f32, f16)                               | ValueError | operand 'c'
fdot2(f32x4, f32x4, f32)                         | ValueError | two f16 or bf16
clamp_f32(f16, f16, f16)                         | ValueError | must be f32
tanh(f16)                                        | ValueError | must be f32
cmp_lt(f32, f32)                                 | TypeError  | cmp_lt: operand 'a' is f32
cmp_ult(i8, i8)                                  | ValueError | i32 or i64
fcmp("ult", f32, f32)                            | ValueError | olt, ole, ogt, oge, oeq, one, ord or uno
fcmp("olt", i32, i32)                            | TypeError  | f16, bf16, f32 or f64
const_i32(2**32)                                 | ValueError | an integer in -2147483648..4294967295
const_i32(0.5)                                   | ValueError | a float
const_f32(10**400)                               | ValueError | beyond the range of an f64
const_i32(10**5000)                              | ValueError | beyond the range of an f64
smem_alloc(F32, 16)                              | TypeError  | a list of lengths
const_f32("1")                                   | TypeError  | a Python number
zero_vec(I4, 8)                                  | TypeError  | only packed
zero_vec(I64, 2)                                 | ValueError | elem is i64
zero_vec_f32(0)                                  | ValueError | in 1..1024
zext(i64, I32)                                   | TypeError  | wider than i64
sext(u8, I32)                                    | TypeError  | use zext
bitcast(f32, I64)                                | ValueError | i64 (64 bits), but must be as wide as f32 (32 bits)
bitcast(p, I64)                                  | TypeError  | pointers
bitcast(i64, PtrType(F32, "global"))             | TypeError  | pointers
cast_to_f32(f64)                                 | ValueError | f16 or bf16
cast_f32_to(f32, F64)                            | ValueError | f16 or bf16
uitofp_f32(i8)                                   | ValueError | must be u8
sitofp_f32(u8)                                   | ValueError | must be i32
vector_binary("pow", f32x4, f32x4)               | ValueError | the known ones are add
vector_add(f32, f32)                             | TypeError  | a vector
vector_and(f32x4, f32x4)                         | TypeError  | an integer
vector_smax(u8x4, u8x4)                          | TypeError  | use umax
vector_sum(f32)                                  | ValueError | a vector
vector_cmp("lt", f32x4, f32x4)                   | TypeError  | an integer
vector_sext(u8x4, I32)                           | TypeError  | use zext
vec_extract(f32x4, 4)                            | ValueError | has no lane 4
vec_insert(f32x4, i32, 0)                        | ValueError | must be f32
vec_pack([], F32)                                | ValueError | lane count is 0
vec_pack([f32, i32], F32)                        | ValueError | is i32, but must be f32
vec_concat(f32x4, i32x4)                         | ValueError | a vector of f32
global_load_vN(p, i32, F32, 5)                   | ValueError | 2, 3, 4 or 8
global_load_vN(p, i32, U8, 4)                    | ValueError | the element type is u8
global_load_vN(p, i32, F32, 4, align=6)          | ValueError | a power of two
global_load_vN(p, i32, F32, 4, align=4.0)        | TypeError  | an integer
global_load_vN(p, i32, F32, 4, temporal_hint=1)  | TypeError  | TemporalHint
global_store_vN(p, i32, f32x4, 2)                | ValueError | the lane count of vec<f32x4>
global_ptr_offset(p, i32)                        | TypeError  | must be i64
global_ptr_to_i64(lds)                           | TypeError  | ptr addrspace(3)
buffer_load_vN(rsrc, i32, i32, F32, 3)           | ValueError | 1, 2, 4, 8 or 16
buffer_load_vN(rsrc, i32, i32, FP4E2M1, 8)       | ValueError | packed data
buffer_load_vN(rsrc, i32, i32, I4, 8)            | ValueError | packed data
buffer_load_vN(rsrc, i32, i32, E8M0, 4)          | TypeError  | a vector of data
buffer_load_vN(rsrc, i32, i32, F32, 2.0)         | TypeError  | an integer
buffer_load(rsrc, i32, i32, I64)                 | ValueError | f16, bf16, f32 or i32
buffer_load_vN_f16(rsrc, i32, i32, 3)            | ValueError | 1, 2 or 4 words
buffer_store_vN(rsrc, i32, i32, f32)             | TypeError  | a vector
buffer_store_f16(rsrc, i32, i32, f16, cachepolicy=32) | ValueError | in 0..31
smem_alloc(I4, [8])                              | TypeError  | only packed
smem_load_vN(tile, i32, i32, dtype=F32)          | ValueError | lane count is 0
smem_load_vN(tile, dtype=F32, n=1)               | ValueError | one for each axis
smem_store_vN(tile, [i32, i32], u8x4, 4)         | ValueError | the element type is u8
smem_store_f16(tile, [i32, i32], f32)            | TypeError  | f16 data
smem_store_vN_f32(tile, [i32, i32], i32, 1)      | TypeError  | f32 lanes
global_load_lds(p, i32, i64, 8)                  | ValueError | 1, 2, 4, 12 or 16
global_atomic_add(p, i32, f16)                   | ValueError | i32 or f32
global_atomic_add(p, i32, f32, ordering="weak")  | ValueError | monotonic
global_flag_store(p, i32, i32)                   | ValueError | ptr<i32,global>
fence(scope="wave")                              | ValueError | workgroup, agent or system
sync(fence="agent")                              | ValueError | none, compiler or workgroup
wave_reduce(f32, "add")                          | ValueError | fmax or fadd
warp_shuffle_xor(f16, 1)                         | ValueError | i32 or f32 or f64
dpp_xor(i32, 1.0)                                | TypeError  | an integer
dpp_xor(i32, 16)                                 | ValueError | in 1..15
quad_perm(i32, [0, 1, 2, 4])                     | ValueError | four values
mov_dpp(i32)                                     | ValueError | row_shr or row_shl
mov_dpp(i32, row_shr=1, row_shl=1)               | ValueError | row_shr or row_shl
s_setprio(4)                                     | ValueError | in 0..3
optimization_barrier(f64)                        | ValueError | operand 'value' is f64
s_clause(65536)                                  | ValueError | in 0..65535
set_cluster_dims(4, 5)                           | ValueError | x * y * z is 20
cluster_id("w")                                  | ValueError | x, y or z
flat_prefetch(p)                                 | TypeError  | must be a flat pointer
tensor_load_to_lds(*[i32x4] * 5)                 | TypeError  | operand 'd1'
gpu_checked_value(loaded)                        | ValueError | at least one
gpu_checked_value(3, ge=0)                       | TypeError  | a Value
gpu_checked_value(b.add(i32, i32), ge=0)         | ValueError | known on the host
gpu_checked_value(b.add(loaded, i32), ge=0)      | ValueError | unchecked load
gpu_checked_value(loaded, gt=4, lt=8, multiple_of=4) | ValueError | the range is empty
scf_if(i32)                                      | TypeError  | must be i1
scf_for(i32, i64, i32)                           | TypeError  | the type of 'lower'
scf_for_iter(i32, i32, i32, [("r", rsrc)])       | ValueError | descriptor
scf_for_iter(i32, i32, i32, [("k0", f32)])       | ValueError | taken
scf_if_else(i1, [tile.type])                     | ValueError | a tile
scf_if_else(i1, [I4])                            | TypeError  | only packed
scf_yield(rsrc)                                  | ValueError | descriptor
unroll(0, 4, 0)                                  | ValueError | step
pop_region()                                     | ValueError | the kernel's body
param("p", I32)                                  | ValueError | twice
param("x", I4)                                   | TypeError  | only packed
param("x", I32, ge=0, gt=0)                      | ValueError | gt is given with ge
param("x", I32, eq=4, multiple_of=2)             | ValueError | given with eq
param("x", F32, ge=0)                            | ValueError | takes ge
param("x", I32, noalias=True)                    | ValueError | a pointer
param("x", I32, le=loaded)                       | ValueError | computed in the kernel
param("x", I32, le=p)                            | ValueError | an earlier integer parameter
param("x", I32, le=1.5)                          | ValueError | an earlier integer parameter
param("x", I32, le=b.const_f32(1.5))             | ValueError | an earlier integer parameter
param("x", I32, multiple_of=i32)                 | ValueError | a number or a constant
param("x", p.type, addr_space="lds")             | ValueError | global or constant
get_param("x")                                   | KeyError   | the kernel has i1, u8
"""


@pytest.mark.parametrize("row", REFUSED.strip().split("\n"), ids=lambda row: row.split("|")[0].strip())
def test_the_builder_refuses(names, row):
    call, error, words = map(str.strip, row.split("|"))
    with pytest.raises((TypeError, ValueError, KeyError)) as caught:
        eval(f"b.{call}", names)
    assert type(caught.value).__name__ == error, caught.value
    assert words in str(caught.value)
    assert is_refusal(caught.value)


def test_the_callers_line_is_a_note_and_not_in_the_message(b):
    with pytest.raises(TypeError) as caught:
        b.fadd(b.thread_id_x(), b.thread_id_x())
    assert caught.value.__notes__ == [f"at {__file__}:{caught.tb.tb_lineno}"]
    assert "test_builder" not in str(caught.value)


def test_python_cannot_branch_on_a_value(b):
    with pytest.raises(TypeError, match="use scf_if"):
        b.static_if(b.thread_id_x(), print)


def test_a_mistyped_select_is_left_to_the_verifier(names):
    n = SimpleNamespace(**names)
    assert n.b.select(n.i1, n.i32, n.f32).type is I32
    assert [diagnostic.op for diagnostic in verify(n.b.kernel)] == ["arith.select"]


def test_arms_must_yield_the_result_types(names):
    n = SimpleNamespace(**names)
    with pytest.raises(ValueError, match=r"region 'else' yields \(f32\), but must end by yielding \(i32\)"):  # noqa: SIM117
        with n.b.scf_if_else(n.i1, [I32]) as (then, otherwise):
            with then:
                n.b.scf_yield(n.i32)
            with otherwise:
                n.b.scf_yield(n.f32)


def test_only_a_loop_around_it_keeps_a_name_from_a_loop(b):
    bound = b.param("k0", I32)
    with b.scf_for(bound, bound, bound) as first, pytest.raises(ValueError, match="taken"):
        b.scf_for(bound, bound, bound)
    with b.scf_for(bound, bound, bound) as second:
        assert len({bound.name, first.name, second.name}) == 3


def test_numpy_numbers_serve_as_python_numbers(b):
    other = IRBuilder("k")
    for builder, number in ((b, int), (other, np.int64)):
        pointer = builder.param("p", PtrType(F16, "global"), align=number(8))
        loaded = builder.global_load_vN(pointer, builder.const_i32(number(3)), F16, number(4), align=number(2))
        builder.vec_extract(loaded, number(1))
    assert serialize(b.kernel) == serialize(other.kernel)


def test_types_are_values():
    assert VectorType(Type("f32"), 4) == VectorType(F32, 4) != VectorType(F32, 2)
    assert [repr(t) for t in (U8, VectorType(F32, 4), PtrType(I4, "lds"), SmemType(F16, [16, 32]))] == [
        "u8",
        "vec<f32x4>",
        "ptr<i4,lds>",
        "smem<f16, [16x32]>",
    ]
    with pytest.raises(AttributeError):
        F32.name = "f64"


def test_module_functions():
    assert ir.dtype_to_ir_type("half") is F16
    assert [ir.type_bits(t) for t in (VectorType(I4, 8), PtrType(F32, "lds"), PtrType(F32, "constant"))] == [32, 32, 64]
    assert [ir.vector_access_align(lanes, F16) for lanes in (4, 6)] == [8, 2]
    assert [ir.smem_vector_access_align(SmemType(F16, [4, width]), 8, F16) for width in (64, 68, 33)] == [16, 8, 2]
    assert (ir.hwreg(1, 24, 1), ir.encode_tdm_padding(64, 16), ir.cache_policy_from_name("nt")) == (1537, (3, 3), 3)
    assert (ir.is_pure_op_name("arith.add"), ir.is_pure_op_name("memref.global_load")) == (True, False)
    for function, argument, error in (
        (ir.dtype_to_ir_type, "iu8", ValueError),
        (ir.type_bits, SmemType(F16, [2]), TypeError),
        (ir.type_bytes, I4, ValueError),
    ):
        with pytest.raises(error):
            function(argument)


@pytest.mark.parametrize("call", ["add(other, own)", "s_setreg(1, other)", "scf_for(own, other, own)"])
def test_a_value_of_another_builder_is_not_taken_for_its_namesake(b, call):
    own, other = b.const_i32(9), IRBuilder("other").const_i32(7)
    assert own.name == other.name
    with pytest.raises(TypeError, match="%c1 is a value of another builder, but must be one of kernel k"):
        eval(f"b.{call}")
