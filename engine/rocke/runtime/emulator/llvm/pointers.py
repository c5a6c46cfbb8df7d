"""Instructions that make pointers."""

import functools

from ..program.code import Rows
from ..program.objects import Object
from ..semantics import types
from ..semantics.integers import resize
from ..semantics.pointers import APERTURES, advance, change_space, from_address, space_of
from ..semantics.types import Type
from ..semantics.values import Value
from .context import Context
from .registry import instruction, intrinsic
from .variables import DECLARE, RETIRE


@instruction("getelementptr")
def _element_pointer(context: Context, pointer: Value, *indices: Value) -> Rows:
    space_of(context, pointer.type.element)
    context.require(all(index.type.element.kind == "int" for index in indices), "an index is an integer")

    def one(rows: Rows, *steps: Rows) -> Rows:
        type = types.array(0, context.instruction.detail)
        for index, step in zip(indices, steps, strict=True):
            context.require(type.members, f"{type} has no members")
            if type.kind == "struct":
                field = context.value_of(step)
                if field is None or field >= type.count:
                    context.malformed(f"{type} is indexed by a constant below {type.count}")
                type, offset = type.member(field)
                rows = advance(context, rows, (context.constant(1),), 32, offset)
            else:
                type = type.members[0]
                rows = advance(context, rows, step, index.type.element.bits, type.size)
        return rows

    return context.each(one, pointer, *indices)


@instruction("addrspacecast")
def _change_space(context: Context, pointer: Value) -> Rows:
    if (pointer.type.space, context.instruction.type.space) == (types.LDS, types.BARRIERS):
        return pointer.rows
    old, new = (space_of(context, type) for type in context.cast_types(pointer, "ptr", "ptr"))
    return context.each(lambda rows: change_space(context, rows, old, new), pointer)


@instruction("ptrtoint", "ptrtoaddr")
def _to_number(context: Context, pointer: Value) -> Rows:
    old, new = context.cast_types(pointer, "ptr", "int")
    space_of(context, old)

    def one(rows: Rows) -> Rows:
        context.escaped.add(rows[-1])
        if old.bits == new.bits == 64:
            context.numbered[rows[:-1]] = rows
        return resize(context, rows[:-1], old.bits, new.bits)

    return context.each(one, pointer)


@instruction("inttoptr")
def _from_number(context: Context, number: Value) -> Rows:
    old, new = context.cast_types(number, "int", "ptr")
    space_of(context, new)
    return context.each(lambda rows: from_address(context, resize(context, rows, old.bits, new.bits), new), number)


@intrinsic("ptrmask", "T (T, I)")
def _mask(context: Context, pointer: Value, mask: Value) -> Rows:
    context.require(pointer.type.kind == "ptr" and mask.type.bits == pointer.type.bits, "the mask does not fit")
    *address, tag = pointer.rows
    return *(context.compute("and", pair)[0] for pair in zip(address, mask.rows, strict=True)), tag


def _is_in(space: int, context: Context, pointer: Value) -> Rows:
    return (context.word(pointer.rows[1]).apply("eq.32", APERTURES[space], 32).row,)


intrinsic("amdgcn.is.shared", "i1 (ptr)")(functools.partial(_is_in, types.LDS))
intrinsic("amdgcn.is.private", "i1 (ptr)")(functools.partial(_is_in, types.PRIVATE))


@instruction("alloca")
def _allocate(context: Context, *count: Value) -> Rows:
    instruction = context.instruction
    length = context.value_of(count[0].rows) if count else 1
    if length is None or space_of(context, instruction.type) not in (types.FLAT, types.PRIVATE):
        context.unsupported("an alloca of run-time size, or outside private memory")
    held = instruction.detail
    scalars = _scalars_filling(held)
    is_vector = len(scalars) == 1 and held.size == instruction.align and held.size > min(scalars, key=str).size
    # Integers may be bit fields, with bits to spare.
    is_dense = is_vector or (bool(scalars) and all(each.kind == "float" for each in scalars))
    pointer = context.add_object(Object("private", instruction.name, length * held.size, padded=not is_dense))
    if context.in_loop:
        context.perform("forget", (), context.tags[pointer[-1]])
    return change_space(context, pointer, types.PRIVATE, instruction.type.space)


@instruction(DECLARE, RETIRE)
def _forget(context: Context, pointer: Value) -> None:
    """Outside a loop, a local is unwritten anyway when it is declared."""
    local = context.object_of(pointer.rows)
    instruction = context.instruction
    is_whole = local and local.kind == "private" and instruction.detail in (None, local.size)
    if is_whole and (context.in_loop or instruction.opcode == RETIRE):
        context.perform("forget", (), context.tags[pointer.rows[-1]])


def _scalars_filling(type: Type) -> set[Type]:
    """The types of the scalars in it, or none if they leave gaps."""
    if not type.members:
        return {type}
    filled = sum(member.size for member in type.members) * (1 if type.kind == "struct" else type.count)
    parts = [_scalars_filling(member) for member in set(type.members)]
    return set().union(*parts) if filled == type.size and all(parts) else set()
