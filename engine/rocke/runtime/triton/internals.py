"""Every private name of Triton's that we use, and all that differs between its versions."""

import contextlib
import copy
import dataclasses
import functools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import triton
from triton.backends import backends
from triton.backends.amd.compiler import HIPBackend
from triton.compiler.compiler import AsmDict
from triton.runtime.autotuner import Autotuner

from .versions import triton_version

VERSION = triton_version()
EMULATED = "emulated"  # our last stage, and so the "binary" that Triton hands to the driver
_TALKS_TO_HOST = re.compile(r"\btt\.(print|assert)\b")


class LeanBackend(HIPBackend):  # type: ignore[misc]
    """Triton's compiler for AMD, as far as LLVM text. Machine code is made if someone asks for it."""

    links_host_calls = True

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.binary_ext = EMULATED

    def hash(self) -> str:
        """Triton's cache must never hand one of these to a real GPU."""
        return f"{super().hash()}-rocke-1-{self.links_host_calls}"

    def add_stages(self, stages: dict[str, Any], options: Any, language: Any) -> None:
        super().add_stages(stages, options, language)
        del stages["amdgcn"], stages["hsaco"]
        if not self.links_host_calls:
            stages["llir"] = functools.partial(self._without_host_calls, stages["llir"], options)
        stages[EMULATED] = functools.partial(_bundle, options)

    def _without_host_calls(self, linking: Callable[..., str], options: Any, module: Any, metadata: Any) -> str:
        """Once it is inlined, the device library's printf cannot be told from other code."""
        if not _TALKS_TO_HOST.search(str(module)):
            return linking(module, metadata)
        options = copy.copy(options)
        object.__setattr__(options, "extern_libs", tuple(each for each in options.extern_libs if each[0] != "ockl"))
        return str(self.make_llir(module, metadata, options))


class PrintingBackend(LeanBackend):
    """For the emulator's IR level, which provides printf itself."""

    links_host_calls = False


def _bundle(options: Any, text: str, metadata: dict[str, Any]) -> bytes:
    (metadata["name"],) = re.findall(r"define amdgpu_kernel void @(\w+)", text)
    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(options) if field.init}
    return json.dumps({"llir": text, "options": given, "warp_size": options.warp_size}).encode()


def stages_of(binary: bytes) -> Any:
    """What a compiled kernel's `.asm` has, from LLVM text on."""
    return AsmDict({EMULATED: binary, "llir": json.loads(binary)["llir"]})


def _stage_on_demand(stages: Any, name: str, missing: Callable[[Any, str], Any] = AsmDict.__missing__) -> Any:
    if EMULATED not in stages or name not in ("amdgcn", "hsaco"):
        return missing(stages, name)
    bundle = json.loads(stages[EMULATED])
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in bundle["options"].items()}
    backend = HIPBackend(triton.backends.compiler.GPUTarget("hip", given["arch"], bundle["warp_size"]))
    make, source = (backend.make_amdgcn, "llir") if name == "amdgcn" else (backend.make_hsaco, "amdgcn")
    stages[name] = make(stages[source], {}, backend.parse_options(given))
    return stages[name]


# This stays, since a compiled kernel outlives its launch. It changes nothing for Triton's own backends.
AsmDict.__missing__ = _stage_on_demand


@contextlib.contextmanager
def installed(driver: Any, backend: Callable[[], type], tune: Callable[..., Any]) -> Iterator[None]:
    """Make ours the one AMD driver. `tune` stands in for an autotuner's `run`, which is its first argument."""

    class Chosen:
        supports_target = HIPBackend.supports_target

        def __new__(cls, target: Any) -> Any:
            return backend()(target)

    with (
        mock.patch.dict(backends, amd=dataclasses.replace(backends["amd"], compiler=Chosen, driver=type(driver))),
        mock.patch.multiple(triton.runtime.driver, _active=driver, _default=driver),
        mock.patch.object(Autotuner, "run", functools.partialmethod(tune, Autotuner.run)),
    ):
        yield


def is_jitted(function: Any) -> bool:
    return isinstance(function, triton.runtime.JITFunction)


def expand_descriptor(descriptor: Any) -> list[Any]:
    """A host tensor descriptor's arguments, on a target whose hardware has none."""
    rounding = [descriptor.round_f32_to_tf32] if hasattr(descriptor, "round_f32_to_tf32") else []
    layout = [*descriptor.shape, *descriptor.strides]
    return [descriptor.base, *layout, descriptor.padding == "nan", *rounding, *layout]


@contextlib.contextmanager
def judging_configs(tuner: Any, judge: Callable[[Any, Callable[[], Any]], float]) -> Iterator[None]:
    """`judge` gets each config and a way to run it once with its hooks, and gives it a time."""

    def bench(*arguments: Any, config: Any, **options: Any) -> list[float]:
        return [judge(config, functools.partial(Autotuner._bench, tuner, *arguments, config=config, **options))] * 3

    with mock.patch.dict(vars(tuner)) as attributes:
        attributes.update(_bench=bench, cache_results=False, do_bench=lambda call, quantiles: call())
        try:
            yield
        finally:
            kept = {
                name: attributes[name]
                for name in ("best_config", "configs_timings", "bench_time")
                if name in attributes
            }
    vars(tuner).update(kept)
