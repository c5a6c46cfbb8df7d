"""The steps of a chain. Each reads some named coordinates, `upper`, and writes others, `lower`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rocke.core.ir import IRBuilder, Value
from rocke.core.refusal import misfit, refuse
from rocke.helpers.elements import Index, add, all_of, as_value, guarded, row_major_strides, weighted_sum
from rocke.helpers.magic_division import calculate_magic_numbers, do_magic_division, do_magic_division_dynamic

Names = str | Sequence[str]
_FAR = 1 << 30  # the bound of an embedding that is given none


@dataclass(frozen=True)
class CoordVar:
    """A named coordinate: its value, and whether it is valid."""

    name: str
    value: Value
    valid: Value | None = None  # an i1, or None for always


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _one_each(what: str, entries: Sequence[object], names: Sequence[str]) -> None:
    if len(entries) != len(names):
        raise refuse(f"there are {len(entries)} {what} for the coordinates {tuple(names)}; give one for each")


def _positive(what: str, *lengths: int) -> None:
    if min(lengths, default=1) < 1:
        raise misfit("transform", what, min(lengths), "at least 1")


class Transform:
    """What a step writes is valid where all that it read is, and where it lies from `lo` up to but not `hi`."""

    lo: Index | None = None
    hi: Index | None = None

    def __init__(self, upper: Names = (), lower: Names = ()) -> None:
        self.upper = _names(upper)
        self.lower = _names(lower)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self.upper)} -> {', '.join(self.lower)})"

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        """The values of `lower`, from those of `upper`."""
        return read[: len(self.lower)]

    def apply(self, b: IRBuilder, coords: Mapping[str, CoordVar]) -> dict[str, CoordVar]:
        """Emit the step. It takes the coordinates so far, and gives those that it writes."""
        read = [coords[name] for name in self.upper]
        written = self.compute(b, *(each.value for each in read))
        tests = [each.valid for each in read]
        for compare, bound in ((b.cmp_ge, self.lo), (b.cmp_lt, self.hi)):
            if bound is not None:
                tests.append(compare(written[0], as_value(b, bound)))
        valid = all_of(b, tests)
        return {name: CoordVar(name, value, valid) for name, value in zip(self.lower, written, strict=True)}


class PassThrough(Transform):
    """A coordinate unchanged, or under the new name `into`."""

    def __init__(self, coord: str, into: str | None = None) -> None:
        super().__init__(coord, into or coord)


class PadDynamic(Transform):
    """A coordinate unchanged, but valid only from `lo` up to but not `hi`. Each bound may be a run-time value."""

    def __init__(self, coord: str, lo: Index | None = None, hi: Index | None = None) -> None:
        super().__init__(coord, coord)
        self.lo = lo
        self.hi = hi


class Pad(PadDynamic):
    """A coordinate unchanged, but valid only from `lo` up to but not `hi`."""

    def __init__(self, coord: str, lo: int, hi: int) -> None:
        super().__init__(coord, lo, hi)


class EmbedDynamic(Transform):
    """A weighted sum plus an offset, tested against the bounds that are given."""

    def __init__(
        self,
        upper: Names,
        lower: str,
        strides: Sequence[Index],
        offset: Index = 0,
        lo: Index | None = None,
        hi: Index | None = None,
    ) -> None:
        super().__init__(upper, lower)
        _one_each("strides", strides, self.upper)
        self.strides = tuple(strides)
        self.offset = offset
        self.lo = lo
        self.hi = hi

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        return [weighted_sum(b, read, self.strides, self.offset)]


class Embed(EmbedDynamic):
    """The same, always tested."""

    def __init__(
        self,
        upper: Names,
        into: str,
        strides: Sequence[int],
        offset: int = 0,
        lo: int | None = None,
        hi: int | None = None,
    ) -> None:
        super().__init__(upper, into, strides, offset, -_FAR if lo is None else lo, _FAR if hi is None else hi)


class Merge(EmbedDynamic):
    """Several coordinates as the digits of one, the last fastest."""

    def __init__(self, upper: Names, into: str, dims: Sequence[int]) -> None:
        _one_each("dims", dims, _names(upper))
        _positive("a length in dims", *dims[1:])
        super().__init__(upper, into, row_major_strides(dims))
        self.dims = tuple(dims)


def _digits(
    b: IRBuilder, number: Value, radices: Sequence[Index], divide: Callable[[Value, int], Value]
) -> list[Value]:
    """The number's digits, slowest first. `divide(n, i)` divides by radix i. The first digit has none."""
    digits = []
    for place in reversed(range(len(radices))):
        quotient = divide(number, place)
        digits.append(b.sub(number, b.mul(quotient, as_value(b, radices[place]))))
        number = quotient
    return [number, *reversed(digits)]


class Unmerge(Transform):
    """One coordinate split into digits, the last fastest. The first does not wrap, so `dims[0]` is unused."""

    def __init__(self, upper_name: str, lowers: Names, dims: Sequence[int]) -> None:
        super().__init__(upper_name, lowers)
        _one_each("dims", dims, self.lower)
        _positive("a length in dims", *dims[1:])
        self.dims = tuple(dims)

    def divide(self, b: IRBuilder, number: Value, divisor: int) -> Value:
        """Emit the division that splits off one digit. A subclass may do it in another way."""
        return b.div(number, b.const_i32(divisor))

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        radices = self.dims[1:]
        return _digits(b, read[0], radices, lambda number, place: self.divide(b, number, radices[place]))


class UnmergeDivMod(Unmerge):
    """rocKE's other name for `Unmerge`, which splits by plain division."""


class UnmergeMagicDiv(Unmerge):
    """`Unmerge` by a multiplication and a shift in place of each division. It is exact below 2**31."""

    def divide(self, b: IRBuilder, number: Value, divisor: int) -> Value:
        """Emit the division as a multiplication and a shift."""
        return do_magic_division(b, number, *calculate_magic_numbers(divisor))


class UnmergeMagicDynamic(Transform):
    """`magic_triples` has a (multiplier, shift, length) for each digit but the first."""

    def __init__(self, upper: str, into: Names, magic_triples: Sequence[tuple[Index, Index, Index]]) -> None:
        super().__init__(upper, into)
        _one_each("magic triples", magic_triples, self.lower[1:])
        self.magic_triples = tuple(magic_triples)

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        def divide(number: Value, place: int) -> Value:
            multiplier, shift, _ = self.magic_triples[place]
            return do_magic_division_dynamic(b, number, as_value(b, multiplier), as_value(b, shift))

        return _digits(b, read[0], [length for _, _, length in self.magic_triples], divide)


class Indirect(Transform):
    """`table[base + upper]`, or `default_value` where that index is `max_idx` or more."""

    def __init__(
        self, upper: str, into: str, table: Value, base: Index, max_idx: Index | None = None, default_value: int = 0
    ) -> None:
        super().__init__(upper, into)
        self.table = table
        self.base = base
        self.max_idx = max_idx
        self.default_value = default_value

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        index = add(b, self.base, *read)

        def look_up() -> list[Value]:
            return [b.global_load_i32(self.table, index)]

        if self.max_idx is None:
            return look_up()
        return guarded(b, b.cmp_lt(index, as_value(b, self.max_idx)), look_up, [b.const_i32(self.default_value)])


class XorT(Transform):
    """(p, q) becomes (p, q ^ (p % length1)), which spreads a column over the banks of LDS."""

    def __init__(self, upper: Names, into: Names, length1: int, apply_modulo: bool = True) -> None:
        super().__init__(upper, into)
        if (len(self.upper), len(self.lower)) != (2, 2):
            raise refuse(f"xor_t reads two coordinates and writes two, not {self.upper} and {self.lower}")
        _positive("length1", length1)
        self.length1 = length1
        self.apply_modulo = apply_modulo

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        p, q = read
        return p, b.xor(q, b.mod(p, b.const_i32(self.length1)) if self.apply_modulo else p)


class Modulo(Transform):
    def __init__(self, coord: str, modulus: int, into: str | None = None) -> None:
        super().__init__(coord, into or coord)
        _positive("modulus", modulus)
        self.modulus = modulus

    def compute(self, b: IRBuilder, *read: Value) -> Sequence[Value]:
        return [b.mod(read[0], b.const_i32(self.modulus))]


# rocKE's functions take the arguments of their classes.
pass_through = PassThrough
pad = Pad
pad_dynamic = PadDynamic
embed = Embed
embed_dynamic = EmbedDynamic
merge = merge_magic = Merge
unmerge_magic_dynamic = UnmergeMagicDynamic
indirect = Indirect
xor_t = XorT
modulo = Modulo


def unmerge(upper: str, into: Names, *, dims: Sequence[int]) -> Unmerge:
    """Split `upper` into the coordinates `into`, whose lengths are `dims`. The last runs fastest."""
    return Unmerge(upper, into, dims)


def unmerge_magic(upper: str, into: Names, *, dims: Sequence[int]) -> UnmergeMagicDiv:
    """`unmerge`, with a multiplication and a shift in place of each division."""
    return UnmergeMagicDiv(upper, into, dims)


def unmerge_div_mod(upper: str, into: Names, *, dims: Sequence[int]) -> UnmergeDivMod:
    """rocKE's other name for `unmerge`."""
    return UnmergeDivMod(upper, into, dims)


def offset(coord: str, *, offset_length: int, into: str | None = None) -> Transform:
    """The coordinate plus `offset_length`."""
    return EmbedDynamic(coord, into or coord, [1], offset_length)


def slice_(coord: str, *, begin: int, end: int, into: str | None = None) -> Transform:
    """The coordinate plus `begin`. It is not tested against `end`."""
    _positive("end - begin", end - begin)
    return offset(coord, offset_length=begin, into=into)


def left_pad(coord: str, *, left_pad: int, into: str | None = None) -> Transform:
    """The coordinate minus `left_pad`, which is valid where that is not negative."""
    return EmbedDynamic(coord, into or coord, [1], -left_pad, lo=0)


def right_pad(coord: str, *, low_length: int) -> Transform:
    """The coordinate unchanged, but valid only below `low_length`."""
    return PadDynamic(coord, hi=low_length)


def freeze(into: str, *, low_idx: int) -> Transform:
    """Fix the coordinate `into` at `low_idx`, so that the caller does not give it."""
    return EmbedDynamic((), into, (), low_idx)


def replicate(uppers: Names, *, lengths: Sequence[int]) -> Transform:
    """Coordinates that the caller gives, and that change nothing."""
    _one_each("lengths", lengths, _names(uppers))
    return Transform(uppers)


def insert(coord: str, *, length: int) -> Transform:
    """One more coordinate that the caller gives, and that changes nothing."""
    return replicate(coord, lengths=[length])
