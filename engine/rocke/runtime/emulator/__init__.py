"""Run AMDGPU LLVM text or machine code on the CPU, a wave at a time, with every check on. docs/emulator.md says how."""

from .device import Emulator

__all__ = ["Emulator", "open_device"]


def open_device(arch: str) -> Emulator:
    return Emulator(arch)
