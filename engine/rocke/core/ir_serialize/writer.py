"""Write a kernel as serialized IR."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

from rocke.core.literals import double_bits
from rocke.core.nodes import KernelDef, Op, Region, Value, loop_variables
from rocke.core.signature import WORD, plain
from rocke.core.types import Type, is_known
from rocke.core.verify import KERNEL_NAME, VALUE_NAME, Verifier
from rocke.data.limits import LIMITS, SERIALIZED_HEADER
from rocke.data.ops import OPS
from rocke.data.ops.kernel import BOUNDS

ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_ESCAPING = str.maketrans(ESCAPES)


def _string(text: str) -> str:
    return f'"{text.translate(_ESCAPING)}"'


def _attribute(value: Any) -> str:
    match value:
        case bool():
            return f"b:{str(value).lower()}"
        case int():
            return f"i:{value}"
        case float() if math.isnan(value) and double_bits(value) != double_bits(math.nan):
            return f"f:nan(0x{double_bits(value):016X})"
        case float():
            return f"f:{value!r}"
        case str():
            return f"s:{_string(value)}"
        case list():
            return f"l:[ {', '.join(map(_attribute, value))} ]"
    return f"{{ {', '.join(f'{key} = {_attribute(value[key])}' for key in sorted(value))} }}"


def attribute_map(attrs: Mapping[str, Any]) -> str:
    attrs = attrs and plain(attrs)
    return f" {_attribute(attrs)}" if attrs else ""


def attributes_and_locations(kernel: KernelDef, locations: bool | None) -> tuple[dict[str, Any], bool | None]:
    """The attributes to write, and whether all ops get their locations, none do, or (None) those that captured one."""
    if locations is not None:
        return kernel.attrs | {"debug_info": locations or None}, locations
    # It may have been set by hand, on a builder that captured none.
    return kernel.attrs, True if kernel.attrs.get("debug_info") is True else None


class _UnwritableError(Exception):
    """The text would not parse back as this kernel."""


def _require(condition: object) -> None:
    if not condition:
        raise _UnwritableError


class _Writer:
    def __init__(self, kernel: KernelDef, locations: bool | None, renumber: bool) -> None:
        attrs, self.locations = attributes_and_locations(kernel, locations)
        self.renumber = renumber
        self.names: dict[str, str] = {}
        self.count = 0
        _require(KERNEL_NAME.fullmatch(kernel.name))
        self.lines = [SERIALIZED_HEADER, f"kernel @{kernel.name} {{"]
        self.lines += [f"  attrs{text}" for text in [attribute_map(attrs)] if text]
        self.lines.append("  params {")
        for param in kernel.params:
            bounds = {
                key: self.names.get(bound, bound) for key in BOUNDS if isinstance(bound := param.attrs.get(key), str)
            }
            self.lines.append(f"    {self.typed(f'%{param.name}', param.type)}{attribute_map(param.attrs | bounds)}")
        self.lines.append("  }")
        self.region(kernel.body, 0)
        self.lines.append("}\n")

    def define(self, name: str) -> str:
        _require(VALUE_NAME.fullmatch(name))
        self.names[name] = f"%{self.count}" if self.renumber else name
        self.count += 1
        return self.names[name]

    def typed(self, name: str, t: Type) -> str:
        _require(is_known(t))
        return f"{self.define(name)} : {t.name}"

    def use(self, value: Value) -> str:
        _require(value.name in self.names)
        return self.names[value.name]

    def region(self, region: Region, depth: int) -> None:
        _require(depth <= LIMITS["region_depth"] and WORD.fullmatch(region.label))
        indent = "  " * (2 * depth + 1)
        self.lines.append(f"{indent}region @{region.label} {{")
        for op in region.ops:
            self.op(op, f"{indent}  ", depth)
        self.lines.append(f"{indent}}}")

    def op(self, op: Op, indent: str, depth: int) -> None:
        _require(op.name in OPS)
        operands = ", ".join(map(self.use, op.operands))
        results = ", ".join(self.typed(result.name, result.type) for result in op.results)
        outer = {result.name: self.names[result.name] for result in op.results}
        attrs = op.attrs
        if op.name == "scf.for" and (variables := loop_variables(op)):
            iv, *carried = (self.define(name) for name, _ in variables)
            entries = [
                entry | {"name": name} for entry, name in zip(attrs.get("iter_args") or [], carried, strict=True)
            ]
            attrs = attrs | {"iv": iv} | ({"iter_args": entries} if entries else {})
        location = op.location if self.locations else op.loc if self.locations is None else None
        tail = attribute_map(attrs) + (f" @loc {_string(location)}" if location else "")
        self.lines.append(f"{indent}{results}{' = ' if results else ''}{op.name} ( {operands} ){tail}")
        if op.regions:
            for name in outer:  # results are numbered before the regions, but defined only after them
                del self.names[name]
            for region in op.regions:
                self.region(region, depth + 1)
            self.names |= outer


def _write(kernel: KernelDef, locations: bool | None, renumber: bool) -> str:
    with contextlib.suppress(_UnwritableError, TypeError, ValueError):
        return "\n".join(_Writer(kernel, locations, renumber).lines)
    # Whatever cannot be written is unsound too, and the verifier has the words for it.
    Verifier(kernel, stop_at_first=True)
    raise AssertionError(f"kernel {kernel.name} verifies, yet cannot be written")


def serialize(kernel: KernelDef, *, locations: bool | None = None) -> str:
    """The kernel as text that `parse` reads. `locations` forces source locations on or off."""
    return _write(kernel, locations, renumber=False)


def canonicalize(kernel: KernelDef) -> str:
    """The text with values renamed %0, %1, ... in order of definition, and without locations."""
    return _write(kernel, locations=False, renumber=True)


def canonical_equal(a: KernelDef, b: KernelDef) -> bool:
    """Whether two kernels are the same, apart from the names of their values and their source locations."""
    return canonicalize(a) == canonicalize(b)
