"""Devices that run kernels: the emulator, and real GPUs."""

from .device import Device, Run, open_device
from .errors import KernelFault, Unsupported

__all__ = ["Device", "KernelFault", "Run", "Unsupported", "open_device"]
