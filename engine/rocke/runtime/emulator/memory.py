"""Loads, stores, atomics and fences."""

from collections.abc import Iterator
from typing import NamedTuple

from .bits import from_words, to_words, word_count
from .code import WORD, Rows
from .context import Context, Value
from .integers import Integers
from .llvm import types
from .llvm.types import Type
from .objects import FLAT_SHIFT, LDS_SHIFT
from .pointers import advance, flatten, space_of
from .registry import instruction, intrinsic

WAVE, WORKGROUP, DEVICE = range(3)
_SCOPES = {"singlethread": WAVE, "wavefront": WAVE, "workgroup": WORKGROUP, "agent": DEVICE, "": DEVICE}
INTEGER_ATOMICS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor"),
    *("max", "min", "umax", "umin", "uinc_wrap", "udec_wrap"),
)
FLOAT_ATOMICS = ("fadd", "fsub", "fmax", "fmin")
_CHECK_WORD = "rocke_gpu_check_failed_"


class Fields(NamedTuple):
    """Twin of the executor's `MemoryFields`, which says what each means."""

    size: int = 0
    align: int = 1
    lds_base: int = 0
    clipped: bool = False
    padded: bool = False
    counters: int = 0
    acquire: bool = False
    release: bool = False
    scope: int = DEVICE


class Address(NamedTuple):
    rows: Rows  # low, high, and how many bytes a descriptor lets through
    fields: Fields
    base: int
    may_be_global: bool

    def having(self, **changes: int) -> "Address":
        return self._replace(fields=self.fields._replace(**changes))  # type: ignore[arg-type]


def address(context: Context, pointer: Value, size: int, align: int = 1) -> Address:
    if pointer.in_lds:
        pointer = Value(types.pointer(types.LDS), pointer.in_lds, pointer.base)
    space, fields, rows = space_of(context, pointer.type), Fields(size, align), pointer.rows
    if space == types.LDS and pointer.base:
        fields = fields._replace(lds_base=pointer.base << LDS_SHIFT & WORD)
        rows += (context.code.constant(pointer.base << FLAT_SHIFT - 32),)
    elif space == types.LDS:
        rows = flatten(context, rows)
    local = (
        space in (types.LDS, types.PRIVATE)
        or "lds" in (kind := context.objects[pointer.base].kind)
        or kind == "private"
    )
    return Address((*rows, context.code.constant(WORD)), fields, pointer.base, not local)


def load_words(context: Context, source: Address) -> Rows:
    size = source.fields.size
    return context.code.perform("load", source.rows, -(-size // 4), *source.fields) if size else ()


def store_words(context: Context, target: Address, words: Rows) -> None:
    if words:
        _note_store(context, target)
        context.code.perform("store", target.rows + words, 0, *target.fields)


def _note_store(context: Context, target: Address) -> None:
    object = context.objects[target.base]
    if target.base:
        object.store = object.store or context.code.site
    else:
        context.stores_anywhere |= target.may_be_global
    if object.kind == "global" and object.name.startswith(_CHECK_WORD):
        context.code.perform("trap")


def size_of(type: Type) -> int:
    return -(-type.bits // 8)


def load(context: Context, source: Address, type: Type) -> Rows:
    words = load_words(context, source)
    if type.bits % 8:
        words = (*words[:-1], (context.code.word(words[-1]) & (1 << type.bits % 32) - 1).row)
    return from_words(context, words, type)


def atomic(context: Context, name: str, target: Address, type: Type, *values: Value) -> Rows:
    element = type.element
    is_pair = name in FLOAT_ATOMICS and type.bits == 32
    if type.bits not in (8, 16, 32, 64) or (type.kind == "vector" and not is_pair and name not in ("load", "store")):
        context.unsupported(f"an atomic {name} of {type}")
    if name in FLOAT_ATOMICS:
        context.require(element.kind == "float", f"{name} takes floats, not {type}")
        name += f".{element}"
    if name != "load":
        _note_store(context, target)
    words = tuple(row for value in values for row in to_words(context, value))
    old = context.code.perform(
        f"atomic.{name}", target.rows + words, word_count(type) * (name != "store"), *target.fields
    )
    return old and from_words(context, old, type)


def _ordering(context: Context) -> dict[str, int]:
    orderings, scope = context.instruction.orderings, context.instruction.scope.removesuffix("one-as").rstrip("-")
    if scope not in _SCOPES:
        context.unsupported(f'syncscope("{scope}")')
    both = "acq_rel" in orderings or "seq_cst" in orderings
    return {
        "acquire": both or "acquire" in orderings,
        "release": both or "release" in orderings,
        "scope": _SCOPES[scope],
    }


def _operand(context: Context, pointer: Value, type: Type) -> tuple[Address, bool]:
    """The address, and whether the access is atomic. A volatile one to global memory counts as relaxed."""
    context.objects[pointer.base].accessed_as.add(type)
    found = address(context, pointer, size_of(type), context.instruction.align or type.align)
    is_volatile = "volatile" in context.instruction.flags and found.may_be_global and type.bits in (8, 16, 32, 64)
    if context.instruction.orderings or is_volatile:
        return found.having(**_ordering(context)), True
    return found.having(padded=type.kind in ("struct", "array")), False


@instruction("load")
def _load(context: Context, pointer: Value) -> Rows:
    type = context.instruction.type
    source, is_atomic = _operand(context, pointer, type)
    return atomic(context, "load", source, type) if is_atomic else load(context, source, type)


@instruction("store")
def _store(context: Context, value: Value, pointer: Value) -> None:
    target, is_atomic = _operand(context, pointer, value.type)
    if is_atomic:
        atomic(context, "store", target, value.type, value)
    else:
        store_words(context, target, to_words(context, value))


@instruction("atomicrmw")
def _update(context: Context, pointer: Value, value: Value) -> Rows:
    name = "".join(context.instruction.flags[-1:])
    if name not in INTEGER_ATOMICS and name not in FLOAT_ATOMICS:
        context.unsupported(f"atomicrmw {name}")
    return atomic(context, name, _operand(context, pointer, value.type)[0], value.type, value)


@instruction("cmpxchg")
def _compare_and_exchange(context: Context, pointer: Value, expected: Value, new: Value) -> Rows:
    integers = Integers(context, new.type)
    old = atomic(context, "cmpxchg", _operand(context, pointer, new.type)[0], new.type, new, expected)
    return old + integers.apply("eq", old, expected.rows)


@instruction("fence")
def _fence(context: Context) -> None:
    fence(context, **_ordering(context))


def fence(context: Context, acquire: int, release: int, scope: int) -> None:
    context.code.perform("fence", (), 0, acquire, release, scope)
    context.after_release |= bool(release and scope == WORKGROUP)


@intrinsic("amdgcn.av.load.b128", "<4 x i32> (P, ...)")
def _load_sixteen(context: Context, pointer: Value) -> Rows:
    return load_words(context, address(context, pointer, 16))


@intrinsic("amdgcn.av.store.b128", "void (P, <4 x i32>, ...)")
def _store_sixteen(context: Context, pointer: Value, value: Value) -> None:
    store_words(context, address(context, pointer, 16), value.rows)


_LONGEST_UNROLLED = 1024


@intrinsic("memcpy memcpy.inline memmove", "void (P, P, I, ...)")
def _copy(context: Context, target: Value, source: Value, length: Value) -> None:
    size = context.code.value_of(length.rows)
    if size is not None and size <= _LONGEST_UNROLLED:
        target_align, source_align, *_ = context.instruction.argument_aligns
        words, padded = (
            load_words(context, address(context, source, size, source_align)),
            context.objects[source.base].padded,
        )
        return store_words(context, address(context, target, size, target_align).having(padded=padded), words)
    if "memmove" in context.instruction.detail.data:
        context.unsupported(f"a memmove of run-time size, or of more than {_LONGEST_UNROLLED} bytes")
    for to, start in _each_byte(context, length, target, source):
        store_words(context, to, load_words(context, start))
    return None


@intrinsic("memset memset.inline", "void (P, i8, I, ...)")
def _fill(context: Context, target: Value, byte: Value, length: Value) -> None:
    size = context.code.value_of(length.rows)
    if size is not None and size <= _LONGEST_UNROLLED:
        word = context.code.word(*byte.rows).apply("mul.32", 0x01010101, 32)
        last = ((word >> 32 - size % 4 * 8).row,) if size % 4 else ()
        return store_words(context, address(context, target, size), (word.row,) * (size // 4) + last)
    for (to,) in _each_byte(context, length, target):
        store_words(context, to, byte.rows)
    return None


def _each_byte(context: Context, length: Value, *pointers: Value) -> Iterator[list[Address]]:
    """Emits a loop, and yields once for its body."""
    code, integers = context.code, Integers(context, length.type)
    context.require(length.type.kind == "int", "a length is an integer")
    done, (head, body, end) = code.fresh(length.type.rows), (code.label() for _ in range(3))
    code.assign(done, integers.number(0))
    code.jump(head)
    code.place(head)
    code.perform("branch", integers.apply("ult", done, length.rows), 0, body, end)
    code.place(body)
    moved = [Value(at.type, advance(context, at.rows, done, length.type.bits, 1), at.base) for at in pointers]
    yield [address(context, pointer, 1) for pointer in moved]
    code.assign(done, integers.apply("add", done, integers.number(1)))
    code.jump(head)
    code.place(end)
