"""Bring a source to the level at which it is to run."""

import contextlib
import functools
import re
from collections.abc import Iterator

from rocke.data.flavors import DEFAULT_FLAVOR, FLAVORS
from rocke.data.targets import Target, compiler_knows
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError, Toolchain, find_compiler, hip_headers, machine_code

from ..bundles import image_with
from ..device import Source
from ..errors import UnsupportedCode
from .machine_code.image import Image
from .machine_code.kernel import Decoder, MachineCode

_DEVICE_LIBRARY = re.compile(r"undefined (?:\w+ )?symbol: (__o(?:cml|ckl)\w+|\w*printf\w*)")


@contextlib.contextmanager
def _needing(flavor: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except CompileError as error:
        if error.verdict.status == "cannot_judge":
            raise MissingRequirement(flavor, f"{purpose}: {error}") from None
        if called := _DEVICE_LIBRARY.search(str(error)):
            raise UnsupportedCode(f"machine code cannot call {called[1]}: no device library is linked") from None
        raise


def _toolchain_for(source: Source, target: Target) -> Toolchain:
    """The named flavor's, or else the newest that is installed: it knows the most. LLVM text shows its flavor."""
    known = [flavor for flavor in reversed(FLAVORS) if compiler_knows(flavor, target.name)]
    if source.lang == "hip":
        known = list(filter(hip_headers.current().suits, known)) or known
    known.sort(key=lambda flavor: f'"{FLAVORS[flavor].datalayout}"' not in source.text)
    flavors = [source.flavor] if source.flavor else known
    toolchains = (toolchain for toolchain in map(find_compiler, flavors) if toolchain.clang)
    return next(toolchains, None) or find_compiler(DEFAULT_FLAVOR if DEFAULT_FLAVOR in flavors else flavors[-1])


def ir_of(source: Source, target: Target) -> str:
    if source.lang != "hip":
        return source.text
    toolchain = _toolchain_for(source, target)
    with _needing(toolchain.flavor, "HIP runs through clang"):
        return toolchain.hip_to_llvm(source.text, target.name)


def _disassemble(arch: str, code: bytes, features: str) -> list[tuple[int, str]]:
    with _needing(machine_code.DECODER, "machine code is decoded by libLLVM"):
        return machine_code.disassemble(code, arch, features)


@functools.lru_cache(32)
def _front_end(image: bytes, target: Target, text: str) -> MachineCode:
    """Kept, so that a kernel is lifted once however often it is loaded."""
    identity = find_compiler(machine_code.DECODER).key("decoder")
    return MachineCode(Image(image), target, Decoder(identity, functools.partial(_disassemble, target.name)), text)


def machine_code_of(source: Source, target: Target) -> MachineCode:
    data, text = _compiled(source, target)
    return _front_end(image_with(data, target, source.name), target, text)


def _compiled(source: Source, target: Target) -> tuple[bytes, str]:
    """A code object, with the LLVM text that it was made from, if that is known."""
    if source.image or source.lang == "code_object":
        return source.code_object(), source.text if source.lang == "llvm" else ""
    toolchain = _toolchain_for(source, target)
    arch = target.name
    with _needing(toolchain.flavor, "machine code needs a compiler"):
        if source.lang == "assembly":
            return machine_code.assemble(toolchain, source.text, arch), ""
        text = toolchain.hip_to_optimisable_llvm(source.text, arch) if source.lang == "hip" else source.text
        verdict = toolchain.verdict(text, arch)
        if not verdict.code:
            raise CompileError(verdict)
        return verdict.code.image, text
