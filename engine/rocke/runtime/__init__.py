"""Devices that run kernels: the emulator, and real GPUs."""

from .device import Device, Run, Source, open_device
from .errors import KernelFault, Unsupported

__all__ = ["Device", "KernelFault", "Run", "Source", "Unsupported", "open_device"]
