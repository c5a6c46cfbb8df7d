"""Range checks that run on the device, for values that no launch can check."""

import functools

from rocke.core.builder.arithmetic import Arithmetic, require_type
from rocke.core.builder.base import Bound
from rocke.core.builder.control import Control
from rocke.core.nodes import KernelDef, Value
from rocke.core.refusal import misfit, quoted
from rocke.core.types import I32, I64, type_bits
from rocke.data.ops.atomics import CHECK_WORD

_METHOD = "gpu_checked_value"


def gpu_check_word_symbol(kernel_name: str) -> str:
    """The device's i32 that a failed `gpu_checked_value` sets to 1."""
    return CHECK_WORD + kernel_name


def kernel_checks_on_gpu(kernel: KernelDef) -> bool:
    """Whether the kernel has a range check that runs on the device."""
    return any(op.name == "tile.gpu_check_failed" for op in kernel.body.walk())


def _origins(value: Value) -> set[str]:
    """Where the numbers come from that arithmetic made this value of: "host", "load" or "device"."""
    origins = set()
    seen = {value}
    pending = [value]
    while pending:
        current = pending.pop()
        op = current.op
        if op is None or not op.is_pure or op.name.startswith("gpu.") or op.name == "tile.lane_id":
            on_device = "load" if op and "load" in op.name else "device"
            origins.add("host" if current.param else on_device)
        else:
            pending += (operand for operand in op.operands if operand not in seen)
            seen.update(op.operands)
    return origins


def _moves_bits_only(value: Value) -> bool:
    """Whether this is a loaded value, perhaps widened or taken out of its vector."""
    while value.op is not None and value.op.name in ("arith.sext", "arith.zext", "vector.extract"):
        value = value.op.operands[0]
    return value.op is not None and "load" in value.op.name


class Checks(Arithmetic, Control):
    def gpu_checked_value(
        self,
        value: Value,
        *,
        ge: Bound = None,
        gt: Bound = None,
        le: Bound = None,
        lt: Bound = None,
        multiple_of: Bound = None,
    ) -> Value:
        """`value`, in the threads where it meets the bounds. The others set `gpu_check_word_symbol` and return."""
        if not isinstance(value, Value):
            raise misfit(_METHOD, "value", quoted(repr(value)), "a Value", error="wrong_type")
        require_type(_METHOD, "value", value, I32, I64)
        bounds = {self.cmp_ge: ge, self.cmp_gt: gt, self.cmp_le: le, self.cmp_lt: lt}
        if multiple_of is None and all(bound is None for bound in bounds.values()):
            raise misfit(_METHOD, "the list of bounds", "empty", "at least one")
        origins = _origins(value)
        if origins <= {"host"}:
            raise misfit(_METHOD, "value", "known on the host", "loaded or an id", "bound the parameter instead")
        if "load" in origins and not _moves_bits_only(value):
            raise misfit(
                _METHOD, "value", "arithmetic on an unchecked load", "the load", "it may already have overflowed"
            )

        most = (1 << (type_bits(value.type) - 1)) - 1
        low = max([-most - 1, *(bound + step for bound, step in ((ge, 0), (gt, 1)) if isinstance(bound, int))])
        high = min([most, *(bound - step for bound, step in ((le, 0), (lt, 1)) if isinstance(bound, int))])
        step = multiple_of if isinstance(multiple_of, int) else 1
        if step < 1 or high // step * step < low:
            raise misfit(_METHOD, "the range", "empty", "one that some value meets")

        def as_value(bound: int | Value) -> Value:
            return bound if isinstance(bound, Value) else self._constant(value.type, bound)

        tests = [compare(value, as_value(bound)) for compare, bound in bounds.items() if bound is not None]
        if multiple_of is not None:
            tests.append(self.cmp_eq(self.mod(value, as_value(multiple_of)), as_value(0)))
        with self.scf_if(self.lnot(functools.reduce(self.land, tests))):
            self._effect("tile.gpu_check_failed")
        return self._value("arith.assume_range", value, as_value(low), as_value(high))
