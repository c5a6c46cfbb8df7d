"""Divergence and reconvergence."""

import random

import numpy as np
import pytest

from rocke.runtime import Unsupported
from tests.runtime.emulator.support import CLANG, EMULATOR, hip, llvm, per_lane, zeros

pytestmark = EMULATOR
IDS = np.arange(64, dtype=np.int32)


def test_a_wave_is_whole_again_after_a_loop_whose_exit_is_printed_first():
    body = """br label %loop
        exit:
          %r = call i64 @llvm.amdgcn.ballot.i64(i1 true)
          br label %after
        loop:
          %i = phi i32 [0, %body], [%next, %loop]
          %next = add i32 %i, 1
          %more = icmp slt i32 %next, %a
          br i1 %more, label %loop, label %exit
        after:"""
    assert (per_lane(body, "i64", np.int64, ("i32", IDS % 4)) == -1).all()


@CLANG
def test_lanes_of_different_iterations_never_meet():
    run = hip("""__global__ void k(unsigned long* out) {
        for (int i = 0; i < 2; ++i) {
          if (TID % 2 != i) continue;
          out[TID] = __builtin_amdgcn_ballot_w64(true);
        }
    }""")
    out = zeros(64, np.uint64)
    run(out, grid=1, block=64)
    assert out.tolist() == [0x5555_5555_5555_5555, 0xAAAA_AAAA_AAAA_AAAA] * 32


def test_phis_change_at_once_and_each_lane_keeps_the_values_that_it_left_with():
    body = """br label %loop
        loop:
          %i = phi i32 [0, %body], [%next, %loop]
          %x = phi i32 [1, %body], [%y, %loop]
          %y = phi i32 [2, %body], [%x, %loop]
          %next = add i32 %i, 1
          %tens = mul i32 %i, 10
          %more = icmp slt i32 %i, %a
          br i1 %more, label %loop, label %exit
        exit:
          %r = add i32 %tens, %x"""
    assert (per_lane(body, "i32", np.int32, ("i32", IDS)) == 10 * IDS + 1 + IDS % 2).all()


def test_a_loop_with_two_entries_is_refused():
    body = """%odd = trunc i32 %tid to i1
        br i1 %odd, label %left, label %right
        left: br label %right
        right: br i1 %odd, label %left, label %end
        end:"""
    with pytest.raises(Unsupported, match="irreducible"):
        llvm(body)


def test_ids_in_three_dimensions():
    steps = [(f"workitem.id.{axis}", size) for axis, size in zip("zyx", (3, 5, 7), strict=True)]
    steps = [(f"workgroup.id.{axis}", size) for axis, size in zip("zyx", (2, 4, 3), strict=True)] + steps
    body = "%n0 = add i32 0, 0\n" + "".join(
        f"%id{n} = call i32 @llvm.amdgcn.{name}()\n%m{n} = mul i32 %n{n}, {size}\n%n{n + 1} = add i32 %m{n}, %id{n}\n"
        for n, (name, size) in enumerate(steps)
    )
    out = zeros(24 * 105)
    run = llvm(body + "%at = getelementptr i32, ptr addrspace(1) %out, i32 %n6\nstore i32 %n6, ptr addrspace(1) %at")
    run(out, grid=(3, 4, 2), block=(7, 5, 3))
    assert (out == np.arange(out.size)).all()


def random_statements(choose, depth, in_loop):
    """The same statements in C and in Python."""
    c, python = [], []
    for _ in range(choose.randint(1, 3)):
        target, one, other = (choose.choice("abc") for _ in range(3))
        test = f"({one} + t * {choose.randint(1, 5)}) % {choose.randint(2, 5)} == 0"
        kind = choose.choice(["assign", "assign", "leave", *["if", "loop"] * (depth < 3)])
        if kind == "assign":
            text = f"{target} = ({one} * 3 + {other} + {choose.randint(0, 9)}) % 1009"
            c, python = [*c, f"{text};"], [*python, text]
        elif kind == "leave":
            text = choose.choice(["break", "continue"] * 2 * in_loop + [f"return {one}"])
            c, python = [*c, f"if ({test}) {text};"], [*python, f"if {test}: {text}"]
        else:
            i, bound = f"i{depth}", f"(t + {choose.randint(0, 3)}) % 4"
            heads = [(f"for (int {i} = 0; {i} < {bound}; ++{i})", f"for {i} in range({bound})")]
            for c_head, python_head in heads if kind == "loop" else [(f"if ({test})", f"if {test}"), ("else", "else")]:
                inner_c, inner_python = random_statements(choose, depth + 1, in_loop or kind == "loop")
                c += [f"{c_head} {{", *inner_c, "}"]
                python += [f"{python_head}:", *(f" {line}" for line in inner_python)]
    return c, python


@CLANG
@pytest.mark.parametrize("optimised", [False, True])
def test_random_divergent_programs_agree_with_python(optimised, count=40):
    source, expected = "", []
    for seed in range(count):
        c, python = random_statements(random.Random(seed), 0, False)
        source += f"__device__ int f{seed}(int t) {{ int a = t, b = 1, c = 2; {' '.join(c)} return a + b + c; }}\n"
        scope = {}
        exec("\n ".join(["def f(t):", "a, b, c = t, 1, 2", *python, "return a + b + c"]), scope)
        expected.append([scope["f"](t) for t in range(100)])
    calls = "".join(f"out[{100 * seed} + TID] = f{seed}(TID);" for seed in range(count))
    source += f"__global__ void k(int* out) {{ {calls} }}"
    out = zeros((count, 100))
    hip(source, optimised=optimised)(out, grid=1, block=100)
    assert out.tolist() == expected
