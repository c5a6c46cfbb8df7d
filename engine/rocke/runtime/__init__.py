"""Devices that run kernels: the emulator, and real GPUs."""

from .device import Device, Module, Run, Source, open_device
from .errors import HazardWarning, KernelFault, SeparateLoadWarning, Unsupported
from .measures import Profile

__all__ = [
    "Device",
    "HazardWarning",
    "KernelFault",
    "Module",
    "Profile",
    "Run",
    "SeparateLoadWarning",
    "Source",
    "Unsupported",
    "open_device",
]
