"""Hints to the scheduler, direct control of the wave, and raw assembly."""

from ..targets import Feature, targets_with
from .common import FROM_GFX12, POINTER, UNSIGNED_16, exists_on, gfx1250_only, since, space_check
from .intrinsics import Argument, both, intrinsic
from .schema import VALUE, Attribute, Row, choice, flag, misfit, op, types, unless

_COUNT = choice(range(1 << 31))
_WRONG_CONSTRAINTS = misfit(VALUE, "the list of constraints", "{@constraint_counts}", "one for each result and operand")

SCALAR_SPACES = ("global", "constant", "shared", "private")
# A pointer in its own address space, which HIP hides, and on which the scalar prefetches are overloaded.
ANY_POINTER = Argument("{ptr.type}", "{ptr}", "const void*", "{ptr}")


def _exec_mask(opcode: int, method: str, operand: str, instruction: str) -> Row:
    """Raw assembly on the 64-bit EXEC register. `$0` is the result, if there is one."""
    signature = f"{method}({operand}: i64)"
    source = instruction.replace("$", "%")
    hip_inputs = f'"s"({{{operand}}}) : "scc"'
    llvm_inputs = f's,~{{{{scc}}"(i64 {{{operand}}})'
    if "$0" in instruction and "$1" in instruction:
        signature += " -> i64"
        llvm = f'call i64 asm sideeffect "{instruction}", "=s,{llvm_inputs}'
        hip = f'long long {{result}}\nasm volatile("{source}" : "=s"({{result}}) : {hip_inputs})'
    else:
        llvm = f'call void asm sideeffect "{instruction}", "{llvm_inputs}'
        hip = f'asm volatile("{source}" :  : {hip_inputs})'
    exists = [exists_on("64-bit EXEC mask", targets_with(Feature.EXEC_64))]
    return op(opcode, f"tile.{method}", signature, exists=exists, llvm=llvm, hip=hip)


ROWS = [
    op(
        720,
        "tile.iglp_opt",
        "iglp_opt()",
        attrs={"level": choice(range(4), 0)},
        **both(intrinsic("iglp.opt", "i32 {level}")),
    ),
    op(
        721,
        "tile.sched_barrier",
        "sched_barrier()",
        attrs={"mask": _COUNT},
        **both(intrinsic("sched.barrier", "i32 {mask}")),
    ),
    op(
        722,
        "tile.sched_group_barrier",
        "sched_group_barrier()",
        attrs=dict.fromkeys(("mask", "count", "group"), _COUNT),
        **both(intrinsic("sched.group.barrier", "i32 {mask}", "i32 {count}", "i32 {group}")),
    ),
    op(
        723,
        "tile.s_setprio",
        "s_setprio()",
        attrs={"level": choice(range(4))},
        **both(intrinsic("s.setprio", "i16 {level}")),
    ),
    op(
        724,
        "tile.s_wait_event",
        "s_wait_event()",
        attrs={"imm": UNSIGNED_16},
        refuses=[since("llvm23")],
        exists=[exists_on("s.wait.event", targets_with(Feature.WAIT_EVENT))],
        **both(intrinsic("s.wait.event", "i16 {imm}", builtin=False)),
    ),
    op(
        725,
        "tile.s_alloc_vgpr",
        "s_alloc_vgpr() -> i32",
        attrs={"count": choice(range(1, 1 << 31))},
        refuses=[since("llvm23")],
        exists=[exists_on("s.alloc.vgpr", FROM_GFX12)],
        hint="granted",
        **both(intrinsic("s.alloc.vgpr", "i32 {count}", returns="i1", builtin=False, then="zext")),
    ),
    op(
        726,
        "tile.s_prefetch_inst",
        "s_prefetch_inst(ptr: P, length: i32)",
        P=POINTER,
        refuses=[*space_check("ptr", *SCALAR_SPACES), since("llvm23")],
        exists=[exists_on("s.prefetch.inst", FROM_GFX12)],
        llvm=intrinsic("s.prefetch.inst.{ptr.mangled}", ANY_POINTER, "length").llvm,
        hip=intrinsic("s.prefetch.inst.p0", ANY_POINTER, "length", builtin=False).hip,
    ),
    _exec_mask(730, "exec_and_saveexec", "load_mask", "s_and_saveexec_b64 $0, $1"),
    _exec_mask(731, "exec_xor", "saved_exec", "s_xor_b64 $0, exec, $1"),
    _exec_mask(732, "exec_or_saveexec", "compl", "s_or_saveexec_b64 $0, $1"),
    _exec_mask(733, "exec_or", "saved_exec", "s_or_b64 exec, exec, $0"),
    op(
        740,
        "tile.inline_asm",
        "inline_asm(*operands: T) -> *",
        T=types("anything but a tile", "pass smem_addr_of(tile)", shape=("scalar", "vector", "pointer", "descriptor")),
        attrs={
            "template": Attribute("str"),
            "constraints": Attribute("str"),
            "sideeffect": flag(True),
            "convergent": flag(),
            "required_arch": choice(["gfx1250"], "gfx1250"),
            "minimum_llvm_flavor": choice(["llvm23"], "llvm23"),
        },
        checks=[unless("constraints_fit", _WRONG_CONSTRAINTS)],
        refuses=gfx1250_only(required_arch__given=True),
        hint="asm",
        llvm="{@inline_asm}",
        hip="{@inline_asm}",
    ),
]
