"""What a test may need from its machine, and the one way to skip for want of it."""

import re
import unittest

from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS

# A flavor stands for a compiler of that flavor, and a target for that real GPU.
REQUIREMENTS = ("cpp", "emulator", "machine_code", *FLAVORS, "comgr", "gpu", *TARGETS, "source")


class MissingRequirement(unittest.SkipTest):
    """Skips the running test, under pytest or unittest, and says which requirement would have let it run."""

    def __init__(self, requirement: str, reason: str) -> None:
        super().__init__(reason)
        self.requirement = requirement
        self.reason = reason

    def __str__(self) -> str:
        # unittest hands on nothing of a skip but its text, so the text carries the name.
        return f"{self.reason} [needs {self.requirement}]"


def requirement_of(skip_reason: str) -> str | None:
    """The requirement in the text of a `MissingRequirement`; None for anyone else's skip."""
    match = re.search(r" \[needs ([\w.-]+)\]\Z", skip_reason)
    return match[1] if match else None
