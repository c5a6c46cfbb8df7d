"""Scalar arithmetic, and the instructions that steer a wave."""

import functools
import re

from rocke.data.executor.machine import MAX_NAMED_BARRIERS, Spaces

from ..program.code import Rows, Word
from ..semantics.integers import resize, whole_quads
from ..semantics.values import Value
from .arithmetic import (
    COMPARISONS,
    RULES,
    Formula,
    Rule,
    evaluate,
    field_mask,
    first_bit,
    integer,
    invert,
    reversed_bits,
    shift,
    with_carry,
)
from .lifter import EXEC, HANDLERS, MODE, SCC, VCC, Lifter, bits_of, handles, words_type
from .syntax import Instruction

COMPUTED = -1  # stands for the address of a jump through a register, whose offset in the image is then in TARGET
TARGET = "jump target"
SATURATES = "FP16_OVFL"
OTHER_ROUNDING = "a rounding mode other than to nearest"
_MODE, _OVERFLOW_BIT = 1, 23
_SETTABLE = {*range(8), _OVERFLOW_BIT, 24, 25}  # the last two only tune speed


def _immediate(code: Lifter, signed: bool = True) -> int:
    """The low half of the encoding."""
    value = code.lifted.instruction.word(0) & 0xFFFF
    return value - ((value >> 15) << 16) if signed else value


def _sources(code: Lifter, kinds: tuple[str, ...], first: int) -> list[Rows]:
    operands = [*code.operands[first:], code.operands[0]]  # which is the addend of `fmac`
    pairs = zip(operands, kinds, strict=False)
    return [(code.read_half(each, 0, kind),) if bits_of(kind) == 16 else code.read(each, kind) for each, kind in pairs]


def _compute(rule: Rule, condition: Formula | None, code: Lifter) -> None:
    """`condition` makes SCC from the result and the sources."""
    sources = _sources(code, rule.sources, 1)
    result = evaluate(code, rule, sources)
    code.write(code.operands[0], result)
    if condition:
        code.write(SCC, condition(code, result, *sources))


def _not_zero(code: Lifter, result: Rows, *sources: Rows) -> Rows:
    return code.is_not_zero(result)


def _add(names: str, kinds: str, formula: Formula, condition: Formula | None = _not_zero) -> None:
    rule = Rule("", tuple(kinds.split()), formula)
    handles(" ".join(f"s_{name}" for name in names.split()))(functools.partial(_compute, rule, condition))


def _of_sources(formula: Formula) -> Formula:
    return lambda code, result, *sources: formula(code, *sources)


def _overflows(name: str) -> Formula:
    return lambda code, result, left, right: code.integers(32).overflows(name, left, right)


def _logic(operation: str, inverted: str) -> Formula:
    def formula(code: Lifter, left: Rows, right: Rows) -> Rows:
        left = invert(code, left) if inverted == "left" else left
        right = invert(code, right) if inverted == "right" else right
        result = code.integers(32 * len(left)).apply(operation, left, right)
        return invert(code, result) if inverted == "result" else result

    return formula


def _save_exec(formula: Formula, bits: int, saves_old: bool, code: Lifter) -> None:
    old = code.read(EXEC, f"b{bits}")
    new = formula(code, code.read(code.operands[1], f"b{bits}"), old)
    code.write(code.operands[0], old if saves_old else new)
    code.write(EXEC, new)
    code.write(SCC, code.is_not_zero(new))


def _extract(bits: int, signed: bool) -> Formula:
    def formula(code: Lifter, value: Rows, control: Rows) -> Rows:
        integers = code.integers(bits)
        width = (code.word(*control) >> 16) & 0x7F
        moved = shift("ashr" if signed else "lshr", bits)(code, value, control)
        top = shift("shl", bits)(code, integers.number(1), (width.row,))
        field = integers.apply("and", moved, integers.apply("sub", top, integers.number(1)))
        if signed:
            sign = integers.apply("lshr", top, integers.number(1))
            field = integers.apply("sub", integers.apply("xor", field, sign), sign)
        return code.choose((width.apply("ult.32", bits, 32).row,), field, moved)

    return formula


def _count(bits: int, of_zeros: bool) -> Formula:
    return lambda code, value: integer("ctpop", bits)(code, invert(code, value) if of_zeros else value)[:1]


def _test_bit(bits: int, wanted: int, code: Lifter) -> None:
    moved = shift("lshr", bits)(code, *_sources(code, (f"b{bits}", "b32"), 0))
    code.put("scc", ((code.word(moved[0]) & 1) ^ (1 - wanted)).row)


def _set_bit(bits: int, wanted: int, code: Lifter) -> None:
    old, position = _sources(code, (f"b{bits}", "b32"), 0)
    bit = shift("shl", bits)(code, code.integers(bits).number(1), position)
    code.write(code.operands[0], (_logic("or", "") if wanted else _logic("and", "right"))(code, old, bit))


def _quad_mask(code: Lifter, mask: Rows) -> Rows:
    found = code.word(code.constant(0))
    for quad in range(8 * len(mask)):
        found |= ((code.word(mask[quad // 8]) >> (4 * (quad % 8))) & 15).apply("ne.32", 0, 32) << quad
    return (found.row, code.constant(0))[: len(mask)]


def _move_if(bits: int, code: Lifter) -> None:
    old, new = _sources(code, (f"b{bits}",) * 2, 0)
    code.write(code.operands[0], code.choose((code.get("scc"),), new, old))


_LOGIC = {
    **{name: _logic(name, "") for name in ("and", "or", "xor")},
    **{f"{name}n1": _logic(name, "left") for name in ("and", "or")},
    **{f"{name}n2": _logic(name, "right") for name in ("and", "or")},
    "nand": _logic("and", "result"),
    "nor": _logic("or", "result"),
    "xnor": _logic("xor", "result"),
}
for _bits in (32, 64):
    _raw = f"b{_bits}"
    for _name, _formula in _LOGIC.items():
        _add(f"{_name}_{_raw}", f"{_raw} {_raw}", _formula)
        HANDLERS[f"s_{_name}_saveexec_{_raw}"] = functools.partial(_save_exec, _formula, _bits, True)
        HANDLERS[f"s_{_name}_wrexec_{_raw}"] = functools.partial(_save_exec, _formula, _bits, False)
    _add(f"mov_{_raw}", _raw, lambda code, value: value, None)
    _add(f"cselect_{_raw}", f"{_raw} {_raw}", lambda code, yes, no: code.choose((code.get("scc"),), yes, no), None)
    _add(f"not_{_raw}", _raw, invert)
    _add(f"wqm_{_raw}", _raw, lambda code, mask: whole_quads(code, Value(words_type(len(mask)), mask)))
    _add(f"brev_{_raw}", _raw, reversed_bits, None)
    _add(f"lshl_{_raw}", f"{_raw} b32", shift("shl", _bits))
    _add(f"lshr_{_raw}", f"{_raw} b32", shift("lshr", _bits))
    _add(f"ashr_i{_bits}", f"i{_bits} b32", shift("ashr", _bits))
    _add(f"bfe_u{_bits}", f"{_raw} b32", _extract(_bits, False))
    _add(f"bfe_i{_bits}", f"i{_bits} b32", _extract(_bits, True))
    _add(f"bfm_{_raw}", "b32 b32", field_mask(_bits), None)
    _add(f"ff1_i32_{_raw} ctz_i32_{_raw}", _raw, first_bit("cttz"), None)
    _add(f"flbit_i32_{_raw} clz_i32_u{_bits}", _raw, first_bit("ctlz"), None)
    _add(f"ff0_i32_{_raw}", _raw, lambda code, value: first_bit("cttz")(code, invert(code, value)), None)
    _add(f"quadmask_{_raw}", _raw, _quad_mask)
    HANDLERS[f"s_cmov_{_raw}"] = functools.partial(_move_if, _bits)
    for _bit in (0, 1):
        _add(f"bcnt{_bit}_i32_{_raw}", _raw, _count(_bits, not _bit))
        HANDLERS[f"s_bitcmp{_bit}_{_raw}"] = functools.partial(_test_bit, _bits, _bit)
        HANDLERS[f"s_bitset{_bit}_{_raw}"] = functools.partial(_set_bit, _bits, _bit)


def _sum(name: str, takes_carry: bool, code: Lifter) -> None:
    left, right = _sources(code, ("b32", "b32"), 1)
    result, carry = with_carry(code, name, left, right, (code.get("scc"),) if takes_carry else ())
    code.write(code.operands[0], result)
    code.write(SCC, carry)


def _scaled_sum(count: int, code: Lifter) -> None:
    left, right = (resize(code, rows, 32, 64) for rows in _sources(code, ("b32", "b32"), 1))
    low, high = integer("add", 64)(code, integer("shl", 64)(code, left, code.number(count, 2)), right)
    code.write(code.operands[0], (low,))
    code.write(SCC, code.is_not_zero((high,)))


def _extend(bits: int) -> Formula:
    return lambda code, value: resize(code, resize(code, value, 32, bits), bits, 32, True)


def _doubled_bits(code: Lifter, value: Rows) -> Rows:
    words = [code.word(code.half_of(value[0], half)) for half in (0, 1)]
    for distance, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        words = [(each | (each << distance)) & mask for each in words]
    return tuple((each | (each << 1)).row for each in words)


def _pack(halves: str) -> Formula:
    def formula(code: Lifter, *sources: Rows) -> Rows:
        low, high = (code.half_of(rows[0], "lh".index(half)) for rows, half in zip(sources, halves, strict=True))
        return ((code.word(low) | (code.word(high) << 16)).row,)

    return formula


for _name in ("add", "sub"):
    HANDLERS[f"s_{_name}_u32"] = functools.partial(_sum, _name, False)
    HANDLERS[f"s_{_name}_ci_u32"] = functools.partial(_sum, _name, True)
    _add(f"{_name}_i32", "b32 b32", integer(_name, 32), _overflows(f"s{_name}"))
for _count_of_bits in (1, 2, 3, 4):
    HANDLERS[f"s_lshl{_count_of_bits}_add_u32"] = functools.partial(_scaled_sum, _count_of_bits)
for _kind in ("i32", "u32"):
    for _name, _order in {"min": "lt", "max": "gt"}.items():
        _chose_first = _of_sources(COMPARISONS[f"{_order}_{_kind}"].formula)
        _add(f"{_name}_{_kind}", "b32 b32", RULES[f"{_name}_{_kind}"].formula, _chose_first)
for _halves in ("ll", "lh", "hl", "hh"):
    _add(f"pack_{_halves}_b32_b16", "b32 b32", _pack(_halves), None)
_add("abs_i32", "b32", lambda code, value: code.integers(32).magnitude(value))
_add("absdiff_i32", "b32 b32", lambda code, *sources: code.integers(32).magnitude(integer("sub", 32)(code, *sources)))
_add("sext_i32_i8", "b32", _extend(8), None)
_add("flbit_i32_i64 cls_i32_i64", "i64", RULES["cls_i32"].formula, None)
_add("bitreplicate_b64_b32", "b32", _doubled_bits, None)
_add("flbit_i32 cls_i32", "b32", RULES["cls_i32"].formula, None)
_add("cvt_hi_f32_f16", "b32", lambda code, value: code.compute("from_half", (code.half_of(value[0], 1),)), None)
# These compute what the vector instruction of the same name does, and leave SCC.
for _name, _rule in RULES.items():
    if re.fullmatch(r"mul_(hi_.32|i32)|(add|sub|mul)_u64|\w+_f(16|32)(_[iu]32)?", _name):
        HANDLERS[f"s_{_name}"] = functools.partial(_compute, _rule, None)


def _compare(rule: Rule, code: Lifter) -> None:
    code.write(SCC, rule.formula(code, *_sources(code, rule.sources, 0)))


def _compare_with_constant(rule: Rule, code: Lifter) -> None:
    constant = code.number(_immediate(code, signed=rule.sources[0] == "i32"), 1)
    code.write(SCC, rule.formula(code, code.read(code.operands[0]), constant))


for _name, _rule in COMPARISONS.items():
    HANDLERS[f"s_cmp_{_name}"] = functools.partial(_compare, _rule)
    HANDLERS[f"s_cmpk_{_name}"] = functools.partial(_compare_with_constant, _rule)


@handles("s_sext_i32_i16")
def _extend_half(code: Lifter) -> None:
    """On gfx12 this follows `s_getpc`. A real address does not change by it, but ours have bit 47 set."""
    target, source = code.operands
    is_address = 0 <= code.lifted.instruction.address - code.program_counters.get(source.text, -1 << 32) <= 8
    code.write(target, code.read(source) if is_address else _extend(16)(code, code.read(source)))


@handles("s_movk_i32")
def _move_constant(code: Lifter) -> None:
    code.write(code.operands[0], code.number(_immediate(code), 1))


@handles("s_cmovk_i32")
def _move_constant_if(code: Lifter) -> None:
    target = code.operands[0]
    code.write(target, code.choose(code.read(SCC), code.number(_immediate(code), 1), code.read(target)))


@handles("s_addk_i32 s_mulk_i32")
def _update_by_constant(code: Lifter) -> None:
    name = code.current.name[2:5]
    sources = (code.read(code.operands[0]), code.number(_immediate(code), 1))
    code.write(code.operands[0], integer(name, 32)(code, *sources))
    if name == "add":
        code.write(SCC, code.integers(32).overflows("sadd", *sources))


# Control


def branch_target(instruction: Instruction) -> int:
    distance = int.from_bytes(instruction.encoding[:2], "little", signed=True)
    return instruction.address + 4 + 4 * distance


@handles("s_branch")
def _branch(code: Lifter) -> None:
    code.lifted.successors = [branch_target(code.lifted.instruction)]


@handles("s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz s_cbranch_execnz")
def _branch_if(code: Lifter) -> None:
    lifted = code.lifted
    test = code.current.name.removeprefix("s_cbranch_")
    if test.startswith("scc"):
        lifted.condition = code.get("scc")
    else:
        (lifted.condition,) = code.is_not_zero(code.read_mask(VCC if test.startswith("vcc") else EXEC))
    ways = [branch_target(lifted.instruction), lifted.instruction.end]
    lifted.successors = ways if test.endswith(("1", "nz")) else ways[::-1]


@handles("s_getpc_b64")
def _get_address(code: Lifter) -> None:
    following = code.number(code.lifted.instruction.end, 2)
    code.write(code.operands[0], integer("add", 64)(code, code.image[:2], following))
    code.program_counters[code.operands[0].registers[1]] = code.lifted.instruction.end


@handles("s_setpc_b64 s_swappc_b64")
def _jump(code: Lifter) -> None:
    code.put(TARGET, code.word(code.read(code.operands[-1], "b64")[0]).minus(code.word(code.image[0])).row)
    code.lifted.successors = [COMPUTED]
    if len(code.operands) == 2:
        _get_address(code)


@handles("s_add_pc_i64")
def _branch_far(code: Lifter) -> None:
    distance = code.value_of(code.read(code.operands[0], "i64"))
    if distance is None:
        code.unsupported("s_add_pc_i64 of a register")
    code.lifted.successors = [(code.lifted.instruction.end + distance) % (1 << 64)]


@handles("s_call_b64 s_call_i64")
def _call(code: Lifter) -> None:
    _get_address(code)
    _branch(code)


@handles("s_endpgm")
def _end(code: Lifter) -> None:
    code.activate(-1)
    code.perform("return")
    code.lifted.successors = []


@handles("s_trap")
def _trap(code: Lifter) -> None:
    code.perform("trap", remark="the kernel trapped")
    code.lifted.successors = []


@handles("s_barrier s_barrier_signal s_barrier_wait")
def _barrier(code: Lifter) -> None:
    name = code.current.name
    if code.operands and code.operands[0].text not in ("-1", "0xffff"):
        return _named_barrier(code)
    if name != "s_barrier_wait":
        code.perform("barrier.signal", (), False, name != "s_barrier", Spaces.ALL)
    if name != "s_barrier_signal":
        code.perform("barrier.wait")
    return None


@handles("s_barrier_init s_barrier_join")
def _named_barrier(code: Lifter) -> None:
    """M0 has the barrier's number in its low half, and the count of waves above it."""
    action = code.current.name.removeprefix("s_barrier_")
    operand = code.read_word(code.operands[0])
    number = operand & 0xFFFF
    count = (operand >> 16) & 0x7F
    is_other = number.apply("ult.32", MAX_NAMED_BARRIERS + 1, 32) ^ 1
    code.perform("refuse", (is_other.row,), remark="cluster and privileged barriers")
    if action == "signal":
        code.perform("named.signal", (number.row, count.row), False, True, Spaces.ALL)
    else:
        inputs = {"init": (number.row, count.row), "join": (number.row,), "wait": ()}
        code.perform(f"named.{action}", inputs[action])


@handles("s_barrier_leave")
def _leave_barrier(code: Lifter) -> None:
    code.perform("named.leave")


@handles("s_alloc_vgpr")
def _ask_for_registers(code: Lifter) -> None:
    code.write(SCC, code.number(1, 1))


@handles("s_memtime s_memrealtime s_get_shader_cycles_u64 s_sendmsg_rtn_b32 s_sendmsg_rtn_b64")
def _read_clock(code: Lifter) -> None:
    if len(code.operands) > 1 and "REALTIME" not in code.operands[1].text:
        code.unsupported(f"the message {code.operands[1].text}")
    code.write(code.operands[0], code.compute("clock", (), 2)[: len(code.operands[0].registers)])
    code.lifted.queues = () if "cycles" in code.current.name else ("scalar",)


def hardware_field(instruction: Instruction) -> tuple[int, range]:
    """The register and the bits that an `s_getreg` or an `s_setreg` names."""
    word = instruction.word(0)
    first = (word >> 6) & 31
    return word & 63, range(first, first + ((word >> 11) & 31) + 1)


def sets_mode(instruction: Instruction, wanted: range) -> bool:
    if instruction.opcode == "s_denorm_mode":
        return wanted.start < 8
    register, bits = hardware_field(instruction)
    is_wanted = bits.start < wanted.stop and wanted.start < bits.stop
    return instruction.text.startswith("s_setreg") and register == _MODE and is_wanted


@handles("s_getreg_b32")
def _get_register(code: Lifter) -> None:
    named = code.operands[1].text
    (register, bits) = hardware_field(code.lifted.instruction)
    if re.search(r"IB_STS2, 6, 4\)", named):  # the workgroup is in no cluster
        whole = code.constant(0)
    elif register == _MODE and _SETTABLE.issuperset(bits):
        whole = code.get(MODE)
    elif "SHADER_CYCLES" in named:
        whole = code.compute("clock", (), 2)["CYCLES_HI" in named]
    else:
        code.unsupported(f"s_getreg of {named}")
    code.write(code.operands[0], (((code.word(whole) >> bits.start) & ((1 << len(bits)) - 1)).row,))


@handles("s_setreg_b32 s_setreg_imm32_b32")
def _set_register(code: Lifter) -> None:
    register, bits = hardware_field(code.lifted.instruction)
    if "SCHED_MODE" in code.operands[0].text:
        return
    if register != _MODE or not _SETTABLE.issuperset(bits):
        code.unsupported(f"s_setreg of {code.operands[0].text}")
    _set_mode(code, bits, code.read_word(code.operands[1]))


@handles("s_denorm_mode")
def _set_denormal_modes(code: Lifter) -> None:
    _set_mode(code, range(4, 8), code.word(code.constant(_immediate(code))))


@handles("s_round_mode")
def _set_rounding_modes(code: Lifter) -> None:
    _set_mode(code, range(4), code.word(code.constant(_immediate(code))))


def _set_mode(code: Lifter, bits: range, value: Word) -> None:
    mask = (1 << bits.stop) - (1 << bits.start)
    mode = (code.word(code.get(MODE)) & ~mask) | ((value << bits.start) & mask)
    if bits.start < 4:
        code.perform("refuse", ((mode & 15).row,), remark=OTHER_ROUNDING)
    code.put(MODE, mode.row)
    code.put(SATURATES, ((mode >> _OVERFLOW_BIT) & 1).row)


@handles("""s_nop v_nop s_sleep s_setprio s_clause s_delay_alu s_wait_alu s_waitcnt_depctr s_wait_xcnt s_wait_expcnt
    s_wait_samplecnt s_wait_bvhcnt s_waitcnt_expcnt s_wait_event s_set_inst_prefetch_distance
    s_inst_prefetch s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data s_buffer_prefetch_data global_prefetch_b8
    flat_prefetch_b8 s_icache_inv s_dcache_inv s_dcache_wb s_gl1_inv s_wakeup s_wakeup_barrier
    s_setprio_inc_wg s_set_vgpr_msb
    s_dcache_inv_vol s_dcache_wb_vol s_decperflevel s_ttracedata s_ttracedata_imm s_version s_sleep_var
    s_prefetch_data_pc_rel v_pipeflush v_clrexcp
    buffer_gl0_inv buffer_gl1_inv buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol buffer_wbl2""")
def _nothing(code: Lifter) -> None:
    code.heed(*code.current.modifiers)
