"""Parse types, attributes and operands."""

import re
import struct
from collections.abc import Callable
from typing import Any, TypeVar

from ....errors import Unsupported
from ...semantics import types
from ...semantics.types import Type, float_bits
from .tokens import Tokens, name_of, unescape
from .tree import Instruction, Operand

Item = TypeVar("Item")

MAX_NESTING = 64
CASTS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"),
}
_EXPRESSIONS = CASTS | {"getelementptr", "add", "sub", "mul", "xor", "shl"}
_KEYWORDS = {"null": "zero", "zeroinitializer": "zero", "none": "zero", "undef": "undef", "poison": "undef"}
_VALUE_WORDS = {*_KEYWORDS, *_EXPRESSIONS, "true", "false", "splat", "inf", "nan", "qnan", "snan"}
_FOREIGN_TYPES = ("fp128", "x86_fp80", "ppc_fp128", "x86_amx", "target")
_TYPE_STARTS = {*types.NAMED, *_FOREIGN_TYPES, "ptr", "<", "[", "{"}
_INTEGER_TYPE = re.compile(r"i[1-9]\d{0,5}")
_INTEGER = re.compile(r"-?\d{1,400}")
_FLOAT_BITS = re.compile(r"(0x[HR]|f0x|0x)([0-9A-Fa-f]{1,16})")
_DECIMAL = re.compile(r"[-+]?(\d+\.\d*([eE][-+]?\d+)?|inf|[qs]?nan)")


class OperandParser(Tokens):
    def __init__(self, text: str, is_lazy: bool = False) -> None:
        super().__init__(text, is_lazy)
        self.depth = 0
        # A named type may be used before its definition, so each is parsed where it is first needed.
        self.named: dict[str, Type | int] = {
            name_of(self.tokens[position - 2]): position + 1
            for position, token in enumerate(self.tokens)
            if token == "type" and self.tokens[position - 1] == "="
        }

    def nested(self, parse: Callable[[], Item]) -> Item:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(f"a type or constant holds itself, or is nested more than {MAX_NESTING} deep")
        item = parse()
        self.depth -= 1
        return item

    def list_until(self, closer: str, parse: Callable[[], Item]) -> list[Item]:
        items: list[Item] = []
        while not self.accept(closer):
            if items and not self.accept(","):
                self.expected(f"',' or {closer!r}")
            items.append(self.nested(parse))
        return items

    def at_type(self) -> bool:
        token = self.peek()
        return token in _TYPE_STARTS or token[0] == "%" or _INTEGER_TYPE.fullmatch(token) is not None

    def type(self) -> Type:
        type = types.NAMED.get(self.peek())
        if type:
            self.position += 1
        else:
            type = self._compound_type()
        while self.peek() == "*" or (self.peek() == "addrspace" and self.peek(4) == "*"):
            type = types.pointer(self.address_space())
            self.expect("*")
        return type

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return types.FLAT
        self.expect("(")
        space = self.number()
        self.expect(")")
        return space

    def _compound_type(self) -> Type:
        if not self.at_type():
            self.expected("a type")
        token = self.next()
        if token == "ptr":
            return types.pointer(self.address_space())
        if token == "target" and self.peek(1) == '"amdgcn.named.barrier"':
            self.skip_brackets()
            return types.NAMED_BARRIER
        if token in _FOREIGN_TYPES:
            raise Unsupported(f"the emulator does not model the type {token} (line {self.line} of the LLVM text)")
        if token[0] == "i":
            return types.integer(int(token[1:]))
        if token[0] == "%":
            return self._named_type(name_of(token))
        if token == "{" or (token == "<" and self.accept("{")):
            members = tuple(self.list_until("}", self.type))
            if token == "<":
                self.expect(">")
            return types.struct(members, True) if token == "<" else types.struct(members)
        count = self.number()
        self.expect("x")
        element = self.nested(self.type)
        if token == "<" and (not count or element.kind not in ("int", "float", "ptr")):
            self.fail(f"there is no vector of {count} x {element}")
        self.expect(">" if token == "<" else "]")
        return (types.vector if token == "<" else types.array)(count, element)

    def _named_type(self, name: str) -> Type:
        known = self.named.get(name)
        if isinstance(known, Type):
            return known
        if known is None:
            self.position -= 1
            self.fail(f"expected a type, but %{name} is not one")
        here = self.position
        self.position = known
        type = self.named[name] = types.OPAQUE if self.peek() == "opaque" else self.nested(self.type)
        self.position = here
        return type

    def words_before_type(self, noted: Instruction | None = None) -> tuple[str, ...]:
        """Flags, linkage, a calling convention and the like. What they have in brackets may be noted."""
        words = []
        while self.peek() not in _TYPE_STARTS and not self.at_type():
            if not self.on_same_line() or not self.peek()[0].isalnum():
                self.expected("a type")
            words.append(self.next())
            if self.peek() == "(":
                tokens = self.skip_brackets()
                if noted:
                    noted.notes = (noted.notes or {}) | {words[-1]: tokens}
        return tuple(words)

    def attributes(self) -> dict[str, Any]:
        """Those of a parameter or an argument."""
        found: dict[str, Any] = {}
        while (word := self.peek()).isidentifier() and word not in _VALUE_WORDS and not word.startswith("f0x"):
            self.position += 1
            if word in ("byref", "byval", "dereferenceable") and self.accept("("):
                found[word] = self.number() if word == "dereferenceable" else self.type()
                self.expect(")")
            elif self.peek() == "(":
                found[word] = self.skip_brackets()
            else:
                found[word] = self.number() if word == "align" else True
        return found

    def typed(self) -> Operand:
        return self.value(self.type())

    def value(self, type: Type) -> Operand:
        token = self.peek()
        if token[0] in "%@" and len(token) > 1:
            self.position += 1
            return Operand(type, "local" if token[0] == "%" else "global", name_of(token))
        if token in _KEYWORDS:
            self.position += 1
            return Operand(type, _KEYWORDS[token])
        if token in _EXPRESSIONS:
            return Operand(type, "expression", self.nested(self._expression))
        if type.kind == "int" and (_INTEGER.fullmatch(token) or token in ("true", "false")):
            self.position += 1
            return Operand(type, "bits", (int(token == "true") if token[0] in "tf" else int(token)) % (1 << type.bits))
        if type.kind == "float":
            return Operand(type, "bits", self._float(type))
        if type.members or type.kind == "struct":
            return self._aggregate(type)
        return self.expected(f"a value of type {type}")

    def _float(self, type: Type) -> int:
        token = self.peek()
        if literal := _FLOAT_BITS.fullmatch(token):
            self.position += 1
            if literal[1] != "0x" or type is types.DOUBLE:
                return int(literal[2], 16) % (1 << type.bits)
            return float_bits(struct.unpack(">d", int(literal[2], 16).to_bytes(8))[0], type)
        if not _DECIMAL.fullmatch(token):
            self.expected(f"a value of type {type}")
        self.position += 1
        if token.endswith("nan") and self.peek() == "(":
            payload = _FLOAT_BITS.fullmatch("".join(self.skip_brackets()))
            quiet = float_bits(float(token.replace("snan", "inf").replace("qnan", "nan")), type)
            return (quiet | int(payload[2], 16)) % (1 << type.bits) if payload else self.expected("a payload")
        return float_bits(float(token.replace("qnan", "nan").replace("snan", "nan")), type)

    def _aggregate(self, type: Type) -> Operand:
        if self.peek().startswith('c"') and type is types.array(len(text := unescape(self.peek())), types.I8):
            self.position += 1
            return Operand(type, "string", text)
        if type.kind == "vector" and self.accept("splat"):
            self.expect("(")
            element = self.nested(self.typed)
            self.expect(")")
            return Operand(type, "splat", self.of_type(element, type.element))
        packed = type.kind == "struct" and self.accept("<")
        opener, closer = {"vector": ("<", ">"), "array": ("[", "]"), "struct": ("{", "}")}[type.kind]
        if not self.accept(opener):
            self.expected(f"a value of type {type}")
        members = self.list_until(closer, self.typed)
        if packed:
            self.expect(">")
        if len(members) != type.count:
            self.reject(f"{type} has {type.count} members, but {len(members)} are given")
        return Operand(type, "members", [self.of_type(item, type.member(at)[0]) for at, item in enumerate(members)])

    def _expression(self) -> Instruction:
        expression = Instruction(self.peek(), self.line)
        self.position += 1
        while self.peek().isidentifier():
            if self.next() == "inrange":
                self.skip_brackets()
        self.expect("(")
        if expression.opcode == "getelementptr":
            self.address_computation(expression)
        elif expression.opcode in CASTS:
            self.cast(expression)
        else:
            left = self.typed()
            self.expect(",")
            expression.type = left.type
            expression.operands = [left, self.of_type(self.typed(), left.type)]
        self.expect(")")
        return expression

    def cast(self, instruction: Instruction) -> None:
        instruction.operands = [self.typed()]
        self.expect("to")
        instruction.type = self.type()

    def address_computation(self, instruction: Instruction) -> None:
        instruction.detail = self.type()
        self.expect(",")
        instruction.operands = self.operand_list()
        instruction.type = instruction.operands[0].type
        for index in instruction.operands[1:]:
            if index.type.kind == "vector":
                instruction.type = index.type.with_element(instruction.type.element)

    def operand_list(self) -> list[Operand]:
        operands = [self.typed()]
        while self.more():
            operands.append(self.typed())
        return operands

    def more(self) -> bool:
        """Pass a comma, unless it starts what trails an instruction."""
        following = self.peek(1)
        return following[0] != "!" and following not in ("align", "addrspace") and self.accept(",")

    def of_type(self, operand: Operand, type: Type) -> Operand:
        if operand.type is not type:
            self.reject(f"expected an operand of type {type}, but found {operand.type}")
        return operand

    def reject(self, problem: str) -> None:
        """For what has just been read."""
        raise self.module.malformed(self.lines[self.position - 1], problem)
