"""Read serialized IR. This checks form alone; whether the kernel is sound is the verifier's question."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from rocke.core.ir_serialize.tokens import Tokens
from rocke.core.ir_serialize.writer import ESCAPES
from rocke.core.literals import from_double_bits
from rocke.core.nodes import KernelDef, Op, Param, Region, Value, loop_variables
from rocke.core.refusal import quoted, refusal, utf8
from rocke.core.signature import INTEGERS, WORD
from rocke.core.types import PtrType, SmemType, Type, VectorType
from rocke.core.verify import KERNEL_NAME, VALUE_NAME
from rocke.data.dtypes import DTYPES
from rocke.data.limits import LIMITS, SERIALIZED_HEADER
from rocke.data.ops import OPS

Item = TypeVar("Item")

_KERNEL = re.compile(f"@{KERNEL_NAME.pattern}")
_LABEL = re.compile(f"@{WORD.pattern}")
_SCALAR = re.compile("|".join(DTYPES))
_LANES = re.compile(rf"({_SCALAR.pattern})x[0-9]{{1,9}}")
_SHAPE = re.compile(r"[0-9]{1,9}(x[0-9]{1,9})*+")
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_FLOAT = re.compile(r"nan|-?(inf|[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?)")
_BITS = re.compile(r"0x[0-9A-Fa-f]{16}")
_BOOL = re.compile("true|false")
_TAG = re.compile("[bfils]")
_STRING = re.compile(r'"(?:[^"\\]|\\[\\"nt])*+"')
_UNESCAPED = {escape: character for character, escape in ESCAPES.items()}


class _Reader(Tokens):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.values: dict[str, Value] = {}

    def kernel(self) -> KernelDef:
        self.line(*SERIALIZED_HEADER.split())
        self.expect("kernel")
        name = self.take(_KERNEL, "a kernel name such as @gemm")[1:]
        self.line("{")
        attrs = {}
        if self.accept("attrs"):
            attrs = self.map(0)
            self.next_line()
        self.line("params", "{")
        params = []
        while not self.accept("}"):
            params.append(self.parameter())
        self.next_line()
        kernel = KernelDef(name, params, self.region(0), attrs)
        self.line("}")
        if not self.at_end:
            raise self.expected("the end of the text")
        return kernel

    def line(self, *tokens: str) -> None:
        self.expect(*tokens)
        self.next_line()

    def listed(self, item: Callable[[], Item], closer: str) -> list[Item]:
        items: list[Item] = []
        while not self.accept(closer):
            if items and not self.accept(","):
                raise self.expected(f"',' or '{closer}'")
            items.append(item())
        return items

    def parameter(self) -> Param:
        value = self.definition("a parameter or '}'")
        value.param = Param(value.name[1:], value.type, self.map(0) if self.peek() == "{" else {})
        self.values[value.name] = value
        self.next_line()
        return value.param

    def definition(self, what: str = "a value such as %x") -> Value:
        name = self.take(VALUE_NAME, what)
        self.expect(":")
        return Value(name, self.type())

    def use(self) -> Value:
        name = self.take(VALUE_NAME, "a value such as %x")
        if name not in self.values:
            raise self.malformed(f"{quoted(name)} is not defined", self.position - 1)
        return self.values[name]

    def region(self, depth: int) -> Region:
        self.within("region_depth", depth, "regions")
        self.expect("region")
        region = Region(self.take(_LABEL, "a label such as @entry")[1:])
        self.line("{")
        while not self.accept("}"):
            region.ops.append(self.op(depth))
        self.next_line()
        return region

    def within(self, limit: str, depth: int, what: str) -> None:
        if depth > LIMITS[limit]:
            raise self.malformed(
                refusal("over_limit", what=f"the nesting of {what}", limit=LIMITS[limit]), self.position
            )

    def op(self, depth: int) -> Op:
        results = self.listed(self.definition, "=") if self.peek().startswith("%") else []
        name = self.take(WORD, "an op" if results else "an op or '}'")
        if name not in OPS:
            raise self.malformed(refusal("unknown_op", found=quoted(name)), self.position - 1)
        self.expect("(")
        op = Op(name, self.listed(self.use, ")"), results, self.map(0) if self.peek() == "{" else {})
        if self.accept("@loc"):
            op.loc = self.string()
        self.next_line()
        if name == "scf.for":
            self.values |= {variable: Value(variable, start.type) for variable, start in loop_variables(op) or ()}
        for result in results:
            result.op = op
            if isinstance(result.type, SmemType) and op.attrs.get("exclusive") is True:
                result.type = SmemType(result.type.elem, result.type.shape, exclusive=True)
        while self.peek() == "region":
            op.regions.append(self.region(depth + 1))
        for result in results:
            self.values[result.name] = result
        return op

    def type(self, pointee: bool = False) -> Type:
        start = self.position
        make: Callable[[], Type]
        if self.accept("vec"):
            self.expect("<")
            elem, _, lanes = self.take(_LANES, "lanes such as f32x4").rpartition("x")
            make = partial(VectorType, Type(elem), int(lanes))
        elif not pointee and self.accept("ptr"):
            self.expect("<")
            target = self.type(pointee=True)
            self.expect(",")
            space = self.take(WORD, "an address space")
            make = partial(PtrType, target, space)
        elif not pointee and self.accept("smem"):
            self.expect("<")
            elem = self.take(_SCALAR, "a scalar type")
            self.expect(",", "[")
            shape = self.take(_SHAPE, "a shape such as 16x32")
            self.expect("]")
            make = partial(SmemType, Type(elem), map(int, shape.split("x")))
        else:
            return Type(self.take(_SCALAR, "a type"))
        self.expect(">")
        try:
            return make()
        except ValueError as problem:
            raise self.malformed(problem, start) from None

    def map(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}

        def entry() -> None:
            key = self.take(WORD, "an attribute's name")
            if key in entries:
                raise self.malformed(f"{quoted(key)} is given twice", self.position - 1)
            self.expect("=")
            entries[key] = self.attribute(depth + 1)

        self.expect("{")
        self.listed(entry, "}")
        return entries

    def attribute(self, depth: int) -> Any:
        self.within("attribute_depth", depth, "an attribute")
        if self.peek() == "{":
            return self.map(depth)
        tag = self.take(_TAG, "an attribute value such as i:7")
        self.expect(":")
        if tag == "l":
            self.expect("[")
            return self.listed(lambda: self.attribute(depth + 1), "]")
        if tag == "b":
            return self.take(_BOOL, "true or false") == "true"
        return {"i": self.integer, "f": self.float, "s": self.string}[tag]()

    def integer(self) -> int:
        if _INTEGER.fullmatch(self.peek()) and int(self.peek()) in INTEGERS:
            return int(self.take(_INTEGER, ""))
        raise self.expected("an integer of at most 64 bits")

    def float(self) -> Any:
        text = self.take(_FLOAT, "a float")
        if text == "nan" and self.accept("("):
            bits = self.take(_BITS, "a double's bits such as 0x7FF8000000000001")
            self.expect(")")
            return from_double_bits(int(bits, 16))
        value = float(text)
        if (math.isinf(value) and "inf" not in text) or (value == 0 and re.match(r"[-0.]*[1-9]", text)):
            raise self.malformed(f"{quoted(text)} is beyond a double's range", self.position - 1)
        return value

    def string(self) -> str:
        text = self.take(_STRING, r"""a closed string, whose escapes are \\ \" \n and \t""")[1:-1]
        return re.sub(r"\\.", lambda match: _UNESCAPED[match[0]], text) if "\\" in text else text


def parse(text: str) -> KernelDef:
    """The kernel that the text describes. Malformed text raises `ValueError`, with its line and column."""
    if len(text) > LIMITS["text_bytes"] or (not text.isascii() and len(utf8(text)) > LIMITS["text_bytes"]):
        raise refusal("over_limit", what="the size of the text in bytes", limit=LIMITS["text_bytes"])
    return _Reader(text).kernel()
