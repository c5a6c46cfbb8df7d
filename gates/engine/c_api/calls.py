"""Single building calls: those of the ops' samples, their mutations, and a way to make one on both sides."""

import functools
import math
from typing import Any, NamedTuple

from rocke import I32, IRBuilder, PtrType, SmemType, Type, VectorType
from rocke.core.signature import resolve_slowly
from rocke.core.types import MovedPointer, is_packed_only
from rocke.data import matrix
from rocke.data.dtypes import DTYPES, SPACES
from rocke.data.flavors import FLAVORS
from rocke.data.ops import OPS
from rocke.data.ops.matrix import register_type

from ..ops import harness
from . import library
from .library import outcome
from .replay import stated_attributes, stated_results

_COMMON = tuple(map(Type, ("i1", "i8", "u8", "i32", "i64", "f16", "bf16", "f32")))
RESULT_TYPES = (
    *map(Type, DTYPES),
    *(VectorType(elem, lanes) for elem in _COMMON for lanes in (4, 5)),
    *(VectorType(Type(name), lanes) for name in ("i1", "f16", "f64") for lanes in (1, 2, 3, 8, 64)),
    *(VectorType(Type(name), 4) for name in ("i4", "fp4e2m1", "tf32")),
    *(PtrType(I32, space) for space in SPACES),
    *(PtrType(Type(name), "global") for name in ("i1", "i4", "f16", "f64")),
    *(SmemType(Type(name), shape) for name in ("i1", "f16", "f64") for shape in ((64,), (8, 64))),
)
OPERAND_TYPES = (
    *(t for t in RESULT_TYPES if not (is_packed_only(t) or t.name.startswith("smem<i1"))),
    # Parameters with `addr_space`, which only the verifier sees through.
    *(MovedPointer(PtrType(I32, space), "constant") for space in ("global", "lds", "shared")),
)
VALUES = (0, 1, 2, 3, 16, -1, 1 << 31, -(1 << 63), (1 << 64) - 1, 2.0, 0.5, -math.inf, True, False, "", "é\n", [1], {})


class Call(NamedTuple):
    name: str
    operands: tuple[Type, ...]
    attrs: dict[str, Any]
    given: tuple[Type, ...]


@functools.cache
def matrix_kernel():
    """Every op id of the catalog, which the ops' samples leave out."""
    b = IRBuilder("matrix")

    @functools.cache
    def value(name):
        elem, _, lanes = name.removeprefix("vec<").removesuffix(">").partition("x")
        return b.param(f"p{len(b.kernel.params)}", VectorType(Type(elem), int(lanes)) if lanes else Type(elem))

    for op_id, row in matrix.ROWS_BY_ID.items():
        is_padded = "a_format" in OPS["tile.mma"].variants.row(op_id).attributes
        inputs = [f"vec<i32x{row.input_words}>" if is_padded else register_type(row, name) for name in ("a", "b")]
        b.mma(op_id, *map(value, [*inputs, *(register_type(row, name) for name in ("c", *row.extras))]))
    b.register_p_from_qk_c(value("vec<f32x16>"), Type("f16"))
    return b.kernel


def sample_kernels():
    newest = list(FLAVORS)[-1]
    return [matrix_kernel(), *(kernel for arch in harness.ARCHS for kernel in harness.kernels(arch, newest))]


@functools.cache
def examples():
    """The distinct calls that the samples make, by op."""
    found = {name: {} for name in OPS}
    for kernel in sample_kernels():
        for op in kernel.body.walk():
            attrs = {name: value for name, value in stated_attributes(op).items() if name != "iter_args"}
            call = Call(op.name, tuple(value.type for value in op.operands), attrs, stated_results(op))
            found[op.name][call.operands, repr(attrs), call.given] = call
    return {name: list(calls.values()) for name, calls in found.items()}


def _retyped(types, pool):
    for index in range(len(types)):
        yield types[:index] + types[index + 1 :]
        yield from ((*types[:index], other, *types[index + 1 :]) for other in pool)
    yield (*types, I32)


def mutations(row, call):
    """Calls that differ in one operand, result or attribute, or in one type wherever it stands."""
    yield from (call._replace(operands=operands) for operands in _retyped(call.operands, OPERAND_TYPES))
    yield from (call._replace(given=given) for given in _retyped(call.given, RESULT_TYPES))
    types = call.operands + call.given
    for shared in dict.fromkeys(t for t in types if types.count(t) > 1):
        for other in (t for t in OPERAND_TYPES if t is t.declared):
            operands, given = (tuple(other if t is shared else t for t in part) for part in (call.operands, call.given))
            yield call._replace(operands=operands, given=given)
    yield call._replace(attrs={**call.attrs, "unheard_of": 1})
    for name, spec in row.attributes.items():
        others = {key: value for key, value in call.attrs.items() if key != name}
        choices = spec.choices if isinstance(spec.choices, tuple | list) else ()
        yield call._replace(attrs=others)
        yield from (call._replace(attrs={**others, name: value}) for value in (*VALUES, *choices) if spec.kind != "any")


class Twins:
    """A builder on each side. Their values come in pairs."""

    def __init__(self):
        self.python = IRBuilder("k")
        self.c = library.Kernel("k")
        self.value = functools.cache(self._value)

    def _value(self, t):
        if isinstance(t, SmemType):
            return self.python.smem_alloc(t.elem, t.shape), self.c.op("tile.smem_alloc", [], {}, [t], "smem")[0]
        moved = {} if t is t.declared else {"addr_space": t.space}
        return self.param(f"p{len(self.python.kernel.params)}", t.declared, **moved)

    def param(self, name, t, **attrs):
        return self.python.param(name, t, **attrs), self.c.param(name, t, **attrs)

    def call(self, call):
        """Make the call on both sides, and hold them to one outcome. Of ops with regions, only refusals are made."""
        pairs = [self.value(t) for t in call.operands]
        expected = outcome(self._in_python, call, tuple(value for value, _ in pairs))
        if expected[0] or not OPS[call.name].regions:
            assert outcome(self.c.op, call.name, [value for _, value in pairs], call.attrs, call.given) == expected, (
                call
            )
        return expected

    def _in_python(self, call, operands):
        row = OPS[call.name]
        call = call._replace(operands=tuple(value.type for value in operands))
        if row.handler == "loop" and call.given in ((), call.operands[3:]):
            resolve_slowly(call.name, call.operands, call.attrs, call.operands[3:])
        elif call.name == "arith.constant":
            resolve_slowly(call.name, call.operands, call.attrs, call.given or None)
            self.python._constant(call.given[0], call.attrs["value"])
        elif not row.regions:
            self.python._op(call.name, operands, call.given or None, call.attrs)
        elif row.handler != "loop":
            resolve_slowly(call.name, call.operands, call.attrs, call.given or None)
