"""Vector arithmetic: how sources are cut and results are placed, and the instructions that fit no plain formula."""

import functools
import re

from ..program.code import Rows
from ..semantics import floats, lanes, packed, types
from ..semantics.integers import resize
from ..semantics.values import Value
from . import media  # noqa: F401 (it adds rules)
from .arithmetic import COMPARISONS, RULES, Rule, clamped, evaluate, integer, product, with_carry
from .lifter import EXEC, FLOATS, HANDLERS, VCC, Lifter, bits_of, handles
from .syntax import Operand, is_vector

_SELECTIONS = {
    **{f"BYTE_{byte}": (8 * byte, 8) for byte in range(4)},
    "WORD_0": (0, 16),
    "WORD_1": (16, 16),
    "DWORD": (0, 32),
}
_DPP = """quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_rol wave_ror row_mirror row_half_mirror row_bcast
    row_newbcast row_share row_xmask row_mask bank_mask bound_ctrl fi dpp8"""
# On gfx9 the other 16-bit results clear the upper half of their register.
_KEEPS_OTHER_HALF = re.compile(r"v_(fmac?|mad|div_fixup|m..3|bitop3)_.16|v_(add|sub)_i16|v_ashr_pk_.*")


def _uses_dpp(code: Lifter) -> bool:
    return code.current.mnemonic.endswith("_dpp")


def _permuted(code: Lifter, rows: Rows) -> Rows:
    """Lanes with no source get 0. Whether they then write their result is for `_dpp_writers` to say."""
    word = code.lifted.instruction.word(-1)
    value = Value(types.vector(len(rows), types.I32), rows)
    code.heed(*_DPP.split())
    if code.field("fi"):
        code.activate(-1)
    if code.modifier("dpp8"):
        moved = lanes.dpp8(code, value, word >> 8)
    else:
        moved = lanes.dpp(code, value, value, (word >> 8) & 0x1FF, 15, 15, True)
    if code.field("fi"):
        code.activate()
    return moved


def _dpp_writers(code: Lifter) -> Rows:
    """Not 0 in the lanes that write; nothing if all do."""
    if not _uses_dpp(code) or code.modifier("dpp8"):
        return ()
    word = code.lifted.instruction.word(-1)
    row_mask = word >> 28
    bank_mask = word >> 24
    bound_control = (word >> 19) & 1
    enabled = [(row_mask >> (lane // 16)) & (bank_mask >> ((lane % 16) // 4)) & 1 for lane in code.lanes]
    if bound_control:
        return () if all(enabled) else (code.table(enabled),)
    return code.compute("and", (code.table(enabled), *_permuted(code, code.number(1, 1))))


def source(code: Lifter, given: Operand, kind: str, position: int) -> Rows:
    bits = bits_of(kind)
    selection = code.modifier(f"src{position}_sel")
    is_permuted = position == 0 and _uses_dpp(code)
    half = code.flag("op_sel", position) if bits == 16 else 0
    half = half if given.half is None else given.half
    if selection:
        start, width = _SELECTIONS[selection]
        field = resize(code, ((code.word(*code.read(given, kind)) >> start).row,), 32, width)
        rows = resize(code, resize(code, field, width, 32, "sext" in given.wrappers), 32, bits)
    elif is_permuted:
        rows = _permuted(code, code.read(given, kind))
        rows = (code.half_of(rows[0], half),) if bits == 16 else rows
    elif bits == 16 or given.half is not None:
        rows = (code.read_half(given, half, kind),)
    else:
        rows = code.read(given, kind)
    if "abs" in given.wrappers:
        rows = code.floats(f"f{bits}").magnitude(rows)
    return code.floats(f"f{bits}").negate(rows) if "neg" in given.wrappers else rows


def sources(code: Lifter, kinds: tuple[str, ...], first: int = 1) -> list[Rows]:
    given = [*code.operands[first:], code.operands[0]]  # which is the addend of `fmac`
    if len(given) < len(kinds):
        code.unsupported(f"this form of {code.current.mnemonic}")
    return [source(code, given[position], kind, position) for position, kind in enumerate(kinds)]


def value_of(code: Lifter, position: int, kind: str = "b32") -> Value:
    return Value(FLOATS.get(kind, types.I32), source(code, code.operands[1 + position], kind, position))


def old_value(code: Lifter) -> Value:
    return Value(types.I32, (code.row(code.operands[0].registers[0]),))


def _placed_by_sdwa(code: Lifter, target: Operand, row: int) -> Rows:
    (start, width) = _SELECTIONS[code.modifier("dst_sel")]
    unused = code.modifier("dst_unused")
    field = resize(code, resize(code, (row,), 32, width), width, 32, unused == "UNUSED_SEXT")
    placed = code.word(*field) << start
    if unused == "UNUSED_PRESERVE":
        placed |= code.word(code.row(target.registers[0])) & ~(((1 << width) - 1) << start)
    return (placed.row,)


def finish(code: Lifter, rows: Rows, kind: str, source_count: int = 3) -> None:
    target = code.operands[0]
    if kind in FLOATS:
        rows = clamped(code, rows, kind)
    half = None
    is_half = bits_of(kind) == 16 and any(map(is_vector, target.registers))
    if code.modifier("dst_sel"):
        rows = _placed_by_sdwa(code, target, rows[0])
    elif is_half and (not code.is_gfx9 or _KEEPS_OTHER_HALF.fullmatch(code.current.name)):
        half = code.flag("op_sel", source_count)
        half = half if target.half is None else target.half
    if writers := _dpp_writers(code):
        old = tuple(map(code.row, target.registers))
        rows = code.choose(writers, rows, old if half is None else (code.half_of(old[0], half),))
    if half is None:
        code.write(target, rows)
    else:
        code.write_half(target, half, rows[0])


def _compute(rule: Rule, code: Lifter) -> None:
    finish(code, evaluate(code, rule, sources(code, rule.sources)), rule.result, len(rule.sources))


def _vote(code: Lifter, target: Operand, votes: Rows) -> None:
    if _dpp_writers(code):
        code.unsupported("a lane mask as the result of DPP that turns lanes off")
    code.write_votes(target, votes)


def _compare(rule: Rule, writes_exec: bool, code: Lifter) -> None:
    first = len(code.operands) - 2
    votes = evaluate(code, rule, sources(code, rule.sources, first))
    for target in (*code.operands[:first], *([EXEC] if writes_exec else [])):
        _vote(code, target, votes)


for _name, _rule in RULES.items():
    HANDLERS[f"v_{_name}"] = functools.partial(_compute, _rule)
for _name, _rule in COMPARISONS.items():
    HANDLERS[f"v_cmp_{_name}"] = functools.partial(_compare, _rule, False)
    HANDLERS[f"v_cmpx_{_name}"] = functools.partial(_compare, _rule, True)


@handles("v_cndmask_b32 v_cndmask_b16")
def _choose(code: Lifter) -> None:
    kind = code.current.name[-3:]
    no, yes = sources(code, (kind, kind))
    mask = code.read_mask(code.operands[3] if len(code.operands) > 3 else VCC)
    finish(code, code.choose(code.lane_bits(mask), yes, no), kind)


@handles("v_add_co_u32 v_sub_co_u32 v_subrev_co_u32 v_add_ci_u32 v_sub_ci_u32 v_subrev_ci_u32")
def _sum_with_carry(code: Lifter) -> None:
    name = code.current.name
    (left, right) = sources(code, ("b32", "b32"), 2)
    carry = code.lane_bits(code.read_mask(code.operands[4])) if "_ci_" in name else ()
    result, out = with_carry(code, name[2:5], *((right, left) if "rev" in name else (left, right)), carry)
    if code.field("clamp"):
        result = code.choose(out, code.number(-("add" in name), 1), result)
    finish(code, result, "b32")
    _vote(code, code.operands[1], out)


@handles("v_mad_u64_u32 v_mad_i64_i32")
def _wide_multiply_add(code: Lifter) -> None:
    signed = "i64" in code.current.name
    left, right, addend = sources(code, ("b32", "b32", "i64" if signed else "u64"), 2)
    multiplied = product(32, signed, 64)(code, left, right)
    total = integer("add", 64)(code, multiplied, addend)
    finish(code, total, "b64")
    carry = integer("ult", 64)(code, total, addend)
    if signed:  # bit 64 of the exact sum
        carry = ((code.word(*carry) ^ ((code.word(multiplied[1]) ^ code.word(addend[1])) >> 31)).row,)
    _vote(code, code.operands[1], carry)


@handles("v_div_scale_f32 v_div_scale_f64")
def _scale_for_division(code: Lifter) -> None:
    """It never scales: `v_div_fixup` makes up for that."""
    kind = code.current.name[-3:]
    finish(code, sources(code, (kind,) * 3, 2)[0], kind)
    code.write(code.operands[1], code.number(0, code.mask_words))


@handles("v_div_fmas_f32 v_div_fmas_f64")
def _end_division(code: Lifter) -> None:
    kind = code.current.name[-3:]
    scaled = code.integers(code.target.wave_size).apply("and", code.read_mask(VCC), code.read_mask(EXEC))
    code.perform("refuse", code.is_not_zero(scaled), remark="v_div_fmas with a VCC that v_div_scale did not give")
    finish(code, code.floats(kind).apply("fma", *sources(code, (kind,) * 3)), kind)


@handles("v_swap_b16")
def _swap_halves(code: Lifter) -> None:
    for target, given in (code.operands, code.operands[::-1]):
        code.write_half(target, target.half or 0, code.read_half(given, given.half or 0))


@handles("v_swap_b32")
def _swap(code: Lifter) -> None:
    first, second = code.operands
    code.write(first, code.read(second))
    code.write(second, code.read(first))


# Packed operations


def _packed_half(code: Lifter, given: Operand, kind: str, half: int) -> Rows:
    if bits_of(kind) == 16:
        return (code.read_half(given, half, kind),)
    is_repeated = code.target.isa == "gfx1250" and not (given.registers and is_vector(given.registers[0]))
    if given.registers:
        return (code.get(given.registers[0 if is_repeated else half]),)
    if half and not is_repeated and given.text != "0":
        code.unsupported("the upper half of a constant in a packed operation")
    return code.read(given, kind)


def _packed_source(code: Lifter, given: Operand, kind: str, position: int, is_high: bool) -> Rows:
    half = code.flag("op_sel_hi", position, 1) if is_high else code.flag("op_sel", position)
    rows = _packed_half(code, given, kind, half)
    is_negated = kind in FLOATS and code.flag("neg_hi" if is_high else "neg_lo", position)
    return code.floats(kind).negate(rows) if is_negated else rows


def _compute_packed(rule: Rule, code: Lifter) -> None:
    given = list(enumerate(zip([*code.operands[1:], code.operands[0]], rule.sources, strict=False)))
    halves: Rows = ()
    for is_high in (False, True):
        result = evaluate(code, rule, [_packed_source(code, *pair, position, is_high) for position, pair in given])
        halves += clamped(code, result, rule.result) if rule.result in FLOATS else result
    if bits_of(rule.result) == 16:
        halves = ((code.word(halves[0]) | (code.word(halves[1]) << 16)).row,)
    code.write(code.operands[0], halves)


for _name, _rule in RULES.items():
    if _name.endswith(_rule.result) and (bits_of(_rule.result) == 16 or _rule.result == "f32" or "rev_i16" in _name):
        HANDLERS[f"v_pk_{_name}"] = functools.partial(_compute_packed, _rule)
HANDLERS["v_pk_ashrrev_i16"] = functools.partial(_compute_packed, RULES["ashrrev_i16"])


@handles("v_pk_mov_b32")
def _move_pair(code: Lifter) -> None:
    code.heed("op_sel_hi")
    low, high = (_packed_half(code, code.operands[1 + each], "b32", code.flag("op_sel", each)) for each in (0, 1))
    code.write(code.operands[0], low + high)


@handles("v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16 v_fma_mix_f32_bf16 v_fma_mixlo_bf16 v_fma_mixhi_bf16")
def _mixed_multiply_add(code: Lifter) -> None:
    name = code.current.name
    factors = []
    narrower = "bf16" if name.endswith("bf16") else "f16"
    code.heed("op_sel")
    for position, given in enumerate(code.operands[1:]):
        kind = narrower if code.flag("op_sel_hi", position) else "f32"
        factors.append(code.floats(kind).widen(source(code, given, kind, position), types.FLOAT))
    result = code.floats("f32").apply("fma", *factors)
    if "_mix_" in name:
        finish(code, result, "f32")
        return
    (row,) = clamped(code, code.floats(narrower).round(result, types.FLOAT), narrower)
    code.write_half(code.operands[0], int("mixhi" in name), row)


@handles("v_dot2_f32_f16 v_dot2c_f32_f16 v_dot2acc_f32_f16 v_dot2_f32_bf16 v_dot2c_f32_bf16 v_dot2acc_f32_bf16")
def _dot_of_floats(code: Lifter) -> None:
    kind = code.current.name.rpartition("_")[2]
    left, right, addend = [*code.operands[1:], code.operands[0]][:3]
    if any(each.wrappers & {"neg", "abs"} for each in code.operands) or _uses_dpp(code):
        code.unsupported(f"source modifiers of {code.current.mnemonic}")
    pair = types.vector(2, FLOATS[kind])
    values = (Value(pair, tuple(code.read_half(each, half, kind) for half in (0, 1))) for each in (left, right))
    total = floats.dot(FLOATS[kind], code, next(values), next(values), Value(types.FLOAT, code.read(addend)), 0)
    code.write(code.operands[0], total)


def _dot_of_integers(count: int, signs: str, code: Lifter) -> None:
    left, right, addend = (Value(types.I32, rows) for rows in sources(code, ("b32",) * 3))
    if signs == "iu":
        signed = [code.flag("neg_lo", position) for position in (0, 1)]
        total = packed.mixed_dot(count, code, signed[0], left, signed[1], right, addend, code.field("clamp"))
    else:
        total = packed.dot(count, signs == "i", code, left, right, addend, code.field("clamp"))
    finish(code, total, "b32")


for _count in (2, 4, 8):
    for _signs in ("i", "u", "iu"):
        _types = f"{_signs[0]}32_{_signs}{32 // _count}"
        handles(f"v_dot{_count}_{_types} v_dot{_count}c_{_types}")(functools.partial(_dot_of_integers, _count, _signs))
