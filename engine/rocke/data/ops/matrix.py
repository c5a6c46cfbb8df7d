"""`tile.mma`, whose entry is made from the matrix instruction that its op id names."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .. import matrix
from ..flavors import FLAVORS
from ..matrix import ARGUMENTS, MatrixRow
from ..matrix.registers import Register, accepted, own, passed
from ..matrix.schema import FORMATS, SCALE_FORMATS, Operand
from ..targets import targets_of
from .common import ANY, HALVES, exists_on, pure
from .intrinsics import hip_declaration
from .schema import VALUE, Attribute, Form, Not, Row, Variants, choice, flag, misfit, need, refuse, types, when

_INPUTS: tuple[Operand, ...] = ("a", "b")
_FLAGS = {"a_signed": flag(True), "b_signed": flag(True), "clamp": flag()}
_SHARED: dict[str, Any] = {"traits": "pure open", "hint": "acc"}
_OP_ID = {"op_id": Attribute("str")}


def register_type(row: MatrixRow, operand: Operand) -> str:
    return own(row, operand).name


class _Call:
    """One way to write an instruction's call: for some widths of A and B, and some formats of their scales."""

    def __init__(self, row: MatrixRow, words: tuple[int, ...], scale_formats: tuple[str, ...]) -> None:
        self.row = row
        self.types: dict[str, Register] = {name: passed(row, name) for name in ("a", "b", "c", "d", *row.extras)}
        # The operands that come in fewer words than the intrinsic takes. The rest of it is never read.
        self.short = {name: count for name, count in zip(_INPUTS, words, strict=False) if count < row.input_words}
        self.guard: dict[str, Any] = {f"{name}__words": count for name, count in zip(_INPUTS, words, strict=False)}
        self.constants = {name: f"{{{name}}}" for name in _FLAGS}
        for name in _INPUTS if row.input_words else ():
            self.constants[f"{name}_format"] = str(FORMATS.index(row.dtype(name)))
        for name, scale_format in zip(_INPUTS, scale_formats, strict=False):
            self.guard[f"{name}_scale_format"] = scale_format
            self.constants[f"{name}_scale_format"] = str(SCALE_FORMATS.index(scale_format))

    def argument(self, name: str, types: Mapping[str, Register], zero: str = "0") -> str:
        if name in self.short:
            return f"{{%{name}}}"
        return f"{{{name} as {types[name].name}}}" if name in types else self.constants.get(name, zero)

    def padding(self, count: int, unused: str, prefix: str = "") -> str:
        return ", ".join(f"{prefix}{word if word < count else unused}" for word in range(self.row.input_words))

    def in_one_integer(self) -> tuple[str, dict[str, Register]]:
        """The intrinsic and its types with the index as one integer, which every LLVM takes at its full width."""
        index = own(self.row, "index")
        return f"{self.row.llvm_intrinsic.rpartition('.')[0]}.{index.mangled}", {**self.types, "index": index}

    def llvm(self, major: int) -> str:
        row = self.row
        intrinsic = row.llvm_intrinsic
        types = self.types
        if major < 23 and "index" in types and types["index"].lanes:
            intrinsic, types = self.in_one_integer()
        lines = [
            f"{{%{name}}} = shufflevector <{count} x i32> {{{name} as vec<i32x{count}>}}, <{count} x i32> poison, "
            f"{types[name].llvm} <{self.padding(count, 'poison', 'i32 ')}>"
            for name, count in self.short.items()
        ]
        typed = (
            (name, types[name].llvm if name in types else ARGUMENTS.get(name, "i32"))
            for name in row.arguments_at(major)
        )
        arguments = (f"{type} {self.argument(name, types, 'false' if type == 'i1' else '0')}" for name, type in typed)
        text = f"call {types['d'].llvm} @{intrinsic}({', '.join(arguments)})"
        if types["d"] != own(row, "d"):
            text = f"{{%raw}} = {text}\nbitcast {types['d'].llvm} {{%raw}} to {{result.type}}"
        return "\n".join([*lines, text])

    def hip(self) -> str:
        row = self.row
        function = self.row.llvm_builtin
        types = self.types
        # The builtins have kept their first argument lists, though the intrinsics have not.
        names = [name for name in row.arguments[0][1] if name != "opsel" or not function.endswith("_gfx12")]
        lines = [
            f"auto {{%{name}}} = __builtin_shufflevector({{{name} as vec<i32x{count}>}}, "
            f"rocke::vec<int, {count}>(), {self.padding(count, '-1')})"
            for name, count in self.short.items()
        ]
        if _builtin_cuts_the_index(row):
            function = "{%intrinsic}"
            names = [*row.arguments[-1][1]]
            intrinsic, types = self.in_one_integer()
            parameters = (f"{{{types[name].name}.type}}" if name in types else "bool" for name in names)
            lines.append(hip_declaration(f"{{{types['d'].name}.type}}", function, parameters, intrinsic, "__asm"))
        arguments = {name: self.argument(name, types) for name in names}
        # clang 23 declares RDNA4's sparse builtins on __fp16, to which no vector of _Float16 converts.
        halves = [name for name in ("a", "b", "c") if types[name].element == "f16" and _is_sparse_rdna4(row)]
        arguments |= {
            name: f"__builtin_bit_cast(rocke::vec<__fp16, {types[name].lanes}>, {{{name}}})" for name in halves
        }
        text = f"{function}({', '.join(arguments.values())})"
        same = types["d"] == own(row, "d") and "c" not in halves
        return "\n".join([*lines, text if same else f"__builtin_bit_cast({{result.type}}, {text})"])


def _is_sparse_rdna4(row: MatrixRow) -> bool:
    return row.family == "sparse" and row.supported_targets == targets_of("rdna4")


def _builtin_cuts_the_index(row: MatrixRow) -> bool:
    """Whether some clang's builtin drops fields in silence: it takes a short in 20 (RDNA4) and an int in 22."""
    return bool(row.index_runs) and 2 * row.slots("a") > (16 if _is_sparse_rdna4(row) else 32)


def _calls(row: MatrixRow) -> Iterator[_Call]:
    if "clamp" in row.arguments[-1][1] and "clamp" not in row.arguments[0][1]:
        clamping = _Call(row._replace(arguments=((0, row.arguments[-1][1]),)), (), ())
        clamping.guard["clamp"] = True
        yield clamping
    widths = [dict.fromkeys((row.bits(name) // 32, row.input_words)) for name in _INPUTS if row.input_words]
    for words in itertools.product(*widths):
        for scale_formats in row.scale.pairs if row.scale else [()]:
            yield _Call(row, words, scale_formats)


def _format_check(row: MatrixRow, operand: Operand, **tests: Any) -> Form:
    fix = "cvt_f32_to_tf32 rounds an f32, and a bitcast truncates it" if row.dtype(operand) == "tf32" else ""
    refusal = misfit(VALUE, f"operand '{operand}' of {{op_id}}", f"{{{operand}.name}}", own(row, operand).name, fix)
    return when(refusal, **{operand: Not(accepted(row, operand))}, **tests)


def _lowerings(row: MatrixRow, **tests: Any) -> tuple[list[Form], list[Form]]:
    """The LLVM and the HIP forms, each under the further tests."""
    llvm = [_format_check(row, operand, **tests) for operand in ("a", "b", "c")]
    hip = llvm.copy()
    for call in _calls(row):
        flavors_by_text: dict[str, list[str]] = {}
        for flavor in FLAVORS.values():
            flavors_by_text.setdefault(call.llvm(flavor.major), []).append(flavor.name)
        llvm += [when(text, flavor=flavors, **call.guard, **tests) for text, flavors in flavors_by_text.items()]
        hip.append(when(call.hip(), **call.guard, **tests))
    return llvm, hip


@functools.cache
def _variant(op_id: str) -> Row:
    row = matrix.ROWS_BY_ID[op_id]
    attrs = dict(_OP_ID)
    refuses = []
    checks = [_format_check(row, operand) for operand in row.extras]
    if row.operand_signedness == "selectable":
        attrs |= _FLAGS
        for name, (element, signed) in itertools.product(_INPUTS, (("i8", True), ("u8", False))):
            checks.append(
                need(f"{name}_signed, for {element},", f"{name}_signed", signed, **{f"{name}__elem": element})
            )
    if row.scale:
        attrs |= {"a_scale_format": choice(row.scale.a_formats, "e8m0")}
        attrs |= {"b_scale_format": choice(row.scale.b_formats, "e8m0")}
        if len(row.scale.a_formats) == len(row.scale.b_formats) > 1:
            checks.append(need("b_scale_format, for two fp4 operands,", "b_scale_format", "{a_scale_format}"))
    if row.a_dtype == "tf32":
        checks += [_format_check(row, operand) for operand in _INPUTS]
        fix = f"target {', '.join(row.supported_targets)}, or use f32"
        refusal = refuse("unsupported_here", what="tf32", where="on {target}", fix=fix)
        refuses.append(when(refusal, target=Not(row.supported_targets)))

    if row.wave_size == 64 and row.input_words and op_id != row.op_id:
        # rocKE's op ids for these name no format: attributes do.
        attrs |= {f"{name}_format": choice(FORMATS, FORMATS[0]) for name in _INPUTS}
        checks.append(need("b_format", "b_format", "{a_format}", VALUE, "for a mixed pair, give mma its own op id"))
        checks += [need(f"the width of '{name}'", f"{name}.bits", 32 * row.input_words) for name in _INPUTS]
        rows = {name: matrix.ROWS_BY_ID[row.op_id.replace(row.a_dtype, name)] for name in FORMATS}
        lowerings = [_lowerings(each, a_format=name) for name, each in rows.items()]
    else:
        lowerings = [_lowerings(row)]

    operands = ", ".join(f"{name}: {name.upper()}" for name in ("a", "b", "c", *row.extras))
    variables: dict[str, Any] = {name.upper(): ANY for name in ("a", "b", "c", *row.extras)}
    return pure(
        900,
        "tile.mma",
        f"mma({operands}) -> {own(row, 'd').name}",
        attrs=attrs,
        checks=checks,
        refuses=refuses,
        exists=[exists_on(row.llvm_intrinsic.removeprefix("llvm.amdgcn."), row.supported_targets)],
        llvm=[form for llvm, _ in lowerings for form in llvm],
        hip=[form for _, hip in lowerings for form in hip],
        **variables,
        **_SHARED,
    )


class _OpIds(Collection[str]):
    """The catalog's ids, without loading it until one is asked for."""

    def __contains__(self, op_id: object) -> bool:
        return op_id in matrix.ROWS_BY_ID

    def __iter__(self) -> Iterator[str]:
        return iter(matrix.ROWS_BY_ID)

    def __len__(self) -> int:
        return len(matrix.ROWS_BY_ID)


ROWS = [
    pure(900, "tile.mma", "mma()", attrs=_OP_ID, variants=Variants("op_id", _OpIds(), _variant), **_SHARED),
    pure(
        901,
        "tile.register_p_from_qk_c",
        "register_p_from_qk_c(qk_c: C) -> vec<{target_dtype}x8>",
        C=types("vec<f32x16>", name="vec<f32x16>"),
        attrs={"target_dtype": choice(HALVES)},
        error=VALUE,
        llvm=f"""{{%low}} = shufflevector <16 x float> {{qk_c}}, <16 x float> poison, \
<8 x i32> <{", ".join(f"i32 {lane}" for lane in range(8))}>
                 fptrunc <8 x float> {{%low}} to {{result.type}}""",
        hip="__builtin_convertvector({qk_c}.lo, {result.type})",
    ),
]
