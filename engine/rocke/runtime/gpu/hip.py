"""The HIP runtime's calls, through AMD's hip-python, with errors as exceptions."""

import importlib
from typing import Any

from rocke.requirements import MissingRequirement


class GpuError(RuntimeError):
    """A call into the HIP runtime failed."""


class Runtime:
    def __init__(self, requirement: str) -> None:
        """Start the runtime, or skip for `requirement`."""
        try:
            self.api = importlib.import_module("hip").hip
        except ImportError as error:
            reason = f"launching on a GPU needs AMD's hip-python ({error}): run `pip install hip-python`"
            raise MissingRequirement(requirement, reason) from error
        try:
            self.count = self.call("hipGetDeviceCount")[0]
        except RuntimeError as error:  # hip-python raises this where it finds no library
            advice = "check that ROCm is installed, and that you may open /dev/kfd"
            raise MissingRequirement(requirement, f"the HIP runtime finds no GPU ({error}); {advice}") from error

    def call(self, name: str, *arguments: Any) -> list[Any]:
        status, *results = getattr(self.api, name)(*arguments)
        if status != self.api.hipError_t.hipSuccess:
            raise GpuError(f"{name} failed with {status.name}")
        return list(results)

    def copy(self, destination: int, source: int, size: int, direction: str) -> None:
        self.call("hipMemcpy", destination, source, size, self.api.hipMemcpyKind[f"hipMemcpy{direction}"])
