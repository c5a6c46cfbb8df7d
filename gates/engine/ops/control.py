"""Loops, branches and checks, with trip counts and conditions that differ from lane to lane."""

import numpy as np

from rocke import F32, I64, Region

from .sample import Sample


def fibonacci(b, steps, unroll=False):
    """The carried values trade places, so they must be assigned all at once."""
    one = b.const_i32(1)
    loop = b.scf_for_iter(b.const_i32(0), steps, one, [("previous", b.const_i32(0)), ("current", one)], unroll=unroll)
    with loop as (_, (previous, current)):
        b.scf_yield(current, b.add(previous, current))
    return loop.results[0]


FIBONACCI = np.rint(((1 + 5**0.5) / 2) ** np.arange(32) / 5**0.5).astype(np.int32)


def triangle(b, count, unroll):
    """An inner loop whose bound is the outer one's variable, with a branch in it."""
    zero, one = b.const_i64(0), b.const_i64(1)
    outer = b.scf_for_iter(b.const_i64(-2), count, b.const_i64(3), [("total", zero)], "i", unroll)
    with outer as (i, (total,)):
        inner = b.scf_for_iter(zero, i, one, [("partial", total)], "j", unroll)
        with inner as (j, (partial,)):
            branch = b.scf_if_else(b.cmp_eq(b.land(j, one), zero), [I64])
            with branch as (even, odd):
                with even:
                    b.scf_yield(b.add(partial, j))
                with odd:
                    b.scf_yield(partial)
            b.scf_yield(*branch.results)
        b.scf_yield(*inner.results)
    return outer.results[0]


def triangle_sum(count):
    return sum(j for i in range(-2, count, 3) for j in range(0, i, 2))


def fill(b, pointer, count, tid):
    with b.scf_for(b.const_i32(0), count, b.const_i32(2)) as i, b.scf_if(b.cmp_lt(i, b.const_i32(16))):
        b.store(i, pointer, b.add(b.mul(tid, b.const_i32(16)), i))


def filled(array, count, tid):
    for thread in tid:
        for i in range(0, min(count[thread], 16), 2):
            array[16 * thread + i] = i


def either(b, cond, x, y):
    branch = b.scf_if_else(cond, [F32, x.type])
    with branch as (then, otherwise):
        with then:
            b.scf_yield(b.const_f32(1), x)
        with otherwise:
            b.scf_yield(b.const_f32(-1), y)
    return branch.results


def in_python(b, x):
    values = [x]
    b.static_for(1, 4, body=lambda i: values.append(b.add(values[-1], b.const_i32(i))))
    b.static_if(False, lambda: values.clear(), lambda: values.append(b.mul(values[-1], b.const_i32(len(b.unroll(3))))))
    b.push_region(Region("aside"))
    b.trap()
    b.pop_region()
    assert b.get_param("as_i8").param is b.kernel.params[0]
    return values[-1]


def leave_early(b, pointer, tid):
    with b.scf_if(b.cmp_ge(tid, b.const_i32(40))):
        b.ret()
    with b.scf_if(b.cmp_lt(tid, b.const_i32(0))):
        b.trap()
    b.store(tid, pointer, tid)


def first_forty(array, tid):
    array[:40] = tid[:40]


SAMPLES = [
    Sample("scf_for_iter", "i32:shift", fibonacci, lambda steps: FIBONACCI[steps]),
    Sample("unrolled", "", lambda b: fibonacci(b, b.const_i32(9), unroll=True), lambda: np.int32(34)),
    Sample("unrolled, no trips", "", lambda b: fibonacci(b, b.const_i32(-4), unroll=True), lambda: np.int32(0)),
    Sample("nested", "i64:shift", lambda b, count: triangle(b, count, False), np.vectorize(triangle_sum, [np.int64])),
    Sample("nested, unrolled", "", lambda b: triangle(b, b.const_i64(9), True), lambda: np.int64(triangle_sum(9))),
    Sample("scf_for, scf_if", "*i32 i32:shift tid", fill, filled),
    Sample(
        "scf_if_else",
        "i1 f16x4 f16x4",
        either,
        lambda cond, x, y: [np.where(cond, 1, -1).astype(np.float32), np.where(cond[:, None], x, y)],
    ),
    Sample("static_for, static_if", "i32:small", in_python, lambda x: (x + 6) * 3),
    Sample("ret, trap", "*i32 tid", leave_early, first_forty, alone=True),
    Sample(
        "gpu_checked_value", "i32:shift", lambda b, x: b.gpu_checked_value(x, gt=-1, le=31, multiple_of=1), lambda x: x
    ),
]
