"""Loops and branches, on the device and in Python."""

from collections.abc import Callable, Iterable, Sequence
from types import TracebackType
from typing import Any, Generic, TypeVar

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Op, Region, Value
from rocke.core.refusal import misfit, refusal
from rocke.core.types import DESCRIPTOR, SmemType, Type
from rocke.core.verify import check_yield

Entered = TypeVar("Entered")


def _actual_type(value: Value) -> Type:
    return DESCRIPTOR if value.op is not None and value.op.name == "tile.buffer_rsrc" else value.type


class Scope(Generic[Entered]):
    """A `with` block of a loop or a branch. `results` are the op's, for use after the block."""

    def __init__(self, builder: BuilderBase, op: Op, region: Region | None, entered: Entered) -> None:
        self.op = op
        self.results = op.results
        self._builder = builder
        self._region = region
        self._entered = entered

    def __enter__(self) -> Entered:
        if self._region is not None:
            self._builder.push_region(self._region)
        return self._entered

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._region is not None:
            self._builder.pop_region()
        elif error is None:  # the block around both arms of an if-else
            for region in self.op.regions:
                yielded = [
                    _actual_type(value) for op in region.ops[-1:] if op.name == "scf.yield" for value in op.operands
                ]
                check_yield("scf_if_else", region.label, yielded, [result.type for result in self.results])


class Loop(Scope[Entered]):
    """The scope of a loop, which also names its induction variable, its carried values and its body."""

    def __init__(self, builder: BuilderBase, op: Op, iv: Value, iter_vars: list[Value], entered: Entered) -> None:
        self.iv = iv
        self.iter_vars = iter_vars
        self.body = op.regions[0]
        super().__init__(builder, op, self.body, entered)


class Control(BuilderBase):
    def _loop_variable(self, wanted: str, start: Value, taken: set[str]) -> Value:
        """A loop may reuse the name of an earlier value or loop, and gets a suffix; not one of a loop around it."""
        wanted = f"%{self._hint(wanted)}"
        if wanted in taken:
            raise misfit("scf_for", f"the name {wanted}", "taken by this loop or one around it", "another")
        taken.add(wanted)
        value = Value(wanted, start.type)
        if self._values.setdefault(wanted, value) is not value:
            value.name = self._name_value(value, f"{wanted[1:]}_")
        return value

    def scf_for(self, lower: Value, upper: Value, step: Value, iv_name: str = "k0") -> Loop[Value]:
        """`with b.scf_for(...) as i:` runs its block for i = lower, lower + step, ... while i < upper."""
        return self.scf_for_iter(lower, upper, step, [], iv_name)

    def scf_for_iter(
        self,
        lower: Value,
        upper: Value,
        step: Value,
        iter_args: Iterable[tuple[str, Value]],
        iv_name: str = "k0",
        unroll: bool = False,
        elide_trailing_barrier: bool = True,
    ) -> Loop[Any]:
        """A loop that carries values: `with loop as (i, carried):`, ending in `scf_yield`, then `loop.results`.

        `iter_args` are (name, initial value) pairs; with none, the block gets `i` alone. `unroll` expands a loop whose
        bounds are constants. `elide_trailing_barrier` is rocKE's, and only recorded: no barrier is ever dropped.
        """
        pairs = list(iter_args)
        operands = (lower, upper, step, *(start for _, start in pairs))
        types = tuple(start.type for start in operands[3:] if isinstance(start, Value))
        flags = {"unroll": bool(unroll) or None, "elide_trailing_barrier": None if elide_trailing_barrier else False}
        attrs = self._resolve("scf.for", operands, types, {"iv": "", **flags}).attrs
        if DESCRIPTOR in map(_actual_type, operands):
            raise refusal("carried_descriptor", method="scf_for_iter")

        taken = {name for region in self._regions for name in self._loop_names.get(region, ())}
        outer = set(taken)
        iv, *carried = (self._loop_variable(name, start, taken) for name, start in [(iv_name, lower), *pairs])
        attrs["iv"] = iv.name
        if carried:
            attrs["iter_args"] = [{"name": value.name, "type": value.type.name} for value in carried]
        op = self._append("scf.for", operands, types, attrs, "for")
        op.regions.append(body := Region("body"))
        self._loop_names[body] = taken - outer
        self._loop_bounds[iv.name] = (lower, step)
        return Loop(self, op, iv, carried, (iv, carried) if carried else iv)

    def scf_yield(self, *values: Value) -> None:
        """End a loop's body or an arm of `scf_if_else`, handing these values on."""
        if any(isinstance(value, Value) and _actual_type(value) is DESCRIPTOR for value in values):
            raise refusal("carried_descriptor", method="scf_yield")
        self._effect("scf.yield", *values)

    def scf_if(self, cond: Value) -> Scope[None]:
        """`with b.scf_if(cond):` runs its block in the threads where the i1 holds."""
        op = self._op("scf.if", (cond,), None, {})
        op.regions.append(Region("then"))
        return Scope(self, op, op.regions[0], None)

    def scf_if_else(self, cond: Value, result_types: Sequence[Type] = ()) -> Scope[tuple[Scope[None], Scope[None]]]:
        """`with branch as (then, otherwise):` gives a block for each arm. Arms yield `branch.results`, if any."""
        if any(isinstance(t, SmemType) for t in result_types):
            raise misfit("scf_if_else", "a result", "a tile", "a value", "choose an index into one tile")
        op = self._op("scf.if_else", (cond,), tuple(result_types), {})
        op.regions += Region("then"), Region("else")
        return Scope(self, op, None, (Scope(self, op, op.regions[0], None), Scope(self, op, op.regions[1], None)))

    def static_for(self, start: int, stop: int, step: int = 1, body: Callable[[int], object] | None = None) -> None:
        """Call `body(i)` in Python for each i."""
        for index in self.unroll(start, stop, step):
            if body is not None:
                body(index)

    def unroll(self, start: int, stop: int | None = None, step: int = 1) -> range:
        """A range, for a loop that runs in Python."""
        if step == 0:
            raise misfit("unroll", "step", 0, "another number")
        return range(0, start, step) if stop is None else range(start, stop, step)

    def static_if(
        self, cond: object, then_body: Callable[[], object], else_body: Callable[[], object] | None = None
    ) -> None:
        """Call one of two Python functions. `cond` cannot be a Value."""
        chosen = then_body if cond else else_body
        if chosen is not None:
            chosen()

    def ret(self) -> None:
        """End this thread. The kernel's last op needs none."""
        self._effect("cf.return")

    def trap(self) -> None:
        """Abort the launch."""
        self._effect("tile.trap")
