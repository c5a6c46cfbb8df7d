"""Translate a kernel, with every function that it calls inlined, into the executor's statements."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rocke.data.executor.machine import Spaces

from ..program.code import Rows
from ..semantics import types
from ..semantics.bits import reinterpret
from ..semantics.integers import Integers
from ..semantics.values import Value, undefined
from . import aggregates, amdgcn, floats, integers, library, matrix, memory, pointers, waits  # noqa: F401  (handlers)
from .context import Context, Site
from .flow import Flow, Irreducible
from .globals import Globals
from .inline_asm import inline_assembly
from .printing import stands_in_for
from .promises import keeping_attributes, keeping_promises
from .registry import INSTRUCTIONS, call_intrinsic, find_intrinsic
from .syntax import Function, Instruction, Operand
from .variables import DECLARE, RETIRE, find_variables, mark_lifetimes

MOST_ROWS_IN_A_VALUE = 4096
MOST_ROWS = 4_000_000  # in the whole program, before they share slots
DEEPEST_CALLS = 64


class Shape:
    """What is known of a function before any call of it is translated."""

    def __init__(self, context: Context, function: Function) -> None:
        for *_, last in function.blocks.values():
            for label in last.labels:
                if label not in function.blocks:
                    raise context.module.malformed(last.line, f"there is no block %{label}")
        try:
            self.flow = Flow({label: block[-1].labels for label, block in function.blocks.items()})
        except Irreducible as error:
            context.site = Site(context.module, function.blocks[error.args[0]][0])
            context.unsupported("irreducible control flow: a loop with more than one entry")
        self.variable_of, self.kinds = find_variables(function, self.flow)
        self.phis = {
            label: [each for each in block if each.opcode == "phi"] for label, block in function.blocks.items()
        }


class Translator:
    def __init__(self, context: Context, zeroes_locals: bool) -> None:
        self.context = context
        self.zeroes_locals = zeroes_locals
        self.globals = Globals(context)
        self.shapes: dict[Function, Shape] = {}
        self.active: list[Function] = []
        self.translated = 0
        self.sizes: dict[Function, int] = {}

    def inlined_size(self, function: Function, depth: int = 0) -> int:
        """Its instructions, with those of its direct calls. Recursion counts as nothing, since `inline` refuses it."""
        if function not in self.sizes and depth <= DEEPEST_CALLS:
            self.sizes[function] = 0
            instructions = [each for block in function.blocks.values() for each in block]
            names = [
                each.detail.data for each in instructions if each.opcode == "call" and each.detail.kind == "global"
            ]
            callees = filter(None, map(self.context.module.functions.get, names))
            self.sizes[function] = len(instructions) + sum(self.inlined_size(each, depth + 1) for each in callees)
        return self.sizes.get(function, 0)

    def inline(self, function: Function, arguments: Sequence[Value], caller: Site | None) -> Value:
        if function in self.active or len(self.active) == DEEPEST_CALLS:
            self.context.unsupported(f"recursion, or calls more than {DEEPEST_CALLS} deep, in @{function.name}")
        if self.inlined_size(function) > MOST_ROWS:
            self.context.unsupported(f"a kernel of more than {MOST_ROWS:,} values, with its calls inlined")
        if function not in self.shapes:
            mark_lifetimes(function, self.zeroes_locals)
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
        self.context = translator.context
        self.function = function
        self.shape = translator.shapes[function]
        self.caller = caller
        self.values = {
            parameter.name: keeping_attributes(self.context, value, parameter.attributes)
            for parameter, value in zip(function.parameters, arguments, strict=True)
        }
        self.labels: dict[str, int] = defaultdict(self.context.label)
        self.latches: dict[str, int] = defaultdict(self.context.label)  # every back edge goes through its loop's latch
        self.variables: dict[str, Value] = {}
        self.recent: dict[str, Value] = {}  # what a variable is known to hold, in this block
        self.exit = self.context.label()
        self.result: Value | None = None
        self.block = ""

    def translate(self) -> Value:
        context = self.context
        is_called_in_loop = context.in_loop
        for block, closes_loop in self.shape.flow.order:
            self.block = block
            if closes_loop:
                context.place(self.latches[self.block])
                context.jump(self.labels[self.block])
                continue
            if self.shape.flow.rank[self.block]:
                context.place(self.labels[self.block])
                context.released = Spaces.NONE
            context.in_loop = is_called_in_loop or self.shape.flow.is_in_loop(block)
            self.recent = {}
            for instruction in self.function.blocks[self.block]:
                context.site = Site(self.context.module, instruction, self.caller)
                self.statement(instruction)
        if self.caller and len(self.shape.flow.blocks) > 1:
            context.place(self.exit)
        context.in_loop = is_called_in_loop
        return self.result or self.fresh(self.function.result)

    def fresh(self, type: types.Type) -> Value:
        return Value(type, self.context.fresh(self.fitting(type).rows))

    def fitting(self, type: types.Type) -> types.Type:
        if type.rows > MOST_ROWS_IN_A_VALUE or (type.rows and type.size > 8 * MOST_ROWS_IN_A_VALUE):
            self.context.unsupported(f"a value as large as {type}")
        return type

    def statement(self, instruction: Instruction) -> None:
        self.translator.translated += 1
        if self.context.count + self.translator.translated > MOST_ROWS:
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
        context = self.context
        type = self.fitting(instruction.type)
        operands = [self.operand(operand) for operand in instruction.operands]
        if instruction.opcode == "call":
            result = self.call(instruction.detail, operands)
        elif instruction.opcode in INSTRUCTIONS:
            result = INSTRUCTIONS[instruction.opcode](context, *operands)
        else:
            context.unsupported(f"the instruction {instruction.opcode}")
        if instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
            context.released = Spaces.NONE
        value = Value(type, result or ())
        if len(value.rows) != type.rows:
            context.malformed(f"the result cannot be {type}")
        return keeping_promises(context, value) if instruction.flags or instruction.notes else value

    def call(self, callee: Operand, values: list[Value]) -> Rows | None:
        context = self.context
        if callee.kind == "asm":
            return inline_assembly(context, callee.data[0], callee.data[1], values)
        name = callee.data
        site = self.context.site
        if callee.kind != "global":
            pointer = self.values.get(name) if callee.kind == "local" else self.operand(callee)
            pointee = context.object_of((pointer or context.malformed(f"%{name} is not defined before this use")).rows)
            if not pointee or pointee.kind != "function":
                context.unsupported("a call through a pointer that is chosen at run time, such as one from a vtable")
            name = pointee.symbol
        if not stands_in_for(context.module, name) and (function := context.module.functions.get(name)):
            wanted = [parameter.type for parameter in function.parameters]
            context.require(
                wanted == [value.type for value in values], f"@{name} takes ({', '.join(map(str, wanted))})"
            )
            if any("byval" in parameter.attributes for parameter in function.parameters):
                context.unsupported(f"the byval parameter of @{name}")
            result = self.translator.inline(function, values, site)
            context.site = site
            context.require(result.type is context.instruction.type, f"the result cannot be {context.instruction.type}")
            return result.rows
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
            site = self.context.site
            self.context.site = Site(self.context.module, data, self.context.site)
            value = self.evaluate(data)
            self.context.site = site
        else:
            return Value(type, self.constant(self.fitting(type), kind, data))
        if value.type is not type:
            self.context.malformed(f"an operand is used as {type}, but is {value.type}")
        return value

    def constant(self, type: types.Type, kind: str, data: Any) -> Rows:
        if kind == "undef":
            return undefined(self.context, type)
        if kind == "splat":
            return self.operand(data).rows * type.count
        if kind == "members":
            return tuple(row for member in data for row in self.operand(member).rows)
        if kind == "string":
            return tuple(map(self.context.constant, data))
        return self.context.number(data or 0, type.rows)

    def use_variable(self, instruction: Instruction) -> bool:
        """Translate the instruction if it concerns an alloca that lives in registers."""
        opcode = instruction.opcode
        context = self.context
        variable_of = self.shape.variable_of
        if instruction.name in variable_of:
            if opcode == "alloca":
                self.variables[instruction.name] = self.fresh(instruction.detail)
                self.unassign(instruction.name)
            return True
        if opcode not in ("load", "store", DECLARE, RETIRE):
            return False
        pointer = instruction.operands[-1]
        if pointer.kind != "local" or not (name := variable_of.get(pointer.data)):
            return False
        if opcode == DECLARE and self.shape.flow.is_in_loop(self.block):
            self.unassign(name)
        if opcode in (DECLARE, RETIRE):
            return True
        held = self.variables[name]
        is_alias = self.shape.kinds[name] == "alias"
        if opcode == "store":
            self.recent[name] = value = self.operand(instruction.operands[0])
            if is_alias:
                self.variables[name] = value
            else:
                context.assign(held.rows, reinterpret(self.context, value, held.type).rows)
            return True
        if name not in self.recent:
            self.recent[name] = (
                held if is_alias else Value(held.type, context.compute("move", held.rows, len(held.rows)))
            )
        self.values[instruction.name] = reinterpret(self.context, self.recent[name], instruction.type)
        return True

    def unassign(self, name: str) -> None:
        if self.shape.kinds[name] != "maybe unwritten":
            return
        context = self.context
        held = self.variables[name]
        remark = f"the local variable {name!r} is read before it is assigned"
        tainted = context.word(*context.compute("undefined", (), remark=remark))
        context.assign(held.rows, tuple((tainted & context.known[row]).row for row in undefined(context, held.type)))
        self.recent.pop(name, None)

    def phi(self, instruction: Instruction) -> None:
        self.context.require(instruction.name in self.values, "a phi needs a block with predecessors")

    def edge(self, target: str) -> None:
        """Set the phis of `target` and go there."""
        context = self.context
        site = self.context.site
        targets: list[int] = []
        sources: list[int] = []
        for phi in self.shape.phis[target]:
            context.site = Site(self.context.module, phi, self.caller)
            self.context.require(self.block in phi.labels, f"the phi has no value for block %{self.block}")
            if phi.name not in self.values:
                self.values[phi.name] = self.fresh(phi.type)
            targets += self.values[phi.name].rows
            sources += self.operand(phi.operands[phi.labels.index(self.block)]).rows
        context.site = site
        context.assign(tuple(targets), tuple(sources))
        context.jump(self.destination(target))

    def destination(self, target: str) -> int:
        self.context.require(self.shape.flow.rank[target], "nothing may branch to the entry block")
        return (self.latches if self.shape.flow.is_back_edge(self.block, target) else self.labels)[target]

    def fork(self, condition: Rows, *targets: str) -> None:
        """Branch to two blocks, or to one block and else on to the next statement."""
        context = self.context
        stubs = [context.label() if self.shape.phis[target] else None for target in targets]
        labels = [stub or self.destination(target) for stub, target in zip(stubs, targets, strict=True)]
        onward = [context.label()] if len(targets) == 1 else []
        context.perform("branch", condition, *labels, *onward)
        for stub, target in zip(stubs, targets, strict=True):
            if stub:
                context.place(stub)
                self.edge(target)
        for label in onward:
            context.place(label)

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
            self.context.perform("return")
        elif len(self.shape.flow.blocks) == 1:
            self.result = value
        else:
            self.result = self.result or self.fresh(value.type)
            self.context.assign(self.result.rows, value.rows)
            self.context.jump(self.exit)

    def unreachable(self, instruction: Instruction) -> None:
        self.context.perform("trap", remark="the kernel reached code marked unreachable")


_CONTROL = {opcode: getattr(_Frame, opcode) for opcode in ("phi", "br", "switch", "ret", "unreachable")}
