"""Operators that a library defines in Python, as with `torch.library.custom_op`, see the pretend device too.

Torch's dispatcher knows only CPU tensors, so a body for "CUDA" is registered for the CPU, and we choose between them.
"""

import contextlib
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch

from .mode import Call, PretendMode
from .placement import tensors_in

_ANY_DEVICE = ("", "CompositeImplicitAutograd", "CompositeExplicitAutograd")


def _is_a_library_s(body: Any) -> bool:
    module = getattr(body, "__module__", None) or ""
    return module == "torch._library.custom_ops" or module.partition(".")[0] != "torch"


@contextlib.contextmanager
def running_operators(mode: PretendMode) -> Iterator[None]:
    register = torch.library.Library.impl
    by_operator: dict[str, dict[str, Call]] = defaultdict(dict)

    def register_with_choice(library: Any, op_name: Any, fn: Call, dispatch_key: str = "", **options: Any) -> None:
        if dispatch_key not in ("CPU", "CUDA", *_ANY_DEVICE) or not _is_a_library_s(fn):
            register(library, op_name, fn, dispatch_key, **options)
            return
        bodies = by_operator[f"{library.ns}::{str(op_name).rpartition('::')[2]}"]
        bodies["any" if dispatch_key in _ANY_DEVICE else dispatch_key] = fn

        def run(*arguments: Any, **named: Any) -> Any:
            __tracebackhide__ = True
            if mode.is_off():
                return fn(*arguments, **named)
            with torch._C.DisableTorchFunction():
                on_device = any(map(mode.holds, tensors_in((arguments, named))))
            with mode.again():
                fallback = bodies.get("any", fn)
                body = bodies.get("CUDA" if on_device else "CPU", fallback)
                return body(*arguments, **named)

        with warnings.catch_warnings(action="ignore"):  # that a body for the CPU is replaced
            register(library, op_name, run, "CPU" if dispatch_key == "CUDA" else dispatch_key, **options)

    with mock.patch.object(torch.library.Library, "impl", register_with_choice):
        yield
