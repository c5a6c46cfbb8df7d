"""Which LLVM is inside the installed COMGR, ROCm's compiler library. It decides the default flavor."""

import functools
import re
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

from rocke.data.flavors import DEFAULT_FLAVOR, FLAVORS, flavor_of_major

from . import rocm

_TIMEOUT = 60


class Comgr(NamedTuple):
    path: Path
    major: int | None  # None: it would not say
    provenance: str  # how the version was learnt, or why it was not

    @property
    def description(self) -> str:
        return f"{self.path}: " + (f"LLVM {self.major}, by {self.provenance}" if self.major else self.provenance)


def installed() -> Comgr | None:
    path = rocm.find_comgr()
    return _ask(path) if path else None


def flavor() -> str:
    """The flavor that the installed COMGR takes, or the default where there is none."""
    found = installed()
    return _flavor_of(found) if found else DEFAULT_FLAVOR


@functools.cache
def _flavor_of(comgr: Comgr) -> str:
    if comgr.major and (known := flavor_of_major(comgr.major)):
        return known
    guess = list(FLAVORS)[-1] if comgr.major else DEFAULT_FLAVOR
    message = f"no flavor is known for COMGR ({comgr.description}), so {guess} is assumed; set ROCKE_LLVM_FLAVOR"
    warnings.warn(message, stacklevel=1)
    return guess


@functools.cache
def _ask(path: Path) -> Comgr:
    from . import process

    script = Path(__file__).with_name("comgr_probe.py")
    outcome = process.run([sys.executable, "-I", "-S", script, path], timeout=_TIMEOUT)
    if answer := re.search(r"^LLVM (\d+) by (.+?)\s*$", outcome.output, re.MULTILINE):
        return Comgr(path, int(answer[1]), answer[2])
    last_words = "".join(outcome.output.strip().splitlines()[-1:])
    return Comgr(path, None, f"asking it failed: {outcome.stopped or last_words or f'status {outcome.status}'}")
