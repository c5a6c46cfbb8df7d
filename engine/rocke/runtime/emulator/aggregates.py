"""Instructions that only rearrange rows: vectors, structs, selects and bitcasts."""

from .bits import reinterpret
from .code import Rows
from .context import Context, Value
from .integers import Integers
from .llvm import types
from .registry import instruction, intrinsic


def undefined(context: Context, type: types.Type) -> Rows:
    """`undef` and `poison` literals: all ones, which is a NaN in every float and shows up if a kernel relies on it."""
    if type.kind in ("vector", "array"):
        return undefined(context, type.members[0]) * (type.count if type.rows else 0)
    if type.kind == "struct":
        return tuple(row for member in type.members if member.rows for row in undefined(context, member))
    return context.code.number((1 << type.bits) - 1, type.rows)


@instruction("select")
def _select(context: Context, condition: Value, yes: Value, no: Value) -> Value:
    context.require(condition.type in (types.I1, yes.type.with_element(types.I1)), "a select's condition is i1")
    if condition.type is types.I1:
        return Value(yes.type, context.code.choose(condition.rows, yes.rows, no.rows), yes.base * (yes.base == no.base))
    return Value(yes.type, context.each(context.code.choose, condition, yes, no))


@instruction("freeze")
def _freeze(context: Context, value: Value) -> Value:
    return Value(value.type, tuple(context.code.compute("freeze", (row,))[0] for row in value.rows), value.base)


@instruction("bitcast")
def _bitcast(context: Context, value: Value) -> Value:
    return reinterpret(context, value, context.instruction.type)


def _is_at(context: Context, index: Value, position: int) -> Rows:
    integers = Integers(context, index.type)
    return integers.apply("eq", index.rows, integers.number(position))


def _known_index(context: Context, index: Value) -> int | None:
    context.require(index.type.kind == "int", f"an index is an integer, not {index.type}")
    return context.code.value_of(index.rows)


@instruction("extractelement")
def _extract(context: Context, vector: Value, index: Value) -> Rows:
    result = undefined(context, vector.type.element)
    if (known := _known_index(context, index)) is not None:
        return vector.elements[known] if known < vector.type.count else result
    for position, element in enumerate(vector.elements):
        result = context.code.choose(_is_at(context, index, position), element, result)
    return result


@instruction("insertelement")
def _insert(context: Context, vector: Value, element: Value, index: Value) -> Rows:
    """An index past the end spoils the whole vector."""
    elements, integers = vector.elements, Integers(context, index.type)
    if (known := _known_index(context, index)) is None:
        inside = integers.apply("ule", index.rows, integers.number(len(elements) - 1))
        choose = context.code.choose
        rows = (row for at, old in enumerate(elements) for row in choose(_is_at(context, index, at), element.rows, old))
        return choose(inside, tuple(rows), undefined(context, vector.type))
    if known >= len(elements):
        return undefined(context, vector.type)
    elements[known] = element.rows
    return tuple(row for element in elements for row in element)


@instruction("shufflevector")
def _shuffle(context: Context, left: Value, right: Value, mask: Value) -> Rows:
    context.require(context.code.value_of(mask.rows) is not None, "a shuffle's mask is a constant")
    elements = [*left.elements, *right.elements, undefined(context, left.type.element)]
    return tuple(row for index in mask.rows for row in elements[min(context.code.known[index], len(elements) - 1)])


@instruction("extractvalue", "insertvalue")
def _member(context: Context, aggregate: Value, new: Value | None = None) -> Rows:
    type, start = aggregate.type, 0
    for index in context.instruction.detail:
        earlier = type.members[:index]
        start += sum(member.rows for member in earlier) if type.kind == "struct" else index * type.members[0].rows
        type = type.member(index)[0]
    rows, end = aggregate.rows, start + type.rows
    return rows[:start] + new.rows + rows[end:] if new else rows[start:end]


@intrinsic("expect expect.with.probability ssa.copy launder.invariant.group arithmetic.fence", "T (T, ...)")
def _identity(context: Context, value: Value) -> Value:
    return value
