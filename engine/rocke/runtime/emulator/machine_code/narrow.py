"""Conversions to and from floats of 8, 6 and 4 bits."""

import functools

from ..semantics import narrow, types
from ..semantics.bits import from_words, to_words
from ..semantics.values import Value
from .lifter import FLOATS, HANDLERS, Lifter, words_type
from .vector import finish, old_value, value_of


def _decode_one(name: str, kind: str, code: Lifter) -> None:
    finish(code, narrow.decode_from(name, code, FLOATS[kind], value_of(code, 0), code.field("byte_sel")), kind, 1)


def _decode_two(name: str, kind: str, code: Lifter) -> None:
    word = value_of(code, 0, "b32" if code.is_gfx9 else "b16")
    result = types.vector(2, FLOATS[kind])
    code.write(code.operands[0], to_words(code, Value(result, narrow.decode_pair(name, code, result, word, 0))))


def _decode_scaled(name: str, kind: str, count: int, code: Lifter) -> None:
    """`op_sel` picks the value or the pair, in as many bits as that needs."""
    result = types.vector(count, FLOATS[kind])
    position = code.flag("op_sel", 0) + 2 * code.flag("op_sel", 1)
    rows = narrow.decode_from(name, code, result, value_of(code, 0), count * position, value_of(code, 1, "f32"))
    code.write(code.operands[0], to_words(code, Value(result, rows)))


def _decode_eight(name: str, kind: str, code: Lifter) -> None:
    result = types.vector(8, FLOATS[kind])
    (target, packed, scale) = code.operands
    is_scaled = ((code.read_word(scale) & 0xFF) ^ 127) | code.field("scale_sel")
    code.perform("refuse", (is_scaled.row,), remark=f"{code.current.mnemonic} with a scale other than 1")
    words = code.read_all(packed)
    rows = narrow.decode_from(name, code, result, Value(words_type(len(words)), words), 0)
    code.write(target, to_words(code, Value(result, rows)))


def _several(code: Lifter, kind: str, count: int) -> Value:
    """The first source."""
    code.require(count == 2 or code.operands[1].registers, f"a constant as {count} values")
    type = types.vector(count, FLOATS[kind])
    return Value(type, from_words(code, code.read(code.operands[1], f"b{type.bits}"), type))


def _two(code: Lifter, kind: str) -> list[Value]:
    return [value_of(code, 0, kind), value_of(code, 1, kind)] if kind == "f32" else [_several(code, kind, 2)]


def _encode_two(name: str, kind: str, is_scaled: bool, code: Lifter) -> None:
    target = code.operands[0]
    count = len(code.operands) - 1
    scale = value_of(code, count - 1, "f32") if is_scaled else None
    (pair,) = narrow.encode(name, code, _two(code, kind), scale)
    if name == "fp4":
        shift = 8 * (code.flag("op_sel", 2) + 2 * code.flag("op_sel", 3))
        kept = code.word(*old_value(code).rows) & ~(0xFF << shift)
        code.write(target, ((kept | (code.word(pair) << shift)).row,))
    else:
        half = code.flag("op_sel", count) | code.flag("op_sel", 3)
        code.write_half(target, half if target.half is None else target.half, pair)


def _encode_several(name: str, kind: str, count: int, code: Lifter) -> None:
    code.write(code.operands[0], narrow.encode(name, code, [_several(code, kind, count)], value_of(code, 1, "f32")))


def _encode_interleaved(name: str, code: Lifter) -> None:
    code.require(all(each.registers for each in code.operands[1:3]), "a constant as 16 values")
    pairs = zip(*(code.read(each, "b512") for each in code.operands[1:3]), strict=True)
    floats = Value(types.vector(32, types.FLOAT), tuple(row for pair in pairs for row in pair))
    code.write(code.operands[0], narrow.encode(name, code, [floats], value_of(code, 2, "f32")))


def _decode_thirty_two(name: str, kind: str, code: Lifter) -> None:
    result = types.vector(32, FLOATS[kind])
    words = Value(words_type(6), code.read(code.operands[1], "b192"))
    rows = narrow.decode_from(name, code, result, words, 0, value_of(code, 1, "f32"))
    code.write(code.operands[0], to_words(code, Value(result, rows)))


for _name in (*narrow.FP8_NAMES, "fp4"):
    for _kind in ("f32", "f16", "bf16"):
        for _mnemonic, _handler in {
            f"{_kind}_{_name}": functools.partial(_decode_one, _name, _kind),
            f"pk_{_kind}_{_name}": functools.partial(_decode_two, _name, _kind),
            f"scalef32_pk_{_kind}_{_name}": functools.partial(_decode_scaled, _name, _kind, 2),
            f"scale_pk8_{_kind}_{_name}": functools.partial(_decode_eight, _name, _kind),
            f"pk_{_name}_{_kind}": functools.partial(_encode_two, _name, _kind, False),
            f"scalef32_pk_{_name}_{_kind}": functools.partial(_encode_two, _name, _kind, True),
            f"scalef32_pk8_{_name}_{_kind}": functools.partial(_encode_several, _name, _kind, 8),
        }.items():
            HANDLERS[f"v_cvt_{_mnemonic}"] = _handler
    HANDLERS[f"v_cvt_scalef32_f32_{_name}"] = functools.partial(_decode_scaled, _name, "f32", 1)
for _name in ("fp6", "bf6"):  # gfx950's
    for _kind in ("f32", "f16", "bf16"):
        HANDLERS[f"v_cvt_scalef32_pk32_{_kind}_{_name}"] = functools.partial(_decode_thirty_two, _name, _kind)
        HANDLERS[f"v_cvt_scalef32_pk32_{_name}_{_kind}"] = functools.partial(_encode_several, _name, _kind, 32)
    HANDLERS[f"v_cvt_scalef32_2xpk16_{_name}_f32"] = functools.partial(_encode_interleaved, _name)
