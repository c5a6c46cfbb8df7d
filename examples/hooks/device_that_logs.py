"""Devices: this one prints each launch, and leaves the work to the emulator. A simulator would do it here."""

from rocke.runtime import Device, open_device


class LoggingDevice(Device):
    kind = "logging emulator"

    def prepare(self, source):
        return Logged(open_device(self.arch, kind="emulator").prepare(source))


class Logged:
    def __init__(self, executable):
        self.executable, self.signature = executable, executable.signature

    def launch(self, launch):
        print(f"launching {self.signature.name} on {launch.grid} workgroups of {launch.block}")
        self.executable.launch(launch)


def pytest_rocke_device(arch):
    return LoggingDevice(arch)
