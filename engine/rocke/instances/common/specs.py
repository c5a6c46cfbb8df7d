"""What the kernels with a spec share: checking it, and declaring the parameters that its signature lists."""

import re
from collections.abc import Mapping
from typing import Any

from rocke import IRBuilder, PtrType, Value, dtype_to_ir_type
from rocke.core.arch import ArchTarget
from rocke.core.refusal import refuse
from rocke.data.targets import TARGETS
from rocke.helpers import IOSpecRule, SignatureBuilder, validate_io
from rocke.helpers.spec import Signature, Verdict

DEFAULT_ARCH = "gfx950"
BLOCK_SIZES = IOSpecRule.allowed_block_sizes

Bounds = Mapping[str, int]


def verdict(*problems: str | None) -> Verdict:
    """The first of the problems that is not None."""
    problem = next(filter(None, problems), None)
    return problem is None, problem or "ok"


def unless(is_valid: bool, reason: str) -> str | None:
    """A problem, for `verdict`."""
    return None if is_valid else reason


def one_of(name: str, value: object, known: tuple[object, ...]) -> str | None:
    return unless(value in known, f"{name} is {value!r}, but must be one of {known}")


def at_least(least: int, **sizes: int) -> str | None:
    small = (f"{name} is {size}, but must be at least {least}" for name, size in sizes.items() if size < least)
    return next(small, None)


def io_problem(rule: IOSpecRule) -> str | None:
    return unless(*validate_io(rule))


def target_problem(arch: str, wave_size: int | None = None, lds_bytes: int = 0) -> str | None:
    try:
        target = ArchTarget.from_gfx(arch)
    except KeyError as error:
        return str(error)
    if wave_size not in (None, target.wave_size):
        return f"wave_size is {wave_size}, but {arch} has waves of {target.wave_size}"
    return unless(
        target.fits_lds(lds_bytes), f"it needs {lds_bytes} bytes of LDS, but {arch} has {TARGETS[arch].lds_bytes}"
    )


def require(spec: object, checked: Verdict) -> None:
    is_valid, reason = checked
    if not is_valid:
        raise refuse(f"invalid {type(spec).__name__}: {reason}")


def declare(name: str, block_size: int, signature: Signature, **bounds: Bounds) -> tuple[IRBuilder, dict[str, Value]]:
    """A builder, and its parameters by name. A launch checks the `bounds`, by default that no integer is negative.

    It also checks that arrays start on 16 bytes, except those of i32, which are tables and are never read as vectors.
    """
    b = IRBuilder(name)
    b.kernel.attrs["workgroup_size"] = block_size
    for entry in signature:
        if pointer := re.fullmatch(r"ptr<(\w+), (\w+)>", entry["type"]):
            align = 4 if pointer[1] == "i32" else 16
            b.param(entry["name"], PtrType(dtype_to_ir_type(pointer[1]), pointer[2]), align=align)
        else:
            limits: Mapping[str, Any] = {} if entry["type"] == "f32" else bounds.get(entry["name"], {"ge": 0})
            b.param(entry["name"], dtype_to_ir_type(entry["type"]), **limits)
    return b, {entry["name"]: b.get_param(entry["name"]) for entry in signature}


def signature(*groups: tuple[str, str] | None) -> Signature:
    """From pairs of a type and the names that have it, such as ("*f16", "A B") for two pointers. None is skipped."""
    built = SignatureBuilder()
    for kind, names in filter(None, groups):
        for name in names.split():
            if kind.startswith("*"):
                built.ptr(name, kind[1:])
            else:
                built.scalar(name, kind)
    return built.build()
