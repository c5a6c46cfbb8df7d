"""What a device raises about a kernel."""

from rocke.requirements import MissingRequirement


class KernelFault(AssertionError):
    """The kernel did something wrong. `file` and `line` are the author's source, or else the LLVM text's line.

    With `device.keep_going`, `others` has the launch's further faults.
    """

    def __init__(self, message: str, kind: str = "", file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.file = file
        self.line = line
        self.others: list[KernelFault] = []


class SeparateLoadWarning(UserWarning):
    """Two kernels of one source were loaded apart, so each has its own copy of a variable that they seem to share."""


class HazardWarning(UserWarning):
    """Two instructions stand closer than the hardware allows, or inline assembly overwrites one of its own inputs."""


class Unsupported(MissingRequirement):
    """The emulator does not model something that the kernel does. Under pytest this is a skip for `emulator`."""

    def __init__(self, reason: str) -> None:
        super().__init__("emulator", reason)


class UnsupportedCode(Unsupported):
    """What is not modelled is part of a code object. Under pytest this is a skip for `machine_code`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.requirement = "machine_code"
