"""Parse a module: its globals, its functions and their instructions."""

import functools
from collections.abc import Callable

from ...semantics import types
from ...semantics.types import Type
from .operands import CASTS, OperandParser
from .tokens import END, name_of, unescape
from .tree import Function, Global, Instruction, Module, Operand, Parameter

INTEGER_BINARY = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
FLOAT_BINARY = ("fadd", "fsub", "fmul", "fdiv", "frem")
# Valid, but not for the emulator. They are read past, so that a kernel beside them still runs.
_FOREIGN_TERMINATORS = ("indirectbr", "invoke", "callbr", "resume", "catchswitch", "catchret", "cleanupret")
_FOREIGN = ("va_arg", "landingpad", "catchpad", "cleanuppad", *_FOREIGN_TERMINATORS)
_TERMINATORS = frozenset(("ret", "br", "switch", "unreachable", *_FOREIGN_TERMINATORS))
_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_IGNORED_LINES = ("source_filename", "module", "uselistorder", "uselistorder_bb")


def parse(text: str, is_lazy: bool = False) -> Module:
    """Raises MalformedText, with the line. A compiler's own text may be read lazily, function by function."""
    return _Parser(text, is_lazy).whole_module()


class _Parser(OperandParser):
    def whole_module(self) -> Module:
        module = self.module
        self.aliases: dict[str, str] = {}
        while self.peek() is not END:
            line = self.line
            token = self.next()
            if token == "define":
                self.function(line)
            elif token == "declare":
                module.declared.update(name_of(word) for word in self.rest_of_line() if word[0] == "@")
            elif token == "attributes":
                name = self.next()
                self.expect("=")
                module.attribute_groups[name] = self.skip_brackets()
            elif token == "target" and self.peek() in ("datalayout", "triple") and self.peek(1) == "=":
                setattr(module, self.next(), name_of(self.rest_of_line()[-1]) if self.on_same_line() else "")
            elif token[0] == "@" and self.accept("="):
                self.global_variable(name_of(token), line)
            elif token in _IGNORED_LINES or (token[0] in "%$" and self.peek(1) in ("type", "comdat")):
                self.rest_of_line()
            else:
                raise module.malformed(line, f"expected a definition or a declaration, but found {token[:40]!r}")
        for name, meant in self.aliases.items():
            if meant in module.functions and not module.functions[meant].is_kernel:
                module.functions[name] = module.functions[meant]
        return module

    def global_variable(self, name: str, line: int) -> None:
        words = list[str]()
        space = types.FLAT
        while not words or words[-1] not in ("global", "constant", "alias", "ifunc"):
            if not self.on_same_line():
                self.expected("'global' or 'constant'")
            space = self.address_space() or space
            words.append(self.next())
        if words[-1] in ("alias", "ifunc"):
            self.module.declared.add(name)
            self.aliases[name] = next((name_of(word) for word in self.rest_of_line() if word[0] == "@"), "")
        else:
            type = self.type()
            initializer = None if {"external", "extern_weak"} & {*words} else self.value(type)
            is_constant = words[-1] == "constant"
            self.module.globals[name] = Global(name, line, type, space, is_constant, initializer, "private" in words)
        self.rest_of_line()

    def function(self, line: int) -> None:
        words = self.words_before_type()
        result = self.type()
        if self.peek()[0] != "@":
            self.expected("the function's name")
        name = name_of(self.next())
        if name in self.module.functions:
            self.reject(f"@{name} is defined twice")
        self.defined: set[str] = set()
        self.unnamed = 0
        self.expect("(")
        parameters = [parameter for parameter in self.list_until(")", self.parameter) if parameter]
        attributes = []
        while not self.accept("{"):
            if not self.on_same_line():
                self.expected("'{'")
            attributes.append(self.next())
        read_blocks = functools.partial(self.blocks, line, self.defined, self.unnamed)
        function = Function(name, line, "amdgpu_kernel" in words, result, parameters, attributes, read_blocks)
        if line not in self.bodies:  # its tokens are the next ones, so it cannot wait
            function.blocks = read_blocks()
        self.module.functions[name] = function

    def blocks(self, line: int, parameters: set[str], unnamed: int) -> dict[str, list[Instruction]]:
        self.defined = set(parameters)
        self.unnamed = unnamed
        self.depth = 0
        if line in self.bodies:
            self.read(self.bodies[line])
        blocks: dict[str, list[Instruction]] = {}
        while not blocks or not self.accept("}"):
            label = self.define(name_of(self.next()) if self.peek(1) == ":" else None)
            self.accept(":")
            blocks[label] = self.block()
        return blocks

    def define(self, name: str | None) -> str:
        """What has no name takes the next number."""
        name = str(self.unnamed) if name is None else name
        if name in self.defined:
            self.reject(f"%{name} is defined twice")
        if name.isascii() and name.isdigit() and len(name) < 20:
            self.unnamed = int(name) + 1
        self.defined.add(name)
        return name

    def parameter(self) -> Parameter | None:
        if self.accept("..."):
            return None
        type = self.type()
        attributes = self.attributes()
        return Parameter(self.define(name_of(self.next()) if self.peek()[0] == "%" else None), type, attributes)

    def block(self) -> list[Instruction]:
        instructions: list[Instruction] = []
        while not instructions or instructions[-1].opcode not in _TERMINATORS:
            if self.peek().startswith("#dbg_"):
                self.position += 1
                self.rest_of_line()
            else:
                instructions.append(self.instruction())
        return instructions

    def instruction(self) -> Instruction:
        line = self.line
        name = None
        if self.peek()[0] == "%" and self.peek(1) == "=":
            name = name_of(self.peek())
            self.position += 2
        if self.peek() in ("tail", "musttail", "notail"):
            self.position += 1
        if self.peek() not in _FORMS:
            ended = self.peek() == "}" or self.peek(1) == ":"
            self.fail("the block before has no terminator" if ended else f"{self.peek()[:40]!r} is not an instruction")
        instruction = Instruction(self.next(), line)
        _FORMS[instruction.opcode](self, instruction)
        self.trailer(instruction)
        if name is not None or instruction.type is not types.VOID:
            instruction.name = self.define(name)
        return instruction

    def trailer(self, instruction: Instruction) -> None:
        while self.accept(","):
            if self.accept("align"):
                instruction.align = self.alignment(self.number())
            elif self.peek() == "addrspace" and instruction.opcode == "alloca":
                instruction.type = types.pointer(self.address_space())
            elif self.peek()[0] == "!" and self.peek(1)[0] == "!":
                key, value = self.next(), self.next()
                tokens = [] if value[1:].isdigit() else self.skip_brackets()
                if key == "!dbg":
                    instruction.debug = value
                else:
                    instruction.notes = (instruction.notes or {}) | {key: [value, *tokens]}
            else:
                self.expected("'align' or metadata")

    def alignment(self, align: int) -> int:
        if align.bit_count() != 1 or align > 1 << 32:
            self.reject("an alignment is a power of two, at most 2**32")
        return align

    def operands(self, instruction: Instruction, count: int) -> list[Operand]:
        instruction.flags = self.words_before_type()
        instruction.operands = self.operand_list()
        if len(instruction.operands) != count:
            self.reject(f"{instruction.opcode} takes {count} operands, but has {len(instruction.operands)}")
        return instruction.operands

    def label(self) -> str:
        self.expect("label")
        return self.local()

    def local(self) -> str:
        return name_of(self.next()) if self.peek()[0] == "%" else self.expected("a block's name")

    def ordering(self, instruction: Instruction, count: int) -> None:
        if self.accept("syncscope"):
            instruction.scope = "".join(self.skip_brackets()).strip('"')
        for _ in range(count):
            if self.peek() not in _ORDERINGS:
                self.expected("a memory ordering")
            instruction.orderings += (self.next(),)

    def binary(self, instruction: Instruction) -> None:
        instruction.flags = self.words_before_type()
        left = self.typed()
        self.expect(",")
        instruction.operands = [left, self.value(left.type)]
        instruction.type = left.type.with_element(types.I1) if instruction.opcode.endswith("cmp") else left.type

    def unary(self, instruction: Instruction) -> None:
        instruction.type = self.operands(instruction, 1)[0].type

    def conversion(self, instruction: Instruction) -> None:
        instruction.flags = self.words_before_type()
        self.cast(instruction)

    def getelementptr(self, instruction: Instruction) -> None:
        self.words_before_type()
        self.address_computation(instruction)

    def select(self, instruction: Instruction) -> None:
        _, yes, no = self.operands(instruction, 3)
        instruction.type = self.of_type(no, yes.type).type

    def vector_of(self, operand: Operand) -> Type:
        if operand.type.kind != "vector":
            self.reject(f"expected a vector, but found {operand.type}")
        return operand.type

    def extractelement(self, instruction: Instruction) -> None:
        instruction.type = self.vector_of(self.operands(instruction, 2)[0]).element

    def insertelement(self, instruction: Instruction) -> None:
        vector, element, _ = self.operands(instruction, 3)
        instruction.type = self.vector_of(vector)
        self.of_type(element, vector.type.element)

    def shufflevector(self, instruction: Instruction) -> None:
        left, right, mask = self.operands(instruction, 3)
        self.of_type(right, self.vector_of(left))
        self.of_type(mask, self.vector_of(mask).with_element(types.I32))
        instruction.type = mask.type.with_element(left.type.element)

    def aggregate(self, instruction: Instruction) -> None:
        instruction.operands = [self.typed()]
        instruction.detail = []
        if instruction.opcode == "insertvalue":
            self.expect(",")
            instruction.operands.append(self.typed())
        member = instruction.operands[0].type
        while self.more():
            instruction.detail.append(index := self.number())
            if member.kind not in ("struct", "array") or index >= member.count:
                self.reject(f"{member} has no member {index}")
            member = member.member(index)[0]
        instruction.type = member
        if instruction.opcode == "insertvalue":
            self.of_type(instruction.operands[1], member)
            instruction.type = instruction.operands[0].type

    def phi(self, instruction: Instruction) -> None:
        self.words_before_type()
        instruction.type = self.type()
        labels = list[str]()
        while not labels or self.more():
            self.expect("[")
            instruction.operands.append(self.value(instruction.type))
            self.expect(",")
            labels.append(self.local())
            self.expect("]")
        instruction.labels = tuple(labels)

    def alloca(self, instruction: Instruction) -> None:
        self.words_before_type()
        instruction.type = types.pointer(types.FLAT)
        instruction.detail = self.type()
        if self.more():
            instruction.operands = [self.typed()]

    def load(self, instruction: Instruction) -> None:
        instruction.flags = self.words_before_type()
        instruction.type = self.type()
        self.expect(",")
        instruction.operands = [self.typed()]
        self.ordering(instruction, "atomic" in instruction.flags)

    def store(self, instruction: Instruction) -> None:
        self.operands(instruction, 2)
        self.ordering(instruction, "atomic" in instruction.flags)

    def atomicrmw(self, instruction: Instruction) -> None:
        instruction.type = self.operands(instruction, 2)[1].type
        self.ordering(instruction, 1)

    def cmpxchg(self, instruction: Instruction) -> None:
        _, expected, new = self.operands(instruction, 3)
        instruction.type = types.struct((self.of_type(new, expected.type).type, types.I1))
        self.ordering(instruction, 2)

    def call(self, instruction: Instruction) -> None:
        instruction.flags = self.words_before_type(instruction)
        instruction.type = self.type()
        if self.peek() == "(":
            self.skip_brackets()  # the parameters of a function type
        if self.accept("asm"):
            while self.peek().isidentifier():
                self.position += 1
            text = unescape(self.next()).decode("utf-8", "replace")
            self.expect(",")
            instruction.detail = Operand(types.VOID, "asm", (text, name_of(self.next())))
        else:
            instruction.detail = self.value(types.pointer(types.FLAT))
        self.expect("(")
        instruction.operands = self.list_until(")", lambda: self.argument(instruction))
        while self.on_same_line() and self.peek() not in (",", "}", *_FORMS) and self.peek()[0] != "%":
            if self.peek() in "([":
                self.skip_brackets()
            else:
                self.position += 1

    def argument(self, call: Instruction) -> Operand:
        type = self.type()
        if type is not types.METADATA:
            align = self.attributes().get("align", 1)
            if type.kind == "ptr":
                call.argument_aligns += (self.alignment(align),)
            return self.value(type)
        while self.peek() not in ",)":
            if self.peek() in "({[<":
                self.skip_brackets()
            else:
                self.next()
        return Operand(type, "metadata")

    def ret(self, instruction: Instruction) -> None:
        if not self.accept("void"):
            instruction.operands = [self.typed()]

    def br(self, instruction: Instruction) -> None:
        if self.peek() != "label":
            instruction.operands = [self.of_type(self.typed(), types.I1)]
            self.expect(",")
            instruction.labels = (self.label(),)
            self.expect(",")
        instruction.labels += (self.label(),)

    def switch(self, instruction: Instruction) -> None:
        instruction.operands = [self.typed()]
        self.expect(",")
        labels = [self.label()]
        self.expect("[")
        while not self.accept("]"):
            instruction.operands.append(self.of_type(self.typed(), instruction.operands[0].type))
            self.expect(",")
            labels.append(self.label())
        instruction.labels = tuple(labels)

    def foreign(self, instruction: Instruction) -> None:
        self.rest_of_line()
        if self.peek() == "to":  # printed on a line of its own
            self.position += 1
            self.rest_of_line()


_FORMS: dict[str, Callable[[_Parser, Instruction], None]] = {
    **dict.fromkeys((*INTEGER_BINARY, *FLOAT_BINARY, "icmp", "fcmp"), _Parser.binary),
    **dict.fromkeys(("fneg", "freeze"), _Parser.unary),
    **dict.fromkeys(CASTS, _Parser.conversion),
    **dict.fromkeys(("extractvalue", "insertvalue"), _Parser.aggregate),
    **dict.fromkeys(_FOREIGN, _Parser.foreign),
    **{
        opcode: getattr(_Parser, opcode)
        for opcode in (
            *("getelementptr", "select", "extractelement", "insertelement", "shufflevector", "phi", "call"),
            *("alloca", "load", "store", "atomicrmw", "cmpxchg", "ret", "br", "switch"),
        )
    },
    "fence": lambda parser, instruction: parser.ordering(instruction, 1),
    "unreachable": lambda parser, instruction: None,
}
