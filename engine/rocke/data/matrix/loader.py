"""The strict loader: one bad instruction fails the load, and the error names it."""

from collections.abc import Iterable, Iterator

from ..dtypes import SPELLINGS
from ..targets import TARGETS
from .schema import ARGUMENTS, LAYOUT_SOURCES, SCALE_FORMATS, MatrixRow


def load(rows: Iterable[MatrixRow]) -> dict[str, MatrixRow]:
    """The instructions by op id and by alias."""
    by_id: dict[str, MatrixRow] = {}
    selectable: dict[tuple[object, ...], str] = {}
    for row in rows:
        problem = next(_problems(row), None)
        for name in dict.fromkeys((row.op_id, *row.aliases)):
            if name in by_id:
                problem = f"the id {name} is taken"
            by_id[name] = row
        dtypes = (row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype)
        for target in row.supported_targets if row.auto_select and not problem else ():
            key = (target, row.family, dtypes, row.dims[:3], row.scale and row.scale.block_k)
            if selectable.setdefault(key, row.op_id) != row.op_id:
                problem = f"on {target} it has the selection key of {selectable[key]}"
        if problem:
            raise ValueError(f"matrix catalog row {row.op_id}: {problem}")
    return by_id


def _problems(row: MatrixRow) -> Iterator[str]:
    """Each check may rely on those before it."""
    dims, params = row.dims, row.layout_params
    for dtype in (row.a_dtype, row.b_dtype, row.c_dtype, row.d_dtype):
        if dtype not in SPELLINGS or SPELLINGS[dtype].canonical != dtype:
            yield f"{dtype} is not a canonical dtype name"
    if not row.supported_targets:
        yield "it has no target"
    for target in row.supported_targets:
        if target not in TARGETS or TARGETS[target].wave_size != row.wave_size:
            yield f"{target} is not a wave{row.wave_size} target"
    if not row.llvm_intrinsic.startswith("llvm.amdgcn."):
        yield f"{row.llvm_intrinsic} is not an AMDGPU intrinsic"
    if row.family not in ("dense", "sparse", "scaled"):
        yield f"its family is {row.family}, but must be dense, sparse or scaled"
    if row.layout_source not in LAYOUT_SOURCES:
        yield f"its layout_source is {row.layout_source}, but must be one of {', '.join(LAYOUT_SOURCES)}"
    if not all(type(number) is int and number > 0 for number in (*dims, *params)):
        yield "its dims and layout_params must be positive integers"
    if params.ABK * row.wave_size != dims.N * dims.K * dims.B * dims.R or dims.M != dims.N * params.AMB:
        yield f"{row.wave_size} lanes of {params.ABK} values do not cover A and B"
    if params.ABK % (params.AKN * dims.S) or params.ABK % params.BKN or params.CM % params.CMN or dims.M % params.CM:
        yield "its runs do not divide a lane's values"
    if not dims.R == params.AR == params.BR:
        yield "R, AR and BR differ"
    if row.operand_signedness not in (("signed", "selectable") if row.c_dtype == "i32" else (None,)):
        yield "operand_signedness, signed or selectable, belongs to integer rows, and to all of them"
    if not (row.family == "sparse") == (dims.S == 2) == bool(row.index_runs):
        yield "S = 2 and an index layout belong to sparse rows, and to all of them"
    if (row.family == "scaled") != (row.scale is not None):
        yield "a scale belongs to scaled rows, and to all of them"
    if row.scale and not (row.scale.block_k in (16, 32) and row.scale.pairs):
        yield "a scale covers 16 or 32 values of K, and has a format"
    if row.scale and not {*row.scale.a_formats, *row.scale.b_formats} <= {*SCALE_FORMATS}:
        yield f"the scale formats are {', '.join(SCALE_FORMATS)}"
    if row.auto_select and (dims.B > 1 or row.layout_source == "disputed"):
        yield "multi-block and disputed rows are selectable by name only, so auto_select must be false"
    for _, names in row.arguments:
        if unknown := {*names} - {*ARGUMENTS, "a", "b", "c", "index", "a_scale", "b_scale"}:
            yield f"there is no argument {min(unknown)}"
