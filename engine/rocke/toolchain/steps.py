"""The steps from text to code object. Each reads and writes files in a scratch folder, or raises CompileError.

kernel.hip -> kernel.ll -> kernel.s -> kernel.o -> kernel.hsaco

Going through assembly matters: the code generator truncates an immediate that the assembler refuses.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocke.data.flavors import TRIPLE

from . import hip_headers, inputs, janitor, servers, settings
from .code_object import undefined_symbols
from .process import Outcome
from .texts import encoded, without_comments
from .tools import Tool
from .verdict import CompileError, Verdict, check

OPTIMISED = ("-O3",)  # hipcc's default
WITH_LINES = ("-gline-tables-only", "-fno-discard-value-names", "-fdebug-compilation-dir=.")
TRACEABLE = (
    *("-O0", *WITH_LINES),
    "-ftrivial-auto-var-init=zero",  # the emulator takes these stores for marks of where each local is declared
)

HEADERS = hip_headers.OWN.folder
OWN_HEADERS = hip_headers.OWN.search

_COMMON = ("--no-default-config", "-nogpulib", "-fno-crash-diagnostics", "-w")
_HIP = ("-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-fuse-cuid=none")
_UNTOUCHED_IR = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
_OWN_KEYWORDS = re.compile(rb"__attribute__ *\(\( *(global|device)\b")
_DECLARATION = re.compile(r"\b(declare|external|extern_weak)\b")
_WIDE_WAVES = re.compile(r"\+wavefrontsize64|\.wavefront_size: *64")
_ODD_NAME = re.compile(r'\bdefine\b[^@\n]*@(?!("?)[A-Za-z_][A-Za-z0-9_.$]*\1\()')
# On gfx12 LLVM 23 prints a whole register where the packed fp8 decodes take half of one. A negated literal is read
# back as a second literal, which no instruction may have.
_MISPRINT = re.compile(r"\bv_cvt_pk_f32_[bf][fp]8_e32 |\bneg\(0x")


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    try:
        with janitor.temporary_folder() as folder:
            yield folder
    except OSError as error:
        reason = f"the compiler's temporary files cannot be written ({error}); make room, or set TMPDIR"
        raise CompileError(Verdict("rejected", reason, failure="machine")) from None


def front_end(clang: Tool, folder: Path, arch: str, flags: Sequence[str]) -> tuple[str, list[bytes]]:
    """The IR of kernel.hip before any pass, and the files that clang read for it."""
    rule = folder / "headers"
    rule.touch()  # a wrapper script may not pass the request on
    listing = _to_front_end("-dependency-file", rule.name, "-MT", "kernel.ll", "-sys-header-deps")
    # As under hipRTC, the language needs no #include. Text that spells the keywords itself is spared the cost.
    is_bare = _OWN_KEYWORDS.search(without_comments((folder / "kernel.hip").read_bytes()))
    headers = hip_headers.current()
    implied = [] if is_bare else [*headers.prelude, "-include", "hip/hip_runtime.h"]
    arguments = (*_hip(arch, flags), *listing, "kernel.hip")
    try:
        text = _clang(clang, folder, arch, *implied, *arguments, output="kernel.ll")
    except CompileError as error:
        if is_bare or headers.version or error.verdict.failure != "error":
            raise
        implied += ["-include", "hip/detail/standard_library.h"]
        text = _clang(clang, folder, arch, *implied, *arguments, output="kernel.ll")
    return text.decode(errors="replace"), inputs.listed_in(rule.read_bytes())


def search_path(clang: Tool, folder: Path, arch: str, flags: Sequence[str]) -> list[bytes]:
    """Where `front_end` looks for headers. Raises Untraceable."""
    (folder / "empty.hip").touch()
    arguments = (*_COMMON, *_code_object_version(arch), *_hip(arch, flags), *_to_front_end("-v"), "empty.hip")
    return inputs.search_path_in(servers.run(clang, arguments, folder, settings.timeout()).printed)


def _hip(arch: str, flags: Sequence[str]) -> tuple[str, ...]:
    return *_HIP, *hip_headers.current().search, f"--offload-arch={arch}", *_UNTOUCHED_IR, *flags


def _to_front_end(*words: str) -> list[str]:
    return [each for word in words for each in ("-Xclang", word)]


def survives_assembly(text: str) -> bool:
    """LLVM prints a kernel's name without quotes, so it cannot read back one that is not an identifier."""
    return not _ODD_NAME.search(text)


def is_misprint(verdict: Verdict) -> bool:
    """Whether the assembler stopped at an instruction that LLVM encodes rightly, but prints wrongly."""
    return bool(_MISPRINT.search(verdict.reason))


def compile_with_clang(clang: Tool, folder: Path, arch: str, assemble: bool = True) -> None:
    # clang 20 verifies its input only on request.
    text = (folder / "kernel.ll").read_text("utf-8", "replace")
    target = (*_target(arch), *wave_flags(text, arch))
    source = (*target, "-x", "ir", "-fverify-intermediate-code", "kernel.ll")
    _clang(clang, folder, arch, *source, *OPTIMISED, "-S", "-fno-verbose-asm", "-fno-addrsig", output="kernel.s")
    chosen = (*target, "kernel.s") if assemble and survives_assembly(text) else (*source, *OPTIMISED)
    _clang(clang, folder, arch, *chosen, "-c", output="kernel.o")
    if not _DECLARATION.search(text):
        return
    # Optimisation deletes a call that it can prove idle, and the undefined symbol with it.
    try:
        unoptimised = _clang(clang, folder, arch, *source, "-O0", "-c", output="unoptimised.o")
    except CompileError as error:
        if error.verdict.lasting:
            return  # some valid text compiles only once its constants are folded
        raise
    if undefined := undefined_symbols(unoptimised):
        check(Outcome(1, f"error: undefined symbol: {undefined[0]}"), str(clang), arch)


def wave_flags(text: str, arch: str) -> tuple[str, ...]:
    """The assembler must be told that LLVM text or assembly for RDNA has waves of 64 lanes."""
    return ("-mwavefrontsize64",) if arch.startswith("gfx1") and _WIDE_WAVES.search(text) else ()


def assemble(clang: Tool, folder: Path, text: str, arch: str) -> None:
    """Someone's own assembly, with a line table that calls it kernel.s."""
    (folder / "kernel.s").write_bytes(encoded(text))
    flags = (*_target(arch), *wave_flags(text, arch), "-g", "-fdebug-compilation-dir=.")
    _clang(clang, folder, arch, *flags, "-c", "kernel.s", output="kernel.o")


def ask_library(library: Path, tool: Tool, job: str, folder: Path, arch: str) -> str:
    outcome = servers.ask_library(library, job, folder, arch, settings.timeout())
    check(outcome, str(tool), arch)
    return outcome.output


def datalayout(clang: Tool, folder: Path, arch: str) -> str:
    (folder / "empty.c").touch()
    text = _clang(clang, folder, arch, *_target(arch), *_UNTOUCHED_IR, "empty.c", output="empty.ll").decode()
    return text.partition('target datalayout = "')[2].partition('"')[0]


def link(linker: Tool, folder: Path, arch: str, *objects: str) -> bytes:
    # Without --no-undefined a misspelt intrinsic links, as a call to nowhere.
    return _produce(linker, folder, arch, "-shared", "--no-undefined", "--threads=1", *objects, output="kernel.hsaco")


def link_ir(clang: Tool, folder: Path, arch: str, texts: Sequence[str]) -> str:
    """One module from several, with no pass run."""
    flags = (*_target(arch), "-x", "ir", "-fno-discard-value-names", *_UNTOUCHED_IR[1:], "part.ll")
    others = []
    for number, text in enumerate(texts[1:]):
        (folder / "part.ll").write_text(text, "utf-8")
        _clang(clang, folder, arch, *flags, "-c", output=f"{number}.bc")
        others += _to_front_end("-mlink-bitcode-file", f"{number}.bc")
    (folder / "part.ll").write_text(texts[0], "utf-8")
    return _clang(clang, folder, arch, *flags, *others, "-S", output="linked.ll").decode(errors="replace")


def _target(arch: str) -> tuple[str, str]:
    return f"--target={TRIPLE}", f"-mcpu={arch}"


def _clang(clang: Tool, folder: Path, arch: str, *arguments: str, output: str) -> bytes:
    return _produce(clang, folder, arch, *_COMMON, *_code_object_version(arch), *arguments, output=output)


def _code_object_version(arch: str) -> tuple[str, ...]:
    """Generic targets need version 6, and clang 20 defaults to 5."""
    return ("-mcode-object-version=6",) if "generic" in arch else ()


def _produce(tool: Tool, folder: Path, arch: str, *arguments: str, output: str) -> bytes:
    result = folder / output
    result.unlink(missing_ok=True)  # the cells of a sweep share a folder
    check(servers.run(tool, [*arguments, "-o", output], folder, settings.timeout()), str(tool), arch)
    if not result.is_file() or not result.stat().st_size:
        raise CompileError(Verdict("rejected", f"{tool} reported success but wrote nothing", failure="machine"))
    return result.read_bytes()
