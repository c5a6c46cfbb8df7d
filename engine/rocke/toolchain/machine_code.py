"""Between assembly text and machine code. Both ways raise CompileError."""

from . import cache, steps
from .compiler import Toolchain
from .locate import find_compiler
from .verdict import CompileError, Verdict

DECODER = "llvm23"  # older ones misread what newer compilers write for gfx11 and later
_MOST_CRASHES = 64  # in one piece of code, whose rest then goes undecoded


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
    key = toolchain.key("disassembly", code.hex(), arch, features)
    if (listing := cache.current().get(key)) is None:
        listing = []
        for _ in range(_MOST_CRASHES):
            if rest := code[sum(size for size, _ in listing) :]:
                listing += _decode(toolchain, rest, arch, features)
        cache.current().put(key, listing)
    return [(size, text) for size, text in listing]


def _decode(toolchain: Toolchain, code: bytes, arch: str, features: str) -> list[tuple[int, str]]:
    """Some words crash the decoder. The listing then ends with that word."""
    if not (toolchain.compiler and toolchain.library):
        raise CompileError(Verdict("cannot_judge", str(why_no_decoder())))
    with steps.scratch() as folder:
        (folder / "code").write_bytes(code)
        (folder / "listing").touch()
        last = []
        try:
            steps.ask_library(toolchain.library, toolchain.compiler, f"disassemble {features}", folder, arch)
        except CompileError as error:
            if error.verdict.failure != "crash":
                raise
            last = [(4, "")]
        lines = (line.partition(" ") for line in (folder / "listing").read_text("ascii", "replace").splitlines())
        return [(int(size), text) for size, _, text in lines] + last
