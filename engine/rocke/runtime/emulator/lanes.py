"""Ids, and operations across the lanes of a wave. A permutation is a formula for the lane that each lane reads."""

import functools
import math
from collections.abc import Callable

from .bits import from_words, to_words
from .code import WORD, Rows
from .context import Context, Value
from .floats import Floats
from .integers import EXTREMES, Integers, resize
from .llvm import types
from .memory import address, load
from .objects import Kind
from .registry import intrinsic

_STRIDE = 64  # a source is a row's position times this, plus a lane
_NONE = WORD
Formula = Callable[[int], int | None]


def _id(operation: str, fields: tuple[int, ...], context: Context) -> Rows:
    return context.code.compute(operation, (), 1, *fields)


def packet(kind: Kind, context: Context) -> Value:
    number = context.single_object(kind)
    return Value(context.instruction.type, context.address_of(number), number)


for _axis, _letter in enumerate("xyz"):
    intrinsic(f"amdgcn.workitem.id.{_letter}", "i32 ()")(functools.partial(_id, "thread_id", (_axis,)))
    intrinsic(f"amdgcn.workgroup.id.{_letter}", "i32 ()")(functools.partial(_id, "group_id", (_axis,)))
intrinsic("amdgcn.wave.id", "i32 ()")(functools.partial(_id, "wave_id", ()))
intrinsic("amdgcn.wavefrontsize", "i32 ()")(lambda context: context.code.number(context.target.wave_size, 1))
intrinsic("amdgcn.dispatch.ptr", "ptr addrspace(4) ()")(functools.partial(packet, "dispatch packet"))
intrinsic("amdgcn.implicitarg.ptr", "ptr addrspace(4) ()")(functools.partial(packet, "hidden arguments"))


def _sources(context: Context, formula: Formula) -> int:
    return context.code.table([_NONE if (source := formula(lane)) is None else source for lane in context.lanes])


def _shuffle(context: Context, value: Value, sources: int, fallback: Rows = (), any_lane: bool = False) -> Rows:
    """A lane with no source, or with an inactive one unless `any_lane`, gets `fallback`: words, by default zeros."""
    words = to_words(context, value)
    pairs = zip(fallback or context.code.number(0, len(words)), words, strict=True)
    moved = tuple(context.code.compute("shuffle", (sources, *pair), 1, any_lane)[0] for pair in pairs)
    return from_words(context, moved, value.type)


@intrinsic("amdgcn.readfirstlane", "T (T)")
def first_active(context: Context, value: Value) -> Rows:
    return tuple(context.code.compute("first_active", (row,))[0] for row in value.rows)


def _uniform_lane(context: Context, lane: Value) -> int:
    return (context.code.word(*first_active(context, lane)) & context.target.wave_size - 1).row


@intrinsic("amdgcn.readlane", "T (T, i32)")
def _read_lane(context: Context, value: Value, lane: Value) -> Rows:
    return _shuffle(context, value, _uniform_lane(context, lane), any_lane=True)


@intrinsic("amdgcn.writelane", "T (T, i32, T)")
def _write_lane(context: Context, value: Value, lane: Value, old: Value) -> Rows:
    is_mine = context.code.compute("eq.32", (_uniform_lane(context, lane), context.code.table(context.lanes)), 1, 32)
    return context.code.choose(is_mine, first_active(context, value), old.rows)


def _addressed_lane(context: Context, address: Value) -> int:
    return (context.code.word(*address.rows) >> 2 & context.target.wave_size - 1).row


@intrinsic("amdgcn.ds.bpermute", "i32 (i32, i32)")
def _pull(context: Context, address: Value, value: Value) -> Rows:
    return _shuffle(context, value, _addressed_lane(context, address))


@intrinsic("amdgcn.ds.permute", "i32 (i32, i32)")
def _push(context: Context, address: Value, value: Value) -> Rows:
    return _shuffle(context, value, context.code.compute("senders", (_addressed_lane(context, address),))[0])


def _dpp_formula(control: int, wave_size: int) -> Formula | None:
    amount = control & 15
    within_rows: dict[int, Formula] = {
        0x100: lambda lane: lane + amount if lane % 16 + amount < 16 else None,
        0x110: lambda lane: lane - amount if lane % 16 >= amount else None,
        0x120: lambda lane: lane & ~15 | (lane - amount) % 16,
        0x150: lambda lane: lane & ~15 | amount,
        0x160: lambda lane: lane ^ amount,
    }
    mirrors: dict[int, Formula] = {0x140: lambda lane: lane ^ 15, 0x141: lambda lane: lane ^ 7}
    across_rows: dict[int, Formula] = {
        0x130: lambda lane: lane + 1 if lane < 63 else None,
        0x134: lambda lane: (lane + 1) % 64,
        0x138: lambda lane: lane - 1 if lane else None,
        0x13C: lambda lane: (lane - 1) % 64,
        0x142: lambda lane: (lane & ~15) - 1 if lane >= 16 else None,
        0x143: lambda lane: 31 if lane >= 32 else None,
    }
    if control < 0x100:
        return lambda lane: lane & ~3 | control >> 2 * (lane % 4) & 3
    return within_rows.get(control & ~15) or (mirrors | across_rows if wave_size == 64 else mirrors).get(control)


@intrinsic("amdgcn.update.dpp", "T (T, T, imm, imm, imm, imm)")
def _dpp(context: Context, old: Value, value: Value, control: int, rows: int, banks: int, zero_fill: int) -> Rows:
    formula = _dpp_formula(control, context.target.wave_size)
    if not formula:
        context.malformed(f"{context.target.name} has no DPP control {control:#x}")
    moved = _shuffle(context, value, _sources(context, formula), () if zero_fill else to_words(context, old))
    enabled = [rows >> lane // 16 & banks >> lane % 16 // 4 & 1 for lane in context.lanes]
    return moved if all(enabled) else context.code.choose((context.code.table(enabled),), moved, old.rows)


@intrinsic("amdgcn.mov.dpp", "T (T, imm, imm, imm, imm)")
def _dpp_in_place(context: Context, value: Value, control: int, rows: int, banks: int, zero_fill: int) -> Rows:
    return _dpp(context, value, value, control, rows, banks, zero_fill)


@intrinsic("amdgcn.mov.dpp8", "T (T, imm)")
def _dpp8(context: Context, value: Value, selectors: int) -> Rows:
    return _shuffle(context, value, _sources(context, lambda lane: lane & ~7 | selectors >> 3 * (lane % 8) & 7))


@intrinsic("amdgcn.ds.swizzle", "i32 (i32, imm)")
def _swizzle(context: Context, value: Value, pattern: int) -> Rows:
    mask, amount = pattern & 31, pattern >> 5 & 31

    def within_half(lane: int) -> int:
        if pattern & 0xFFFF < 0x8000:
            return (lane & mask | amount) ^ pattern >> 10 & 31
        if pattern & 0xFFFF < 0xC000:
            return lane & ~3 | pattern >> 2 * (lane % 4) & 3
        if pattern & 0xFFFF < 0xE000:
            return lane & mask | (lane - amount if pattern & 0x400 else lane + amount) & ~mask
        return int(f"{lane:05b}"[::-1], 2) >> mask.bit_count() | lane & mask

    return _shuffle(context, value, _sources(context, lambda lane: lane & 32 | within_half(lane % 32) % 32))


def _permute_row(
    flip: int, context: Context, old: Value, value: Value, low: Value, high: Value, any_lane: int, zero_fill: int
) -> Rows:
    code = context.code
    in_upper_half = _sources(context, lambda lane: lane >> 3 & 1)
    selectors = code.word(*code.choose((in_upper_half,), first_active(context, high), first_active(context, low)))
    chosen = selectors >> code.word(_sources(context, lambda lane: 4 * (lane % 8))) & 15
    sources = chosen | code.word(_sources(context, lambda lane: lane & ~15 ^ flip))
    return _shuffle(context, value, sources.row, () if zero_fill else to_words(context, old), bool(any_lane))


intrinsic("amdgcn.permlane16", "T (T, T, i32, i32, imm, imm)")(functools.partial(_permute_row, 0))
intrinsic("amdgcn.permlanex16", "T (T, T, i32, i32, imm, imm)")(functools.partial(_permute_row, 16))


@intrinsic("amdgcn.permlane64", "T (T)")
def _swap_halves(context: Context, value: Value) -> Rows:
    return _shuffle(context, value, _sources(context, lambda lane: (lane ^ 32) % len(context.lanes)), any_lane=True)


def _trade(distance: int, context: Context, first: Value, second: Value) -> Rows:
    context.require(distance < context.target.wave_size, f"{context.target.name} has no permlane{distance}.swap")
    context.code.perform("require_whole_wave")
    down = _sources(context, lambda lane: lane - distance if lane & distance else None)
    up = _sources(context, lambda lane: None if lane & distance else lane + distance)
    return _shuffle(context, second, down, first.rows) + _shuffle(context, first, up, second.rows)


for _distance in (16, 32):
    intrinsic(f"amdgcn.permlane{_distance}.swap", "{ i32, i32 } (i32, i32, ...)")(functools.partial(_trade, _distance))


@intrinsic("amdgcn.ballot", "I (i1)")
def _ballot(context: Context, vote: Value) -> Rows:
    return resize(context, context.code.compute("ballot", vote.rows, 2), 64, context.instruction.type.bits)


# LLVM's codes for the predicates of icmp start at 32.
_INTEGER_PREDICATES = dict(enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), 32))


@intrinsic("amdgcn.icmp", "I (T, T, imm)")
def _compare_all(context: Context, left: Value, right: Value, predicate: int) -> Rows:
    context.require(predicate in _INTEGER_PREDICATES, f"icmp has no predicate {predicate}")
    votes = Integers(context, left.type).apply(_INTEGER_PREDICATES[predicate], left.rows, right.rows)
    return _ballot(context, Value(types.I1, votes))


def _count_below(shift: int, context: Context, mask: Value, addend: Value) -> Rows:
    code = context.code
    below = code.word(*mask.rows) & code.word(_sources(context, lambda lane: (1 << lane) - 1 >> shift & WORD))
    return (code.word(*code.compute("ctpop.32", (below.row,), 1, 32)).plus(code.word(*addend.rows)).row,)


intrinsic("amdgcn.mbcnt.lo", "i32 (i32, i32)")(functools.partial(_count_below, 0))
intrinsic("amdgcn.mbcnt.hi", "i32 (i32, i32)")(functools.partial(_count_below, 32))


def _reduce(context: Context, value: Value, combine: Callable[[Rows, Rows], Rows], neutral: Rows) -> Rows:
    """A butterfly over all lanes, in which the inactive ones hold the neutral element."""
    context.require(value.type.kind != "vector", "a wave reduces scalars")
    rows = _shuffle(context, value, context.code.table(context.lanes), neutral)
    for step in range(context.target.wave_size.bit_length() - 1):
        partners = context.code.table([lane ^ 1 << step for lane in context.lanes])
        rows = combine(rows, _shuffle(context, Value(value.type, rows), partners, any_lane=True))
    return rows


def _reduce_integers(name: str, context: Context, value: Value) -> Rows:
    integers = Integers(context, value.type)
    neutral = {"and": -1, "umin": -1, "smin": integers.ones >> 1, "smax": ~(integers.ones >> 1)}.get(name, 0)
    combine = (
        functools.partial(integers.extreme, EXTREMES[name])
        if name in EXTREMES
        else functools.partial(integers.apply, name)
    )
    return _reduce(context, value, combine, integers.number(neutral))


def _reduce_floats(name: str, neutral: float, context: Context, value: Value) -> Rows:
    floats = Floats(context, value.type)
    return _reduce(context, value, functools.partial(floats.apply, name), floats.number(neutral))


for _name in ("add", "and", "or", "xor", *EXTREMES):
    _reduction = functools.partial(_reduce_integers, _name)
    intrinsic(f"amdgcn.wave.reduce.{_name.removeprefix('s')}", "I (I, ...)")(_reduction)
for _name, _arguments in {"fadd": ("fadd", -0.0), "fmax": ("maxnum", math.nan), "fmin": ("minnum", math.nan)}.items():
    intrinsic(f"amdgcn.wave.reduce.{_name}", "F (F, ...)")(functools.partial(_reduce_floats, *_arguments))


def transposing_read(
    count: int, bits: int, formula: Callable[[int, int], int], context: Context, pointer: Value
) -> Rows:
    """Each lane reads `count` elements. Element n of a lane is element `lane % count` of lane `formula(lane, n)`."""
    code, read, result = context.code, types.vector(count, types.integer(bits)), context.instruction.type
    context.require(result.bits == read.bits, f"the result has {read.bits} bits")
    code.perform("require_whole_wave")
    data = load(context, address(context, pointer, read.size), read)
    tables = [code.table([lane % count * _STRIDE + formula(lane, n) for lane in context.lanes]) for n in range(count)]
    moved = tuple(code.compute("shuffle", (table, code.constant(0), *data), 1, True)[0] for table in tables)
    return from_words(context, to_words(context, Value(read, moved)), result)


_TRANSPOSES: dict[str, tuple[int, int, Callable[[int, int], int]]] = {
    "ds.read.tr16.b64": (4, 16, lambda lane, n: (lane & ~15) + 4 * n + lane % 16 // 4),
    "ds.read.tr8.b64": (8, 8, lambda lane, n: (lane & ~15) + 2 * n + lane % 16 // 8),
    "ds.load.tr16.b128": (8, 16, lambda lane, n: (lane & ~7) + n),
    "global.load.tr.b128": (8, 16, lambda lane, n: (lane & ~7) + n),
    "ds.load.tr8.b64": (8, 8, lambda lane, n: (lane & ~15) + 4 * (lane % 16 // 8) + n % 4 + 8 * (n // 4)),
}
for _name, _shape in _TRANSPOSES.items():
    intrinsic(f"amdgcn.{_name}", "T (P)")(functools.partial(transposing_read, *_shape))
