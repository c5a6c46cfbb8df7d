"""Between assembly text and machine code. Both ways raise CompileError."""

import json

from . import cache, steps
from .compiler import Toolchain
from .locate import find_compiler
from .verdict import CompileError, Verdict

DECODER = "llvm23"  # older ones misread what newer compilers write for gfx11 and later


def assemble(toolchain: Toolchain, text: str, arch: str) -> bytes:
    """A linked code object, whose line table calls the text `kernel.s`."""
    if not (toolchain.compiler and toolchain.clang and toolchain.linker):
        raise CompileError(Verdict("cannot_judge", toolchain.missing or f"{toolchain.compiler} comes without clang"))
    with steps.scratch() as folder:
        steps.assemble(toolchain.compiler, folder, text, arch)
        return steps.link(toolchain.linker, folder, arch, "kernel.o")


def why_no_decoder() -> str | None:
    toolchain = find_compiler(DECODER)
    return None if toolchain.library else toolchain.missing or f"{toolchain.compiler} has no libLLVM"


def disassemble(code: bytes, arch: str, features: str) -> list[tuple[int, str]]:
    """The size and the text of each instruction. A word that does not decode has no text."""
    toolchain = find_compiler(DECODER)
    if not (toolchain.compiler and toolchain.library):
        raise CompileError(Verdict("cannot_judge", str(why_no_decoder())))
    key = toolchain.key("disassembly", code.hex(), arch, features)
    if (listing := cache.current().get(key)) is None:
        with steps.scratch() as folder:
            (folder / "code").write_bytes(code)
            steps.ask_library(toolchain.library, toolchain.compiler, f"disassemble {features}", folder, arch)
            listing = json.loads((folder / "code.json").read_bytes())
        cache.current().put(key, listing)
    return [(size, text) for size, text in listing]
