"""Malformed text, what is not modelled, and launches that must not change anything."""

import _thread
import copy
import random
import signal
import threading

import numpy as np
import pytest

from rocke import F32, I32, IRBuilder, PtrType
from rocke.core.lower_llvm import lower_kernel_to_llvm
from rocke.instances import BUFFER_COPY, GEMM, ROW_REDUCE
from rocke.requirements import requirement_of
from rocke.runtime import KernelFault, Unsupported, open_device
from rocke.runtime.emulator.llvm.syntax import MalformedText
from rocke.runtime.emulator.llvm.syntax.tokens import TOKEN
from rocke.toolchain import CompileError
from tests.runtime.emulator.support import BOTH_LOWERINGS, CLANG, EMULATOR, emulator, hip, llvm, start, zeros

pytestmark = EMULATOR


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%x = ad i32 1, 2", "'ad' is not an instruction"),
        ("%x = add i32 1", "expected ','"),
        ("%x = add i32 1,", "expected a value of type i32"),
        ("%x = add i32 %nothing, 1", "%nothing is not defined"),
        ("%x = add i64 %tid, 1", "used as i64, but is i32"),
        ("%x = fadd i32 1, 1", "expected floats"),
        ("%tid = add i32 1, 1", "%tid is defined twice"),
        ("%x = bitcast i32 1 to i64", "differ in size"),
        ("%x = load i32, ptr null, align 3", "power of two"),
        ("br label %nowhere", "there is no block %nowhere"),
        ("call void @nothing()", "@nothing is not defined"),
        (
            "%x = call i32 @llvm.amdgcn.ds.bpermute(i32 1)",
            r"does not fit llvm.amdgcn.ds.bpermute, which is i32 \(i32, i32\)",
        ),
        ("%x = call i32 @llvm.amdgcn.wmma.f32.16x16x16.f16()", "gfx942 has no llvm.amdgcn.wmma"),
        ("%x = alloca " + "[1 x " * 1000, "nested more than 64 deep"),
    ],
)
def test_malformed_text_gets_its_line(text, message):
    with pytest.raises(ValueError, match=f"line 3 of the LLVM text: .*{message}") as caught:
        llvm(text)
    assert text[:50] in str(caught.value)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("call void @llvm.amdgcn.s.cluster.barrier()", "llvm.amdgcn.s.cluster.barrier"),
        ("call void @llvm.amdgcn.s.barrier.signal(i32 3)", "named"),
        ('call void asm sideeffect "s_endpgm", ""()', "s_endpgm"),
        ('%x = call i32 asm "", "=v"()', "not tied"),
        ("call void @k(ptr addrspace(1) %out)", "recursion"),
        ("%x = udiv i128 1, 2", "udiv of i128"),
        ("%x = va_arg ptr null, i32", "va_arg"),
        ("%x = load [100000000 x i32], ptr null", "as large as"),
        ("%x = alloca [100000000 x i32], addrspace(5)\nstore i8 0, ptr addrspace(5) %x", "private memory"),
        ("call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)", "s.setreg"),
    ],
)
def test_what_is_not_modelled_is_named_and_is_a_skip_for_the_emulator(text, name):
    with pytest.raises(Unsupported, match=f"{name}.*<llvm>:3") as caught:
        llvm(text)
    assert requirement_of(str(caught.value)) == "emulator"


def test_empty_assembly_and_hints_change_nothing():
    out = zeros(1)
    llvm("""%x = call i32 asm "", "=v,0"(i32 7)
        call void asm sideeffect "s_delay_alu 1", "~{memory}"()
        call void @llvm.amdgcn.sched.barrier(i32 0)
        store i32 %x, ptr addrspace(1) %out""")(out, grid=1, block=1)
    assert out[0] == 7


def texts():
    kernels = [(family.cases[0].kernel, family.cases[0].arch) for family in (BUFFER_COPY, ROW_REDUCE, GEMM)]
    return [(lower_kernel_to_llvm(kernel, arch=arch), arch) for kernel, arch in kernels]


def mutate(text, choose):
    tokens = list(TOKEN.finditer(text))
    token = choose.choice(tokens)
    alike = [
        other[0] for other in tokens if other[0][0] == token[0][0] or other[0][0].isdigit() == token[0][0].isdigit()
    ]
    odd = [
        "",
        "-1",
        "0",
        "4294967296",
        "i1",
        "i64",
        "i999",
        "void",
        "ptr",
        '"',
        "\n",
        "\0",
        "é",
        "poison",
        "<2 x i8>",
        "{}",
    ]
    new = choose.choice(choose.choice([odd, alike, [token[0] + " " + choose.choice(tokens)[0]]]))
    return text[: token.start()] + new + text[token.end() :] * (choose.random() > 0.02)


def load_and_launch(text, arch):
    """Raises only what is no answer to bad text."""
    device = emulator(arch)
    device.step_limit = 10_000
    try:
        run = device.load_llvm(text)
    except (MalformedText, Unsupported):
        return "refused"
    except ValueError as error:
        assert "kernel" in str(error) or "the text" in str(error)
        return "refused"
    arguments = {"pointer": zeros(512), "integer": 1, "float": 1.0}
    try:
        run(
            *(copy.copy(arguments.get(each.kind, bytes(each.size))) for each in run.signature.parameters),
            grid=2,
            block=64,
        )
    except (KernelFault, Unsupported):
        return "faulted"
    except ValueError as error:
        assert "cannot launch" in str(error)
    return "ran"


def test_mutated_text_is_refused_or_runs_and_never_crashes():
    choose = random.Random(0)
    outcomes = {load_and_launch(mutate(text, choose), arch) for text, arch in texts() for _ in range(250)}
    assert outcomes == {"refused", "faulted", "ran"}


def test_text_as_windows_saves_it():
    text = "\ufeffdefine amdgpu_kernel void @k(ptr %p) {\r\n  store i32 1, ptr %p ; é\r\n  ret void\r\n}"
    with pytest.raises(
        KernelFault, match=r"<llvm>:2: store.*\n      store i32 1, ptr %p ; é\n\nNone was passed for 'p'"
    ):
        emulator().load_llvm(text)(None, grid=1, block=1)


@CLANG
def test_a_name_picks_among_kernels():
    source = "#define K __attribute__((global)) void\nK one(int* x) { *x = 1; }\nK two(int* x) { *x = 2; }"
    x = zeros(1)
    emulator().load_hip(source, name="two")(x, grid=1, block=1)
    assert x[0] == 2
    for name in (None, "three"):
        with pytest.raises(ValueError, match="name= takes one of: one, two"):
            emulator().load_hip(source, name=name)
    with pytest.raises(CompileError, match=r"kernel\.hip:\d+.*undeclared identifier 'y'"):
        hip("__global__ void k(int* x) { *x = y; }")


@BOTH_LOWERINGS
def test_a_store_into_a_read_only_array_is_refused_before_anything_changes(via):
    b, tid, first, second = start("first", "second")
    for pointer in (first, second):
        b.global_store(pointer, tid, b.const_i32(1), align=4)
    writable, frozen = zeros(64), np.frombuffer(bytes(256), np.int32)
    with pytest.raises(ValueError, match="parameter 'second' got a read-only array"):
        emulator().load(b.kernel, via=via)(writable, frozen, grid=1, block=64)
    assert not writable.any()


def test_a_store_whose_target_is_known_only_at_run_time_is_stopped_there():
    body = "%p = select i1 %which, ptr %x, ptr %y\nstore i32 1, ptr %p"
    run, x, y = llvm(body, "ptr %x, ptr readonly %y, i1 %which"), zeros(1), zeros(1)
    run(x, y, True, grid=1, block=1)
    with pytest.raises(ValueError, match="parameter 'y' is declared readonly"):
        run(x, y, False, grid=1, block=1)
    assert (x[0], y[0]) == (1, 0)


@BOTH_LOWERINGS
def test_a_launch_is_held_to_what_the_builder_declared(via):
    b = IRBuilder("k")
    b.param("x", PtrType(F32, "global"), noalias=True, align=16)
    b.param("y", PtrType(F32, "global"))
    b.param("n", I32, le=8)
    run, x, y = emulator().load(b.kernel, via=via), zeros(8, np.float32), zeros(8, np.float32)
    run(x, y, 8, grid=1, block=256)
    for arguments, block, message in [
        ((x, x, 8), 64, "'x' is declared noalias"),
        ((x, y, 9), 64, "'n' is declared at most 8"),
        ((x[1:], y, 8), 64, "'x' is declared aligned to 16"),
        ((x, zeros(8), 8), 64, "'y' points to f32"),
        ((x, y, 8), 512, "max_workgroup_size is 256"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            run(*arguments, grid=1, block=block)


@CLANG
def test_restrict_inputs_may_be_one_array_but_an_output_may_not():
    run = hip("__global__ void k(int* __restrict__ c, int* __restrict__ a, int* __restrict__ b) { *c = *a * *b; }")
    x, y = np.int32([3]), zeros(1)
    run(y, x, x, grid=1, block=1)
    assert y[0] == 9
    with pytest.raises(ValueError, match="'c' and 'a' share memory"):
        run(y, y, x, grid=1, block=1)


ENDLESS = "br label %loop\nloop: br label %loop\nend:"


def test_the_step_limit_can_be_set_from_the_environment(monkeypatch):
    monkeypatch.setenv("ROCKE_STEP_LIMIT", "5000")
    with pytest.raises(KernelFault, match="no wave has ended in 5,000 steps"):
        llvm(ENDLESS)(None, grid=1000, block=256)
    llvm("%x = add i32 1, 1")(None, grid=100_000, block=64)
    monkeypatch.setenv("ROCKE_STEP_LIMIT", "lots")
    with pytest.raises(ValueError, match="ROCKE_STEP_LIMIT"):
        emulator()


def test_ctrl_c_stops_a_launch(request):
    # A shell starts background jobs with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    run = llvm(ENDLESS)
    run.device.step_limit = 10**10
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        run(None, grid=1, block=64)


def test_an_unknown_target_or_kind_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"unknown target 'gfx9'.*gfx942"):
        open_device("gfx9", kind="emulator")
    with pytest.raises(ValueError, match="auto, gpu, emulator"):
        open_device("gfx942", kind="cpu")
