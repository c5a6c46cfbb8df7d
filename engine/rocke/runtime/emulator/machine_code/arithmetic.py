"""What the arithmetic instructions compute, by family. Scalar and vector instructions share these formulas."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..program.code import WORD, Rows, Word
from ..semantics import floats, lanes, packed, types
from ..semantics.integers import align_byte, permute_bytes, resize
from ..semantics.values import Value
from .lifter import FLOATS, MODE, Lifter, bits_of

Formula = Callable[..., Rows]  # of the lifter, and then of each source's rows


class Rule(NamedTuple):
    result: str
    sources: tuple[str, ...]
    formula: Formula


_EXPONENTS = {"f16": 0x7C00, "f32": 0x7F800000, "f64": 0x7FF00000}  # within the top word
RULES: dict[str, Rule] = {}  # by the name of the vector instruction, without its `v_`


def add_rule(names: str, kinds: str, formula: Formula) -> None:
    result, *sources = kinds.split()
    RULES.update(dict.fromkeys(names.split(), Rule(result, tuple(sources), formula)))


def _of_words(function: Callable[..., Rows]) -> Formula:
    return lambda code, *sources: function(code, *(Value(types.I32, rows) for rows in sources))


def _swapped(formula: Formula) -> Formula:
    return lambda code, left, right: formula(code, right, left)


def _chained(first: Formula, second: Formula) -> Formula:
    return lambda code, left, right, third: second(code, first(code, left, right), third)


# Integers


def integer(name: str, bits: int) -> Formula:
    return lambda code, *sources: code.integers(bits).apply(name, *sources)


def invert(code: Lifter, value: Rows, bits: int = 0) -> Rows:
    integers = code.integers(bits or 32 * len(value))
    return integers.apply("xor", value, integers.number(-1))


def shift(name: str, bits: int) -> Formula:
    def formula(code: Lifter, value: Rows, count: Rows) -> Rows:
        known = code.value_of(count[:1])
        if known is not None and known % bits == 0:
            return value
        amount = (code.word(count[0]) & (bits - 1)).row if known is None else code.constant(known % bits)
        return code.integers(bits).apply(name, value, (amount, code.constant(0))[: len(value)])

    return formula


def _sum(name: str, kind: str) -> Formula:
    def formula(code: Lifter, left: Rows, right: Rows) -> Rows:
        integers = code.integers(bits_of(kind))
        if code.field("clamp"):
            return integers.saturating(("s" if kind[0] == "i" else "u") + name, left, right)
        return integers.apply(name, left, right)

    return formula


def _extreme(name: str, kind: str) -> Formula:
    predicate = ("s" if kind[0] == "i" else "u") + ("lt" if name == "min" else "gt")
    return lambda code, left, right: code.integers(bits_of(kind)).extreme(predicate, left, right)


def _median(least: Formula, most: Formula) -> Formula:
    return lambda code, a, b, c: most(code, least(code, a, b), least(code, most(code, a, b), c))


def product(bits: int, signed: bool, wide: int) -> Formula:
    """Of the sources' low bits."""

    def formula(code: Lifter, *sources: Rows) -> Rows:
        cut = [resize(code, rows, 32, bits) if bits == 24 else rows for rows in sources]
        return code.integers(wide).apply("mul", *(resize(code, rows, bits, wide, signed) for rows in cut))

    return formula


def reversed_bits(code: Lifter, value: Rows) -> Rows:
    """Compilers use it on a small constant, to make a large one with no literal."""
    bits = 32 * len(value)
    known = code.value_of(value)
    if known is None:
        return code.integers(bits).apply("bitreverse", value)
    return code.number(int(f"{known:0{bits}b}"[::-1], 2), len(value))


def _high(formula: Formula) -> Formula:
    return lambda code, *sources: formula(code, *sources)[1:]


def first_bit(name: str) -> Formula:
    """`name` is ctlz or cttz. With no bit set it is -1."""

    def formula(code: Lifter, value: Rows) -> Rows:
        count = code.integers(32 * len(value)).apply(name, value)[:1]
        return code.choose(code.is_not_zero(value), count, code.number(WORD, 1))

    return formula


def _first_unlike_sign(code: Lifter, value: Rows) -> Rows:
    signs = code.compute("sign", value[-1:]) * len(value)
    return first_bit("ctlz")(code, code.integers(32 * len(value)).apply("xor", value, signs))


def field_mask(bits: int) -> Formula:
    def formula(code: Lifter, width: Rows, start: Rows) -> Rows:
        integers = code.integers(bits)
        left = shift("shl", bits)
        return left(code, integers.apply("sub", left(code, integers.number(1), width), integers.number(1)), start)

    return formula


def _insert(code: Lifter, mask: Rows, ones: Rows, zeros: Rows, bits: int = 32) -> Rows:
    integers = code.integers(bits)
    return integers.apply(
        "or", integers.apply("and", mask, ones), integers.apply("and", invert(code, mask, bits), zeros)
    )


def _truth_table(bits: int) -> Formula:
    def expand(code: Lifter, table: int, sources: tuple[Rows, ...]) -> Rows:
        if not sources:
            return code.integers(bits).number(-table)
        half = 1 << (len(sources) - 1)
        ones = table >> half
        zeros = table & ((1 << half) - 1)
        if ones == zeros:
            return expand(code, ones, sources[1:])
        return _insert(code, sources[0], expand(code, ones, sources[1:]), expand(code, zeros, sources[1:]), bits)

    return lambda code, *sources: expand(code, code.field("bitop3"), (*sources, code.number(0, 1))[:3])


def _align_bits(code: Lifter, high: Rows, low: Rows, count: Rows) -> Rows:
    return shift("lshr", 64)(code, low + high, ((code.word(*count) & 31).row,))[:1]


def pair_of(code: Lifter, low: Rows, high: Rows) -> Rows:
    return ((code.word(*low) | (code.word(*high) << 16)).row,)


def _same(code: Lifter, value: Rows) -> Rows:
    return value


def _add_integers(bits: int) -> None:
    raw = f"b{bits}"
    count = f"b{min(bits, 32)}"
    add_rule(f"mov_{raw}", f"{raw} {raw}", _same)
    add_rule(f"not_{raw}", f"{raw} {raw}", functools.partial(invert, bits=bits))
    add_rule(f"bitop3_{raw}", f"{raw} {raw} {raw} {raw}", _truth_table(bits))
    for name in ("and", "or", "xor"):
        add_rule(f"{name}_{raw}", f"{raw} {raw} {raw}", integer(name, bits))
    for name, operation in {f"lshlrev_{raw}": "shl", f"lshrrev_{raw}": "lshr", f"ashrrev_i{bits}": "ashr"}.items():
        add_rule(name, f"{raw} {count} {name[-3:]}", _swapped(shift(operation, bits)))
    for kind in (f"i{bits}", f"u{bits}"):
        two = f"{kind} {kind} {kind}"
        three = f"{kind} {kind} {kind} {kind}"
        least, most = _extreme("min", kind), _extreme("max", kind)
        add_rule(f"add_{kind}", two, _sum("add", kind))
        add_rule(f"sub_{kind}", two, _sum("sub", kind))
        add_rule(f"subrev_{kind}", two, _swapped(_sum("sub", kind)))
        add_rule(f"mul_lo_{kind} mul_{kind}", two, integer("mul", bits))
        add_rule(f"mad_{kind} mad_legacy_{kind}", three, _chained(integer("mul", bits), integer("add", bits)))
        add_rule(f"med3_{kind}", three, _median(least, most))
        _add_extremes(kind, least, most, "min", "max")


def _add_extremes(kind: str, least: Formula, most: Formula, low: str, high: str) -> None:
    for name, other, first, second in ((low, high, least, most), (high, low, most, least)):
        add_rule(f"{name}_{kind}", f"{kind} {kind} {kind}", first)
        add_rule(f"{name}3_{kind}", f"{kind} {kind} {kind} {kind}", _chained(first, first))
        add_rule(f"{name}{other}_{kind}", f"{kind} {kind} {kind} {kind}", _chained(first, second))


for _bits in (16, 32, 64):
    _add_integers(_bits)

_ONE, _TWO, _THREE = "b32 b32", "b32 b32 b32", "b32 b32 b32 b32"
_PLUS = integer("add", 32)
_LEFT = shift("shl", 32)
for _name, _steps in {
    "add3_u32": (_PLUS, _PLUS),
    "lshl_add_u32": (_LEFT, _PLUS),
    "add_lshl_u32": (_PLUS, _LEFT),
    "lshl_or_b32": (_LEFT, integer("or", 32)),
    "and_or_b32": (integer("and", 32), integer("or", 32)),
    "or3_b32": (integer("or", 32), integer("or", 32)),
    "xor3_b32": (integer("xor", 32), integer("xor", 32)),
    "xad_u32": (integer("xor", 32), _PLUS),
}.items():
    add_rule(_name, _THREE, _chained(*_steps))
for _sign, _signed in {"i": True, "u": False}.items():
    add_rule(f"mul_hi_{_sign}32", _TWO, _high(product(32, _signed, 64)))
    add_rule(f"mul_{_sign}32_{_sign}24", _TWO, product(24, _signed, 32))
    add_rule(f"mul_hi_{_sign}32_{_sign}24", _TWO, _high(product(24, _signed, 64)))
    add_rule(f"mad_{_sign}32_{_sign}24", _THREE, _chained(product(24, _signed, 32), _PLUS))
    add_rule(f"mad_{_sign}32_{_sign}16", "b32 b16 b16 b32", _chained(product(16, _signed, 32), _PLUS))
    _mad = _chained(product(32, _signed, 64), integer("add", 64))
    add_rule(f"mad_plain_{_sign}64_{_sign}32", f"b64 b32 b32 {_sign}64", _mad)
    add_rule(f"bfe_{_sign}32", _THREE, _of_words(functools.partial(packed.extract_field, _signed)))
    add_rule(f"cvt_{_sign}32_{_sign}16", "b32 b16", functools.partial(resize, bits=16, to_bits=32, signed=_signed))
    for _name in ("min", "max"):
        _bounded = _chained(_sum("add", f"{_sign}32"), _extreme(_name, f"{_sign}32"))
        add_rule(f"add_{_name}_{_sign}32", _THREE, _bounded)
add_rule("accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32", _ONE, _same)
add_rule("lshl_add_u64", "b64 b64 b32 b64", _chained(shift("shl", 64), integer("add", 64)))
add_rule("xnor_b32", _TWO, lambda code, left, right: invert(code, code.compute("xor", left + right)))
add_rule("bitop2_b32", _TWO, _truth_table(32))
add_rule("bfi_b32", _THREE, _insert)
add_rule("bfm_b32", _TWO, field_mask(32))
add_rule("bfrev_b32", _ONE, reversed_bits)
add_rule("bcnt_u32_b32", _TWO, lambda code, value, addend: _PLUS(code, integer("ctpop", 32)(code, value), addend))
add_rule("ffbh_u32 clz_i32_u32", _ONE, first_bit("ctlz"))
add_rule("ffbl_b32 ctz_i32_b32", _ONE, first_bit("cttz"))
add_rule("ffbh_i32 cls_i32", _ONE, _first_unlike_sign)
add_rule("alignbit_b32", _THREE, _align_bits)
add_rule("alignbyte_b32", _THREE, _of_words(align_byte))
add_rule("perm_b32", _THREE, _of_words(permute_bytes))
add_rule("mbcnt_lo_u32_b32", _TWO, _of_words(functools.partial(lanes.count_below, 0)))
add_rule("mbcnt_hi_u32_b32", _TWO, _of_words(functools.partial(lanes.count_below, 32)))
add_rule("pack_b32_f16", "b32 f16 f16", pair_of)


# Floats


def _float(name: str, kind: str) -> Formula:
    return lambda code, *sources: code.floats(kind).apply(name, *sources)


def _method(name: str, kind: str, *leading: str) -> Formula:
    return lambda code, *sources: getattr(code.floats(kind), name)(*leading, *sources)


def _fix_quotient(kind: str) -> Formula:
    """`v_div_scale` never scales here, so where it might have, or a source is special, the division is made anew."""
    least, most = (2.0**-24, 65504.0) if kind == "f16" else (2.0**-40, 2.0**40)

    def formula(code: Lifter, quotient: Rows, divisor: Rows, dividend: Rows) -> Rows:
        numbers = code.floats(kind)
        exact = numbers.apply("fdiv", dividend, divisor)
        is_plain = code.number(1, 1)
        for size in map(numbers.magnitude, (divisor, dividend)):
            for predicate, bound in (("oge", least), ("ole", most)):
                is_plain = code.compute("and", is_plain + numbers.compare(predicate, size, numbers.number(bound)))
        return code.choose(is_plain, numbers.copy_sign(quotient, exact), exact)

    return formula


def _scale(kind: str) -> Formula:
    bits = min(bits_of(kind), 32)
    return lambda code, value, power: code.floats(kind).scale(value, resize(code, power, bits, 32, True))


def _exponent(kind: str) -> Formula:
    return lambda code, value: resize(code, code.floats(kind).exponent(value), 32, min(bits_of(kind), 32))


def _convert(old: str, new: str) -> Formula:
    def formula(code: Lifter, value: Rows) -> Rows:
        if old not in FLOATS:
            return floats.from_integer(code, value, bits_of(old), old[0] == "i", FLOATS[new])
        if new not in FLOATS:
            return floats.saturated(code, code.floats(old).widen(value), bits_of(new), new[0] == "i")
        return floats.convert(code, value, FLOATS[old], FLOATS[new])

    return formula


def _convert_byte(byte: int) -> Formula:
    return lambda code, value: _convert("u8", "f32")(code, (((code.word(*value) >> (8 * byte)) & 0xFF).row,))


def _convert_two(new: str) -> Formula:
    return lambda code, *sources: pair_of(code, *(_convert("f32", new)(code, rows) for rows in sources))


def _truncate_two(code: Lifter, *sources: Rows) -> Rows:
    low, high = floats.truncate_to_halves(code, *(Value(types.FLOAT, rows) for rows in sources))
    return pair_of(code, (low,), (high,))


def _add_floats(kind: str) -> None:
    one, two, three = (" ".join([kind] * count) for count in (2, 3, 4))
    power = "i16" if bits_of(kind) == 16 else "i32"
    for name in ("add", "sub", "mul"):
        add_rule(f"{name}_{kind}", two, _float(f"f{name}", kind))
    add_rule(f"subrev_{kind}", two, _swapped(_float("fsub", kind)))
    add_rule(f"fma_{kind} fmaak_{kind} fmamk_{kind} fmac_{kind}", three, _float("fma", kind))
    _add_extremes(kind, _float("minnum", kind), _float("maxnum", kind), "min", "max")
    keeping_nan = (_method("keeping_nan", kind, name) for name in ("minnum", "maxnum"))
    _add_extremes(kind, next(keeping_nan), next(keeping_nan), "minimum", "maximum")
    add_rule(f"med3_{kind}", three, _method("median", kind))
    for name in ("sqrt", "floor", "ceil", "trunc", "tanh"):
        add_rule(f"{name}_{kind}", one, _float(name, kind))
    for name, operation in {"rndne": "rint", "exp": "exp2", "log": "log2"}.items():
        add_rule(f"{name}_{kind}", one, _float(operation, kind))
    for name in ("sin", "cos"):
        add_rule(f"{name}_{kind}", one, _method("of_turns", kind, f"{name}pi"))
    add_rule(f"rcp_{kind} rcp_iflag_{kind}", one, _method("reciprocal", kind))
    add_rule(f"rsq_{kind}", one, _method("reciprocal_root", kind))
    add_rule(f"fract_{kind}", one, _method("fractional_part", kind))
    add_rule(f"frexp_mant_{kind}", one, _method("fraction", kind))
    add_rule(f"frexp_exp_{power}_{kind}", f"{power} {kind}", _exponent(kind))
    add_rule(f"ldexp_{kind}", f"{kind} {kind} {power}", _scale(kind))
    add_rule(f"div_fixup_{kind}", three, _fix_quotient(kind))
    for other in (*FLOATS, power, f"u{power[1:]}"):
        add_rule(f"cvt_{kind}_{other}", f"{kind} {other}", _convert(other, kind))
        add_rule(f"cvt_{other}_{kind}", f"{other} {kind}", _convert(kind, other))


for _kind in FLOATS:
    _add_floats(_kind)
for _byte in range(4):
    add_rule(f"cvt_f32_ubyte{_byte}", "f32 b32", _convert_byte(_byte))
for _kind in ("f16", "bf16"):
    add_rule(f"cvt_pk_{_kind}_f32", "b32 f32 f32", _convert_two(_kind))
add_rule("cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", "b32 f32 f32", _truncate_two)


def without_denormals(code: Lifter, value: Rows, kind: str, unless: Word | int = 0) -> Rows:
    exponent = _EXPONENTS[kind]
    sign = 1 << ((bits_of(kind) - 1) % 32)
    top = code.word(value[-1])
    return code.choose((((top & exponent) | unless).row,), value, (*code.number(0, len(value) - 1), (top & sign).row))


def _flushed(code: Lifter, value: Rows, kind: str, is_result: bool) -> Rows:
    """A denormal becomes zero unless MODE keeps it."""
    if kind not in code.flushes:
        return value
    bit = (4 if kind == "f32" else 6) + is_result
    return without_denormals(code, value, kind, code.word(code.row(MODE)) & (1 << bit))


def evaluate(code: Lifter, rule: Rule, sources: Iterable[Rows]) -> Rows:
    flushed = (_flushed(code, rows, kind, False) for rows, kind in zip(sources, rule.sources, strict=True))
    return _flushed(code, rule.formula(code, *flushed), rule.result, True)


def clamped(code: Lifter, value: Rows, kind: str) -> Rows:
    """A float result after its output modifiers. A clamped NaN is 0."""
    numbers = code.floats(kind)
    factor = (code.field("mul") or 1) / (code.field("div") or 1)
    if not math.isclose(factor, 1):
        code.unsupported("output multipliers, which depend on the IEEE and denormal modes")
    if not code.field("clamp"):
        return value
    return numbers.apply("minnum", numbers.apply("maxnum", value, numbers.number(0)), numbers.number(1))


# Comparisons

_FLOAT_PREDICATES = {
    **{name: f"o{name}" for name in ("lt", "eq", "le", "gt", "ge")},
    "lg": "one",
    "o": "ord",
    "u": "uno",
    "f": "false",
    "tru": "true",
    "t": "true",
    "nge": "ult",
    "nlg": "ueq",
    "ngt": "ule",
    "nle": "ugt",
    "neq": "une",
    "nlt": "uge",
}


def _compare_floats(predicate: str, kind: str) -> Formula:
    return lambda code, left, right: code.floats(kind).compare(predicate, left, right)


def _classify(kind: str) -> Formula:
    def formula(code: Lifter, value: Rows, classes: Rows) -> Rows:
        numbers = code.floats(kind)
        if (known := code.value_of(classes)) is not None:
            return numbers.is_in_classes(known, value)
        found = code.word(code.constant(0))
        for bit in range(10):
            found |= code.word(*numbers.is_in_classes(1 << bit, value)) & (code.word(*classes) >> bit)
        return (found.row,)

    return formula


def _always(truth: int, code: Lifter, *sources: Rows) -> Rows:
    return code.number(truth, 1)


COMPARISONS: dict[str, Rule] = {}  # by names such as `lt_f32`
for _kind in ("f16", "f32", "f64"):
    COMPARISONS[f"class_{_kind}"] = Rule("b1", (_kind, "b16" if _kind == "f16" else "b32"), _classify(_kind))
    for _name, _predicate in _FLOAT_PREDICATES.items():
        COMPARISONS[f"{_name}_{_kind}"] = Rule("b1", (_kind, _kind), _compare_floats(_predicate, _kind))
for _kind in ("i16", "u16", "i32", "u32", "i64", "u64"):
    for _name, _truth in {"f": 0, "t": 1}.items():
        COMPARISONS[f"{_name}_{_kind}"] = Rule("b1", (_kind, _kind), functools.partial(_always, _truth))
    _orders = {name: ("s" if _kind[0] == "i" else "u") + name for name in ("lt", "le", "gt", "ge")}
    for _name, _predicate in {"eq": "eq", "ne": "ne", "lg": "ne", **_orders}.items():
        COMPARISONS[f"{_name}_{_kind}"] = Rule("b1", (_kind, _kind), integer(_predicate, bits_of(_kind)))


def with_carry(code: Lifter, name: str, left: Rows, right: Rows, carry: Rows = ()) -> tuple[Rows, Rows]:
    """`name` is add or sub. Gives the result and the carry or borrow."""
    integers = code.integers(32)
    result = integers.apply(name, left, right)
    out = integers.apply("ult", result, left) if name == "add" else integers.apply("ult", left, right)
    if carry:
        result, again = with_carry(code, name, result, carry)
        out = code.compute("or", out + again)
    return result, out
