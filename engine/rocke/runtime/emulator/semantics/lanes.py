"""Operations across the lanes of a wave. A permutation is a formula for the lane that each lane reads."""

import functools
from collections.abc import Callable

from rocke.data.executor.machine import MAX_LANES
from rocke.data.targets import Feature, Target

from ..program.code import WORD, Code, Rows
from . import types
from .bits import from_words, to_words
from .floats import Floats
from .integers import EXTREMES, Integers, resize
from .memory import address, load
from .types import Type
from .values import Value

_NONE = WORD
Formula = Callable[[int], int | None]


def _sources(code: Code, formula: Formula) -> int:
    return code.table([_NONE if (source := formula(lane)) is None else source for lane in code.lanes])


def _shuffle(code: Code, value: Value, sources: int, fallback: Rows = (), any_lane: bool = False) -> Rows:
    """A lane with no source, or with an inactive one unless `any_lane`, gets `fallback`: words, by default zeros."""
    words = to_words(code, value)
    pairs = zip(fallback or code.number(0, len(words)), words, strict=True)
    moved = tuple(code.compute("shuffle", (sources, *pair), 1, any_lane)[0] for pair in pairs)
    return from_words(code, moved, value.type)


def first_active(code: Code, value: Value) -> Rows:
    return tuple(code.compute("first_active", (row,))[0] for row in value.rows)


def _uniform_lane(code: Code, lane: Value) -> int:
    return (code.word(*first_active(code, lane)) & (code.target.wave_size - 1)).row


def read_lane(code: Code, value: Value, lane: Value) -> Rows:
    return _shuffle(code, value, _uniform_lane(code, lane), any_lane=True)


def write_lane(code: Code, value: Value, lane: Value, old: Value) -> Rows:
    is_mine = code.compute("eq.32", (_uniform_lane(code, lane), code.table(code.lanes)), 1, 32)
    return code.choose(is_mine, first_active(code, value), old.rows)


def _addressed_lane(code: Code, address: Value) -> int:
    return ((code.word(*address.rows) >> 2) & (code.target.wave_size - 1)).row


def pull(code: Code, address: Value, value: Value) -> Rows:
    return _shuffle(code, value, _addressed_lane(code, address))


def push(code: Code, address: Value, value: Value) -> Rows:
    return _shuffle(code, value, code.compute("senders", (_addressed_lane(code, address),))[0])


def _dpp_formula(control: int, target: Target) -> Formula | None:
    amount = control & 15
    within_rows: dict[int, Formula] = {
        0x100: lambda lane: lane + amount if lane % 16 + amount < 16 else None,
        0x110: lambda lane: lane - amount if lane % 16 >= amount else None,
        0x120: lambda lane: (lane & ~15) | ((lane - amount) % 16),
    }
    if target.isa != "cdna1":
        within_rows[0x150] = lambda lane: (lane & ~15) | amount
    if Feature.ROW_XMASK in target.features:
        within_rows[0x160] = lambda lane: lane ^ amount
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
        return lambda lane: (lane & ~3) | ((control >> (2 * (lane % 4))) & 3)
    return within_rows.get(control & ~15) or (mirrors | across_rows if target.is_gfx9 else mirrors).get(control)


def dpp(code: Code, old: Value, value: Value, control: int, rows: int, banks: int, zero_fill: int) -> Rows:
    formula = _dpp_formula(control, code.target)
    if not formula:
        code.malformed(f"{code.target.name} has no DPP control {control:#x}")
    moved = _shuffle(code, value, _sources(code, formula), () if zero_fill else to_words(code, old))
    enabled = [(rows >> (lane // 16)) & (banks >> (lane % 16 // 4)) & 1 for lane in code.lanes]
    return moved if all(enabled) else code.choose((code.table(enabled),), moved, old.rows)


def dpp_in_place(code: Code, value: Value, control: int, rows: int, banks: int, zero_fill: int) -> Rows:
    return dpp(code, value, value, control, rows, banks, zero_fill)


def dpp_update(code: Code, old: Value, value: Value, control: int, rows: int, banks: int, zero_fill: int) -> Rows:
    """clang writes a move in place as an update of poison. rocPRIM's scans compare what it leaves, and drop that."""
    is_move = all(row in code.undefined_bits for row in old.rows)
    return dpp(code, value if is_move else old, value, control, rows, banks, zero_fill)


def dpp8(code: Code, value: Value, selectors: int) -> Rows:
    return _shuffle(code, value, _sources(code, lambda lane: (lane & ~7) | ((selectors >> (3 * (lane % 8))) & 7)))


def swizzle(code: Code, value: Value, pattern: int) -> Rows:
    mask = pattern & 31
    amount = (pattern >> 5) & 31

    def within_half(lane: int) -> int:
        if pattern & 0xFFFF < 0x8000:
            return ((lane & mask) | amount) ^ ((pattern >> 10) & 31)
        if pattern & 0xFFFF < 0xC000:
            return (lane & ~3) | ((pattern >> (2 * (lane % 4))) & 3)
        if pattern & 0xFFFF < 0xE000:
            return (lane & mask) | ((lane - amount if pattern & 0x400 else lane + amount) & ~mask)
        return (int(f"{lane:05b}"[::-1], 2) >> mask.bit_count()) | (lane & mask)

    return _shuffle(code, value, _sources(code, lambda lane: (lane & 32) | (within_half(lane % 32) % 32)))


def permute_row(
    flip: int, code: Code, old: Value, value: Value, low: Value, high: Value, any_lane: int, zero_fill: int
) -> Rows:
    in_upper_half = _sources(code, lambda lane: (lane >> 3) & 1)
    selectors = code.word(*code.choose((in_upper_half,), first_active(code, high), first_active(code, low)))
    chosen = (selectors >> code.word(_sources(code, lambda lane: 4 * (lane % 8)))) & 15
    sources = chosen | code.word(_sources(code, lambda lane: (lane & ~15) ^ flip))
    return _shuffle(code, value, sources.row, () if zero_fill else to_words(code, old), bool(any_lane))


def swap_halves(code: Code, value: Value) -> Rows:
    return _shuffle(code, value, _sources(code, lambda lane: (lane ^ 32) % len(code.lanes)), any_lane=True)


def trade(distance: int, code: Code, first: Value, second: Value) -> Rows:
    code.require(distance < code.target.wave_size, f"{code.target.name} has no permlane{distance}.swap")
    code.perform("require_whole_wave")
    down = _sources(code, lambda lane: lane - distance if lane & distance else None)
    up = _sources(code, lambda lane: None if lane & distance else lane + distance)
    return _shuffle(code, second, down, first.rows) + _shuffle(code, first, up, second.rows)


def ballot(code: Code, result: Type, vote: Value) -> Rows:
    code.has_ballot |= code.target.wave_size == MAX_LANES
    return narrowed(code, code.compute("ballot", vote.rows, 2), 64, result.bits)


def narrowed(code: Code, rows: Rows, bits: int, to_bits: int) -> Rows:
    """A truncation, which is a fault if it is of a ballot and loses votes."""
    if code.has_ballot and bits == 64 and to_bits <= 32 and rows[1] not in code.known:
        rows = code.compute("narrow_ballot", rows[::-1])
        bits = 32
    return resize(code, rows, bits, to_bits)


def count_below(shift: int, code: Code, mask: Value, addend: Value) -> Rows:
    below = code.word(*mask.rows) & code.word(_sources(code, lambda lane: (((1 << lane) - 1) >> shift) & WORD))
    return (code.word(*code.compute("ctpop.32", (below.row,), 1, 32)).plus(code.word(*addend.rows)).row,)


def _reduce(code: Code, value: Value, combine: Callable[[Rows, Rows], Rows], neutral: Rows) -> Rows:
    """A butterfly over all lanes, in which the inactive ones hold the neutral element."""
    code.require(value.type.kind != "vector", "a wave reduces scalars")
    rows = _shuffle(code, value, code.table(code.lanes), neutral)
    for step in range(code.target.wave_size.bit_length() - 1):
        partners = code.table([lane ^ (1 << step) for lane in code.lanes])
        rows = combine(rows, _shuffle(code, Value(value.type, rows), partners, any_lane=True))
    return rows


def reduce_integers(name: str, code: Code, value: Value) -> Rows:
    integers = Integers(code, value.type)
    neutral = {"and": -1, "umin": -1, "smin": integers.ones >> 1, "smax": ~(integers.ones >> 1)}.get(name, 0)
    combine = (
        functools.partial(integers.extreme, EXTREMES[name])
        if name in EXTREMES
        else functools.partial(integers.apply, name)
    )
    return _reduce(code, value, combine, integers.number(neutral))


def reduce_floats(name: str, neutral: float, code: Code, value: Value) -> Rows:
    floats = Floats(code, value.type)
    return _reduce(code, value, functools.partial(floats.apply, name), floats.number(neutral))


def transposing_read(
    count: int, bits: int, formula: Callable[[int, int], int], code: Code, result: Type, pointer: Value
) -> Rows:
    """Each lane reads `count` elements. Element n of a lane is element `lane % count` of lane `formula(lane, n)`."""
    read = types.vector(count, types.integer(bits))
    code.require(result.bits == read.bits, f"the result has {read.bits} bits")
    code.perform("require_whole_wave")
    data = load(code, address(code, pointer, read.size), read)
    tables = [code.table([lane % count * MAX_LANES + formula(lane, n) for lane in code.lanes]) for n in range(count)]
    moved = tuple(code.compute("shuffle", (table, code.constant(0), *data), 1, True)[0] for table in tables)
    return from_words(code, to_words(code, Value(read, moved)), result)


TRANSPOSES: dict[str, tuple[int, int, Callable[[int, int], int]]] = {
    "ds.read.tr16.b64": (4, 16, lambda lane, n: (lane & ~15) + 4 * n + lane % 16 // 4),
    "ds.read.tr8.b64": (8, 8, lambda lane, n: (lane & ~15) + 2 * n + lane % 16 // 8),
    "ds.load.tr16.b128": (8, 16, lambda lane, n: (lane & ~7) + n),
    "global.load.tr.b128": (8, 16, lambda lane, n: (lane & ~7) + n),
    "ds.load.tr8.b64": (8, 8, lambda lane, n: (lane & ~15) + 4 * (lane % 16 // 8) + n % 4 + 8 * (n // 4)),
}
