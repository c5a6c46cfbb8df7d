"""Atomics, fences, flags, and checks that run on the device."""

from collections.abc import Callable, Sequence
from typing import Any

from .buffers import PLACE
from .common import (
    CACHE_POLICY,
    DESCRIPTOR,
    INDEX,
    POINTER,
    RESERVED_POLICY,
    TILE,
    describing,
    descriptor_check,
    one_of,
)
from .global_memory import GLOBAL_ONLY, element_address
from .intrinsics import Lowerings, both, intrinsic
from .lds import ADDRESS, RANK, RANK_CHECK
from .schema import TYPE, VALUE, Row, choice, derived, op, types

CHECK_WORD = "rocke_gpu_check_failed_"  # followed by the kernel's name

_ORDERINGS = {
    "monotonic": "RELAXED",
    "acquire": "ACQUIRE",
    "release": "RELEASE",
    "acq_rel": "ACQ_REL",
    "seq_cst": "SEQ_CST",
}
_SCOPES = {"workgroup": "WRKGRP", "agent": "DEVICE", "system": "SYSTEM"}
# Without these promises the compiler turns a float add into a loop of compare-and-swap.
_NATIVE_FADD = ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}"
_ANY_ORDERING = {"ordering": choice(tuple(_ORDERINGS), "monotonic")}
_SCOPE = {"scope": choice(tuple(_SCOPES), "agent")}
_NUMBER = one_of("i32", "f32").raising(VALUE)


def _order(scope: str, ordering: str) -> Lowerings:
    """How each language ends an atomic access."""
    syncscope = "" if scope == "system" else f'syncscope("{scope}") '
    return Lowerings(syncscope + ordering, f"__ATOMIC_{_ORDERINGS[ordering]}, __MEMORY_SCOPE_{_SCOPES[scope]}")


def _global_add(ordering: str, name: str, keep: str = "") -> Lowerings:
    """`keep` names the old value, where it is not the op's result."""
    order = _order("system", ordering)
    operation, hints = ("fadd", _NATIVE_FADD) if name == "f32" else ("add", "")
    return Lowerings(
        element_address("value")
        + f"{keep}atomicrmw {operation} {{ptr.type}} {{%at}}, {{value.type}} {{value}} {order.llvm}, align 4{hints}",
        f"__scoped_atomic_fetch_add(({{value.type}}*){{ptr}} + {{idx}}, {{value}}, {order.hip})",
    )


def _lds_add(ordering: str, name: str) -> Lowerings:
    order = _order("workgroup", ordering)
    operation = "fadd" if name == "f32" else "add"
    return Lowerings(
        f"{ADDRESS}atomicrmw {operation} ptr addrspace(3) {{%at}}, {{value.type}} {{value}} {order.llvm}, align 4",
        f"__scoped_atomic_fetch_add(({{value.type}}*)({{@tile_address}}), {{value}}, {order.hip})",
    )


def _by_ordering_and_type(add: Callable[[str, str], Lowerings]) -> dict[str, Any]:
    return both(
        *(add(ordering, name).when(ordering=ordering, value=name) for ordering in _ORDERINGS for name in ("i32", "f32"))
    )


def _pair_add(opcode: int, elem: str, scope: str) -> Row:
    """`idx` counts single elements. clang has builtins for this on few targets, so HIP always loops."""

    def forms(ordering: str) -> Lowerings:
        order, relaxed = _order(scope, ordering), _order(scope, "monotonic")
        return Lowerings(
            element_address("value.elem")
            + f"atomicrmw fadd {{ptr.type}} {{%at}}, {{value.type}} {{value}} {order.llvm}, align 4{_NATIVE_FADD}",
            f"""unsigned* {{%at}} = (unsigned*)(({{value.elem.type}}*){{ptr}} + {{idx}})
                unsigned {{%seen}} = __scoped_atomic_load_n({{%at}}, {relaxed.hip})
                while (!__scoped_atomic_compare_exchange_n({{%at}}, &{{%seen}}, \
__builtin_bit_cast(unsigned, __builtin_bit_cast({{value.type}}, {{%seen}}) + {{value}}), false, \
__ATOMIC_{_ORDERINGS[ordering]}, {relaxed.hip})) {{}}
                __builtin_bit_cast({{value.type}}, {{%seen}})""",
        )

    return op(
        opcode,
        f"memref.global_atomic_add_pk_{elem}",
        f"global_atomic_add_pk_{elem}(ptr: P, idx: I, value: vec<{elem}x2>) -> vec<{elem}x2>",
        P=POINTER.raising(TYPE),
        I=INDEX.raising(TYPE),
        error=VALUE,
        hint="old",
        refuses=GLOBAL_ONLY,
        attrs=describing("value") | _ANY_ORDERING,
        **both(*(forms(ordering).when(ordering=ordering) for ordering in _ORDERINGS)),
    )


def _scoped(forms: Callable[[str, str], Lowerings], orderings: Sequence[str]) -> dict[str, Any]:
    return both(
        *(forms(scope, ordering).when(scope=scope, ordering=ordering) for scope in _SCOPES for ordering in orderings)
    )


def _fence(scope: str, ordering: str) -> Lowerings:
    hip = f'__builtin_amdgcn_fence(__ATOMIC_{_ORDERINGS[ordering]}, "{"" if scope == "system" else scope}")'
    return Lowerings(f"fence {_order(scope, ordering).llvm}", hip)


def _flag_store(scope: str, ordering: str) -> Lowerings:
    order = _order(scope, ordering)
    return Lowerings(
        element_address("value") + f"store atomic i32 {{value}}, {{ptr.type}} {{%at}} {order.llvm}, align 4",
        f"__scoped_atomic_store_n({{ptr}} + {{idx}}, {{value}}, {order.hip})",
    )


def _flag_wait(scope: str) -> Lowerings:
    order = _order(scope, "acquire")
    return Lowerings(
        element_address("expect")
        + f"""br label {{%poll}}
              {{%poll}}:
              {{%seen}} = load atomic i32, {{ptr.type}} {{%at}} {order.llvm}, align 4
              {{%equal}} = icmp eq i32 {{%seen}}, {{expect}}
              br i1 {{%equal}}, label {{%done}}, label {{%poll}}
              {{%done}}:""",
        f"while (__scoped_atomic_load_n({{ptr}} + {{idx}}, {order.hip}) != {{expect}}) {{}}",
    )


_GLOBAL: dict[str, Any] = {"P": POINTER, "I": INDEX, "refuses": GLOBAL_ONLY}
_FLAG: dict[str, Any] = {
    "P": types("ptr<i32,global>", declared="ptr<i32,global>"),
    "I": INDEX,
    "error": VALUE,
    "refuses": GLOBAL_ONLY,
    "hint": "flag",
}
_FENCES = ("acquire", "release", "acq_rel", "seq_cst")
_PUBLISHING = ("monotonic", "release", "seq_cst")
_BUFFER_ADD = intrinsic(
    "raw.ptr.buffer.atomic.fadd.f32",
    "value",
    "rsrc",
    "voffset",
    "soffset",
    "i32 {cachepolicy}",
    returns="f32",
    builtin=False,
)

ROWS = [
    op(
        550,
        "memref.global_atomic_add",
        "global_atomic_add(ptr: P, idx: I, value: T) -> T",
        T=_NUMBER,
        attrs={"elem_type": derived("value.name"), **_ANY_ORDERING},
        hint="old",
        **_GLOBAL,
        **_by_ordering_and_type(_global_add),
    ),
    op(
        551,
        "memref.global_atomic_add_f32",
        "global_atomic_add_f32(ptr: P, idx: I, value: f32)",
        hint="atomic",
        **both(_global_add("monotonic", "f32", keep="{%old} = ")),
        **_GLOBAL,
    ),
    _pair_add(552, "bf16", "system"),
    _pair_add(553, "f16", "agent"),
    op(
        554,
        "tile.lds_atomic_add",
        "lds_atomic_add(smem: S, *indices: I, value: T) -> T",
        S=TILE,
        I=INDEX,
        T=_NUMBER,
        attrs={"elem_type": derived("value.name"), **RANK, **_ANY_ORDERING},
        checks=[RANK_CHECK],
        hint="old",
        **_by_ordering_and_type(_lds_add),
    ),
    op(
        555,
        "tile.buffer_atomic_fadd_f32",
        f"buffer_atomic_fadd_f32({PLACE}, value: f32)",
        D=DESCRIPTOR,
        attrs={"cachepolicy": CACHE_POLICY},
        refuses=[*descriptor_check(), RESERVED_POLICY],
        hint="atomic",
        llvm=f"{{%old}} = {_BUFFER_ADD.llvm}",
        hip=_BUFFER_ADD.hip,
    ),
    op(
        560,
        "memref.fence",
        "fence()",
        attrs={**_SCOPE, "ordering": choice(_FENCES, "acq_rel")},
        **_scoped(_fence, _FENCES),
    ),
    op(
        561,
        "memref.global_flag_store",
        "global_flag_store(ptr: P, idx: I, value: i32)",
        attrs={**_SCOPE, "ordering": choice(_PUBLISHING, "release")},
        **_FLAG,
        **_scoped(_flag_store, _PUBLISHING),
    ),
    op(
        562,
        "memref.global_flag_wait_eq",
        "global_flag_wait_eq(ptr: P, idx: I, expect: i32)",
        attrs=_SCOPE,
        **_FLAG,
        **both(*(_flag_wait(scope).when(scope=scope) for scope in _SCOPES)),
    ),
    op(
        570,
        "tile.gpu_check_failed",
        "gpu_check_failed()",
        traits="check_word",
        hint="failed",
        llvm=f"store atomic i32 1, ptr addrspace(1) @{CHECK_WORD}{{kernel}} monotonic, align 4\nret void\n{{%dead}}:",
        hip=f"__scoped_atomic_store_n(&{CHECK_WORD}{{kernel}}, 1, {_order('system', 'monotonic').hip})\nreturn",
    ),
    op(
        571,
        "arith.assume_range",
        "assume_range(value: T, low: T, high: T) -> T",
        T=INDEX,
        error=VALUE,
        hint="checked",
        llvm="""{%above} = icmp sge {value.type} {value}, {low}
                {%below} = icmp sle {value.type} {value}, {high}
                {%inside} = and i1 {%above}, {%below}
                call void @llvm.assume(i1 {%inside})
                add {value.type} {value}, 0""",
        hip="__builtin_assume({value} >= {low} && {value} <= {high})\n{value}",
    ),
]
