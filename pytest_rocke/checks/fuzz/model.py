"""A builder that also writes down what each of its statements computes, in NumPy, for all threads at once."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_rocke.checks.choices import Choices
from rocke.core.ir import I1, I32, IRBuilder, PtrType, Type, Value, type_bits
from rocke.data.targets import TARGETS

from .launching import BLOCK, GRID, INPUT_ELEMENTS, Outputs, arguments_of, dtype_of, edges, outputs_among

Array = NDArray[Any]
THREADS = GRID * BLOCK
POSITIONS = np.arange(THREADS, dtype=np.int32)


class State:
    def __init__(self, memory: dict[str, Any]) -> None:
        self.memory = memory
        self.active = np.ones(THREADS, bool)
        self._values: dict[int, Array] = {}

    def __getitem__(self, value: Value) -> Array:
        return self._values[id(value)]

    def __setitem__(self, value: Value, numbers: Any) -> None:
        dtype = np.dtype(bool) if value.type is I1 else dtype_of(value.type)
        self._values[id(value)] = np.broadcast_to(numbers, THREADS).astype(dtype)

    def run(self, steps: Sequence["Step"], where: Array) -> None:
        outer = self.active
        self.active = outer & where
        for step in steps:
            step(self)
        self.active = outer


Step = Callable[[State], None]


class Modelled(IRBuilder):
    def __init__(self, arch: str) -> None:
        super().__init__("fuzzed", capture_loc=False)
        self.kernel.attrs["max_workgroup_size"] = BLOCK
        self.target = TARGETS[arch]
        self.choices = Choices(b"")
        self.live: list[Value] = []
        self.steps: list[Step] = []
        self._arrays: dict[str, Value] = {}
        self.thread = self.meaning(self.thread_id_x(), lambda: POSITIONS % BLOCK)
        first = self.mul(self.block_id_x(), self.const_i32(BLOCK))
        self.position = self.meaning(self.add(first, self.thread), lambda: POSITIONS)

    def expected(self) -> Outputs:
        state = State(arguments_of(self.kernel))
        with np.errstate(all="ignore"):
            state.run(self.steps, state.active)
        return outputs_among(state.memory)

    def meaning(self, result: Value, function: Callable[..., Any], *operands: Value) -> Value:
        return self.stateful(result, lambda state: function(*(state[each] for each in operands)))

    def stateful(self, result: Value, function: Callable[[State], Any]) -> Value:
        self.steps.append(lambda state: state.__setitem__(result, function(state)))
        return result

    def call(self, method: str, function: Callable[..., Any], *operands: Value) -> Value:
        return self.meaning(getattr(self, method)(*operands), function, *operands)

    @contextlib.contextmanager
    def region(self, *defined: Value) -> Iterator[list[Step]]:
        outer = self.live, self.steps
        self.live = [*self.live, *defined]
        self.steps = []
        yield self.steps
        self.live, self.steps = outer

    def constant(self, t: Type, number: Any) -> Value:
        return self.meaning(self._constant(t, number), lambda: np.array(number))

    def masked(self, value: Value, mask: int) -> Value:
        return self.call("land", np.bitwise_and, value, self.constant(value.type, mask))

    def value(self, t: Type) -> Value:
        """Mostly a value that is in scope, else a new one."""
        known = [value for value in reversed(self.live) if value.type is t]
        if known and not self.choices.one_in(4):
            return self.choices.pick(known)
        if t is I1:
            return self.call("cmp_lt", np.less, self.value(I32), self.loaded(I32))
        return self.constant(t, self.choices.pick(edges(t))) if self.choices.one_in(4) else self.loaded(t)

    def loaded(self, t: Type) -> Value:
        """Each thread reads other numbers, or now and then all the same one, which a scalar load can fetch."""
        start = self.choices.below(INPUT_ELEMENTS - THREADS)
        name = f"in_{t.name}"
        stride = int(not self.choices.one_in(5))
        index = self.add(self.position, self.const_i32(start)) if stride else self.const_i32(start)
        result = self.global_load(self._array(name, t, readonly=True, noalias=True), index, t, align=type_bits(t) // 8)
        return self.stateful(result, lambda state: state.memory[name][start + stride * POSITIONS])

    def cells(self, t: Type) -> tuple[Value, str, int]:
        """An output array, its name, and the first of as many new elements as there are threads."""
        name = f"out_{t.name}"
        size = type_bits(t) // 8
        array = self._array(name, t, noalias=True)
        assert array.param
        start = array.param.attrs.get("dereferenceable", 0)
        array.param.attrs["dereferenceable"] = start + THREADS * size
        return array, name, start // size

    def observe(self, value: Value) -> None:
        if value.type is I1:
            value = self.meaning(self.zext(value, I32), np.asarray, value)
        array, name, start = self.cells(value.type)
        index = self.add(self.position, self.const_i32(start))
        self.global_store(array, index, value, align=type_bits(value.type) // 8)
        self.steps.append(
            lambda state: np.copyto(state.memory[name][start:][:THREADS], state[value], where=state.active)
        )

    def _array(self, name: str, t: Type, **attrs: Any) -> Value:
        if name not in self._arrays:
            self._arrays[name] = self.param(name, PtrType(t, "global"), **attrs)
        return self._arrays[name]
