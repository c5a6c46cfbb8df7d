"""A module's global variables, as objects."""

import numpy as np

from ..names import plain_name
from .context import Context, Value
from .llvm import types
from .llvm.syntax import Operand
from .objects import LDS_SHIFT, MOST_LDS_OBJECTS, Object
from .pointers import space_of

MOST_BYTES = 1 << 32


class Globals:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.pointers: dict[str, Value] = {}
        # An LDS address has few bits for its object, so these take the lowest numbers. Until used they have no size.
        arrays = [each for each in context.module.globals.values() if each.space == types.LDS and each.initializer]
        self.numbers = {each.name: context.add_object(Object("lds", plain_name(each.name))) for each in arrays}
        self.dynamic = context.single_object("dynamic lds")

    def pointer_to(self, name: str) -> Value:
        if name not in self.pointers:
            self.pointers[name] = self._first_use(name)
        return self.pointers[name]

    def _first_use(self, name: str) -> Value:
        context, module = self.context, self.context.module
        if name in module.functions or name in module.declared:
            number = context.add_object(Object("function", name))
            return Value(types.pointer(types.FLAT), context.address_of(number), number)
        variable = module.globals.get(name) or context.malformed(f"@{name} is not defined")
        type = types.pointer(variable.space)
        if space_of(context, type) == types.LDS:
            number = self.numbers.get(name, self.dynamic)
            if number >= MOST_LDS_OBJECTS:
                context.unsupported(f"more than {MOST_LDS_OBJECTS - 1} pointer parameters and LDS arrays")
            rows = context.code.number(number << LDS_SHIFT, 1)
        elif not variable.initializer or variable.type.size > MOST_BYTES:
            context.unsupported(f"the global @{name}, which is external or larger than 4 GiB")
        else:
            data = np.zeros(variable.type.size, np.uint8)
            self._fill(data.data, 0, variable.initializer)
            data.flags.writeable = not variable.is_constant
            number = context.add_object(Object("global", data=data))
            rows = context.address_of(number)
        object, element = context.objects[number], variable.type
        while element.kind == "array":
            element = element.members[0]
        object.name, object.size, object.element = plain_name(name), variable.type.size, element.size
        return Value(type, rows, number)

    def _fill(self, memory: memoryview, start: int, constant: Operand) -> None:
        type, kind, data = constant
        if kind in ("members", "splat") and type.element.bits % 8 == 0:
            for index in range(type.count):
                self._fill(memory, start + type.member(index)[1], data if kind == "splat" else data[index])
        elif kind in ("bits", "string"):
            memory[start : start + type.size] = data if kind == "string" else data.to_bytes(type.size, "little")
        elif kind not in ("zero", "undef"):
            self.context.unsupported(
                "a global that is initialized with an address, as a vtable is, or with packed bits"
            )
