"""Translate a kernel, with every function that it calls inlined, into the executor's statements."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from . import aggregates, buffers, library, matrix, narrow, packed  # noqa: F401  (each fills the registry)
from .assembly import inline_assembly
from .bits import reinterpret
from .code import Rows
from .context import Context, Value
from .flow import Flow, Irreducible
from .globals import Globals
from .integers import Integers
from .llvm import types
from .llvm.locations import Site
from .llvm.syntax import Function, Instruction, Operand
from .registry import INSTRUCTIONS, call_intrinsic, find_intrinsic
from .variables import find_variables, is_lifetime_mark

MOST_ROWS_IN_A_VALUE = 4096
MOST_ROWS = 4_000_000  # in the whole program, before they share slots
DEEPEST_CALLS = 64


class Shape:
    """What is known of a function before any call of it is translated."""

    def __init__(self, context: Context, function: Function) -> None:
        for *_, last in function.blocks.values():
            for label in set(last.labels) - function.blocks.keys():
                raise context.module.malformed(last.line, f"there is no block %{label}")
        try:
            self.flow = Flow({label: block[-1].labels for label, block in function.blocks.items()})
        except Irreducible as error:
            context.code.site = Site(function.blocks[error.args[0]][0])
            context.unsupported("irreducible control flow: a loop with more than one entry")
        self.variable_of, self.kinds = find_variables(function, self.flow)
        self.phis = {
            label: [each for each in block if each.opcode == "phi"] for label, block in function.blocks.items()
        }


class Translator:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.globals = Globals(context)
        self.shapes: dict[Function, Shape] = {}
        self.active: list[Function] = []
        self.translated = 0

    def inline(self, function: Function, arguments: Sequence[Value], caller: Site | None) -> Value:
        if function in self.active or len(self.active) == DEEPEST_CALLS:
            self.context.unsupported(f"recursion, or calls more than {DEEPEST_CALLS} deep, in @{function.name}")
        if function not in self.shapes:
            self.shapes[function] = Shape(self.context, function)
        self.active.append(function)
        result = _Frame(self, function, arguments, caller).translate()
        self.active.pop()
        return result


class _Frame:
    """One inlined call."""

    def __init__(
        self, translator: Translator, function: Function, arguments: Sequence[Value], caller: Site | None
    ) -> None:
        self.translator = translator
        self.context, self.code = translator.context, translator.context.code
        self.function, self.shape = function, translator.shapes[function]
        self.caller = caller
        self.values = {parameter.name: value for parameter, value in zip(function.parameters, arguments, strict=True)}
        self.labels: dict[str, int] = defaultdict(self.code.label)
        self.latches: dict[str, int] = defaultdict(self.code.label)  # every back edge goes through its loop's latch
        self.variables: dict[str, Value] = {}
        self.recent: dict[str, Value] = {}  # what a variable is known to hold, in this block
        self.exit = self.code.label()
        self.result: Value | None = None
        self.block = ""

    def translate(self) -> Value:
        code = self.code
        for block, closes_loop in self.shape.flow.order:
            self.block = block
            if closes_loop:
                code.place(self.latches[self.block])
                code.jump(self.labels[self.block])
                continue
            if self.shape.flow.rank[self.block]:
                code.place(self.labels[self.block])
                self.context.after_release = False
            self.recent = {}
            for instruction in self.function.blocks[self.block]:
                code.site = Site(instruction, self.caller)
                self.statement(instruction)
        if self.caller and len(self.shape.flow.blocks) > 1:
            code.place(self.exit)
        return self.result or self.fresh(self.function.result)

    def fresh(self, type: types.Type) -> Value:
        return Value(type, self.code.fresh(self.fitting(type).rows))

    def fitting(self, type: types.Type) -> types.Type:
        if type.rows > MOST_ROWS_IN_A_VALUE or (type.rows and type.size > 8 * MOST_ROWS_IN_A_VALUE):
            self.context.unsupported(f"a value as large as {type}")
        return type

    def statement(self, instruction: Instruction) -> None:
        self.translator.translated += 1
        if self.code.count + self.translator.translated > MOST_ROWS:
            self.context.unsupported(f"a kernel of more than {MOST_ROWS:,} values, with its calls inlined")
        if self.shape.kinds and self.use_variable(instruction):
            return
        if instruction.opcode in _CONTROL:
            _CONTROL[instruction.opcode](self, instruction)
            return
        value = self.evaluate(instruction)
        if instruction.name:
            self.values[instruction.name] = value

    def evaluate(self, instruction: Instruction) -> Value:
        context, type = self.context, self.fitting(instruction.type)
        operands = [self.operand(operand) for operand in instruction.operands]
        if instruction.opcode == "call":
            result = self.call(instruction.detail, operands)
        elif instruction.opcode in INSTRUCTIONS:
            result = INSTRUCTIONS[instruction.opcode](context, *operands)
        else:
            context.unsupported(f"the instruction {instruction.opcode}")
        if instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
            context.after_release = False
        value = result if isinstance(result, Value) else Value(type, result or ())
        context.require(value.type is type and len(value.rows) == type.rows, f"the result cannot be {type}")
        return value

    def call(self, callee: Operand, values: list[Value]) -> Rows | Value | None:
        context = self.context
        if callee.kind == "asm":
            return inline_assembly(context, callee.data[0], callee.data[1], values)
        name, site = callee.data, self.code.site
        if callee.kind != "global":
            pointee = context.objects[self.operand(callee).base]
            if pointee.kind != "function":
                context.unsupported("a call through a pointer that is chosen at run time, such as a virtual call")
            name = pointee.name
        name = library.STAND_INS.get(name, name)
        if function := context.module.functions.get(name):
            wanted = [parameter.type for parameter in function.parameters]
            context.require(
                wanted == [value.type for value in values], f"@{name} takes ({', '.join(map(str, wanted))})"
            )
            if any("byval" in parameter.attributes for parameter in function.parameters):
                context.unsupported(f"the byval parameter of @{name}")
            result = self.translator.inline(function, values, site)
            self.code.site = site
            return result
        if matrix.is_matrix_intrinsic(name):
            return matrix.multiply(context, name, values)
        found = find_intrinsic(name) or library.find_function(name)
        if not found:
            context.require(name.startswith("llvm.") or name in context.module.declared, f"@{name} is not defined")
            context.unsupported(name if name.startswith("llvm.") else f"a call of the external function @{name}")
        return call_intrinsic(context, name, found, values)

    def operand(self, operand: Operand) -> Value:
        type, kind, data = operand
        if kind == "local":
            value = self.values.get(data) or self.context.malformed(f"%{data} is not defined before this use")
        elif kind == "global":
            value = self.translator.globals.pointer_to(data)
        elif kind == "expression":
            site, self.code.site = self.code.site, Site(data, self.code.site)
            value = self.evaluate(data)
            self.code.site = site
        else:
            return Value(type, self.constant(self.fitting(type), kind, data))
        if value.type is not type:
            self.context.malformed(f"an operand is used as {type}, but is {value.type}")
        return value

    def constant(self, type: types.Type, kind: str, data: Any) -> Rows:
        if kind == "undef":
            return aggregates.undefined(self.context, type)
        if kind == "splat":
            return self.operand(data).rows * type.count
        if kind == "members":
            return tuple(row for member in data for row in self.operand(member).rows)
        if kind == "string":
            return tuple(map(self.code.constant, data))
        return self.code.number(data or 0, type.rows)

    def use_variable(self, instruction: Instruction) -> bool:
        """Translate the instruction if it concerns an alloca that lives in rows."""
        opcode, code, variable_of = instruction.opcode, self.code, self.shape.variable_of
        if instruction.name in variable_of:
            if opcode == "alloca":
                held = self.variables[instruction.name] = self.fresh(instruction.detail)
                if self.shape.kinds[instruction.name] == "maybe unwritten":
                    code.assign(held.rows, code.compute("unwritten", (), len(held.rows)))
            return True
        if opcode not in ("load", "store"):
            return is_lifetime_mark(instruction)
        pointer = instruction.operands[-1]
        if pointer.kind != "local" or not (name := variable_of.get(pointer.data)):
            return False
        held, is_alias = self.variables[name], self.shape.kinds[name] == "alias"
        if opcode == "store":
            self.recent[name] = value = self.operand(instruction.operands[0])
            if is_alias:
                self.variables[name] = value
            else:
                code.assign(held.rows, reinterpret(self.context, value, held.type).rows)
            return True
        if name not in self.recent:
            self.recent[name] = held if is_alias else Value(held.type, code.compute("move", held.rows, len(held.rows)))
        self.values[instruction.name] = reinterpret(self.context, self.recent[name], instruction.type)
        return True

    def phi(self, instruction: Instruction) -> None:
        self.context.require(instruction.name in self.values, "a phi needs a block with predecessors")

    def edge(self, target: str) -> None:
        """Set the phis of `target` and go there."""
        code, site = self.code, self.code.site
        targets: list[int] = []
        sources: list[int] = []
        for phi in self.shape.phis[target]:
            code.site = Site(phi, self.caller)
            self.context.require(self.block in phi.labels, f"the phi has no value for block %{self.block}")
            if phi.name not in self.values:
                self.values[phi.name] = self.fresh(phi.type)
            targets += self.values[phi.name].rows
            sources += self.operand(phi.operands[phi.labels.index(self.block)]).rows
        code.site = site
        code.assign(tuple(targets), tuple(sources))
        code.jump(self.destination(target))

    def destination(self, target: str) -> int:
        self.context.require(self.shape.flow.rank[target], "nothing may branch to the entry block")
        return (self.latches if self.shape.flow.is_back_edge(self.block, target) else self.labels)[target]

    def fork(self, condition: Rows, *targets: str) -> None:
        """Branch to two blocks, or to one block and else on to the next statement."""
        code = self.code
        stubs = [code.label() if self.shape.phis[target] else None for target in targets]
        labels = [stub or self.destination(target) for stub, target in zip(stubs, targets, strict=True)]
        onward = [code.label()] if len(targets) == 1 else []
        code.perform("branch", condition, 0, *labels, *onward)
        for stub, target in zip(stubs, targets, strict=True):
            if stub:
                code.place(stub)
                self.edge(target)
        for label in onward:
            code.place(label)

    def br(self, instruction: Instruction) -> None:
        if instruction.operands:
            self.fork(self.operand(instruction.operands[0]).rows, *instruction.labels)
        else:
            self.edge(*instruction.labels)

    def switch(self, instruction: Instruction) -> None:
        subject, *cases = map(self.operand, instruction.operands)
        self.context.require(subject.type.kind == "int", "a switch takes an integer")
        for case, target in zip(cases, instruction.labels[1:], strict=True):
            self.fork(Integers(self.context, subject.type).apply("eq", subject.rows, case.rows), target)
        self.edge(instruction.labels[0])

    def ret(self, instruction: Instruction) -> None:
        value = self.operand(instruction.operands[0]) if instruction.operands else Value(types.VOID, ())
        self.context.require(value.type is self.function.result, f"the function returns {self.function.result}")
        if not self.caller:
            self.code.perform("return")
        elif len(self.shape.flow.blocks) == 1:
            self.result = value
        else:
            self.result = self.result or self.fresh(value.type)
            self.code.assign(self.result.rows, value.rows)
            self.code.jump(self.exit)

    def unreachable(self, instruction: Instruction) -> None:
        self.code.perform("trap")


_CONTROL = {opcode: getattr(_Frame, opcode) for opcode in ("phi", "br", "switch", "ret", "unreachable")}
