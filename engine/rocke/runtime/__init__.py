"""Devices that run kernels: the emulator, and real GPUs."""

from .device import Device, Module, Run, Source, open_device
from .errors import HazardWarning, KernelFault, SeparateLoadWarning, Unsupported

__all__ = [
    "Device",
    "HazardWarning",
    "KernelFault",
    "Module",
    "Run",
    "SeparateLoadWarning",
    "Source",
    "Unsupported",
    "open_device",
]
