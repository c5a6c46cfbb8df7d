"""Loads, stores and address arithmetic through global pointers."""

from collections.abc import Mapping

from ..limits import LIMITS
from ..targets import Feature, targets_with
from .common import (
    BYTE_TYPES,
    DATA_POINTER,
    HALVES,
    INDEX,
    POINTER,
    STORABLE,
    VECTOR,
    alignment,
    describing,
    only,
    pure,
    space_check,
)
from .schema import VALUE, Attribute, Form, Not, Row, Types, derived, flag, need, op, refuse, types, when

STREAMING_TARGETS = targets_with(Feature.STREAMING)
GLOBAL_ONLY = space_check("ptr", "global")
READABLE = space_check("ptr", "global", "constant")

WIDTH_16 = (*HALVES, "i16")
WIDTH_32 = ("f32", "i32", "tf32")
_UNPADDED_LANES = [1 << power for power in range(LIMITS["vector_lanes"].bit_length())]
Widths = Mapping[tuple[str, ...], tuple[int, ...]]


def width_checks(value: str, widths: Widths) -> list[Form]:
    """Which elements a vector access may have, and how many of each."""
    elements = [name for names in widths for name in names]
    return [need("the element type", f"{value}.elem", elements), *lane_checks(value, widths)]


def lane_checks(value: str, widths: Widths) -> list[Form]:
    return [
        need(f"n, for {{{value}.elem}},", f"{value}.lanes", counts, **{f"{value}__elem": names})
        for names, counts in widths.items()
    ]


def element_address(value: str) -> str:
    return f"{{%at}} = getelementptr inbounds {{{value}.type}}, {{ptr.type}} {{ptr}}, {{idx.type}} {{idx}}\n"


def hip_access(value: str, address: str, odd_lanes: bool) -> list[Form]:
    """A load of `result` or a store of `value`. clang would pad odd lane counts, and touch the bytes that follow."""
    at = f"(rocke::at<{{{value}.type}}, {{align}}>*)({address})"
    if value == "result":
        whole = f"({at})->value"
        exact = f"{{result.type}} {{result}} = {{}}\n__builtin_memcpy(&{{result}}, {at}, {{result.bytes}})"
    else:
        whole = f"({at})->value = {{value}}"
        exact = f"{{value.type}} {{%data}} = {{value}}\n__builtin_memcpy({at}, &{{%data}}, {{value.bytes}})"
    if odd_lanes:
        return [when(exact, **{f"{value}__lanes": Not(_UNPADDED_LANES)}), when(whole)]
    return [when(whole)]


_NOT_STREAMING = when(
    refuse(
        "unsupported_here",
        what="TemporalHint.STREAMING",
        where="on {target}",
        fix=f"drop the hint, or target {' or '.join(STREAMING_TARGETS)}",
    ),
    nontemporal=True,
    target=Not(STREAMING_TARGETS),
)


def _access(
    opcode: int,
    name: str,
    signature: str,
    allowed: Types,
    attrs: dict[str, Attribute],
    checks: list[Form],
    odd_lanes: bool = False,
) -> Row:
    """A load or a store. The index counts lanes of a vector access, and otherwise whole values."""
    loads = "->" in signature
    value = "result" if loads else "value"
    step = f"{value}.elem" if "vec" in attrs else value
    address = f"({{{step}.type}}*){{ptr}} + {{idx}}"
    llvm = element_address(step) + (
        "load {result.type}, {ptr.type} {%at}, align {align}"
        if loads
        else "store {value.type} {value}, {ptr.type} {%at}, align {align}"
    )
    *exact, whole = hip_access(value, address, odd_lanes)
    hip_streaming = f"typedef {{{value}.type}} {{%aligned}} __attribute__((aligned({{align}}), may_alias))\n" + (
        f"__builtin_nontemporal_load(({{%aligned}}*)({address}))"
        if loads
        else f"__builtin_nontemporal_store({{value}}, ({{%aligned}}*)({address}))"
    )
    streams = "nontemporal" in attrs
    return op(
        opcode,
        f"memref.{name}",
        signature,
        P=POINTER,
        I=INDEX,
        T=allowed,
        attrs=attrs,
        checks=checks,
        refuses=[*(READABLE if loads else GLOBAL_ONLY), *([_NOT_STREAMING] if streams else [])],
        hint="load" if loads else "store",
        llvm=[when(llvm + ", !nontemporal !{ i32 1 }", nontemporal=True), llvm] if streams else llvm,
        hip=[*exact, when(hip_streaming, nontemporal=True), whole] if streams else [*exact, whole],
    )


def _vector_attributes(value: str) -> dict[str, Attribute]:
    return {**describing(value), "align": alignment(f"{{{value}.align}}"), "nontemporal": flag()}


_LOAD_WIDTHS: Widths = {
    WIDTH_16: (2, 4, 6, 8, 16),
    WIDTH_32: (2, 3, 4, 8),
    ("f64",): (2,),
    BYTE_TYPES: (2, 4, 8, 12, 16),
}
_STORE_WIDTHS: Widths = {(*WIDTH_16, *WIDTH_32): (1, 2, 4, 8), ("f64",): (1, 2), BYTE_TYPES: (1, 2, 4, 8, 16)}
_F16 = types("f16", name="f16")
_HIP_BYTES = "({ptr.type})((char*){ptr} + %s)"

ROWS = [
    _access(
        400,
        "global_load_typed",
        "global_load(ptr: P, idx: I) -> T",
        STORABLE,
        {"elem_type": derived("result.name"), "align": alignment("1")},
        [],
        odd_lanes=True,
    ),
    _access(401, "global_load", "global_load_f16(ptr: P, idx: I) -> T", _F16, {"align": alignment("2")}, []),
    _access(
        402,
        "global_load_vN",
        "global_load_vN(ptr: P, idx: I) -> T",
        VECTOR,
        _vector_attributes("result"),
        width_checks("result", _LOAD_WIDTHS),
        odd_lanes=True,
    ),
    _access(
        403,
        "global_store_typed",
        "global_store(ptr: P, idx: I, value: T)",
        STORABLE,
        {"elem_type": derived("value.name"), "align": alignment("1")},
        [],
        odd_lanes=True,
    ),
    _access(
        404,
        "global_store",
        "store_f16(ptr: P, idx: I, value: T)",
        _F16,
        {"elem_type": derived("value.name"), "align": alignment("2")},
        [],
    ),
    _access(
        405,
        "global_store_vN",
        "global_store_vN(ptr: P, idx: I, value: T)",
        STORABLE.raising(VALUE),
        _vector_attributes("value"),
        width_checks("value", _STORE_WIDTHS),
    ),
    op(
        406,
        "memref.cooperative_global_store",
        "cooperative_global_store(ptr: P, addrs: A, values: T)",
        P=POINTER,
        A=types("a vector of as many i32 as 'values' has lanes", name="vec<i32x{values.lanes}>"),
        T=only(STORABLE, "vector"),
        attrs={"vec": derived("values.lanes")},
        refuses=GLOBAL_ONLY,
        hint="scatter",
        llvm="{@scatter}",
        hip="for (int i = 0; i < {vec}; ++i) (({values.elem.type}*){ptr})[{addrs}[i]] = {values}[i]",
    ),
    pure(
        410,
        "tile.global_ptr_add",
        "global_ptr_add(ptr: P, byte_off: I) -> P",
        P=POINTER,
        I=INDEX,
        refuses=GLOBAL_ONLY,
        hint="ptr",
        llvm=[
            when("getelementptr inbounds i8, {ptr.type} {ptr}, i64 {byte_off}", byte_off="i64"),
            "{%wide} = zext i32 {byte_off} to i64\ngetelementptr inbounds i8, {ptr.type} {ptr}, i64 {%wide}",
        ],
        hip=_HIP_BYTES % "({byte_off.unsigned.type}){byte_off}",
    ),
    pure(
        411,
        "tile.global_ptr_offset",
        "global_ptr_offset(ptr: P, byte_off: i64) -> P",
        P=POINTER,
        checks=GLOBAL_ONLY,
        hint="ptr",
        llvm="getelementptr i8, {ptr.type} {ptr}, i64 {byte_off}",
        hip=_HIP_BYTES % "{byte_off}",
    ),
    pure(
        412,
        "tile.global_ptr_to_i64",
        "global_ptr_to_i64(ptr: P) -> i64",
        P=POINTER,
        checks=GLOBAL_ONLY,
        hint="address",
        llvm="ptrtoint {ptr.type} {ptr} to i64",
        hip="(long long){ptr}",
    ),
    pure(
        413,
        "tile.global_addr_of",
        "global_addr_of(ptr: P, index: I) -> i64",
        P=DATA_POINTER,
        I=INDEX,
        refuses=READABLE,
        hint="address",
        llvm="""{%at} = getelementptr [{ptr.elem.bytes} x i8], {ptr.type} {ptr}, {index.type} {index}
                ptrtoint {ptr.type} {%at} to i64""",
        hip="(long long){ptr} + {ptr.elem.bytes}LL * {index}",
    ),
]
