"""Find the compiler of a flavor."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from rocke.data.flavors import flavor_of_major

from . import install, rocm, settings
from .compiler import Toolchain
from .settings import ToolchainError
from .tools import Tool, tools_in

OLDEST_MAJOR = 19  # earlier parsers want a `declare` line for every intrinsic


class Place(NamedTuple):
    origin: str
    folder: Path
    explicit: bool = False  # the user named it for tools, so nothing from elsewhere stands in for what it lacks


def find_compiler(flavor: str) -> Toolchain:
    """The first compiler of `flavor` in the look-up order. Raises ToolchainError for a wrong explicit path."""
    return _find(flavor, _explicit(settings.compiler_variable(flavor)), _search_order())


def pinned_compiler(flavor: str) -> Toolchain:
    """The one that `rocke toolchain install` fetched, whatever else comes before it."""
    return _find(flavor, None, _installed())


def _installed() -> tuple[Place, ...]:
    return tuple(Place("rocke's cache", prefix / "bin") for prefix in install.installed_compilers())


def _search_order() -> tuple[Place, ...]:
    explicit = _explicit("ROCKE_LLVM_BIN")
    return (
        *([explicit] if explicit else []),
        # An install of ROCm need not hold a compiler, but one that is named and is not there is a wrong path.
        *(Place(variable, root, explicit=True) for variable, root in rocm.named_roots() if not root.is_dir()),
        *(Place(origin, folder) for origin, folder in rocm.tool_folders()),
        *_installed(),
        *(Place("PATH", Path(folder).absolute()) for folder in os.get_exec_path() if folder),
    )


def _explicit(variable: str) -> Place | None:
    value = os.environ.get(variable)
    return Place(variable, Path(value).expanduser().absolute(), explicit=True) if value else None


@functools.cache
def _find(flavor: str, chosen: Place | None, places: tuple[Place, ...]) -> Toolchain:
    if chosen:
        return _with_linker(flavor, _compilers(chosen)[0], chosen, ())
    for place in places:
        for compiler in _compilers(place):
            if compiler.major >= OLDEST_MAJOR and flavor_of_major(compiler.major) == flavor:
                return _with_linker(flavor, compiler, place, places)
    return Toolchain(flavor, missing=f"no compiler for {flavor}; {install.advice(flavor)}")


def _compilers(place: Place) -> list[Tool]:
    compilers = tools_in(place.folder, "clang", place.origin)
    if place.explicit and not compilers:
        compilers = tools_in(place.folder / "bin", "clang", place.origin)
        if not compilers:
            fault = "holds no clang that reports a version" if place.folder.is_dir() else "is not a folder"
            raise ToolchainError(f"{place.origin} names {place.folder}, which {fault}")
    return compilers


def _with_linker(flavor: str, compiler: Tool, home: Place, others: tuple[Place, ...]) -> Toolchain:
    places = [Place(home.origin, compiler.path.parent)]
    if not home.explicit:
        # Distributions put links to several installs in one folder, so the link's target comes first.
        places = [Place(home.origin, compiler.path.resolve().parent), *places, *others]
    for place in places:
        if linkers := tools_in(place.folder, "LLD", place.origin):
            linker = min(linkers, key=lambda linker: linker.major != compiler.major)
            return Toolchain(flavor, compiler, linker, compiler.llvm)
    return Toolchain(flavor, compiler, missing=f"no linker for {flavor}: there is no ld.lld beside {compiler.located}")
