"""rocKE's helpers for holding both engines to a text or a refusal. Naming "cpp" skips where it is not built.

An engine that refuses is never replaced by the other, and both raise the same exception types.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from rocke.core import extension
from rocke.core.backend import (
    BACKEND_BOTH,
    BACKEND_CPP,
    BACKEND_PYTHON,
    ENGINES,
    Engine,
    assert_same_outcome,
    get_engine,
)
from rocke.core.engines import HIP
from rocke.core.ir_serialize import serialize
from rocke.core.lower_llvm import lower_kernel_to_llvm
from rocke.core.nodes import KernelDef
from rocke.core.refusal import ERRORS, choose, is_refusal
from rocke.core.switches import switched_on
from rocke.core.verify import verify
from rocke.tests.lanes import skip_unless_required

REFUSAL_ERROR_TYPES = tuple(ERRORS.values())

# ROCKE_BACKEND and ROCKE_CPP_STRICT in each.
_LANES = {
    "installed-fallback": ("", "0"),
    "python": (BACKEND_PYTHON, "0"),
    "cpp-permissive": (BACKEND_CPP, "0"),
    "cpp-strict": (BACKEND_CPP, "1"),
    "both": (BACKEND_BOTH, "0"),
}
BACKEND_LANES = tuple(_LANES)
_REQUIRE = "ROCKE_REQUIRE_CPP_ENGINE"

ErrorType = type[BaseException]


class HipRefusal(NamedTuple):
    error_type_name: str
    message: str


def available_engines() -> tuple[str, ...]:
    """An engine that the environment requires is never left out, so that using it fails."""
    required = switched_on(_REQUIRE) or switched_on("ROCKE_REQUIRE_CPP")
    return ENGINES if required or not extension.missing_reason() else (BACKEND_PYTHON,)


def all_engines_backend() -> str:
    return BACKEND_BOTH if available_engines() == ENGINES else BACKEND_PYTHON


def _engine(name: str) -> Engine:
    if name == BACKEND_CPP and (reason := extension.missing_reason()):
        skip_unless_required("cpp", reason, _REQUIRE)
    return get_engine(name)


def _agreed(engine: str, kernel: KernelDef, lower: Callable[[Engine], str]) -> str:
    text = lower(_engine(engine))
    if engine != BACKEND_PYTHON:
        assert_same_outcome(kernel.name, lower(_engine(BACKEND_PYTHON)), text)
    return text


def lower_with_engine(kernel: KernelDef, arch: str, *, engine: str, llvm_flavor: str | None = None) -> str:
    """With "cpp" the text must also equal the Python engine's."""
    return _agreed(engine, kernel, lambda each: each.lower_llvm(kernel, arch=arch, flavor=llvm_flavor))


def lower_hip_with_engine(kernel: KernelDef, arch: str, *, engine: str) -> str:
    return _agreed(engine, kernel, lambda each: each.lower_hip(kernel, arch=arch))


def lower_with_both_engines(kernel: KernelDef, arch: str, llvm_flavor: str | None = None) -> str:
    return lower_with_engine(kernel, arch, engine=BACKEND_CPP, llvm_flavor=llvm_flavor)


def lower_hip_with_both_engines(kernel: KernelDef, arch: str) -> str:
    return lower_hip_with_engine(kernel, arch, engine=BACKEND_CPP)


def _assert_rejects(who: str, lower: Callable[[], str], error_type: ErrorType, message: str) -> None:
    __tracebackhide__ = True
    expected = f"expected {error_type.__name__}: {message}"
    try:
        lower()
    except Exception as error:
        if not is_refusal(error):
            raise
        if not isinstance(error, error_type) or str(error) != message:
            raise AssertionError(
                f"{who} refuses otherwise\n{expected}\n   found {type(error).__name__}: {error}"
            ) from None
    else:
        raise AssertionError(f"{who} accepts the kernel; {expected}")


def assert_engine_rejects(
    kernel: KernelDef, arch: str, *, engine: str, error_type: ErrorType, message: str, llvm_flavor: str | None = None
) -> None:
    """The whole message must match. The C++ engine's status is what decides its exception's type."""
    lower = partial(_engine(engine).lower_llvm, kernel, arch=arch, flavor=llvm_flavor)
    _assert_rejects(f"the {engine} engine", lower, error_type, message)


def assert_engine_rejects_hip(
    kernel: KernelDef, arch: str, *, engine: str, error_type: ErrorType, message: str
) -> None:
    lower = partial(_engine(engine).lower_hip, kernel, arch=arch)
    _assert_rejects(f"the {engine} engine, for HIP,", lower, error_type, message)


def assert_both_engines_reject(
    kernel: KernelDef, arch: str, error_type: ErrorType, message: str, llvm_flavor: str | None = None
) -> None:
    for name in ENGINES:
        assert_engine_rejects(
            kernel, arch, engine=name, error_type=error_type, message=message, llvm_flavor=llvm_flavor
        )


def assert_both_engines_reject_hip(kernel: KernelDef, arch: str, error_type: ErrorType, message: str) -> None:
    for name in ENGINES:
        assert_engine_rejects_hip(kernel, arch, engine=name, error_type=error_type, message=message)


def _verifier_errors(kernel: KernelDef) -> list[str]:
    return [found.message for found in verify(kernel) if found.severity == "error"]


def assert_refused_everywhere(
    kernel: KernelDef,
    arch: str,
    error_type: ErrorType,
    message: str,
    llvm_flavor: str | None = None,
    *,
    engines: Iterable[str] | None = None,
) -> None:
    """By the verifier, and by both lowerings of each available engine."""
    if message not in (errors := _verifier_errors(kernel)):
        raise AssertionError(f"the verifier does not say {message!r}; it finds {errors or 'nothing'}")
    for name in available_engines() if engines is None else engines:
        assert_engine_rejects(
            kernel, arch, engine=name, error_type=error_type, message=message, llvm_flavor=llvm_flavor
        )
        assert_engine_rejects_hip(kernel, arch, engine=name, error_type=error_type, message=message)


def assert_accepted_everywhere(kernel: KernelDef, arch: str, llvm_flavor: str | None = None) -> None:
    if errors := _verifier_errors(kernel):
        raise AssertionError(f"the verifier finds {errors}")
    for name in available_engines():
        lower_with_engine(kernel, arch, engine=name, llvm_flavor=llvm_flavor)
        lower_hip_with_engine(kernel, arch, engine=name)


def assert_backend_lane_rejects(
    monkeypatch: Any, lane: str, kernel: KernelDef, arch: str, *, error_type: ErrorType, message: str, llvm_flavor: str
) -> None:
    """`lower_kernel_to_llvm` under one of BACKEND_LANES. In rocKE cpp-strict sees a RuntimeError; here none does."""
    backend, strict = _LANES[choose("backend lane", lane, _LANES)]
    if backend not in ("", BACKEND_PYTHON):
        _engine(BACKEND_CPP)
    with monkeypatch.context() as patch:
        patch.setenv("ROCKE_BACKEND", backend)
        patch.setenv("ROCKE_CPP_STRICT", strict)
        if not backend:
            patch.setenv("ROCKE_CPP_QUIET_FALLBACK", "1")
            patch.setattr(extension, "missing_reason", lambda: "this lane has no extension")
        lower = partial(lower_kernel_to_llvm, kernel, llvm_flavor=llvm_flavor, arch=arch)
        _assert_rejects(f"the lane {lane}", lower, error_type, message)


def _hip_outcome(engine: str, ir_text: str, arch: str) -> str | HipRefusal:
    try:
        return _engine(engine).lower_serialized(ir_text, arch=arch, flavor=HIP)
    except REFUSAL_ERROR_TYPES as error:
        if not is_refusal(error):
            raise
        return HipRefusal(type(error).__name__, str(error))


def python_hip_outcome(ir_text: str, arch: str) -> str | HipRefusal:
    return _hip_outcome(BACKEND_PYTHON, ir_text, arch)


def hip_outcomes_of_both_engines(ir_text: str, arch: str) -> tuple[str | HipRefusal, str | HipRefusal]:
    """Python's, then C++'s."""
    return python_hip_outcome(ir_text, arch), _hip_outcome(BACKEND_CPP, ir_text, arch)


def native_hip_outcomes(kernels: Iterable[tuple[KernelDef | str, str]]) -> list[str | HipRefusal]:
    """The C++ engine's outcome for each pair of a kernel, or its serialized IR, and a target."""
    texts = ((each if isinstance(each, str) else serialize(each), arch) for each, arch in kernels)
    return [_hip_outcome(BACKEND_CPP, text, arch) for text, arch in texts]
