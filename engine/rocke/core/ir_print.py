"""Show a kernel to people. Unlike serialized IR this leaves out what the types say, and takes unsound kernels too."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from rocke.core.nodes import KernelDef, Op, Region, Value, loop_variables
from rocke.data.ops import OPS

__all__ = ["print_ir"]


def print_ir(kernel: KernelDef) -> str:
    """The kernel as text, which is returned and not printed. `parse` does not read it."""
    params = ", ".join(f"%{param.name}: {param.type}{_attributes(param.attrs)}" for param in kernel.params)
    return "\n".join([f"kernel @{kernel.name}({params}){_attributes(kernel.attrs)} {{", *_region(kernel.body), "}\n"])


def _attributes(attrs: Mapping[str, Any], hidden: Collection[str] = ()) -> str:
    shown = ", ".join(f"{key} = {value!r}" for key, value in attrs.items() if key not in hidden and value is not None)
    return shown and f" {{{shown}}}"


def _names(values: Iterable[Value]) -> str:
    return ", ".join(value.name for value in values)


def _region(region: Region) -> Iterator[str]:
    return (f"  {line}" for op in region.ops for line in _op(op))


def _op(op: Op) -> Iterator[str]:
    hidden = [name for name, spec in OPS[op.name].attributes.items() if spec.derived] if op.name in OPS else []
    operands = _names(op.operands)
    if op.name == "scf.for" and (variables := loop_variables(op)):
        iv, *carried = (f"{name} = {start.name}" for name, start in variables)
        operands = f"{iv} to {op.operands[1].name} step {op.operands[2].name}"
        if carried:
            operands += f" iter_args({', '.join(carried)})"
        hidden += ["iv", "iter_args"]
    line = f"{op.name} {operands}".rstrip() + _attributes(op.attrs, hidden)
    if op.results:
        line = f"{_names(op.results)} = {line} : {', '.join(str(result.type) for result in op.results)}"
    if op.regions:
        line += " {"
    yield f"{line}  // {op.loc}" if op.loc else line
    for region, following in zip(op.regions, [*op.regions[1:], None], strict=False):
        yield from _region(region)
        yield f"}} {following.label} {{" if following else "}"
