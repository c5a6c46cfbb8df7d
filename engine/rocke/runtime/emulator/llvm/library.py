"""ROCm's device library: calls of it that were never linked, and what its own code needs once it has been."""

import functools
import re

from rocke.data.executor.machine import Scope, Spaces

from ..program.code import Rows
from ..semantics import types
from ..semantics.floats import Floats
from ..semantics.integers import Integers, resize
from ..semantics.memory import address, load
from ..semantics.pointers import displace
from ..semantics.turns import part_of_two_over_pi
from ..semantics.values import Value
from .context import Context
from .memory import Ordering, fence
from .printing import TALKING_TO_THE_HOST
from .registry import INTRINSICS, Intrinsic, intrinsic

_MATH = re.compile(r"__ocml_(?:native_)?(\w+)_2?f(16|32|64)")
_FUNCTIONS = dict(TALKING_TO_THE_HOST)


def find_function(name: str) -> Intrinsic | None:
    """Most math functions have the name of an intrinsic, or are registered as if they had."""
    math = _MATH.fullmatch(name)
    return _FUNCTIONS.get(math[1]) or INTRINSICS.get(f"llvm.{math[1]}") if math else _FUNCTIONS.get(name)


def _is_of_class(classes: int, context: Context, value: Value) -> Rows:
    return Floats(context, value.type).is_in_classes(classes, value.rows)


for _name, _classes in {"isnan": 0x3, "isinf": 0x204, "isfinite": 0x1F8, "signbit": 0x3C}.items():
    _FUNCTIONS[_name] = Intrinsic("i32 (F)", functools.partial(_is_of_class, _classes))


def _product(signed: bool, bits: int, shift: int, context: Context, *factors: Value) -> Rows:
    """Of the low `bits` of each factor, from bit `shift` on."""
    wide = Integers(context, types.integer(2 * factors[0].type.bits))
    fields = (resize(context, factor.rows, factor.type.bits, bits) for factor in factors)
    product = wide.apply("mul", *(resize(context, field, bits, wide.bits, signed) for field in fields))
    return wide.apply("lshr", product, wide.number(shift))[: len(factors[0].rows)]


for _sign, _signed in {"i": True, "u": False}.items():
    for _name, _shape in {"mul24_{}32": (24, 0), "mul_hi_{}32": (32, 32), "mul_hi_{}64": (64, 64)}.items():
        _FUNCTIONS[f"__ockl_{_name.format(_sign)}"] = Intrinsic(
            "I (I, I)", functools.partial(_product, _signed, *_shape)
        )


def _count_bits(name: str, context: Context, value: Value) -> Rows:
    return Integers(context, value.type).apply(name, value.rows)


for _name, _same in {"clz": "ctlz", "ctz": "cttz", "popcount": "ctpop"}.items():
    _counting = Intrinsic("I (I)", functools.partial(_count_bits, _same))
    _FUNCTIONS.update({f"__ockl_{_name}_u{bits}": _counting for bits in (8, 16, 32, 64)})


def _launch_numbers(context: Context, axis: Value) -> dict[str, Rows]:
    """As 64-bit numbers. What the kernel does not use is dropped later, but for the loads."""
    wide = Integers(context, types.I64)
    numbers = dict[str, Rows]()
    hidden = Value(types.pointer(types.CONSTANT), context.packet("hidden arguments"))
    for index in range(3):
        along = {
            "local_id": context.compute("thread_id", (), 1, index),
            "group_id": context.compute("group_id", (), 1, index),
            "num_groups": load(context, address(context, displace(context, hidden, 4 * index), 4), types.I32),
            "local_size": load(context, address(context, displace(context, hidden, 12 + 2 * index), 2), types.I16),
        }
        is_asked = context.compute("eq.32", (*axis.rows, context.constant(index)), 1, 32)
        for name, rows in along.items():
            rows = resize(context, rows, 32, 64)
            numbers[name] = context.choose(is_asked, rows, numbers.get(name, rows))
    start = wide.apply("mul", numbers["group_id"], numbers["local_size"])
    size = wide.apply("mul", numbers["num_groups"], numbers["local_size"])
    return numbers | {"global_id": wide.apply("add", start, numbers["local_id"]), "global_size": size}


def _launch_number(name: str, context: Context, axis: Value) -> Rows:
    return resize(context, _launch_numbers(context, axis)[name], 64, context.instruction.type.bits)


for _name in ("local_id", "group_id", "num_groups", "local_size", "global_id", "global_size"):
    _FUNCTIONS[f"__ockl_get_{_name}"] = Intrinsic("I (i32)", functools.partial(_launch_number, _name))


def _vote(wanted: str, context: Context, vote: Value) -> Rows:
    """Whether any lane's vote compares so with zero; for "eq", whether none does."""
    votes = context.compute("ballot", (context.word(*vote.rows).apply(f"{wanted}.32", 0, 32).row,), 2)
    return Integers(context, types.I64).apply(wanted, votes, context.number(0, 2))


_FUNCTIONS["__ockl_wfany_i32"] = Intrinsic("i1 (i32)", functools.partial(_vote, "ne"))
_FUNCTIONS["__ockl_wfall_i32"] = Intrinsic("i1 (i32)", functools.partial(_vote, "eq"))
_FUNCTIONS["__ockl_lane_u32"] = Intrinsic("i32 ()", lambda context: (context.table(context.lanes),))


def _opencl_fence(context: Context, spaces: Value, order: int, scope: int) -> None:
    """Behind `__syncthreads` in older ROCm. The orders are C's: 2 acquires, 3 releases, and 4 and 5 do both."""
    reach = {1: Scope.WORKGROUP, 2: Scope.DEVICE, 3: Scope.DEVICE}.get(scope, Scope.WAVE)
    fence(context, Ordering(order in (2, 4, 5), order >= 3, reach), Spaces.ALL)


_FUNCTIONS["__atomic_work_item_fence"] = Intrinsic("void (i32, imm, imm)", _opencl_fence)

# Our headers call this where ROCm's would abort.
_FUNCTIONS["__rocke_check_lane_mask"] = Intrinsic(
    "void (i64)", lambda context, mask: context.perform("check_lane_mask", mask.rows)
)


@intrinsic("amdgcn.trig.preop", "double (double, imm)")
def _part_of_two_over_pi(context: Context, value: Value, segment: int) -> Rows:
    return part_of_two_over_pi(context, value.rows, context.number(segment, 1))
