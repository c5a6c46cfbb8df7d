"""The IR itself: a kernel is a region of ops over named, typed values."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NoReturn

from rocke.core.types import Type
from rocke.data.limits import DEFAULT_WORKGROUP_SIZE
from rocke.data.ops import OPS

PURE_OP_NAMES = frozenset(name for name, row in OPS.items() if "pure" in row.traits)


def is_pure_op_name(name: str) -> bool:
    """Whether an op of this name only computes its results, so that a pass may merge or drop it."""
    return name in PURE_OP_NAMES


@dataclass(slots=True, eq=False)
class Value:
    """An SSA value. Its name, which starts with %, is what identifies it to the verifier and the lowerings."""

    name: str
    type: Type
    op: "Op | None" = field(default=None, repr=False)
    param: "Param | None" = field(default=None, repr=False)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self.name} is known only on the device, so Python cannot branch on it; use scf_if or select")


@dataclass(slots=True, eq=False)
class Op:
    """One operation of a kernel. A loop or a branch holds its bodies in `regions`."""

    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    regions: "list[Region]" = field(default_factory=list)
    loc: str | None = None
    # Where the author called the builder. Finding the line scans the whole function, so that waits until it is asked.
    _code: CodeType | None = field(default=None, repr=False)
    _offset: int = field(default=0, repr=False)

    @property
    def result(self) -> Value:
        """Its only result. It is a ValueError if the op has none, or several."""
        if len(self.results) != 1:
            raise ValueError(f"{self.name} has {len(self.results)} results, not one")
        return self.results[0]

    @property
    def is_pure(self) -> bool:
        """Whether it only computes its results, so that a pass may merge or drop it."""
        return self.name in PURE_OP_NAMES

    @property
    def location(self) -> str | None:
        """`file:line` in the author's source, whether or not the kernel was built to capture locations."""
        if self.loc is not None or self._code is None:
            return self.loc
        return f"{self._code.co_filename}:{_line_table(self._code)[self._offset // 2]}"

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """Code objects cannot be pickled, so a copy knows its location only if that was captured."""
        return None, {name: getattr(self, name) for name in self.__slots__} | {"_code": None}


@functools.lru_cache(maxsize=256)
def _line_table(code: CodeType) -> list[int | None]:
    return [line for line, *_ in code.co_positions()]


@dataclass(slots=True, eq=False)
class Region:
    """Ops that run in order: the body of a kernel, of a loop, or of one side of a branch."""

    label: str
    ops: list[Op] = field(default_factory=list)

    def walk(self) -> Iterator[Op]:
        """Every op in order, those of nested regions included."""
        pending = self.ops[::-1]
        while pending:
            yield (op := pending.pop())
            for region in reversed(op.regions):
                pending += reversed(region.ops)


@dataclass(slots=True)
class Param:
    """A kernel's parameter. `attrs` has what was declared about it, such as its alignment and its bounds."""

    name: str  # without the %
    type: Type
    attrs: dict[str, Any] = field(default_factory=dict)
    declared_before: tuple[str, ...] = field(default=(), compare=False)  # the parameters that its bounds name


@dataclass(slots=True, eq=False)
class KernelDef:
    """A whole kernel, which an `IRBuilder` gives as its `.kernel`, and which the engines lower."""

    name: str
    params: list[Param]
    body: Region
    attrs: dict[str, Any] = field(default_factory=dict)

    @property
    def max_workgroup_size(self) -> int:
        """The most threads that a workgroup of this kernel may have."""
        return int(self.attrs.get("workgroup_size") or self.attrs.get("max_workgroup_size") or DEFAULT_WORKGROUP_SIZE)

    @property
    def cluster_dims(self) -> tuple[int, ...] | None:
        """The workgroups of a cluster along each axis, or None if the kernel asks for no cluster."""
        dims = self.attrs.get("cluster_dims")
        return None if dims is None else tuple(dims)


def constant_value(op: Op) -> int | float:
    """The number in a scalar constant, or in every element of a vector one."""
    value: int | float = op.attrs["value" if op.name == "arith.constant" else "fill"]
    return value


def loop_variables(op: Op) -> list[tuple[str, Value]] | None:
    """The names that a loop defines in its body, each with the operand that it starts from; None if malformed."""
    carried = op.attrs.get("iter_args", [])
    if not isinstance(carried, list | tuple) or len(carried) != len(op.operands) - 3:
        return None
    names = [op.attrs.get("iv"), *(entry.get("name") if isinstance(entry, dict) else None for entry in carried)]
    starts = [op.operands[0], *op.operands[3:]]
    found = [
        (f"%{name.removeprefix('%')}", start)
        for name, start in zip(names, starts, strict=True)
        if isinstance(name, str)
    ]
    return found if len(found) == len(names) else None
