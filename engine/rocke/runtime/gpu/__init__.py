"""Real AMD GPUs, through the HIP runtime. This path has not run on hardware: see docs/gpus.md."""

from rocke.requirements import MissingRequirement

from ..device import Device
from .discovery import Gpu, Survey, survey

__all__ = ["Gpu", "Survey", "open_device", "survey"]


def open_device(arch: str) -> Device:
    """This process's GPU for `arch`, which may carry features, as in gfx90a:xnack+."""
    machine = survey()
    gpu = machine.choose(arch)
    if not gpu:
        raise MissingRequirement(arch.partition(":")[0], machine.why_not(arch))
    from .device import GpuDevice, OverriddenGpuDevice

    return (OverriddenGpuDevice if gpu.overridden else GpuDevice)(arch, gpu)
