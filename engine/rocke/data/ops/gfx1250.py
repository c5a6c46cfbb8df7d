"""What gfx1250 adds: clusters, background copies, tensor transfers, named barriers and prefetches."""

from collections.abc import Sequence
from typing import Any

from ..flavors import flavors_from
from .common import (
    AXIS,
    CACHE_POLICY,
    DATA_POINTER,
    DESCRIPTOR,
    FROM_GFX12,
    INDEX,
    LDS_ADDRESS,
    LIKE_GFX1250,
    POINTER,
    RESERVED_POLICY,
    TILE,
    TO_GFX1250,
    UNSIGNED_16,
    UNSIGNED_32,
    descriptor_check,
    exists_on,
    gfx1250_only,
    space_check,
)
from .copies import transposing_read
from .global_memory import WIDTH_16
from .intrinsics import TILE_ELEMENT, Argument, Lowerings, both, in_global, in_lds, intrinsic
from .lds import RANK_CHECK
from .scheduling import ANY_POINTER, SCALAR_SPACES
from .schema import VALUE, Form, Not, Row, choice, derived, misfit, op, refuse, types, when

_POLICY = {"cachepolicy": CACHE_POLICY}
# A barrier's id is an inline constant of the instruction.
_NO_BARRIER_ID = when(
    misfit(VALUE, "barrier_type", "{barrier_type}", "in 0..64, or one of -16..-1 as 32 unsigned bits"),
    barrier_type=range(65, (1 << 32) - 16),
)
_WIDTHS = (1, 4, 8, 16)
_COPY = {"width_bytes": choice(_WIDTHS), "offset_bytes": choice(range(-(1 << 23), 1 << 23), 0)}
_TENSOR = "d0: vec<i32x4>, d1: vec<i32x8>, d2: vec<i32x4>, d3: vec<i32x4>, d4: vec<i32x8>"
_BARRIERS = "rocke_named_barriers"
_BARRIER_TYPE = 'target("amdgcn.named.barrier", 0)'
_BARRIER_COUNT = 4  # the hardware hands them out in fours
# What a module declares if it uses an op with the trait `named_barriers`.
NAMED_BARRIERS = Lowerings(
    f"@{_BARRIERS} = internal addrspace(3) global [{_BARRIER_COUNT} x {_BARRIER_TYPE}] poison, align 16\n",
    f"static __attribute__((shared)) __amdgpu_named_workgroup_barrier_t {_BARRIERS}[{_BARRIER_COUNT}];\n",
)


def _row(
    opcode: int, signature: str, *cases: Any, group: str = "tile", refuses: Sequence[Form] = (), **row: Any
) -> Row:
    name = signature.partition("(")[0]
    return op(opcode, f"{group}.{name}", signature, refuses=[*refuses, *gfx1250_only()], **(both(*cases) | row))


def _cluster_index(opcode: int, name: str, by_axis: bool) -> Row:
    call = intrinsic(name + ".{axis}" if by_axis else name, returns="i32")
    signature = f"{name.replace('.', '_')}() -> i32"
    return _row(opcode, signature, call, group="gpu", attrs=AXIS if by_axis else {}, traits="pure")


def _by_width(name: str, *arguments: str | Argument) -> list[tuple[Form, Form]]:
    return [intrinsic(f"{name}.b{8 * width}", *arguments, builtin=False).when(width_bytes=width) for width in _WIDTHS]


def _named_barrier(opcode: int, name: str, *count: str) -> Row:
    """From LLVM 24 on, named barriers have an address space of their own."""
    cast = "{%barrier} = addrspacecast ptr addrspace(3) {barrier as lds_pointer} to ptr addrspace(15)\n"
    moved = in_lds("barrier")._replace(llvm_type="ptr addrspace(15)", llvm="{%barrier}", preparation=cast)
    operands = ", ".join(["barrier: i64", *(f"{operand}: i32" for operand in count)])
    plain = intrinsic(name, in_lds("barrier"), *count, builtin=False)
    llvm = [when(intrinsic(name, moved, *count).llvm, flavor=flavors_from("llvm24")), plain.llvm]
    return _row(opcode, f"{name.replace('.', '_')}({operands})", llvm=llvm, hip=plain.hip, hint="barrier")


def _split_barrier(opcode: int, name: str, immediate: str, **row: Any) -> Row:
    method = name.replace(".", "_")
    forms = both(intrinsic(name, f"{immediate} {{barrier_type}}", builtin=False))
    return op(opcode, f"tile.{method}", f"{method}()", exists=[exists_on(name, FROM_GFX12)], **forms, **row)


_CLUSTER_FENCE = Lowerings('fence syncscope("cluster") %s', '__builtin_amdgcn_fence(__ATOMIC_%s, "cluster")')
_CLUSTER_BARRIER = intrinsic("s.cluster.barrier")
_CLUSTER_LOADS = {4: ("i32", "i32"), 8: ("vec<i32x2>", "v2i32"), 16: ("vec<i32x4>", "v4i32")}
_SOURCE_ELEMENT = Argument(
    "ptr addrspace(1)",
    "{%from}",
    "rocke::global<void>",
    "(rocke::global<void>)({src_ptr} + {src_index})",
    "{%from} = getelementptr {src_ptr.elem.type}, ptr addrspace(1) {src_ptr}, {src_index.type} {src_index}\n",
)
_UNIFORM_VALUE = Argument(
    "i32",
    "{%first}",
    "int",
    "__builtin_amdgcn_readfirstlane({value})",
    "{%first} = call i32 @llvm.amdgcn.readfirstlane.i32(i32 {value})\n",
)
_FLAT = Argument("ptr", "{ptr}", "const void*", "{ptr}")
_OFFSET_AND_POLICY = ("i32 {offset_bytes}", "i32 {cachepolicy}")
_COPIES: dict[str, Any] = {
    "P": POINTER,
    "L": LDS_ADDRESS,
    "attrs": _COPY | _POLICY,
    "traits": "escapes",
    "hint": "copy",
}

ROWS = [
    _cluster_index(800, "cluster.id", by_axis=True),
    _cluster_index(801, "cluster.workgroup.id", by_axis=True),
    _cluster_index(802, "cluster.workgroup.max.id", by_axis=True),
    _cluster_index(803, "cluster.workgroup.flat.id", by_axis=False),
    _cluster_index(804, "cluster.workgroup.max.flat.id", by_axis=False),
    _row(
        805,
        "cluster_barrier()",
        Lowerings(
            f"{_CLUSTER_FENCE.llvm % 'release'}\n{_CLUSTER_BARRIER.llvm}\n{_CLUSTER_FENCE.llvm % 'acquire'}",
            f"{_CLUSTER_FENCE.hip % 'RELEASE'}\n{_CLUSTER_BARRIER.hip}\n{_CLUSTER_FENCE.hip % 'ACQUIRE'}",
        ),
    ),
    _row(
        806,
        "cluster_load(ptr: P, mask: i32) -> R",
        *(
            intrinsic(
                f"cluster.load.b{8 * width}.{suffix}",
                in_global("ptr"),
                "i32 {cachepolicy}",
                "mask",
                returns="{result}",
                builtin=False,
            ).when(result=name)
            for width, (name, suffix) in _CLUSTER_LOADS.items()
        ),
        P=POINTER,
        R=types("4, 8 or 16 bytes of i32", name=[name for name, _ in _CLUSTER_LOADS.values()]),
        attrs={"width_bytes": derived("result.bytes"), **_POLICY},
        checks=space_check("ptr", "global"),
        refuses=[RESERVED_POLICY],
        hint="load",
    ),
    _row(
        807,
        "cluster_load_async_to_lds(src_ptr: P, lds_ptr: L, mask: i32)",
        *_by_width("cluster.load.async.to.lds", in_global("src_ptr"), in_lds("lds_ptr"), *_OFFSET_AND_POLICY, "mask"),
        checks=[*space_check("src_ptr", "global"), *space_check("lds_ptr", "lds")],
        refuses=[RESERVED_POLICY],
        **_COPIES,
    ),
    op(
        810,
        "tile.global_load_async_to_lds",
        "global_load_async_to_lds(src_ptr: P, src_index: J, smem: S, *indices: I)",
        P=DATA_POINTER,
        J=INDEX,
        S=TILE,
        I=INDEX,
        attrs={**_COPY, "cpol": choice(range(4), 0)},
        checks=[RANK_CHECK],
        refuses=space_check("src_ptr", "global"),
        exists=[exists_on(f"global.load.async.to.lds.b{8 * size}", LIKE_GFX1250, width_bytes=size) for size in _WIDTHS],
        traits="escapes",
        hint="copy",
        **both(
            *_by_width("global.load.async.to.lds", _SOURCE_ELEMENT, TILE_ELEMENT, "i32 {offset_bytes}", "i32 {cpol}")
        ),
    ),
    _row(
        811,
        "global_store_async_from_lds(dst_ptr: P, lds_ptr: L)",
        *_by_width("global.store.async.from.lds", in_global("dst_ptr"), in_lds("lds_ptr"), *_OFFSET_AND_POLICY),
        checks=[*space_check("dst_ptr", "global"), *space_check("lds_ptr", "lds")],
        **_COPIES,
    ),
    op(
        812,
        "tile.s_wait_asynccnt",
        "s_wait_asynccnt()",
        attrs={"n": UNSIGNED_16},
        **both(intrinsic("s.wait.asynccnt", "i16 {n}").when(target=LIKE_GFX1250), Lowerings("", "")),
    ),
    op(
        815,
        "tile.global_load_tr16_b128",
        "global_load_tr16_b128(src_ptr: P) -> R",
        P=POINTER,
        R=types("8 lanes of f16, bf16 or i16", shape="vector", elem=WIDTH_16, lanes=8),
        attrs={"dtype": derived("result.elem")},
        checks=space_check("src_ptr", "global"),
        exists=[exists_on("global.load.tr.b128", FROM_GFX12)],
        hint="load",
        **both(
            intrinsic("global.load.tr.b128.{result.mangled}", in_global("src_ptr"), returns="{result}", builtin=False)
        ),
    ),
    transposing_read(
        816,
        "ds_read_tr16_b128",
        WIDTH_16,
        8,
        "elem_type",
        refuses=[when(refuse("not_lowered", what="for {target}, this", fix=TO_GFX1250), target=Not(LIKE_GFX1250))],
        **both(intrinsic("ds.load.tr16.b128.{result.mangled}", TILE_ELEMENT, returns="{result}", builtin=False)),
    ),
    _row(
        820,
        "global_prefetch(ptr: P)",
        intrinsic("global.prefetch", in_global("ptr"), "i32 {cachepolicy}"),
        P=POINTER,
        attrs=_POLICY,
        checks=space_check("ptr", "global"),
        refuses=[RESERVED_POLICY],
    ),
    _row(
        821,
        "flat_prefetch(ptr: P)",
        intrinsic("flat.prefetch", _FLAT, "i32 {cachepolicy}"),
        P=POINTER,
        attrs=_POLICY,
        checks=space_check("ptr", "shared", "private"),
        refuses=[RESERVED_POLICY],
    ),
    _row(
        822,
        "s_prefetch_data(ptr: P, length: i32)",
        intrinsic("s.prefetch.data.{ptr.mangled}", ANY_POINTER, "length", builtin="s_prefetch_data"),
        P=POINTER,
        refuses=space_check("ptr", *SCALAR_SPACES),
    ),
    _row(
        823,
        "s_buffer_prefetch_data(rsrc: D, length: i32)",
        intrinsic("s.buffer.prefetch.data", "rsrc", "i32 {offset}", "length"),
        D=DESCRIPTOR,
        attrs={"offset": choice(range(1 << 23), 0)},
        refuses=descriptor_check(),
    ),
    _row(
        824,
        "s_setreg(value: i32)",
        intrinsic("s.setreg", "i32 {simm16}", _UNIFORM_VALUE),
        attrs={"simm16": UNSIGNED_16},
    ),
    _split_barrier(830, "s.barrier.signal", "i32", attrs={"barrier_type": UNSIGNED_32}, refuses=[_NO_BARRIER_ID]),
    _split_barrier(831, "s.barrier.wait", "i16", attrs={"barrier_type": UNSIGNED_16}),
    _row(
        832,
        "s_barrier_leave()",
        intrinsic("s.barrier.leave", "i16 {barrier_type}", builtin=False),
        attrs={"barrier_type": UNSIGNED_16},
    ),
    _named_barrier(833, "s.barrier.init", "member_count"),
    _named_barrier(834, "s.barrier.signal.var", "member_count"),
    _named_barrier(835, "s.barrier.join"),
    _named_barrier(836, "s.wakeup.barrier"),
    _row(
        837,
        "named_barrier() -> i64",
        attrs={"number": choice(range(_BARRIER_COUNT))},
        traits="pure named_barriers",
        hint="barrier",
        llvm=f"{{%at}} = getelementptr {_BARRIER_TYPE}, ptr addrspace(3) @{_BARRIERS}, i32 {{number}}\n"
        "ptrtoint ptr addrspace(3) {%at} to i64",
        hip=f"(long long)(rocke::lds<char>)&{_BARRIERS}[{{number}}]",
    ),
    *(
        _row(
            opcode,
            f"{name.replace('.', '_')}({_TENSOR})",
            intrinsic(name, "d0", "d1", "d2", "d3", "d4", "i32 {cachepolicy}", builtin=False),
            attrs=_POLICY,
        )
        for opcode, name in ((840, "tensor.load.to.lds"), (841, "tensor.store.from.lds"))
    ),
    _row(842, "s_wait_tensorcnt()", intrinsic("s.wait.tensorcnt", "i16 {n}"), attrs={"n": UNSIGNED_16}),
]
