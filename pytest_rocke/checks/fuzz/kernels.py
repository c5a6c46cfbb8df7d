"""Random valid kernels, free of undefined behaviour by construction. Each step of a recipe makes one statement."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from pytest_rocke.checks.choices import Choices
from pytest_rocke.checks.operands import DATA, SCALARS, find_use
from rocke.core.engines import HIP
from rocke.core.ir import I1, I32, I64, KernelDef, Type, Value, VectorType, type_bits
from rocke.core.lowering.templates import facts_for
from rocke.core.signature import Resolved
from rocke.data.ops import arithmetic, conversions, vectors
from rocke.data.ops.schema import Refuse

from .launching import BLOCK, INPUT_ELEMENTS
from .values import Values

_COMPUTATIONS = [row.name for group in (arithmetic, conversions, vectors) for row in group.ROWS]
_MOVABLE = [Type(name) for name in ("i32", "f32", "f16", "bf16", "i16", "i8", "f64")]
_MOST_DEPTH, _MOST_TILES = 3, 8


def random_kernel(recipe: Iterable[bytes], arch: str, flavor: str) -> KernelDef:
    builder = _Statements(recipe, arch, flavor)
    builder.statements(None)
    return builder.kernel


class _Statements(Values):
    def __init__(self, recipe: Iterable[bytes], arch: str, flavor: str) -> None:
        super().__init__("fuzzed")
        self.recipe = iter(recipe)
        self.arch = arch
        self.flavor = flavor
        self.count = self.param("count", I32)
        self.depth = self.tiles = 0
        self.uniform = True  # whether all threads of a workgroup are here together

    def statements(self, count: int | None) -> None:
        outer = self.choices
        for step in itertools.islice(self.recipe, count):
            self.choices = Choices(step)
            unobserved = self.choices.one_in(5)  # leaves the passes something to remove
            for value in self.choices.pick(_STATEMENTS)(self):
                if value.type in DATA:  # the inputs are too short for the vectors that vec_concat can make
                    self.live.append(value)
                if not unobserved:
                    self.observe(value)
        self.choices = outer

    @contextlib.contextmanager
    def nested(self, uniform: bool, *defined: Value) -> Iterator[None]:
        """Fill a region. The `with` block comes last in it, and sees its values."""
        before = self.live, self.uniform, self.depth
        self.live, self.uniform, self.depth = [*self.live, *defined], self.uniform and uniform, self.depth + 1
        self.statements(self.choices.below(5) if self.depth <= _MOST_DEPTH else 0)
        yield
        self.live, self.uniform, self.depth = before

    def some_types(self) -> list[Type]:
        """Often the same one twice, so that carried values can swap."""
        options = [self.choices.pick(DATA), *(value.type for value in self.live[-2:])]
        return [self.choices.pick(options) for _ in range(self.choices.below(4))]

    def lowers(self, resolved: Resolved) -> bool:
        row = resolved.row
        return not any(
            isinstance(facts_for(resolved, language, self.arch, flavor).first(forms), Refuse)
            for language, flavor, forms in (
                ("llvm", self.flavor, (*row.exists, *row.llvm)),
                ("hip", HIP, (*row.exists, *row.hip)),
            )
        )

    def compute(self) -> Sequence[Value]:
        liked = {value.type for value in self.live} if self.choices.one_in(2) else SCALARS
        use = find_use(self.choices.pick(_COMPUTATIONS), self.choices, liked, data_only=True)
        return [self.apply(use)] if use and self.lowers(use.resolved) else []

    def literal(self) -> Sequence[Value]:
        """Gives the passes something to fold."""
        t = self.choices.pick(SCALARS)
        return [self.constant(t, self.choices.below(2 if t is I1 else 100))]

    def loop(self) -> Sequence[Value]:
        index = self.choices.pick([I32, I64])
        lower, step = self.choices.pick([0, 1, -2]), self.choices.pick([1, 2, 3])
        varying = self.choices.one_in(3)
        if varying:
            upper = self.land(self.value(index), self.constant(index, 3))
        elif index is I32 and self.choices.one_in(3):
            upper = self.count
        else:
            upper = self.constant(index, lower + self.choices.pick([2, 3, 1, 0, -1]) * step - self.choices.below(step))
        types = self.some_types()
        starts = [(f"carried{self.depth}_{number}", self.value(t)) for number, t in enumerate(types)]
        bounds = self.constant(index, lower), upper, self.constant(index, step)
        loop = self.scf_for_iter(*bounds, starts, f"i{self.depth}", unroll=self.choices.one_in(2))
        with loop as entered, self.nested(not varying, *([entered[0], *entered[1]] if types else [entered])):
            self.scf_yield(*map(self.value, types))
        return loop.results

    def branch(self) -> Sequence[Value]:
        uniform = self.choices.one_in(3)
        condition = self.cmp_eq(self.block_id_x(), self.const_i32(0)) if uniform else self.value(I1)
        if self.choices.one_in(3):
            with self.scf_if(condition), self.nested(uniform):
                return []
        types = self.some_types()
        with (branch := self.scf_if_else(condition, types)) as arms:
            for arm in arms:
                with arm, self.nested(uniform):
                    self.scf_yield(*map(self.value, types))
        return branch.results

    def exchange(self) -> Sequence[Value]:
        """Through LDS: another thread's value where a barrier is allowed, and otherwise the thread's own."""
        if self.tiles == _MOST_TILES:
            return []
        self.tiles += 1
        t = self.movable(1, 2, 4)
        tile = self.smem_alloc(t.elem, [BLOCK, t.count], exclusive=self.choices.one_in(8))
        source = self.thread
        zero = self.const_i32(0)
        self.smem_store_vN(tile, [self.thread, zero], self.value(t), t.count)
        barrier = self.choices.pick([self.sync, self.sync_lds_only])
        if self.uniform:
            barrier()
            source = self.xor(self.thread, self.const_i32(self.choices.below(BLOCK)))
        value = self.smem_load_vN(tile, source, zero, dtype=t.elem, n=t.count)
        if self.uniform and (self.depth or self.choices.one_in(2)):  # a loop's next trip writes the tile again
            barrier()
        return [value]

    def gather(self) -> Sequence[Value]:
        """A wide load at a computed index; through a descriptor, half of the indices are past the end."""
        t = self.movable(2, 4)
        array = self._array("in", t, readonly=True)
        size = type_bits(t.elem) // 8
        index = self.land(self.value(I32), self.const_i32(INPUT_ELEMENTS - t.count))
        if self.choices.one_in(2):
            descriptor = self.buffer_rsrc(array, self.const_i32(INPUT_ELEMENTS * size // 2))
            offset = self.mul(index, self.const_i32(size))
            return [self.buffer_load_vN(descriptor, offset, self.const_i32(0), t.elem, t.count)]
        return [self.global_load_vN(array, self.sext(index, I64) if self.choices.one_in(2) else index, t.elem, t.count)]

    def movable(self, *counts: int) -> VectorType:
        elem = self.choices.pick(_MOVABLE)
        return VectorType(elem, min(self.choices.pick(counts), 128 // type_bits(elem)))


_STATEMENTS: list[Callable[[_Statements], Sequence[Value]]] = [
    *[_Statements.compute] * 14,
    *[_Statements.loop, _Statements.branch] * 2,
    _Statements.literal,
    _Statements.exchange,
    _Statements.gather,
]
