"""What a compiled kernel takes, from its record in the code object."""

import re
from typing import Any

from ..signature import Kind, Parameter, Signature

_TOKEN = re.compile(r'"[^"]*"|\w+|\S')
_KINDS: dict[str, tuple[Kind, str | None]] = {
    "ptr": ("pointer", None),
    "half": ("float", "f16"),
    "bfloat": ("float", "bf16"),
    "float": ("float", "f32"),
    "double": ("float", "f64"),
    **{f"i{bits}": ("integer", None) for bits in (1, 8, 16, 32, 64)},
}


def signature_of(record: dict[str, Any], text: str) -> Signature:
    types = _parameter_types(text, record[".name"])
    parameters = []
    for position, item in enumerate(_explicit(record)):
        kind, dtype = _KINDS.get(types.get(position, ""), ("bytes", None))
        if kind == "pointer" and item[".value_kind"] == "by_value":  # a struct, passed `byref`
            kind = "bytes"
        if item[".value_kind"] == "global_buffer":
            kind = "pointer"
        elif not text and item[".size"] in (4, 8):
            kind = "number"
        parameters.append(Parameter(item.get(".name", str(position)), kind, item[".size"], dtype))
    threads = record[".max_flat_workgroup_size"]
    lds = record[".group_segment_fixed_size"]
    block = tuple(record.get(".reqd_workgroup_size", ())) or None
    return Signature(record[".name"], tuple(parameters), max_threads=threads, static_lds=lds, exact_block=block)


def offsets_of(record: dict[str, Any]) -> list[int]:
    return [item[".offset"] for item in _explicit(record)]


def _explicit(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The runtime fills in the hidden arguments."""
    return [item for item in record.get(".args", []) if not item[".value_kind"].startswith("hidden_")]


def _parameter_types(text: str, name: str) -> dict[int, str]:
    """The code object gives a scalar's size, but not whether it is an integer or a float."""
    header = re.search(rf'\bdefine\b[^@]*@"?{re.escape(name)}"?\(', text)
    types: dict[int, str] = {}
    position = depth = 0
    for token in _TOKEN.finditer(text, header.end()) if header else ():
        depth += (token[0] in "([{<") - (token[0] in ")]}>")
        if depth < 0:
            break
        if token[0] == "," and not depth:
            position += 1
        else:
            types.setdefault(position, token[0])
    return types
