"""Moving values between the lanes of a wave, and between the bytes of a word."""

from typing import Any, Literal

from ..targets import Feature, targets_with
from .common import INDEX, UNSIGNED_16, UNSIGNED_32, call, exists_on, one_of, since
from .intrinsics import Lowerings, both, hip_declaration, intrinsic
from .schema import VALUE, Form, Not, Row, choice, flag, misfit, need, op, when

_WITH_PERMLANE = targets_with(Feature.PERMLANE)
_WITHOUT_XMASK = Not(targets_with(Feature.ROW_XMASK))
_WORD = one_of("i32", "f32")
_UNIFORM = one_of("i32", "f32", "i64", "f64")
_FIRST_LANE = "rocke_readfirstlane_{v.mangled}"
_SLIDES = (1, 2, 4, 8, 15)
# gfx9 has no row_xmask, but these exchanges have other names there: quad permutations, mirrors and a rotation.
_GFX9_XOR_CONTROLS = {1: 0xB1, 2: 0x4E, 3: 0x1B, 7: 0x141, 8: 0x128, 15: 0x140}


def _row(opcode: int, signature: str, **row: Any) -> Row:
    """Not pure: what a lane gets depends on which others are active, so two equal ops may differ."""
    return op(opcode, f"tile.{signature.partition('(')[0]}", signature, **{"error": VALUE, **row})


def _dpp(control: object, bound_ctrl: str = "true") -> Lowerings:
    every = ("i32 15", "i32 15")  # rows and banks
    return intrinsic(
        "update.dpp.i32",
        "data",
        "data",
        f"i32 {control}",
        *every,
        f"i1 {bound_ctrl}",
        returns="i32",
        builtin="update_dpp",
    )


def _vote(opcode: int, method: str, test: Literal["all", "any"] | None = None) -> Row:
    """The ballot, or whether it has all of a full wave's bits, or any."""

    def case(wave_size: int, predicate: str) -> tuple[Form, Form]:
        lines, bit = ([], "{predicate}") if predicate == "i1" else (["{%set} = icmp ne i32 {predicate}, 0"], "{%set}")
        llvm = call("i64", "amdgcn.ballot.i64", f"i1 {bit}")
        hip = f"__builtin_amdgcn_ballot_w{wave_size}({{predicate}})"
        if test:
            full = (1 << wave_size) - 1
            compare, operator, mask = ("eq", "==", full) if test == "all" else ("ne", "!=", 0)
            lines += (
                f"{{%votes}} = {llvm}",
                f"{{%holds}} = icmp {compare} i64 {{%votes}}, {mask if mask < 1 << 63 else -1}",
            )
            llvm = "zext i1 {%holds} to i32"
            hip += f" {operator} {mask:#x}ull"
        return Lowerings("\n".join([*lines, llvm]), hip).when(target__wave_size=wave_size, predicate=predicate)

    cases = (case(wave_size, predicate) for wave_size in (32, 64) for predicate in ("i1", "i32"))
    return _row(opcode, f"{method}(predicate: P) -> {'i32' if test else 'i64'}", P=one_of("i1", "i32"), **both(*cases))


_REDUCTIONS = {"f32": ("fmax", "fadd"), "i32": ("add", "max", "min")}

ROWS = [
    _row(
        600,
        "readfirstlane(v: T) -> T",
        T=_UNIFORM,
        **both(intrinsic("readfirstlane.{v.mangled}", "v", returns="{v}", builtin=False)),
    ),
    _row(
        601,
        "pin_sgpr(v: T) -> T",
        T=_UNIFORM,
        # LLVM drops the readfirstlane of a uniform value even if that lives in a vector register, as a float sum does,
        # and then cannot copy it. The first asm hides that the value is uniform.
        llvm="""{%hidden} = call {v.type} asm "", "=v,0"({v.type} {v})
                {%first} = call {v.type} @llvm.amdgcn.readfirstlane.{v.mangled}({v.type} {%hidden})
                call {v.type} asm "", "=s,0"({v.type} {%first})""",
        hip=f"""{hip_declaration("{v.type}", _FIRST_LANE, ["{v.type}"], "llvm.amdgcn.readfirstlane.{v.mangled}")}
                {{v.type}} {{result}} = {{v}}
                asm("" : "+v"({{result}}))
                {{result}} = {_FIRST_LANE}({{result}})
                asm("" : "+s"({{result}}))""",
    ),
    _row(
        602,
        "readlane(v: T, lane: i32) -> T",
        T=_WORD,
        **both(intrinsic("readlane.{v.mangled}", "v", "lane", returns="{v}", builtin=False)),
    ),
    _row(
        603,
        "writelane(uniform_val: T, lane: i32, passthrough: T) -> T",
        T=_WORD,
        **both(
            intrinsic(
                "writelane.{result.mangled}", "uniform_val", "lane", "passthrough", returns="{result}", builtin=False
            )
        ),
    ),
    _vote(604, "wave_all", "all"),
    _vote(605, "wave_any", "any"),
    _vote(606, "wave_ballot"),
    _row(
        607,
        "wave_reduce(v: T) -> T",
        T=_WORD,
        attrs={
            "reduce_op": choice([name for names in _REDUCTIONS.values() for name in names]),
            "strategy": choice(range(3), 0),
        },
        checks=[need(f"reduce_op, for {name},", "reduce_op", names, v=name) for name, names in _REDUCTIONS.items()],
        refuses=[since("llvm22")],
        **both(intrinsic("wave.reduce.{reduce_op}.{v.mangled}", "v", "i32 {strategy}", returns="{v}", builtin=False)),
    ),
    _row(
        610,
        "dpp_xor(data: i32) -> i32",
        attrs={"xor_mask": choice(range(1, 16))},
        refuses=[
            need(
                "xor_mask, on {target},",
                "xor_mask",
                tuple(_GFX9_XOR_CONTROLS),
                VALUE,
                "use ds_swizzle_xor",
                target=_WITHOUT_XMASK,
            )
        ],
        **both(
            *(_dpp(control).when(xor_mask=mask, target=_WITHOUT_XMASK) for mask, control in _GFX9_XOR_CONTROLS.items()),
            *(_dpp(0x160 + mask).when(xor_mask=mask) for mask in range(1, 16)),
        ),
    ),
    _row(611, "quad_perm(data: i32) -> i32", attrs={"ctrl": choice(range(256))}, **both(_dpp("{ctrl}"))),
    _row(
        612,
        "mov_dpp(data: i32) -> i32",
        attrs={"row_shr": choice(_SLIDES, 1), "row_shl": choice(_SLIDES, 1), "bound_ctrl": flag()},
        checks=[
            when(
                misfit(VALUE, "the number of directions", "not one", "one", "give row_shr or row_shl"),
                row_shr__given="{row_shl.given}",
            )
        ],
        **both(
            *(
                _dpp(first + distance, "{bound_ctrl}").when(**{f"{name}__given": True, name: distance})
                for name, first in (("row_shl", 0x100), ("row_shr", 0x110))
                for distance in _SLIDES
            )
        ),
    ),
    _row(
        613,
        "mov_dpp8(data: T) -> T",
        T=_WORD,
        attrs={"sel": choice(range(1 << 24))},
        exists=[exists_on("mov.dpp8", _WITH_PERMLANE)],
        **both(intrinsic("mov.dpp8.{data.mangled}", "data", "i32 {sel}", returns="{data}", builtin=False)),
    ),
    _row(
        614, "ds_bpermute(addr: i32, data: i32) -> i32", **both(intrinsic("ds.bpermute", "addr", "data", returns="i32"))
    ),
    _row(
        615,
        "ds_bpermute_b64(addr: i32, data: i64) -> i64",
        llvm="""{%words} = bitcast i64 {data} to <2 x i32>
                {%low} = extractelement <2 x i32> {%words}, i32 0
                {%high} = extractelement <2 x i32> {%words}, i32 1
                {%newlow} = call i32 @llvm.amdgcn.ds.bpermute(i32 {addr}, i32 {%low})
                {%newhigh} = call i32 @llvm.amdgcn.ds.bpermute(i32 {addr}, i32 {%high})
                {%half} = insertelement <2 x i32> poison, i32 {%newlow}, i32 0
                {%whole} = insertelement <2 x i32> {%half}, i32 {%newhigh}, i32 1
                bitcast <2 x i32> {%whole} to i64""",
        hip="""unsigned long long {%low} = (unsigned)__builtin_amdgcn_ds_bpermute({addr}, (int){data})
               unsigned long long {%high} = (unsigned)__builtin_amdgcn_ds_bpermute({addr}, (int)({data} >> 32))
               {%high} << 32 | {%low}""",
    ),
    _row(
        616,
        "ds_swizzle(data: i32) -> i32",
        attrs={"offset": UNSIGNED_16},
        **both(intrinsic("ds.swizzle", "data", "i32 {offset}", returns="i32")),
    ),
    _row(
        617,
        "ds_swizzle_xor(data: i32) -> i32",
        attrs={"xor_mask": choice(range(1, 32))},
        **both(
            *(
                intrinsic("ds.swizzle", "data", f"i32 {(mask << 10) | 31}", returns="i32").when(xor_mask=mask)
                for mask in range(1, 32)
            )
        ),
    ),
    _row(
        620,
        "permlane16(old: i32, src0: i32, src1: i32, src2: i32) -> i32",
        attrs={"fi": flag(), "bound_ctrl": flag()},
        exists=[exists_on("permlane16", _WITH_PERMLANE)],
        **both(
            intrinsic(
                "permlane16.i32",
                "old",
                "src0",
                "src1",
                "src2",
                "i1 {fi}",
                "i1 {bound_ctrl}",
                returns="i32",
                builtin="permlane16",
            )
        ),
    ),
    _row(
        621,
        "permlanex16(v: i32) -> i32",
        exists=[exists_on("permlanex16", _WITH_PERMLANE)],
        **both(
            # The selectors, 0x76543210 and 0xFEDCBA98, keep each lane's place within its row.
            intrinsic(
                "permlanex16.i32",
                "v",
                "v",
                "i32 1985229328",
                "i32 -19088744",
                "i1 false",
                "i1 true",
                returns="i32",
                builtin="permlanex16",
            )
        ),
    ),
    _row(
        622,
        "permlane64(src: i32) -> i32",
        exists=[exists_on("permlane64", _WITH_PERMLANE)],
        # In a wave of 32 the instruction writes nothing, so LLVM's result is whatever its register held.
        llvm="""{%swapped} = call i32 @llvm.amdgcn.permlane64.i32(i32 {src})
            {%has_halves} = icmp eq i32 {target.wave_size}, 64
            select i1 {%has_halves}, i32 {%swapped}, i32 {src}""",
        hip="{target.wave_size} == 64 ? (int)__builtin_amdgcn_permlane64({src}) : {src}",
    ),
    _row(
        623,
        "permlane32_swap(lo: i32, hi: i32) -> i32, i32",
        exists=[exists_on("permlane32.swap", targets_with(Feature.PERMLANE_SWAP))],
        llvm="""{%pair} = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 {lo}, i32 {hi}, i1 false, i1 false)
                {%0} = extractvalue { i32, i32 } {%pair}, 0
                {%1} = extractvalue { i32, i32 } {%pair}, 1""",
        hip="""auto {%pair} = __builtin_amdgcn_permlane32_swap({lo}, {hi}, false, false)
               int {%0} = {%pair}[0], {%1} = {%pair}[1]""",
    ),
    _row(
        630,
        "perm_b32(src0: i32, src1: i32, sel: i32) -> i32",
        traits="pure",
        **both(intrinsic("perm", "src0", "src1", "sel", returns="i32")),
    ),
    _row(
        631,
        "byte_perm(a: i32, b: i32) -> i32",
        attrs={"sel": UNSIGNED_32},
        traits="pure",
        **both(intrinsic("perm", "a", "b", "i32 {sel}", returns="i32")),
    ),
    _row(
        632,
        "alignbyte(a: i32, b: i32, shift: i32) -> i32",
        traits="pure",
        **both(intrinsic("alignbyte", "a", "b", "shift", returns="i32")),
    ),
    _row(
        633,
        "s_wqm(mask: T) -> T",
        T=INDEX,
        **both(intrinsic("s.wqm.{mask.mangled}.{mask.mangled}", "mask", returns="{mask}", builtin=False)),
    ),
]
