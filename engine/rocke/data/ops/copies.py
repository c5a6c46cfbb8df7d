"""Copies from global memory straight into LDS, and the loads that transpose or bypass caches on their way."""

from typing import Any

from ..targets import Feature, targets_with
from .common import (
    BYTE_TYPES,
    DESCRIPTOR,
    INDEX,
    LDS_ADDRESS,
    POINTER,
    TILE,
    UNSIGNED_16,
    call,
    descriptor_check,
    exists_on,
    since,
    space_check,
)
from .global_memory import WIDTH_16
from .intrinsics import TILE_ELEMENT, Argument, both, in_lds, intrinsic
from .lds import RANK, RANK_CHECK
from .schema import VALUE, Form, Row, choice, derived, op, types

_COHERENCY = {"aux": choice(range(4), 0)}


def transposing_read(opcode: int, method: str, elems: tuple[str, ...], lanes: int, attribute: str, **row: Any) -> Row:
    return op(
        opcode,
        f"tile.{method}",
        f"{method}(smem: S, *indices: I) -> R",
        S=TILE,
        I=INDEX,
        R=types(f"{lanes} lanes of {' or '.join(elems)}", shape="vector", elem=elems, lanes=lanes).raising(VALUE),
        attrs={**RANK, attribute: derived("result.elem")},
        checks=[RANK_CHECK],
        hint="load",
        **row,
    )


def _copy_exists(key: str, **wide: Any) -> list[Form]:
    return [
        exists_on(key, targets_with(Feature.COPIES_TO_LDS)),
        exists_on(f"{key} of more than 4 bytes", targets_with(Feature.WIDE_COPIES_TO_LDS), **wide),
    ]


def _buffer_copy(opcode: int, method: str, place: str, name: str, *refuses: Form) -> Row:
    return op(
        opcode,
        f"tile.{method}",
        f"{method}(rsrc: D, {place}: L, voffset: i32, soffset: i32)",
        D=DESCRIPTOR,
        L=LDS_ADDRESS,
        attrs={"dwords": choice((1, 3, 4)), **_COHERENCY},
        refuses=[*descriptor_check(), *space_check(place, "lds"), *refuses],
        exists=_copy_exists(name, dwords=(3, 4)),
        traits="escapes",
        hint="copy",
        **both(
            *(
                intrinsic(
                    name,
                    "rsrc",
                    in_lds(place),
                    f"i32 {4 * dwords}",
                    "voffset",
                    "soffset",
                    "i32 0",
                    "i32 {aux}",
                    builtin=False,
                ).when(dwords=dwords)
                for dwords in (1, 3, 4)
            )
        ),
    )


_SOURCE = Argument(
    "ptr addrspace(1)",
    "{%from}",
    "rocke::global<void>",
    "(rocke::global<void>)((char*){src_ptr} + {byte_off})",
    "{%from} = getelementptr i8, ptr addrspace(1) {src_ptr}, {byte_off.type} {byte_off}\n",
)
_AGENT = 'metadata !{!"agent"}'
_WORDS = "(rocke::vec<unsigned, 4>*){ptr}"
_AVAILABLE: dict[str, Any] = {
    "P": POINTER,
    "refuses": [*space_check("ptr", "global", "shared", "private"), since("llvm23")],
}
_ASYNC_MARKS = targets_with(Feature.ASYNC_MARKS)

ROWS = [
    op(
        520,
        "tile.global_load_lds",
        "global_load_lds(src_ptr: P, byte_off: I, lds_addr: L)",
        P=POINTER,
        I=INDEX,
        L=LDS_ADDRESS,
        attrs={"size_bytes": choice((1, 2, 4, 12, 16)), **_COHERENCY},
        refuses=[*space_check("src_ptr", "global"), *space_check("lds_addr", "lds")],
        exists=_copy_exists("global.load.lds", size_bytes=(12, 16)),
        traits="escapes",
        hint="copy",
        **both(
            intrinsic(
                "global.load.lds", _SOURCE, in_lds("lds_addr"), "i32 {size_bytes}", "i32 0", "i32 {aux}", builtin=False
            )
        ),
    ),
    _buffer_copy(521, "async_buffer_load_lds", "lds_ptr", "raw.ptr.buffer.load.lds"),
    _buffer_copy(522, "async_buffer_load_lds_addr", "lds_addr", "raw.ptr.buffer.load.lds"),
    _buffer_copy(523, "buffer_load_lds_async", "lds_ptr", "raw.ptr.buffer.load.async.lds", since("llvm23")),
    op(
        524,
        "tile.asyncmark",
        "asyncmark()",
        refuses=[since("llvm23")],
        exists=[exists_on("asyncmark", _ASYNC_MARKS)],
        **both(intrinsic("asyncmark")),
    ),
    op(
        525,
        "tile.wait_asyncmark",
        "wait_asyncmark()",
        attrs={"n": UNSIGNED_16},
        refuses=[since("llvm23")],
        exists=[exists_on("wait.asyncmark", _ASYNC_MARKS)],
        **both(intrinsic("wait.asyncmark", "i16 {n}")),
    ),
    transposing_read(
        530,
        "ds_read_tr16_b64",
        WIDTH_16,
        4,
        "elem_type",
        exists=[exists_on("ds.read.tr16.b64", targets_with(Feature.TRANSPOSING_READS))],
        **both(
            intrinsic("ds.read.tr16.b64.v4i16", TILE_ELEMENT, returns="{vec<i16x4>}", builtin=False, then="bitcast")
        ),
    ),
    transposing_read(
        531,
        "ds_read_tr_b8",
        BYTE_TYPES,
        8,
        "dtype",
        exists=[exists_on("ds.read.tr8.b64", targets_with(Feature.TRANSPOSING_READS))],
        **both(intrinsic("ds.read.tr8.b64.v2i32", TILE_ELEMENT, returns="{vec<i32x2>}", builtin=False, then="bitcast")),
    ),
    op(
        535,
        "tile.av_load_b128",
        "av_load_b128(ptr: P) -> vec<i32x4>",
        hint="load",
        llvm=call("<4 x i32>", "amdgcn.av.load.b128.{ptr.mangled}", "ptr", _AGENT),
        hip=f"__builtin_bit_cast({{result.type}}, __builtin_amdgcn_av_load_b128({_WORDS}, __MEMORY_SCOPE_DEVICE))",
        **_AVAILABLE,
    ),
    op(
        536,
        "tile.av_store_b128",
        "av_store_b128(ptr: P, data: T)",
        T=types("vec<i32x4>", name="vec<i32x4>").raising(VALUE),
        llvm=call("void", "amdgcn.av.store.b128.{ptr.mangled}", "ptr", "data", _AGENT),
        hip=f"__builtin_amdgcn_av_store_b128({_WORDS}, {{data as data.unsigned}}, __MEMORY_SCOPE_DEVICE)",
        **_AVAILABLE,
    ),
]
