"""The inline assembly that has a meaning here: none at all, hints, waits, barriers, and a few accesses."""

import re
from collections.abc import Sequence

from ..program.code import WORD, Rows
from ..semantics import types
from ..semantics.bits import to_words
from ..semantics.integers import resize
from ..semantics.memory import address, load, store_words
from ..semantics.pointers import from_address
from ..semantics.values import Value
from .context import Context
from .printing import take_step
from .registry import INTRINSICS

_WITHOUT_EFFECT = re.compile(
    r"|(s_delay_alu|s_wait_alu|s_clause|s_wait_xcnt|s_wait_dscnt|s_nop|s_setprio)\b.*|s_waitcnt lgkmcnt\(\d+\)"
)
_LIKE_INTRINSICS = {
    "s_trap 2": "trap",
    "s_barrier": "amdgcn.s.barrier",
    r"s_barrier_signal (-1)": "amdgcn.s.barrier.signal",
    r"s_barrier_wait (-1)": "amdgcn.s.barrier.wait",
    r"s_waitcnt\b.*\bvmcnt\((0|[1-9]\d?)\).*": "amdgcn.s.wait.loadcnt",
}
_PRINTS = re.compile("s_incperflevel (0x720[0-3])")
_TRANSPOSING_READ = re.compile(r"ds_read_b64_tr_b8 \$0, ?\$1")

# rocPRIM's atomic accesses of 128 bits, which LLVM lacks: one instruction that passes the caches, and its wait.
_WIDE_ATOMIC = re.compile(
    r"(?:(?:flat|global)_(load|store)_(?:dwordx4|b128) \$0, \$1 (?:off)? ?(?:sc1|glc(?: dlc)?|scope:SCOPE_DEV)?"
    r"|ds_(read|load|write|store)_b128 \$0, \$1)\s+s_wait\w+ (?:\w+\(0\)|0x0)"
)


def _wide_atomic(context: Context, pointer: Value, stored: Value | None = None) -> Rows | None:
    place = address(context, pointer, 16, 16).having(is_volatile=True)
    if stored is None:
        return load(context, place, context.instruction.type)
    store_words(context, place, to_words(context, stored))
    return None


def inline_assembly(context: Context, text: str, constraints: str, values: Sequence[Value]) -> Rows | None:
    if _WIDE_ATOMIC.fullmatch(text) and values and values[0].type.kind == "ptr":
        return _wide_atomic(context, *values[:2])
    if step := _PRINTS.fullmatch(text):
        return take_step(context, int(step[1], 16), values)
    lines = [line.partition(";")[0].strip() for line in text.splitlines()]
    lines = [line for line in lines if not _WITHOUT_EFFECT.fullmatch(line)]
    result = context.instruction.type
    if len(lines) == len(values) == 1 and _TRANSPOSING_READ.fullmatch(lines[0]):
        (where,) = values
        if where.type.kind == "int":
            pointer = types.pointer(types.LDS)
            where = Value(pointer, from_address(context, resize(context, where.rows, where.type.bits, 32), pointer))
        return INTRINSICS["llvm.amdgcn.ds.read.tr8.b64"].handler(context, where)
    for line in lines:
        calls = ((name, match) for pattern, name in _LIKE_INTRINSICS.items() if (match := re.fullmatch(pattern, line)))
        name, match = next(calls, None) or context.unsupported(f"the inline assembly {line[:80]!r}")
        INTRINSICS[f"llvm.{name}"].handler(context, *(int(number, 0) & WORD for number in match.groups()))

    # With no instruction that computes, each output can only be the input that is tied to it.
    inputs = [constraint for constraint in constraints.split(",") if constraint[:1] not in ("=", "~", "")]
    tied = dict(zip(inputs, values, strict=False))
    outputs = result.members if result.kind == "struct" else (result,) if result.rows else ()
    sources = [tied.get(str(position)) for position in range(len(outputs))]
    if [source and source.type for source in sources] != list(outputs):
        context.unsupported(f"empty inline assembly whose outputs are not tied to inputs ({constraints!r})")
    return tuple(row for source in sources if source for row in source.rows)
