"""A module's global variables: pointers to them, and their first contents."""

import numpy as np

from rocke.data.targets import Target

from ...names import plain_name
from ..program.kernel import Initial, Relocation
from ..program.objects import Object
from ..semantics import types
from ..semantics.pointers import space_of
from ..semantics.values import Value
from . import named_barriers
from .context import Context
from .syntax import Global, Instruction, Module, Operand

MOST_BYTES = 1 << 32


def _element(variable: Global) -> types.Type:
    element = variable.type
    while element.kind == "array":
        element = element.members[0]
    return element


def element_size(variable: Global) -> int:
    return _element(variable).size


class Globals:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.pointers: dict[str, Value] = {}
        self.dynamic_lds: Value | None = None  # every external LDS array starts there
        self.named_barriers = 0

    def pointer_to(self, name: str) -> Value:
        if name not in self.pointers:
            self.pointers[name] = self._first_use(name)
        return self.pointers[name]

    def _first_use(self, name: str) -> Value:
        context = self.context
        module = self.context.module
        if name in module.functions or name in module.declared:
            return Value(types.pointer(types.FLAT), context.add_object(Object("function", name, symbol=name)))
        variable = module.globals.get(name) or context.malformed(f"@{name} is not defined")
        if _element(variable) is types.NAMED_BARRIER:
            taken = self.named_barriers
            count = variable.type.size // types.NAMED_BARRIER.size
            self.named_barriers += count
            return named_barriers.address_of(context, taken, count)
        type = types.pointer(variable.space)
        added = Object("global", plain_name(name), variable.type.size, element=element_size(variable), symbol=name)
        if space_of(context, type) == types.PRIVATE:
            context.unsupported(f"the global @{name} in private memory")
        if variable.space != types.LDS:
            _require_defined(context, variable)
        elif variable.initializer:
            added.kind = "lds"
        else:
            added.kind = "dynamic lds"
            self.dynamic_lds = self.dynamic_lds or Value(type, context.add_object(added))
            return self.dynamic_lds
        return Value(type, context.add_object(added))


def _require_defined(context: Context, variable: Global) -> Operand:
    if not variable.initializer or variable.type.size > MOST_BYTES:
        context.unsupported(f"the global @{variable.name}, which is external or larger than 4 GiB")
    return variable.initializer


def initial_contents(module: Module, symbol: str, target: Target) -> Initial:
    variable = module.globals[symbol]
    context = Context(module, target, variable.line)
    initializer = _require_defined(context, variable)
    initial = Initial(np.zeros(variable.type.size, np.uint8), [])
    _fill(context, initial, 0, initializer)
    return initial


def _fill(context: Context, initial: Initial, start: int, constant: Operand) -> None:
    type, kind, data = constant
    if kind in ("members", "splat") and type.element.bits % 8 == 0:
        for index in range(type.count):
            _fill(context, initial, start + type.member(index)[1], data if kind == "splat" else data[index])
    elif kind in ("bits", "string"):
        initial.data.data[start : start + type.size] = data if kind == "string" else data.to_bytes(type.size, "little")
    elif kind in ("global", "expression") and type.bits == 64:
        initial.relocations.append(Relocation(start, *_address(context, constant)))
    elif kind not in ("zero", "undef"):
        context.unsupported("a global that is initialized with packed bits or with an address of 32 bits")


def _address(context: Context, constant: Operand) -> tuple[str, int]:
    """A variable, and an offset from it."""
    _, kind, data = constant
    if kind == "global" and data in context.module.globals and context.module.globals[data].space != types.LDS:
        return data, 0
    if kind == "expression" and data.opcode in ("addrspacecast", "bitcast", "ptrtoint", "inttoptr"):
        return _address(context, data.operands[0])
    if kind != "expression" or data.opcode != "getelementptr":
        context.unsupported("a global that is initialized with the address of anything but a variable, as a vtable is")
    symbol, offset = _address(context, data.operands[0])
    return symbol, offset + _offset(context, data)


def _offset(context: Context, computation: Instruction) -> int:
    type = types.array(0, computation.detail)
    total = 0
    for index in computation.operands[1:]:
        if index.kind not in ("bits", "zero") or not type.members:
            context.unsupported("a global that is initialized with such an address")
        number = index.data or 0
        if number >> (index.type.bits - 1):
            number -= 1 << index.type.bits
        context.require(type.kind != "struct" or 0 <= number < type.count, f"{type} has no member {number}")
        type, offset = type.member(number)
        total += offset
    return total
