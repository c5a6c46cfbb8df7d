"""Bounds-checked access through buffer descriptors."""

from typing import Any

from ..dtypes import DTYPES
from ..refusals import BYTE_COUNT_AT_LLVM20, BYTE_COUNT_IN_HIP
from .common import ANY, CACHE_POLICY, DESCRIPTOR, POINTER, descriptor_check, one_of, pure, space_check
from .schema import VALUE, Form, Not, Row, Types, derived, need, op, refuse, types, when, worded

# By access size in bytes: the type that moves, in the IR and in LLVM, and its overload suffix.
_CARRIERS = {
    1: ("i8", "i8", "i8"),
    2: ("i16", "i16", "i16"),
    4: ("i32", "i32", "i32"),
    8: ("vec<i32x2>", "<2 x i32>", "v2i32"),
    16: ("vec<i32x4>", "<4 x i32>", "v4i32"),
}
_ANY_SIZE = tuple(_CARRIERS)
_WORDS = (4, 8, 16)

PLACE = "rsrc: D, voffset: i32, soffset: i32"
_LLVM_PLACE = "ptr addrspace(8) {rsrc}, i32 {voffset}, i32 {soffset}"
_HIP_PLACE = "{rsrc}, {voffset}, {soffset}"
_THROUGH: dict[str, Any] = {"D": DESCRIPTOR, "refuses": descriptor_check()}

_ELEMENTS = types("a vector of data", shape="vector", elem=[name for name in DTYPES if name not in ("e8m0", "e5m3")])


def _size_checks(value: str) -> list[Form]:
    return [
        need("the element's size in bits", f"{value}.elem.bits", (8, 16, 32, 64), VALUE, "move packed data as i32"),
        need("the size in bytes", f"{value}.bytes", _ANY_SIZE),
    ]


def _load(
    opcode: int, method: str, result: str | Types, sizes: tuple[int, ...], direct: tuple[int, ...] = (), **row: Any
) -> Row:
    """At the `direct` sizes the result may be the very type that moves, and then needs no bitcast."""
    llvm, hip = [], []
    for size in sizes:
        name, spelled, suffix = _CARRIERS[size]
        load = f"call {spelled} @llvm.amdgcn.raw.ptr.buffer.load.{suffix}({_LLVM_PLACE}, i32 0)"
        if size in direct:
            llvm.append(when(load, result=name))
        llvm.append(when(f"{{%raw}} = {load}\nbitcast {spelled} {{%raw}} to {{result.type}}", result__bytes=size))
        hip_load = f"__builtin_amdgcn_raw_buffer_load_b{8 * size}({_HIP_PLACE}, 0)"
        hip.append(when(f"__builtin_bit_cast({{result.type}}, {hip_load})", result__bytes=size))
    given = {"R": result} if isinstance(result, Types) else {}
    row = {"llvm": llvm, "hip": hip, "hint": "load", **_THROUGH, **given, **row}
    return op(opcode, f"tile.{method}", f"{method}({PLACE}) -> {'R' if given else result}", **row)


def _store(opcode: int, method: str, value: Types, sizes: tuple[int, ...], **row: Any) -> Row:
    policy = "{cachepolicy}" if "cachepolicy" in row.get("attrs", ()) else "0"
    llvm, hip = [], []
    for size in sizes:
        name, spelled, suffix = _CARRIERS[size]
        store = f"call void @llvm.amdgcn.raw.ptr.buffer.store.{suffix}({spelled} {{value as {name}}}"
        llvm.append(when(f"{store}, {_LLVM_PLACE}, i32 {policy})", value__bytes=size))
        hip_store = f"__builtin_amdgcn_raw_buffer_store_b{8 * size}({{value as {name}.unsigned}}"
        hip.append(when(f"{hip_store}, {_HIP_PLACE}, {policy})", value__bytes=size))
    return op(
        opcode,
        f"tile.{method}",
        f"{method}({PLACE}, value: T)",
        T=value,
        llvm=llvm,
        hip=hip,
        hint="store",
        **_THROUGH,
        **row,
    )


def _words(elem: str) -> Types:
    return types(f"1, 2 or 4 words of {elem}", shape=("scalar", "vector"), elem=elem, bytes=_WORDS).raising(VALUE)


def _make(suffix: str, count: str) -> str:
    arguments = f"{{ptr.type}} {{ptr}}, i16 0, {count}, i32 {{target.rsrc_flags}}"
    return f"call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.{suffix}({arguments})"


def _i32_count(text: str, **tests: str) -> Form:
    advice = "narrow it with trunc if it is below 4 GiB, and otherwise lower to LLVM at llvm22 or later"
    return when(
        worded(text, refuse(VALUE, found="{num_bytes.name}", advice=advice)), num_bytes__name=Not("i32"), **tests
    )


_POLICY = {"cachepolicy": CACHE_POLICY}
_LOADED = {"dwords": derived("result.words")}
_STORED = {"dwords": derived("value.words")}
_ELEMENT = {"elem_type": derived("result.elem")}

ROWS = [
    pure(
        450,
        "tile.buffer_rsrc",
        "buffer_rsrc(ptr: P, num_bytes: N) -> descriptor",
        P=POINTER,
        N=ANY,
        hint="rsrc",
        llvm=[
            *space_check("ptr", "global"),
            _i32_count(BYTE_COUNT_AT_LLVM20, flavor="llvm20"),
            need("operand 'num_bytes', at {flavor},", "num_bytes.name", ("i32", "i64"), VALUE, "convert it first"),
            when(_make("p1", "i32 {num_bytes}"), flavor="llvm20"),
            when("{%wide} = zext i32 {num_bytes} to i64\n" + _make("p8.p1", "i64 {%wide}"), num_bytes="i32"),
            _make("p8.p1", "i64 {num_bytes}"),
        ],
        hip=[
            *space_check("ptr", "global", "constant"),
            _i32_count(BYTE_COUNT_IN_HIP),
            "__builtin_amdgcn_make_buffer_rsrc((void*){ptr}, 0, (unsigned){num_bytes}, {target.rsrc_flags})",
        ],
    ),
    _load(
        451, "buffer_load_vN", _ELEMENTS, _ANY_SIZE, (8, 16), attrs=_ELEMENT | _LOADED, checks=_size_checks("result")
    ),
    _load(452, "buffer_load", one_of("f16", "bf16", "f32", "i32").raising(VALUE), (2, 4), (4,), attrs=_ELEMENT),
    _load(453, "buffer_load_f16", "f16", (2,)),
    _load(
        454,
        "buffer_load_f16_d16",
        "f16",
        (2,),
        llvm=f"call half @llvm.amdgcn.raw.ptr.buffer.load.f16({_LLVM_PLACE}, i32 0)",
    ),
    _load(455, "buffer_load_bf16", "bf16", (2,)),
    _load(456, "buffer_load_vN_f16", _words("f16"), _WORDS, attrs=_LOADED),
    _load(457, "buffer_load_vN_bf16", _words("bf16"), _WORDS, attrs=_LOADED),
    _store(460, "buffer_store_vN", _ELEMENTS, _ANY_SIZE, checks=_size_checks("value")),
    _store(461, "buffer_store_f16", types("f16", name="f16"), (2,), attrs=_POLICY),
    _store(462, "buffer_store_bf16", types("bf16", name="bf16"), (2,), attrs=_POLICY),
    _store(463, "buffer_store_f32", types("f32", name="f32"), (4,)),
    _store(464, "buffer_store_vN_f16", _words("f16"), _WORDS, attrs=_STORED | _POLICY),
    _store(465, "buffer_store_vN_bf16", _words("bf16"), _WORDS, attrs=_STORED | _POLICY),
    _store(466, "buffer_store_vN_f32", _words("f32"), _WORDS, attrs=_STORED),
]
