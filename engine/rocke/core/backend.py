"""ROCKE_BACKEND: which engine `lower_kernel_to_llvm` uses."""

import os
import warnings

from rocke.core import extension
from rocke.core.engines import CppEngine, Engine, PythonEngine
from rocke.core.extension import BackendError
from rocke.core.nodes import KernelDef
from rocke.core.refusal import choose, is_refusal, quoted
from rocke.core.switches import switched_on

__all__ = [
    "BACKENDS",
    "BACKEND_BOTH",
    "BACKEND_CPP",
    "BACKEND_PYTHON",
    "ENGINES",
    "BackendCoverageGap",
    "BackendError",
    "BackendMismatch",
    "Engine",
    "assert_same_outcome",
    "cpp_fallbacks",
    "get_engine",
    "lower_with_backend",
    "reset_cpp_fallbacks",
    "resolve_backend",
    "switched_on",
]

BACKENDS = BACKEND_PYTHON, BACKEND_CPP, BACKEND_BOTH = "python", "cpp", "both"
_ENGINES = {engine.name: engine for engine in (PythonEngine(), CppEngine())}
ENGINES = tuple(_ENGINES)

_fallbacks: dict[tuple[str, str], None] = {}


class BackendCoverageGap(BackendError):
    """rocKE's name for an op that only one engine has. Ours read one table, so nothing raises it."""


class BackendMismatch(AssertionError):
    """The engines gave different text, or different refusals."""


def get_engine(name: str) -> Engine:
    return _ENGINES[choose("engine", name, ENGINES)]


def resolve_backend(backend: str | None = None) -> str:
    """The argument, else ROCKE_BACKEND, else "cpp"."""
    name = (backend or "").strip().lower() or os.environ.get("ROCKE_BACKEND", "").strip().lower() or BACKEND_CPP
    if name not in BACKENDS:
        raise BackendError(f"unknown backend {quoted(name)}; the known ones are {', '.join(BACKENDS)}")
    return name


def cpp_fallbacks() -> list[tuple[str, str]]:
    """(kernel name, reason) for each kernel that Python lowered for want of the extension."""
    return list(_fallbacks)


def reset_cpp_fallbacks() -> None:
    _fallbacks.clear()


def lower_with_backend(kernel: KernelDef, arch: str, flavor: str | None, backend: str | None = None) -> str:
    backend = resolve_backend(backend)
    if backend != BACKEND_PYTHON and (reason := extension.missing_reason()):
        if backend == BACKEND_BOTH or switched_on("ROCKE_CPP_STRICT"):
            raise BackendError(f"the backend is {backend}, but {reason}")
        if (kernel.name, reason) not in _fallbacks and not switched_on("ROCKE_CPP_QUIET_FALLBACK"):
            warnings.warn(f"lowering {kernel.name} with the Python engine: {reason}", RuntimeWarning, stacklevel=3)
        _fallbacks[kernel.name, reason] = None
        backend = BACKEND_PYTHON
    if backend != BACKEND_BOTH:
        return get_engine(backend).lower_llvm(kernel, arch=arch, flavor=flavor)

    def outcome(engine: Engine) -> str | Exception:
        try:
            return engine.lower_llvm(kernel, arch=arch, flavor=flavor)
        except Exception as error:
            if not is_refusal(error):
                raise
            return error

    first, second = map(outcome, _ENGINES.values())
    assert_same_outcome(kernel.name, first, second)
    if isinstance(first, Exception):
        raise first
    return first


def assert_same_outcome(kernel: str, first: str | Exception, second: str | Exception) -> None:
    """Of the Python engine and of the C++ one."""
    python, cpp = ((each if isinstance(each, str) else repr(each)).split("\n") for each in (first, second))
    for number, (left, right) in enumerate(zip([*python, "(the end)"], [*cpp, "(the end)"], strict=False), 1):
        if left != right:
            raise BackendMismatch(
                f"the engines differ on {kernel}, first at line {number}:\npython: {left}\n   cpp: {right}"
            )
