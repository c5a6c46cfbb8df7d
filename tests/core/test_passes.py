import itertools

import numpy as np
import pytest

from pytest_rocke.checks.fuzz.launching import edges
from rocke import instances
from rocke.core import (
    BF16,
    F16,
    F32,
    F64,
    I1,
    I8,
    I16,
    I32,
    I64,
    U8,
    IRBuilder,
    PassStats,
    PtrType,
    constant_int,
    eliminate_dead_pure_ops,
    optimize_kernel,
    parse,
    serialize,
    verify,
)
from rocke.family import Family
from rocke.runtime import open_device
from rocke.runtime.launch import FLOATS


def names(region):
    return [op.name for op in region.walk()]


def folded(method, t, *numbers, extra=()):
    """The constant that the op becomes, or None."""
    b = IRBuilder("k")
    result = getattr(b, method)(*(b._constant(t, number) for number in numbers), *extra)
    stored = b.zext(result, I8) if result.type is I1 else result
    b.global_store(b.param("out", PtrType(I32, "global")), b.thread_id_x(), stored)
    optimize_kernel(b.kernel)
    assert not verify(b.kernel)
    source = b.kernel.body.ops[-1].operands[2].op
    return source.attrs["value"] if source.name == "arith.constant" else None


NUMPY = {I8: np.int8, U8: np.uint8, I16: np.int16, I32: np.int32, I64: np.int64}
TOTAL = {"land": np.bitwise_and, "lor": np.bitwise_or, "xor": np.bitwise_xor, "cmp_lt": np.less, "cmp_eq": np.equal}


@pytest.mark.parametrize("t", NUMPY, ids=str)
def test_integers_fold_as_numpy_computes_and_undefined_results_stay(t):
    limits = np.iinfo(NUMPY[t])
    least = -(1 << limits.bits - 1)
    numbers = np.array([0, 1, -1, -7, 7, least, -least - 1]).astype(NUMPY[t])
    for a, b in itertools.product(numbers, repeat=2):
        x, y = int(a), int(b)
        expected = {method: function(a, b) for method, function in TOTAL.items()}
        expected["umax" if t is U8 else "smax"] = max(a, b)
        for method, exact in {"add": x + y, "sub": x - y, "mul": x * y}.items():
            expected[method] = exact % 256 if t is U8 else exact if limits.min <= exact <= limits.max else None
        divides, shifts = y and (x, y) != (limits.min, -1), 0 <= y < limits.bits
        expected["mod"] = np.fmod(a, b) if divides else None
        expected["div"] = (a - np.fmod(a, b)) // b if divides else None
        expected["shl"] = a << b if shifts else None
        expected["lshr"] = (
            (a.view(f"uint{limits.bits}") >> b.view(f"uint{limits.bits}")).view(a.dtype) if shifts else None
        )
        assert {method: folded(method, t, x, y) for method in expected} == expected, (x, y)


@pytest.mark.parametrize("t", [F16, BF16, F32, F64], ids=str)
def test_floats_fold_to_numpys_bits_and_never_to_a_nan(t):
    numbers = np.array(edges(t)[::3]).astype(FLOATS[t.name])
    functions = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}
    for (method, function), a, b in itertools.product(functions.items(), numbers, numbers):
        with np.errstate(all="ignore"):
            result = float(function(a, b))
        expected = None if np.isnan(result) or (method == "fdiv" and not b) else result
        assert repr(folded(method, t, float(a), float(b))) == repr(expected), (method, a, b)


@pytest.mark.parametrize(
    ("method", "t", "numbers", "extra", "expected"),
    [
        ("add_nuw", I32, (0x7FFFFFFF, 1), (), -(1 << 31)),
        ("add_nuw", I32, (-1, 1), (), None),
        ("add", I32, (0xFFFFFFFF, 1), (), 0),
        ("cmp_ult", I32, (1, -1), (), 1),
        ("umul_hi_i32", I32, (-1, -1), (), -2),
        ("sext", I1, (1,), (I32,), -1),
        ("zext", I8, (-1,), (I32,), 255),
        ("trunc", I32, (384,), (I8,), -128),
        ("lnot", I1, (1,), (), 0),
        ("sitofp_f32", I32, (16777217,), (), 16777216.0),
    ],
)
def test_signs_and_widths(method, t, numbers, extra, expected):
    assert folded(method, t, *numbers, extra=extra) == expected


def test_constant_int():
    b = IRBuilder("k")
    values = b.const_i32(0xFFFFFFFF), b.const_i64(7), b.const_f32(1.0), b.thread_id_x(), b.param("n", I32)
    assert list(map(constant_int, values)) == [-1, 7, None, None, None]


def test_what_one_arm_computes_is_not_reused_in_the_other_or_after():
    b = IRBuilder("k")
    out, i = b.param("out", PtrType(I32, "global")), b.thread_id_x()
    with b.scf_if_else(b.param("flag", I1)) as arms:
        for arm in arms:
            with arm:
                b.global_store(out, b.thread_id_x(), b.mul(i, i))
    b.global_store(out, i, b.mul(i, i))
    kernel = parse(serialize(b.kernel))
    assert optimize_kernel(kernel) == PassStats(common_subexpressions=2)
    assert names(kernel.body).count("arith.mul") == 3 and not verify(kernel)


def test_loads_cross_lane_ops_and_signed_zeros_are_kept_apart():
    b = IRBuilder("k")
    out, i = b.param("out", PtrType(F32, "global")), b.thread_id_x()
    for zero in (0.0, -0.0):
        b.global_load_f32(out, i)
        b.readfirstlane(i)
        b.global_store(out, i, b.const_f32(zero))
    assert optimize_kernel(b.kernel) == PassStats()


def test_a_dead_chain_goes_in_one_call_even_from_inside_a_loop():
    b = IRBuilder("k")
    n = b.param("n", I32)
    outer = b.add(n, n)
    with b.scf_for(n, n, n) as i:
        b.mul(b.add(outer, i), i)
    assert eliminate_dead_pure_ops(b.kernel.body) == 3
    assert names(b.kernel.body) == ["scf.for"]


@pytest.mark.rocke(needs=["emulator"])
@pytest.mark.parametrize(
    "family", [each for each in vars(instances).values() if isinstance(each, Family)], ids=lambda family: family.name
)
def test_optimised_families_still_compute_the_right_numbers(family):
    case = family.cases[0]
    kernel = family.build(case.arch, **case.config)
    before = len(names(kernel.body))
    stats = optimize_kernel(kernel)
    assert len(names(kernel.body)) <= before - stats.common_subexpressions - stats.dead_ops_removed
    flavor = "llvm23" if case.refusal("llvm22") else None
    family.check(open_device(case.arch, "emulator").load(kernel, flavor=flavor), case.arch, **case.config)
