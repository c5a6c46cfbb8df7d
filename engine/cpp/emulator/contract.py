"""Write `emulator/contract.hpp`, the C++ twin of `rocke.data.executor`."""

import enum
import re
import types
import typing
from collections.abc import Iterator
from typing import Any

from rocke.data.executor import counters, findings, machine, operations

_PLAIN = {int: "u64", bool: "bool", bytes: "std::string", findings.Signed: "i64"}
# Records that lie over a statement's fields, where every member is 64 bits wide.
_FIELDS = {each.fields for each in operations.OPERATIONS.values()}

_START = """\
// Generated from rocke/data/executor, which says what each name means.
#pragma once

#include "emulator/basics.hpp"

namespace rocke::emulator {
"""


def header() -> str:
    declarations = [text for module in (machine, operations, counters, findings) for text in _declarations(module)]
    return "\n".join([_START, *declarations, *_operations(), "}\n"])


def _constant(name: str) -> str:
    return "k" + "".join(word.capitalize() for word in re.split(r"[._]", name))


def _declarations(module: types.ModuleType) -> Iterator[str]:
    for name, value in vars(module).items():
        if type(value) is int:
            yield f"inline constexpr {'int' if value < 0 else 'u32'} {_constant(name)} = {value};"
        elif not isinstance(value, type) or value.__module__ != module.__name__ or value is operations.Operation:
            continue
        elif issubclass(value, enum.Enum):
            yield _enumeration(value)
        else:
            yield _record(value)


def _enumeration(kind: type[enum.Enum]) -> str:
    members = ", ".join(f"{_constant(name)} = {member.value}" for name, member in kind.__members__.items())
    is_flags = f"template <> inline constexpr bool kIsFlags<{kind.__name__}> = true;"
    return f"enum class {kind.__name__} : u64 {{{members}}};{is_flags if issubclass(kind, enum.Flag) else ''}"


def _record(record: Any) -> str:
    hints = typing.get_type_hints(record)
    if record in _FIELDS:
        members = (f"{'u64' if hint is bool else _spell(hint)} {name};" for name, hint in hints.items())
        return f"struct {record.__name__} {{{' '.join(members)}}};"
    members = (f"{_spell(hint)} {name}{{}};" for name, hint in hints.items())
    tied = f"{{ return std::tie({', '.join(hints)}); }}"
    return f"""struct {record.__name__} {{
  {" ".join(members)}
  static constexpr const char *kModule = "{record.__module__}", *kName = "{record.__name__}";
  auto members() {tied}
  auto members() const {tied}
}};"""


def _spell(hint: Any) -> str:
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) is tuple:
        element = _spell(arguments[0])
        return f"std::vector<{element}>" if arguments[-1] is ... else f"std::array<{element}, {len(arguments)}>"
    if types.NoneType in arguments:
        return f"std::optional<{_spell(arguments[0])}>"
    if arguments:
        return f"std::variant<{', '.join(map(_spell, arguments))}>"
    return _PLAIN.get(hint) or hint.__name__


def _operations() -> Iterator[str]:
    """The 32-bit one of a pair goes by the plain name."""
    table = operations.OPERATIONS.values()
    yield f"enum class Op : u32 {{{', '.join(_constant(each.name.removesuffix('.32')) for each in table)}}};"
    yield "struct Operation { const char* name; int outputs, inputs, fields; Spread spread; Trait traits; Role role;"
    yield "  u32 result_bits; };"
    yield "inline constexpr Operation kOperations[] = {"
    for name, outputs, inputs, fields, spread, traits, role, _, result_bits in table:
        count = fields if isinstance(fields, int) else len(typing.get_type_hints(fields))
        kinds = f"Spread{{{spread.value}}}, Trait{{{traits.value}}}, Role{{{role.value}}}"
        yield f'  {{"{name}", {outputs}, {inputs}, {count}, {kinds}, {result_bits}}},'
    yield "};"
