"""Address arithmetic and casts."""

from .code import WORD, Rows
from .context import Context, Value
from .integers import Integers, cast_types, resize
from .llvm import types
from .llvm.types import Type
from .objects import FLAT_SHIFT, LDS_SHIFT, Object
from .registry import instruction

_MODELLED = (types.FLAT, types.GLOBAL, types.LDS, types.CONSTANT, types.PRIVATE)
_HIGH_SHIFT = FLAT_SHIFT - 32
MOST_PRIVATE_BYTES = 1 << 17  # of one lane; the hardware's limit is no higher


def space_of(context: Context, type: Type) -> int:
    context.require(type.kind == "ptr", f"expected a pointer, but found {type}")
    if type.space not in _MODELLED:
        context.unsupported(f"this use of {type}")
    return type.space


def advance(context: Context, pointer: Rows, index: Rows, bits: int, scale: int) -> Rows:
    """The pointer plus a signed index of `bits` bits, times `scale`."""
    code, width = context.code, 32 * len(pointer)
    integers = Integers(context, types.integer(width))
    index = resize(context, index, bits, width, signed=True)
    if (known := code.value_of(index)) is not None:
        if pointer[0] in code.known and (low := code.known[pointer[0]] + known * scale) <= WORD:
            return code.constant(low), *pointer[1:]
        return integers.apply("add", pointer, integers.number(known * scale)) if known * scale else pointer
    if width == 32:
        return code.compute("index.32", pointer + index, 1, scale % (1 << 32))
    is_signed = context.sign_words.get(index[1]) == index[0]
    if (is_signed or code.known.get(index[1]) == 0) and scale.bit_count() == 1 and scale < 1 << 31:
        name = "index.64" if is_signed else "index.64.unsigned"
        return code.compute(name, (*pointer, index[0]), 2, scale.bit_length() - 1)
    return integers.apply("add", pointer, index if scale == 1 else integers.apply("mul", index, integers.number(scale)))


def displace(context: Context, pointer: Value, offset: int) -> Value:
    return Value(pointer.type, advance(context, pointer.rows, context.code.number(offset, 2), 64, 1), pointer.base)


def flatten(context: Context, rows: Rows) -> Rows:
    """An LDS address as a flat one."""
    code, address = context.code, context.code.word(*rows)
    number = address.plus(1 << LDS_SHIFT - 1) >> LDS_SHIFT
    start = (code.constant(0), (number << _HIGH_SHIFT).row)
    return advance(context, start, (address.minus(number << LDS_SHIFT).row,), 32, 1)


@instruction("getelementptr")
def _element_pointer(context: Context, pointer: Value, *indices: Value) -> Value:
    space_of(context, pointer.type.element)
    context.require(all(index.type.element.kind == "int" for index in indices), "an index is an integer")

    def one(rows: Rows, *steps: Rows) -> Rows:
        type = types.array(0, context.instruction.detail)
        for index, step in zip(indices, steps, strict=True):
            context.require(type.members, f"{type} has no members")
            if type.kind == "struct":
                field = context.code.value_of(step)
                if field is None or field >= type.count:
                    context.malformed(f"{type} is indexed by a constant below {type.count}")
                type, offset = type.member(field)
                rows = advance(context, rows, (context.code.constant(1),), 32, offset)
            else:
                type = type.members[0]
                rows = advance(context, rows, step, index.type.element.bits, type.size)
        return rows

    moved = Value(context.instruction.type, context.each(one, pointer, *indices), pointer.base)
    if pointer.in_lds and moved.type is pointer.type:
        return moved._replace(in_lds=one(pointer.in_lds, *(index.rows for index in indices)))
    return moved


@instruction("addrspacecast")
def _change_space(context: Context, pointer: Value) -> Value:
    old, new = (space_of(context, type) for type in cast_types(context, pointer, "ptr", "ptr"))
    code = context.code

    def one(rows: Rows) -> Rows:
        if (old == types.LDS) == (new == types.LDS):
            return rows
        if pointer.base and (known := code.value_of(rows)) is not None:
            shifts = (LDS_SHIFT, FLAT_SHIFT) if old == types.LDS else (FLAT_SHIFT, LDS_SHIFT)
            return code.number(known - (pointer.base << shifts[0]) + (pointer.base << shifts[1]), 3 - len(rows))
        if old == types.LDS:
            return flatten(context, rows)
        number = code.word(rows[1]).plus(1 << _HIGH_SHIFT - 1) >> _HIGH_SHIFT
        return ((number << LDS_SHIFT).plus(code.word(rows[0])).row,)

    in_lds = pointer.rows if pointer.base and pointer.type is types.pointer(types.LDS) and new != types.LDS else ()
    return Value(context.instruction.type, context.each(one, pointer), pointer.base, in_lds)


@instruction("ptrtoint", "ptrtoaddr", "inttoptr")
def _as_number(context: Context, value: Value) -> Rows:
    kinds = ("int", "ptr") if context.instruction.opcode == "inttoptr" else ("ptr", "int")
    old, new = cast_types(context, value, *kinds)
    if space_of(context, old if old.kind == "ptr" else new) == types.PRIVATE:
        context.unsupported("an addrspace(5) pointer as an integer")
    return context.each(lambda rows: resize(context, rows, old.bits, new.bits), value)


@instruction("alloca")
def _allocate(context: Context, *count: Value) -> Value:
    type, instruction = context.instruction.detail, context.instruction
    length = context.code.value_of(count[0].rows) if count else 1
    if length is None or space_of(context, instruction.type) not in (types.FLAT, types.PRIVATE):
        context.unsupported("an alloca of run-time size, or outside private memory")
    number = context.add_object(Object("private", instruction.name, length * type.size, padded=not _is_floats(type)))
    context.private_bytes += length * type.size
    if context.private_bytes > MOST_PRIVATE_BYTES:
        context.unsupported(f"more than {MOST_PRIVATE_BYTES} bytes of private memory in a lane")
    low, high = context.address_of(number)
    # As a table the high word has a row of its own, so each use of that row is a use of this object.
    high = context.code.table([context.code.known[high]] * len(context.lanes))
    context.locals[high] = length * type.size
    return Value(instruction.type, (low, high), number)


def _is_floats(type: Type) -> bool:
    """Whether every byte belongs to a float, as in a float4. Integers may be bit fields, with bits to spare."""
    if not type.members:
        return type.kind == "float"
    filled = sum(member.size for member in type.members) * (1 if type.kind == "struct" else type.count)
    return filled == type.size and all(map(_is_floats, set(type.members)))
