"""Describe a call of an AMDGPU intrinsic once, and get both of its forms."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..dtypes import DTYPES
from .schema import Choices, Form, Not, when


class Argument(NamedTuple):
    llvm_type: str
    llvm: str
    hip_type: str
    hip: str
    preparation: str = ""  # LLVM lines that come before the call


class Lowerings(NamedTuple):
    llvm: str
    hip: str

    def when(self, **tests: Choices | Not) -> tuple[Form, Form]:
        return when(self.llvm, **tests), when(self.hip, **tests)


def both(*cases: Lowerings | tuple[Form, Form]) -> dict[str, Any]:
    """The `llvm` and `hip` of an entry, from cases in the order in which they are tried."""
    return {"llvm": [case[0] for case in cases], "hip": [case[1] for case in cases]}


def _argument(written: str | Argument) -> Argument:
    """A bare name is an operand; `i32 {offset}` is a typed value, and the same in both languages."""
    if isinstance(written, Argument):
        return written
    if written.isidentifier():
        return Argument(f"{{{written}.type}}", f"{{{written}}}", f"{{{written}.type}}", f"{{{written}}}")
    name, value = written.split(" ", 1)
    return Argument(str(DTYPES[name].llvm), value, str(DTYPES[name].hip), value)


def in_global(operand: str) -> Argument:
    return Argument("ptr addrspace(1)", f"{{{operand}}}", "rocke::global<void>", f"(rocke::global<void>){{{operand}}}")


def in_lds(operand: str) -> Argument:
    """A tile, an LDS pointer or an i64 LDS address."""
    pointer = f"{{{operand} as lds_pointer}}"
    return Argument("ptr addrspace(3)", pointer, "rocke::lds<void>", pointer)


TILE_ELEMENT = Argument(
    "ptr addrspace(3)", "{%at}", "rocke::lds<void>", "(rocke::lds<void>)({@tile_address})", "{%at} = {@tile_address}\n"
)


def hip_declaration(result: str, function: str, parameters: Iterable[str], name: str, keyword: str = "asm") -> str:
    """Make the intrinsic `name` a HIP function, as HIP's own headers do."""
    return f'__attribute__((device)) {result} {function}({", ".join(parameters)}) {keyword}("{name}")'


def intrinsic(
    name: str, *written: str | Argument, returns: str = "void", builtin: bool | str = True, then: str = ""
) -> Lowerings:
    """A call of `llvm.amdgcn.<name>`, whose result has the scalar type `returns`, or is a fact's type in braces.

    HIP calls the builtin, which by default has the intrinsic's name. Where some clang has none, `builtin=False`
    declares the intrinsic itself. `then="bitcast"` turns the result into the op's type.
    """
    arguments = list(map(_argument, written))
    llvm_result, hip_result = (
        getattr(DTYPES[returns], language) if returns in DTYPES else returns.replace("}", ".type}")
        for language in ("llvm", "hip")
    )
    llvm = f"call {llvm_result} @llvm.amdgcn.{name}({', '.join(f'{each.llvm_type} {each.llvm}' for each in arguments)})"
    spelled = re.sub(r"\.(?![^{]*\})", "_", name)
    function = f"__builtin_amdgcn_{spelled if builtin is True else builtin}" if builtin else f"rocke_{spelled}"
    hip = f"{function}({', '.join(each.hip for each in arguments)})"
    if then:
        llvm = f"{{%raw}} = {llvm}\n{then} {llvm_result} {{%raw}} to {{result.type}}"
        hip = f"__builtin_bit_cast({{result.type}}, {hip})" if then == "bitcast" else hip
    if not builtin:
        types = (each.hip_type for each in arguments)
        hip = f"{hip_declaration(hip_result, function, types, f'llvm.amdgcn.{name}')}\n{hip}"
    return Lowerings("".join(each.preparation for each in arguments) + llvm, hip)
