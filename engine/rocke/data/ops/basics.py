"""Constants, ids and control flow."""

from .common import ANY, AXIS, INDEX, SCALAR, VECTOR, builtin, call, pure
from .schema import Attribute, derived, flag, need, op

ROWS = [
    pure(
        1,
        "arith.constant",
        "const_{result.name}() -> R",
        R=SCALAR,
        attrs={"value": Attribute("number"), "ity": derived("result.name")},
        hint="c",
        handler="constant",
    ),
    pure(
        2,
        "arith.constant_vec",
        "zero_vec() -> R",
        R=VECTOR,
        attrs={"fill": Attribute("number"), "elem": derived("result.elem"), "vec": derived("result.lanes")},
        checks=[
            need("elem", "result.elem", ["f16", "bf16", "f32", "f64", "fp8e4m3", "bf8e5m2", "i8", "u8", "i16", "i32"])
        ],
        hint="cv",
        handler="constant",
    ),
    pure(
        3,
        "vector.undef",
        "undef_vec() -> R",
        R=VECTOR,
        attrs={"elem": derived("result.elem"), "vec": derived("result.lanes")},
        llvm="freeze {result.type} poison",
        hip="{}",
    ),
    pure(
        10,
        "gpu.thread_id",
        "thread_id_{axis}() -> i32",
        attrs=AXIS,
        hint="tid",
        llvm=call("i32", "amdgcn.workitem.id.{axis}"),
        hip=builtin("amdgcn_workitem_id_{axis}"),
    ),
    pure(
        11,
        "gpu.block_id",
        "block_id_{axis}() -> i32",
        attrs=AXIS,
        hint="bid",
        llvm=call("i32", "amdgcn.workgroup.id.{axis}"),
        hip=builtin("amdgcn_workgroup_id_{axis}"),
    ),
    pure(
        12,
        "tile.lane_id",
        "lane_id() -> i32",
        llvm="""{%low} = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
                call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 {%low})""",
        hip="__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))",
    ),
    op(
        20,
        "scf.for",
        "scf_for(lower: I, upper: I, step: I, *starts: T) -> *",
        I=INDEX,
        T=ANY,
        attrs={
            "iv": Attribute("str"),
            "iv_type": derived("lower.name"),
            "iter_args": Attribute("any", default=""),
            "num_iter_args": derived("starts.count"),
            "unroll": flag(),
            "elide_trailing_barrier": flag(True),
        },
        regions=("body",),
        handler="loop",
    ),
    op(21, "scf.if", "scf_if(cond: i1)", regions=("then",), handler="branch"),
    op(22, "scf.if_else", "scf_if_else(cond: i1) -> *", regions=("then", "else"), handler="branch"),
    op(23, "scf.yield", "scf_yield(*values: T)", T=ANY, attrs={"num": derived("values.count")}, handler="yield"),
    op(24, "cf.return", "ret()", llvm="ret void\n{%dead}:", hip="return"),
    op(25, "tile.trap", "trap()", llvm=call("void", "trap"), hip=builtin("trap")),
]
