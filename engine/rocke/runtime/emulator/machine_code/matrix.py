"""Find a matrix instruction in the catalog, and its modifiers."""

from rocke.data.matrix import CATALOG, MatrixRow
from rocke.data.matrix.schema import FORMATS, Operand
from rocke.data.targets import TARGETS

from ..semantics.matrix import INPUTS, Product
from ..semantics.values import Value
from . import syntax
from .lifter import HANDLERS, Lifter, words_type

_ROWS: dict[tuple[str, str], list[MatrixRow]] = {}  # by ISA and mnemonic
_FORMATS = ("FP8", "BF8", "FP6", "BF6", "FP4")  # as LLVM prints those of the catalog
_SCALE_FORMATS = ("E8", "E5M3", "E4M3")
_KINDS = {"fp32": "f32", "fp64": "f64", "fp16": "f16", "bf16": "bf16"}


def _choice(code: Lifter, name: str, choices: tuple[str, ...]) -> int:
    chosen = code.modifier(name).rpartition("_")[2] or choices[0]
    return choices.index(chosen) if chosen in choices else code.unsupported(f"{name}:{code.modifier(name)}")


def _modifiers_of_mfma(code: Lifter, row: MatrixRow) -> dict[str, int]:
    if row.a_dtype == "fp64":
        return {name: code.flag("neg", position) for position, name in enumerate(("neg_a", "neg_b", "cmod"))}
    if not row.input_words:
        return {name: code.field(name) for name in ("cbsz", "abid", "blgp")}
    found = {"a_format": code.field("cbsz"), "b_format": code.field("blgp")}
    for position, name in enumerate(INPUTS):
        found[f"{name}_scale_set"] = code.flag("op_sel", position) + 2 * code.flag("op_sel_hi", position)
    return found


def _modifiers_of_wmma(code: Lifter, row: MatrixRow) -> dict[str, int]:
    found = {"clamp": code.field("clamp"), "opsel": code.flag("op_sel", 2), "index_set": code.field("index_key")}
    found["cmod"] = code.flag("neg_lo", 2) + 2 * code.flag("neg_hi", 2)
    for position, name in enumerate(INPUTS):
        is_set = code.flag("neg_lo", position)
        if row.operand_signedness == "selectable":
            found[f"{name}_signed"] = is_set
        elif is_set or code.flag("neg_hi", position):
            code.unsupported("a WMMA that negates A or B")
        found[f"{name}_format"] = _choice(code, f"matrix_{name}_fmt", _FORMATS)
        found[f"{name}_scale_set"] = _choice(code, f"matrix_{name}_scale", ("ROW0", "ROW1"))
        found[f"{name}_scale_format"] = _choice(code, f"matrix_{name}_scale_fmt", _SCALE_FORMATS)
    return found


def _value(code: Lifter, row: MatrixRow, name: Operand, given: syntax.Operand) -> Value:
    count = -(-row.bits(name) // 32)
    if given.registers:
        rows = code.read_all(given)
    elif name == "c" and (row.c_dtype not in ("fp16", "bf16") or given.text == "0"):
        element = code.read(given, _KINDS.get(row.c_dtype, "b32"))
        rows = element * (count // len(element))
    elif name in row.extras and not code.is_gfx9 and given.text == "0":
        code.unsupported("a WMMA whose scale is the constant 0")
    elif name in row.extras and "." not in given.text:
        rows = code.read(given, f"b{32 * count}")
    else:
        code.unsupported(f"the constant {given.text} as {name.upper()} of a matrix instruction")
    return Value(words_type(len(rows)), rows)


def _multiply(code: Lifter) -> None:
    mnemonic = code.current.mnemonic.removesuffix("_e64")
    rows = [row for row in _ROWS.get((code.target.isa, mnemonic), []) if row.wave_size == code.target.wave_size]
    if not rows:
        code.unsupported(f"{mnemonic} in waves of {code.target.wave_size} lanes on {code.target.name}")
    modifiers = (_modifiers_of_mfma if code.is_gfx9 else _modifiers_of_wmma)(code, rows[0])
    if rows[0].input_words:
        rows = [row for row in rows if all(FORMATS.index(row.dtype(x)) == modifiers[f"{x}_format"] for x in INPUTS)]
    row = rows[0] if rows else code.unsupported(f"these formats of {mnemonic}")
    target, *rest = code.operands
    if row.family == "sparse":
        rest.insert(2, target)
    names: tuple[Operand, ...] = ("a", "b", "c", *row.extras)
    given: dict[str, Value] = {name: _value(code, row, name, each) for name, each in zip(names, rest, strict=True)}
    if code.is_gfx9:  # an MFMA ignores exec
        code.activate(-1)
    result = Product(code, row, modifiers).emit(given, words_type(len(target.registers)))
    code.write(target, result, every_lane=True)
    if code.is_gfx9:
        code.activate()


for _row in CATALOG:
    for _isa, _name in {(TARGETS[target].isa, _row.mnemonic(target)) for target in _row.supported_targets}:
        _ROWS.setdefault((_isa, _name), []).append(_row)
        HANDLERS[_name] = _multiply
