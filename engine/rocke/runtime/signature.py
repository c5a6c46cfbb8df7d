"""What a kernel takes, as far as a launch can check it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rocke.data.targets import MAX_THREADS_PER_BLOCK

# "bytes" is a struct or vector by value, or of unknown type. A "number" has the size of one, but no known type.
Kind = Literal["pointer", "integer", "float", "bytes", "number"]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    size: int  # bytes that it takes among the arguments
    dtype: str | None = None  # a name in DTYPES: the scalar's type or the pointee's, where known
    attrs: Mapping[str, Any] = field(default_factory=dict)  # keywords of `IRBuilder.param`


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    max_threads: int = MAX_THREADS_PER_BLOCK
    exact_threads: int | None = None
    static_lds: int = 0
    exact_block: tuple[int, ...] | None = None

    def named(self, names: Sequence[str]) -> "Signature":
        pairs = zip(self.parameters, names, strict=True)
        return replace(self, parameters=tuple(replace(parameter, name=name) for parameter, name in pairs))

    def declared_by(self, kernel: Any) -> "Signature":
        """Add what a `KernelDef` says and its lowered text does not: names, pointees and bounds."""
        parameters = []
        for parameter, declared in zip(self.parameters, kernel.params, strict=True):
            pointee = getattr(declared.type, "pointee", None)
            scalar = declared.type if pointee is None else getattr(pointee, "elem", pointee)
            kind: Kind = "pointer" if pointee else _SCALAR_KINDS.get(scalar.name, "bytes")
            parameters.append(Parameter(declared.name, kind, parameter.size, scalar.name, declared.attrs))
        exact = kernel.attrs.get("workgroup_size")
        return replace(self, parameters=tuple(parameters), max_threads=kernel.max_workgroup_size, exact_threads=exact)


_SCALAR_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("i1", "i8", "u8", "i16", "i32", "i64"), "integer"),
    **dict.fromkeys(("f16", "bf16", "f32", "f64"), "float"),
}
