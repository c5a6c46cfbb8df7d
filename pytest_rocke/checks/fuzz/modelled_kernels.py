"""Random kernels whose results NumPy knows exactly. Each step of a recipe makes one statement."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pytest_rocke.checks.choices import Choices
from rocke.core.ir import F16, F32, F64, I1, I8, I16, I32, I64, KernelDef, Type, Value, type_bits
from rocke.data import matrix
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.registers import own
from rocke.data.matrix.schema import Operand

from .launching import BLOCK, Outputs
from .model import POSITIONS, THREADS, Array, Modelled, State

_INTEGERS = (I32, I32, I64, I16, I8)
_FLOATS = (F32, F32, F16, F64)
_MOST_DEPTH, _MOST_TILES = 2, 8


def _unsigned(numbers: Array) -> Array:
    return numbers.view(f"u{numbers.itemsize}")


def _quotient(dividend: Array, divisor: Array) -> Any:
    return (dividend - np.fmod(dividend, divisor)) // divisor


_BITWISE: dict[str, Any] = {
    "xor": np.bitwise_xor,
    "land": np.bitwise_and,
    "lor": np.bitwise_or,
    "smax": np.maximum,
    "smin": np.minimum,
    "cmp_lt": np.less,
    "cmp_ge": np.greater_equal,
    "cmp_eq": np.equal,
    "cmp_ne": np.not_equal,
}
_SUMS: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
_DIVISIONS: dict[str, Any] = {"div": _quotient, "mod": np.fmod}
_SHIFTS: dict[str, Any] = {
    "shl": lambda value, count: _unsigned(value) << _unsigned(count),
    "lshr": lambda value, count: _unsigned(value) >> _unsigned(count),
}
_OF_FLOATS: dict[str, Any] = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}
_ORDERS: dict[str, Any] = {"olt": np.less, "oge": np.greater_equal, "oeq": np.equal}
_CASTS = {
    ("sitofp_f32", I32): F32,
    ("trunc_f32_to_f16", F32): F16,
    ("cast_to_f32", F16): F32,
    ("cvt_f32_to_f64", F32): F64,
    ("cvt_f64_to_f32", F64): F32,
}
_REDUCTIONS: dict[str, tuple[Any, int]] = {"add": (np.sum, 0), "max": (np.max, -(2**31)), "min": (np.min, 2**31 - 1)}


def modelled_kernel(recipe: Iterable[bytes], arch: str, flavor: str) -> tuple[KernelDef, Outputs]:
    builder = _Statements(recipe, arch, flavor)
    builder.statements(None)
    return builder.kernel, builder.expected()


class _Statements(Modelled):
    def __init__(self, recipe: Iterable[bytes], arch: str, flavor: str) -> None:
        super().__init__(arch)
        self.recipe = iter(recipe)
        self.flavor = flavor
        self.wave = self.target.wave_size
        self.depth = self.tiles = 0
        self.uniform = True  # whether all threads of a workgroup are here together

    def statements(self, count: int | None) -> None:
        outer = self.choices
        for step in itertools.islice(self.recipe, count):
            self.choices = Choices(step)
            unobserved = self.choices.one_in(5)
            for value in self.choices.pick(_STATEMENTS)(self):
                self.live.append(value)
                if not unobserved:
                    self.observe(value)
        self.choices = outer

    def body(self, uniform: bool, types: Sequence[Type]) -> list[Value]:
        """Fill a region, and return what it yields."""
        before = self.uniform, self.depth
        self.uniform, self.depth = self.uniform and uniform, self.depth + 1
        self.statements(self.choices.below(5) if self.depth <= _MOST_DEPTH else 0)
        self.uniform, self.depth = before
        self.scf_yield(*(yielded := [self.value(t) for t in types]))
        return yielded

    def some_types(self) -> list[Type]:
        return [self.choices.pick([*_INTEGERS, *_FLOATS, I1]) for _ in range(self.choices.below(4))]

    # Arithmetic

    def bitwise(self) -> Sequence[Value]:
        t = self.choices.pick(_INTEGERS)
        (name, function) = self.choices.pick(list(_BITWISE.items()))
        return [self.call(name, function, self.value(t), self.value(t))]

    def arithmetic(self) -> Sequence[Value]:
        """Signed overflow is undefined, so the operands are cut to fit."""
        t = self.choices.pick(_INTEGERS)
        (name, function) = self.choices.pick(list(_SUMS.items()))
        bits = type_bits(t) // 2 - 1 if name == "mul" else type_bits(t) - 2
        return [self.call(name, function, *(self.masked(self.value(t), (1 << bits) - 1) for _ in range(2)))]

    def division(self) -> Sequence[Value]:
        t = self.choices.pick(_INTEGERS)
        positive = self.masked(self.value(t), (1 << self.choices.pick([type_bits(t) - 1, 4])) - 1)
        divisor = self.call("lor", np.bitwise_or, positive, self.constant(t, 1 << self.choices.below(3)))
        name, function = self.choices.pick(list(_DIVISIONS.items()))
        return [self.call(name, function, self.value(t), divisor)]

    def shift(self) -> Sequence[Value]:
        t = self.choices.pick(_INTEGERS)
        (name, function) = self.choices.pick(list(_SHIFTS.items()))
        return [self.call(name, function, self.value(t), self.masked(self.value(t), type_bits(t) - 1))]

    def floats(self) -> Sequence[Value]:
        t = self.choices.pick(_FLOATS)
        (name, function) = self.choices.pick(list(_OF_FLOATS.items()))
        left, right = self.value(t), self.value(t)
        if self.choices.one_in(4):
            left = self.call("fneg", np.negative, left) if self.choices.one_in(2) else self.call("fabs", np.abs, left)
        if self.choices.one_in(5):
            order, function = self.choices.pick(list(_ORDERS.items()))
            return [self.meaning(self.fcmp(order, left, right), function, left, right)]
        return [self.call(name, function, left, right)]

    def conversion(self) -> Sequence[Value]:
        old, new = self.choices.pick(_INTEGERS), self.choices.pick(_INTEGERS)
        if old is new:
            name, t = self.choices.pick(list(_CASTS))
            value = self.value(t)
            if _CASTS[name, t] is F16:  # LLVM fuses a product into this cast, and so loses the sign of a zero
                value = self.call("fadd", np.add, value, self.constant(F32, 0))
            return [self.call(name, np.asarray, value)]
        name = "trunc" if type_bits(new) < type_bits(old) else self.choices.pick(["sext", "zext"])
        value = self.value(old)
        return [self.meaning(getattr(self, name)(value, new), _unsigned if name == "zext" else np.asarray, value)]

    def choice(self) -> Sequence[Value]:
        t = self.choices.pick([*_INTEGERS, *_FLOATS])
        return [self.call("select", np.where, self.value(I1), self.value(t), self.value(t))]

    # Control

    def branch(self) -> Sequence[Value]:
        types = self.some_types()
        condition = self.value(I1)
        arms = []
        with (branch := self.scf_if_else(condition, types)) as blocks:
            for block in blocks:
                with block, self.region() as steps:
                    arms.append((steps, self.body(False, types)))
        (then, firsts), (otherwise, seconds) = arms

        def run(state: State) -> None:
            state.run(then, state[condition])
            state.run(otherwise, ~state[condition])
            for result, first, second in zip(branch.results, firsts, seconds, strict=True):
                state[result] = np.where(state[condition], state[first], state[second])

        self.steps.append(run)
        return branch.results

    def loop(self) -> Sequence[Value]:
        varying = self.choices.one_in(2)
        types = [I32, *self.some_types()]
        trips = self.masked(self.value(I32), 3) if varying else self.constant(I32, self.choices.below(4))
        starts = [self.value(t) for t in types]
        named = [(f"carried{self.depth}_{number}", start) for number, start in enumerate(starts)]
        loop = self.scf_for_iter(self.const_i32(0), trips, self.const_i32(1), named, f"i{self.depth}")
        with loop as (index, carried), self.region(index, *carried) as steps:
            yielded = self.body(not varying, types)

        def run(state: State) -> None:
            numbers = [state[start] for start in starts]
            for trip in range(3):
                state[index], goes_on = trip, trip < state[trips]
                for value, each in zip(carried, numbers, strict=True):
                    state[value] = each
                state.run(steps, goes_on)
                numbers = [np.where(goes_on, state[value], old) for value, old in zip(yielded, numbers, strict=True)]
            for value, each in zip(loop.results, numbers, strict=True):
                state[value] = each

        self.steps.append(run)
        return loop.results

    # Across threads

    def by_wave(self, numbers: Array) -> Array:
        return numbers.reshape(-1, self.wave)

    def vote(self) -> Sequence[Value]:
        """These count the active lanes alone, so they may stand anywhere."""
        flag = self.value(I1)
        value = self.masked(self.value(I32), 0xFFFFF)
        wave = self.wave
        value = self.call("xor", np.bitwise_xor, value, self.thread)  # clang 22 takes a constant for its own sum
        name = self.choices.pick(["ballot", "first", *_REDUCTIONS] if self.flavor != "llvm20" else ["ballot", "first"])

        def ballot(state: State) -> Array:
            bits = self.by_wave(state[flag] & state.active).astype(np.uint64) << np.arange(wave, dtype=np.uint64)
            return np.repeat(bits.sum(axis=1), wave)

        def first(state: State) -> Any:
            return state[value][POSITIONS // wave * wave + np.repeat(self.by_wave(state.active).argmax(axis=1), wave)]

        def reduced(state: State) -> Array:
            function, neutral = _REDUCTIONS[name]
            return np.repeat(function(self.by_wave(np.where(state.active, state[value], neutral)), axis=1), wave)

        if name == "ballot":
            self.observe(self.stateful(self.wave_ballot(flag), ballot))
            return []  # to narrow it would be a fault
        if name == "first":
            return [self.stateful(self.readfirstlane(value), first)]
        return [self.stateful(self.wave_reduce(value, name), reduced)]

    def permuted(self, value: Value, result: Value, sources: Array) -> Value:
        return self.meaning(result, lambda numbers: numbers[sources], value)

    def shuffle(self) -> Sequence[Value]:
        if not self.uniform:
            return self.vote()
        value = self.value(I32)
        lane = self.choices.below(self.wave)
        wave = self.wave
        quad = [self.choices.below(4) for _ in range(4)]
        mask = self.choices.pick([1, 2, 3, 7, 8, 15])
        slide = self.choices.pick([1, 2, 4, 8, 15])
        ways: list[tuple[Callable[[], Value], Array]] = [
            (lambda: self.warp_shuffle_xor(value, max(lane, 1)), POSITIONS ^ max(lane, 1)),
            (lambda: self.readlane(value, self.const_i32(lane)), POSITIONS // wave * wave + lane),
            (lambda: self.quad_perm(value, quad), POSITIONS // 4 * 4 + np.array(quad)[POSITIONS % 4]),
            (lambda: self.dpp_xor(value, mask), POSITIONS ^ mask),
            (lambda: self.ds_swizzle_xor(value, lane % 31 + 1), POSITIONS ^ (lane % 31 + 1)),
            (lambda: self.mov_dpp(value, row_shr=slide), POSITIONS - np.where(slide <= POSITIONS % 16, slide, 0)),
        ]
        emit, sources = self.choices.pick(ways)
        return [self.permuted(value, emit(), sources)]

    def exchange(self) -> Sequence[Value]:
        """Through LDS."""
        if not self.uniform or self.tiles == _MOST_TILES:
            return []
        self.tiles += 1
        t = self.choices.pick([I32, F32, F16, F64])
        mask = self.choices.below(BLOCK)
        tile = self.smem_alloc(t, [BLOCK])
        value = self.value(t)
        self.smem_store_vN(tile, [self.thread], value, 1)
        self.sync()
        loaded = self.smem_load_vN(tile, self.xor(self.thread, self.const_i32(mask)), dtype=t, n=1)
        self.sync()
        return [self.permuted(value, self.vec_extract(loaded, 0), POSITIONS ^ mask)]

    def atomic(self) -> Sequence[Value]:
        """Sums of small whole numbers, which no order changes. An old value is known only in an own cell."""
        t = self.choices.pick([I32, F32])
        is_own = self.choices.one_in(3)
        cell = self.position if is_own else self.masked(self.value(I32), self.choices.pick([0, 1, 31]))
        addend = self.masked(self.value(I32), 0xFF)
        addend = addend if t is I32 else self.call("sitofp_f32", np.asarray, addend)
        array, name, start = self.cells(t)
        old = self.global_atomic_add(array, self.add(cell, self.const_i32(start)), addend)

        def update(state: State) -> Array:
            cells = state.memory[name][start:][:THREADS]
            before: Array = cells.copy()
            np.add.at(cells, state[cell][state.active], state[addend][state.active])
            return before

        self.stateful(old, update)
        return [old] if is_own else []

    def product(self) -> Sequence[Value]:
        """A matrix instruction on small whole numbers."""
        rows = _plain_rows(self.target.name)
        if not self.uniform or not rows:
            return []
        row = self.choices.pick(rows)
        operands: tuple[Operand, ...] = ("a", "b", "c")
        slots = {name: self.fragment(row, name) for name in operands}
        packed = [self.vec_pack(each, each[0].type) if own(row, name)[1] else each[0] for name, each in slots.items()]
        result = self.mma(row.op_id, *packed)
        slot = self.choices.below(row.slots("d"))

        def multiply(state: State) -> Array:
            a, b, c = (
                np.zeros((THREADS // self.wave, *shape)) for shape in ((row.m, row.k), (row.k, row.n), (row.m, row.n))
            )
            for whole, name in zip((a, b, c), operands, strict=True):
                _, first, second = np.array(row.lane_map(name)).T
                whole[:, first, second] = np.stack([self.by_wave(state[each]) for each in slots[name]], axis=1)
            _, first, second = np.array(row.lane_map("d")).T
            return np.ravel((a @ b + c)[:, first[slot], second[slot]])

        element = self.stateful(self.vec_extract(result, slot), multiply)
        self.observe(element)  # or clang 20 and 22 sink a WMMA into the branch that uses it
        return [element]

    def fragment(self, row: MatrixRow, operand: Operand) -> list[Value]:
        bits = self.value(I32)
        if self.target.isa == "rdna3" and operand != "c":  # both halves of the wave must hold the same
            bits = self.permuted(bits, self.ds_swizzle(bits, 0x000F), POSITIONS & ~16)
        slots = []
        for slot in range(row.slots(operand)):
            field = self.masked(self.call("lshr", _SHIFTS["lshr"], bits, self.constant(I32, 2 * slot % 30)), 7)
            number = self.call("sitofp_f32", np.asarray, field)
            is_half = row.dtype(operand) == "fp16"
            slots.append(self.call("trunc_f32_to_f16", np.asarray, number) if is_half else number)
        return slots


def _plain_rows(arch: str) -> list[MatrixRow]:
    return [
        row
        for row in matrix.CATALOG
        if row.a_dtype in ("fp16", "fp32") and row.c_dtype == row.d_dtype == "fp32" and row.supports(arch)
        if row.dims.B == 1 and not row.extras and row.slots("c") <= 8
    ]


_STATEMENTS: list[Callable[[_Statements], Sequence[Value]]] = [
    *[_Statements.bitwise, _Statements.arithmetic, _Statements.floats, _Statements.conversion] * 3,
    *[_Statements.shift, _Statements.choice, _Statements.branch, _Statements.loop, _Statements.shuffle] * 2,
    *(_Statements.division, _Statements.vote, _Statements.exchange, _Statements.atomic, _Statements.product),
]
