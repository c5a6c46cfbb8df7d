"""Tiles in the workgroup's shared memory."""

from typing import Any

from .common import BYTE_TYPES, INDEX, LANES, STORABLE, TILE, VECTOR, WHOLE_BYTES, alignment, describing, pure
from .global_memory import WIDTH_16, WIDTH_32, Widths, hip_access, lane_checks, width_checks
from .schema import VALUE, Attribute, Form, Row, Types, derived, flag, need, op, types, when

ADDRESS = "{%at} = {@tile_address}\n"
RANK = {"rank": derived("indices.count")}
RANK_CHECK = need(
    "the number of indices", "indices.count", "{smem.rank}", VALUE, "give one for each axis of {smem.name}"
)

_LOAD_WIDTHS: Widths = {
    BYTE_TYPES: (1, 2, 4, 8, 12, 16),
    WIDTH_16: (1, 2, 4, 6, 8),
    WIDTH_32: (1, 2, 3, 4, 8),
    ("f64",): (1, 2),
}
_STORE_WIDTHS: Widths = {(*WIDTH_16, *WIDTH_32): (2, 4, 8), ("f64",): (2,), BYTE_TYPES: (2, 4, 8, 16)}
_F32_WIDTHS: Widths = {("f32",): (1, 2, 4)}


def _attributes(value: str) -> dict[str, Attribute]:
    # Without a claim from the builder, which proves its own, only the tile's element size is certain.
    return {**RANK, **describing(value), "align": alignment("{smem.elem.align}")}


def _load(opcode: int, name: str, method: str, allowed: Types, checks: list[Form], odd_lanes: bool = False) -> Row:
    return op(
        opcode,
        f"tile.{name}",
        f"{method}(smem: S, *indices: I) -> R",
        S=TILE,
        I=INDEX,
        R=allowed,
        attrs=_attributes("result"),
        checks=[RANK_CHECK, *checks],
        hint="load",
        llvm=ADDRESS + "load {result.type}, ptr addrspace(3) {%at}, align {align}",
        hip=hip_access("result", "{@tile_address}", odd_lanes),
    )


def _store(opcode: int, name: str, method: str, allowed: Types, checks: list[Form], odd_lanes: bool = False) -> Row:
    return op(
        opcode,
        f"tile.{name}",
        f"{method}(smem: S, *indices: I, value: T)",
        S=TILE,
        I=INDEX,
        T=allowed,
        attrs=_attributes("value"),
        checks=[RANK_CHECK, *checks],
        hint="store",
        llvm=ADDRESS + "store {value.type} {value}, ptr addrspace(3) {%at}, align {align}",
        hip=hip_access("value", "{@tile_address}", odd_lanes),
    )


_ALLOCATION: dict[str, Any] = {"attrs": {"exclusive": flag()}, "hint": "smem", "handler": "tile"}

ROWS = [
    op(
        500,
        "tile.smem_alloc",
        "smem_alloc() -> R",
        R=types("a tile of whole bytes", shape="tile", elem=WHOLE_BYTES),
        **_ALLOCATION,
    ),
    _store(501, "smem_store", "smem_store_vN", STORABLE, [], odd_lanes=True),
    _store(502, "smem_store_vN", "smem_store_vN", VECTOR.raising(VALUE), width_checks("value", _STORE_WIDTHS)),
    _store(
        503,
        "smem_store_vN_f32",
        "smem_store_vN_f32",
        types("f32 lanes", shape=LANES, elem="f32"),
        lane_checks("value", _F32_WIDTHS),
    ),
    _load(504, "smem_load_vN", "smem_load_vN", VECTOR, width_checks("result", _LOAD_WIDTHS), odd_lanes=True),
    _load(505, "smem_load_vN_f32", "smem_load_vN_f32", VECTOR, width_checks("result", _F32_WIDTHS)),
    _load(506, "smem_load_v4", "smem_load_v4_f16", types("vec<f16x4>", name="vec<f16x4>"), []),
    op(
        507,
        "tile.smem_store_distributed",
        "smem_store_distributed(smem: S, values: T)",
        S=TILE,
        T=types("a vector of {smem.elem}", shape="vector", elem="{smem.elem}"),
        traits="open",
        hint="store",
        # rocKE does not publish what the layout's keys mean. Each thread's lanes go side by side, in thread order.
        llvm="""{%thread} = call i32 @llvm.amdgcn.workitem.id.x()
                {%first} = mul nuw i32 {%thread}, {values.lanes}
                {%at} = getelementptr inbounds {smem.elem.type}, ptr addrspace(3) {smem}, i32 {%first}
                store {values.type} {values}, ptr addrspace(3) {%at}, align {smem.elem.align}""",
        hip="""int {%first} = __builtin_amdgcn_workitem_id_x() * {values.lanes}
               for (int i = 0; i < {values.lanes}; ++i) {smem}[{%first} + i] = {values}[i]""",
    ),
    op(
        510,
        "tile.smem_addr_of",
        "smem_addr_of(smem: S) -> i64",
        S=TILE,
        traits="pure escapes",
        hint="address",
        llvm="ptrtoint ptr addrspace(3) {smem} to i64",
        hip="(long long)(rocke::lds<char>){smem}",
    ),
    pure(
        511,
        "tile.smem_ptr_add",
        "smem_ptr_add(lds_addr: i64, byte_off: I) -> i64",
        I=INDEX,
        hint="address",
        llvm=[
            when("add i64 {lds_addr}, {byte_off}", byte_off="i64"),
            "{%wide} = sext i32 {byte_off} to i64\nadd i64 {lds_addr}, {%wide}",
        ],
        hip="{lds_addr} + {byte_off}",
    ),
]
