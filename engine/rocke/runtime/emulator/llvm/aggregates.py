"""Instructions that only rearrange registers: vectors, structs, selects and bitcasts."""

from ..program.code import Rows
from ..semantics import types
from ..semantics.bits import reinterpret
from ..semantics.integers import Integers
from ..semantics.values import Value, undefined
from .context import Context
from .registry import instruction, intrinsic


@instruction("select")
def _select(context: Context, condition: Value, yes: Value, no: Value) -> Rows:
    context.require(condition.type in (types.I1, yes.type.with_element(types.I1)), "a select's condition is i1")
    if condition.type is types.I1:
        return context.choose(condition.rows, yes.rows, no.rows)
    return context.each(context.choose, condition, yes, no)


@instruction("freeze")
def _freeze(context: Context, value: Value) -> Rows:
    def one(row: int) -> int:
        if row in context.undefined_bits:
            return context.constant(context.known[row])
        return row if row in context.known else context.compute("freeze", (row,))[0]

    return tuple(map(one, value.rows))


@instruction("bitcast")
def _bitcast(context: Context, value: Value) -> Rows:
    return reinterpret(context, value, context.instruction.type).rows


def _is_at(context: Context, index: Value, position: int) -> Rows:
    integers = Integers(context, index.type)
    return integers.apply("eq", index.rows, integers.number(position))


def _known_index(context: Context, index: Value) -> int | None:
    context.require(index.type.kind == "int", f"an index is an integer, not {index.type}")
    return context.value_of(index.rows)


def _unless_past_the_end(context: Context, result: Rows, vector: Value, index: Value) -> Rows:
    integers = Integers(context, index.type)
    count = vector.type.count
    if count > integers.ones:
        return result
    remark = f"a vector of {count} elements is indexed by {{unsigned:,}}"
    return context.poison_if(integers.apply("uge", index.rows, integers.number(count)), result, remark, index.rows)


@instruction("extractelement")
def _extract(context: Context, vector: Value, index: Value) -> Rows:
    if (known := _known_index(context, index)) is not None:
        return vector.elements[known] if known < vector.type.count else undefined(context, vector.type.element)
    result, *others = vector.elements
    for position, element in enumerate(others, 1):
        result = context.choose(_is_at(context, index, position), element, result)
    return _unless_past_the_end(context, result, vector, index)


@instruction("insertelement")
def _insert(context: Context, vector: Value, element: Value, index: Value) -> Rows:
    """An index past the end spoils the whole vector."""
    elements = vector.elements
    if (known := _known_index(context, index)) is None:
        chosen = (context.choose(_is_at(context, index, at), element.rows, old) for at, old in enumerate(elements))
        return _unless_past_the_end(context, sum(chosen, ()), vector, index)
    if known >= len(elements):
        return undefined(context, vector.type)
    elements[known] = element.rows
    return tuple(row for element in elements for row in element)


@instruction("shufflevector")
def _shuffle(context: Context, left: Value, right: Value, mask: Value) -> Rows:
    context.require(context.value_of(mask.rows) is not None, "a shuffle's mask is a constant")
    elements = [*left.elements, *right.elements, undefined(context, left.type.element)]
    return tuple(row for index in mask.rows for row in elements[min(context.known[index], len(elements) - 1)])


@instruction("extractvalue", "insertvalue")
def _member(context: Context, aggregate: Value, new: Value | None = None) -> Rows:
    type = aggregate.type
    start = 0
    for index in context.instruction.detail:
        earlier = type.members[:index]
        start += sum(member.rows for member in earlier) if type.kind == "struct" else index * type.members[0].rows
        type = type.member(index)[0]
    rows = aggregate.rows
    end = start + type.rows
    return rows[:start] + new.rows + rows[end:] if new else rows[start:end]


@intrinsic("expect expect.with.probability ssa.copy launder.invariant.group arithmetic.fence", "T (T, ...)")
def _identity(context: Context, value: Value) -> Rows:
    return value.rows
