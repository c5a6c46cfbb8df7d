"""Families whose `build` gives HIP source or LLVM text, which no engine lowers."""

from __future__ import annotations

import contextlib
import functools
import re
from pathlib import Path

from rocke.data.flavors import FLAVORS, first_flavor_from
from rocke.family import Case, Family
from rocke.runtime import Source
from rocke.runtime.names import mentioning
from rocke.toolchain.texts import including, read_source

KERNEL = "kernel"
BUILDS = {KERNEL: "a KernelDef", "hip": "HIP source", "llvm": "LLVM text"}

_LLVM_KERNEL = re.compile(r"^[ \t]*define\b[^@]*\bamdgpu_kernel\b", re.MULTILINE)
_PRINTED_BY = re.compile(r'!"[^"\n]*clang version (\d+)')
_LAYOUT = re.compile(r'^target datalayout = "([^"]*)"', re.MULTILINE)
_NEW_TRIPLE = re.compile(r'^target triple = "amdgpu', re.MULTILINE)  # as Triton prints it; LLVM 22 knows only amdgcn
_LOCATION = re.compile(r",? !dbg !\d+")
_LOCATION_LINE = re.compile(r"^(?:; ModuleID|source_filename| *#dbg_|!\d+ = (?:distinct )?!DI).*\n", re.MULTILINE)


def source_of(case: Case) -> Source | None:
    """None if the case is a KernelDef."""
    built = case.kernel
    if not isinstance(built, str | Path):
        return built.with_flags_attached() if isinstance(built, Source) else None
    if _LLVM_KERNEL.search(text := _as_written(built)):
        return Source("llvm", text)
    return Source("hip", including(built) if isinstance(built, Path) else text)


def _as_written(built: Source | Path | str) -> str:
    if isinstance(built, Path):
        return read_source(built)
    return built.text if isinstance(built, Source) else built


def to_compile(source: Source) -> str:
    """A template that nothing instantiates would compile to nothing."""
    return mentioning(source.text, source.name) if source.lang == "hip" else source.text


@functools.cache
def _sample(family: Family) -> Source | None:
    """The first case that builds stands for all, so that collecting does not build them all."""
    for case in family.cases:
        with contextlib.suppress(Exception):  # the gates report it
            return source_of(Case(family, case.arch, case.config))
    return None


def builds(family: Family) -> str:
    return sample.lang if (sample := _sample(family)) else KERNEL


@functools.cache
def flavors_of(family: Family) -> list[str]:
    """The flavors whose compilers judge the family. LLVM reads the text of older versions, but not of newer ones."""
    sample = _sample(family)
    flavors = list(FLAVORS)
    if sample and sample.flavor:
        return [sample.flavor]
    if not sample or sample.lang == "hip":
        return flavors
    if printer := _PRINTED_BY.search(sample.text):
        return flavors[flavors.index(first_flavor_from(int(printer[1])) or flavors[-1]) :]
    if _NEW_TRIPLE.search(sample.text):
        return flavors[flavors.index("llvm23") :]
    pointers = {entry for layout in _LAYOUT.findall(sample.text) for entry in layout.split("-") if entry[:1] == "p"}
    oldest = next((name for name in flavors if pointers <= {*FLAVORS[name].datalayout.split("-")}), flavors[0])
    return flavors[flavors.index(oldest) :]


def to_pin(case: Case) -> str:
    """The text for a golden. Debug info holds the author's paths, and changes with every line that moves."""
    text = _as_written(case.kernel)
    return text if builds(case.family) == "hip" else _LOCATION.sub("", _LOCATION_LINE.sub("", text))
