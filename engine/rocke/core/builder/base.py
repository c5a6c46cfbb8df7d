"""The builder's state, its parameters, and the one way in which it makes an op."""

import operator
import os
import re
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from rocke.core.nodes import KernelDef, Op, Param, Region, Value, constant_value
from rocke.core.refusal import deliberate, misfit, quoted, refusal
from rocke.core.signature import Given, Resolved, resolve, resolve_parameter, resolve_slowly
from rocke.core.switches import switched_on
from rocke.core.types import Type
from rocke.core.verify import check_bounds, check_name, locate
from rocke.data.limits import LIMITS
from rocke.data.ops import OPS, PARAMETER
from rocke.data.ops.kernel import BOUNDS

# An op's location is the innermost caller outside these, so that a helper's ops point at the kernel that uses it.
_PACKAGE = Path(__file__).parents[2]
_LIBRARY = (f"{_PACKAGE / 'core'}{os.sep}", f"{_PACKAGE / 'helpers'}{os.sep}")
_TYPE_OF = operator.attrgetter("type")

Bound = int | Value | None


def _author(frame: FrameType) -> FrameType:
    while frame.f_code.co_filename.startswith(_LIBRARY) and frame.f_back:
        frame = frame.f_back
    return frame


def type_of(method: str, operand: object) -> Type:
    """For a method that needs an operand's type before its entry has seen the operand."""
    if not isinstance(operand, Value):
        fix = "make a number into one with const_i32 or const_f32"
        raise misfit(method, "an operand", quoted(repr(operand)), "a Value", fix, "wrong_type")
    return operand.type


class BuilderBase:
    def __init__(self, kernel_name: str, *, capture_loc: bool | None = None) -> None:
        """`capture_loc` puts source locations into the IR and the lowered text; by default ROCKE_DEBUG_LOC decides."""
        check_name("kernel", kernel_name)
        if capture_loc is None:
            capture_loc = switched_on("ROCKE_DEBUG_LOC")
        self.kernel = KernelDef(kernel_name, [], Region("entry"), {"debug_info": True} if capture_loc else {})
        self.fence_barriers: str | bool | None = None  # the `fence` of barriers that name none
        self._capture_loc = capture_loc
        self._regions = [self.kernel.body]
        self._values: dict[str, Value] = {}
        self._count = 0
        self._loop_bounds: dict[str, tuple[Value, Value]] = {}  # an induction variable's start and step
        self._loop_names: dict[Region, set[str]] = {}  # the names that were asked for, by loop body

    def param(
        self,
        name: str,
        t: Type,
        *,
        ge: Bound = None,
        gt: Bound = None,
        le: Bound = None,
        lt: Bound = None,
        eq: Bound = None,
        multiple_of: Bound = None,
        noalias: bool | None = None,
        readonly: bool | None = None,
        writeonly: bool | None = None,
        nocapture: bool | None = None,
        nonnull: bool | None = None,
        align: int | None = None,
        dereferenceable: int | None = None,
        addr_space: str | None = None,
    ) -> Value:
        """Declare the next kernel argument.

        `ge` to `multiple_of` bound an integer, by a number, a constant or (but for `multiple_of`) an earlier
        parameter, and a launch checks them. The rest qualify a pointer; `addr_space` is "global" or "constant".
        """
        attrs = {key: value for key, value in locals().items() if key in PARAMETER.attributes}
        check_name("parameter", f"%{name}")
        attrs |= {key: self._bound(key, bound) for key, bound in attrs.items() if isinstance(bound, Value)}
        attrs = resolve_parameter(t, attrs).attrs
        check_bounds(attrs, self._parameter_type)
        named = tuple(attrs[key][1:] for key in BOUNDS if isinstance(attrs.get(key), str))
        if (holder := self._values.get(f"%{name}")) is not None:
            if holder.op is None:
                raise refusal("redefined_value", value=holder.name)
            holder.name = self._name_value(holder, name)
        self.kernel.params.append(Param(name, t, attrs, named))
        value = self._values[f"%{name}"] = Value(f"%{name}", t, param=self.kernel.params[-1])
        return value

    def _parameter_type(self, name: str) -> Type | None:
        value = self._values.get(name)
        return value.type if value is not None and value.param is not None else None

    def _bound(self, keyword: str, bound: Value) -> float | str:
        if bound.param is not None and keyword not in BOUNDS:
            raise misfit("param", keyword, "a parameter", "a number or a constant")
        if bound.param is not None:
            return bound.name
        if bound.op is not None and bound.op.name == "arith.constant":
            return constant_value(bound.op)
        raise misfit("param", keyword, "computed in the kernel", "a number, a constant or an earlier parameter")

    def get_param(self, name: str) -> Value:
        """The argument with this name."""
        value = self._values.get(f"%{name}")
        if value is None or value.param is None:
            known = ", ".join(param.name for param in self.kernel.params) or "none"
            raise deliberate(KeyError(f"no parameter {quoted(name)}; the kernel has {known}"))
        return value

    def push_region(self, region: Region) -> None:
        """Send later ops to `region`."""
        if len(self._regions) > LIMITS["region_depth"]:
            raise refusal("over_limit", what="the nesting of regions", limit=LIMITS["region_depth"])
        self._regions.append(region)

    def pop_region(self) -> None:
        """Undo `push_region`."""
        if len(self._regions) == 1:
            raise misfit("pop_region", "the current region", "the kernel's body", "one that was pushed")
        self._regions.pop()

    def _name_value(self, value: Value, hint: str) -> str:
        while True:
            self._count += 1
            name = f"%{hint}{self._count}"
            if self._values.setdefault(name, value) is value:
                return name

    @staticmethod
    def _hint(text: str) -> str:
        """Users' text as part of a value's name."""
        return re.sub(r"[^A-Za-z0-9_]", "_", str(text).removeprefix("%"))[:200] or "v"

    def _resolve(self, name: str, operands: tuple[Any, ...], given: Given, attrs: dict[str, Any]) -> Resolved:
        """The slow way to an entry, which also words the refusal."""
        try:
            method = OPS[name].method.partition("_{")[0]
            types = [type_of(method, operand) for operand in operands]
            for operand in operands:
                # Lowering goes by name, and would take this kernel's value of the same name for it.
                if (operand.op or operand.param) and self._values.get(operand.name, operand) is not operand:
                    found, fix = "a value of another builder", "make it again with this one"
                    raise misfit(method, operand.name, found, f"one of kernel {self.kernel.name}", fix, "wrong_type")
            return resolve_slowly(name, types, attrs, given)
        except Exception as error:
            frame = _author(sys._getframe(1))
            raise locate(error, Op(name, loc=f"{frame.f_code.co_filename}:{frame.f_lineno}")) from None

    def _op(self, name: str, operands: tuple[Value, ...], given: Given, attrs: dict[str, Any], hint: str = "") -> Op:
        """Check an op against its entry, and append it. Attributes that are None are left out."""
        try:
            own = all(self._values[operand.name] is operand for operand in operands)
            resolved = resolve(name, given, *map(_TYPE_OF, operands), **attrs) if own else None
        except Exception:
            resolved = None
        resolved = resolved or self._resolve(name, operands, given, attrs)
        return self._append(name, operands, resolved.results, resolved.attrs.copy(), hint or resolved.row.hint)

    def _append(
        self, name: str, operands: tuple[Value, ...], results: tuple[Type, ...], attrs: dict[str, Any], hint: str
    ) -> Op:
        frame = _author(sys._getframe(2))
        op = Op(name, list(operands), [], attrs, [], None, frame.f_code, frame.f_lasti)
        for t in results:
            value = Value("", t.declared, op)
            value.name = self._name_value(value, hint)
            op.results.append(value)
        if self._capture_loc:
            op.loc = op.location
        self._regions[-1].ops.append(op)
        return op

    def _value(self, name: str, /, *operands: Value, result: Type | None = None, **attrs: Any) -> Value:
        """`_op` for one result. Most ops come through here, and calls are dear, so it spells the usual case out."""
        try:
            key: list[Any] = [name, result]
            for operand in operands:
                key.append(operand.type if self._values[operand.name] is operand else None)  # which no entry takes
            resolved: Resolved | None = resolve(*key, **attrs) if attrs else resolve(*key)
        except Exception:
            resolved = None
        if resolved is None or self._capture_loc:
            return self._op(name, operands, result, attrs).results[0]
        frame = sys._getframe(2)
        if frame.f_code.co_filename.startswith(_LIBRARY):
            frame = _author(frame)
        self._count += 1
        value = Value(f"%{resolved.row.hint}{self._count}", resolved.results[0].declared)
        if self._values.setdefault(value.name, value) is not value:
            value.name = self._name_value(value, resolved.row.hint)
        value.op = Op(name, [*operands], [value], {**resolved.attrs}, [], None, frame.f_code, frame.f_lasti)
        self._regions[-1].ops.append(value.op)
        return value

    def _effect(self, name: str, /, *operands: Value, **attrs: Any) -> None:
        self._op(name, operands, None, attrs)
