"""Ask one compiler about LLVM or HIP text."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocke.data.flavors import TRIPLE

from . import process, settings
from .code_object import CodeObject, undefined_symbols
from .tools import Tool
from .verdict import CompileError, Verdict, check

LANGUAGES = ("llvm", "hip")
OPTIMISED = "-O3"  # hipcc's default

_COMMON_FLAGS = ("--no-default-config", "-nogpulib", "-fno-crash-diagnostics", "-w")
_HIP_FLAGS = ("-x", "hip", "--cuda-device-only", "-nogpuinc", "--no-gpu-bundle-output", "-emit-llvm", "-S")
_DECLARATION = re.compile(r"\b(declare|external|extern_weak)\b")


@dataclass(frozen=True)
class Toolchain:
    """The compiler and linker of one flavor, or the reason why there are none."""

    flavor: str
    compiler: Tool | None = None
    linker: Tool | None = None
    missing: str | None = None  # why this toolchain cannot judge

    @property
    def clang(self) -> Path | None:
        return self.compiler.path if self.compiler else None

    @property
    def major(self) -> int | None:
        return self.compiler.major if self.compiler else None

    @property
    def description(self) -> str:
        if not self.compiler or not self.linker:
            return str(self.missing)
        compiler = f"{self.compiler.located} ({self.compiler.origin})"
        if self.linker.origin != self.compiler.origin:
            return f"{compiler}, mixed with {self.linker.located} ({self.linker.origin})"
        return compiler if self.linker.major == self.compiler.major else f"{compiler}, linking with {self.linker}"

    def verdict(self, text: str, arch: str, lang: str = "llvm") -> Verdict:
        """`accepted` only when the text verifies, compiles, and links with no undefined symbol."""
        if lang not in LANGUAGES:
            raise ValueError(f"unknown language {lang!r}; the languages are {', '.join(LANGUAGES)}")
        if self.missing:
            return Verdict("cannot_judge", self.missing)
        try:
            with _scratch() as folder:
                if lang == "hip":
                    text = self._front_end(folder, text, arch, OPTIMISED)
                self._compile(folder, text, arch)
                return Verdict("accepted", code=self._link(folder, arch))
        except CompileError as error:
            return error.verdict

    def hip_to_llvm(self, source: str, arch: str) -> str:
        """clang's unoptimised IR, with line tables that call the source `kernel.hip`. Raises CompileError."""
        with _scratch() as folder:
            return self._front_end(folder, source, arch, "-O0", "-gline-tables-only", "-fdebug-compilation-dir=.")

    def _front_end(self, folder: Path, source: str, arch: str, *flags: str) -> str:
        (folder / "kernel.hip").write_bytes(source.encode())
        # The compilation unit's id is otherwise a hash of the folder's name.
        unoptimised = ("-Xclang", "-disable-llvm-passes", "-fuse-cuid=none")
        return self._clang(
            folder, arch, *_HIP_FLAGS, f"--offload-arch={arch}", *unoptimised, *flags, "kernel.hip", output="hip.ll"
        ).decode()

    def _compile(self, folder: Path, text: str, arch: str) -> None:
        (folder / "kernel.ll").write_bytes(text.encode())
        # clang 20 verifies only on request.
        flags = ("-x", "ir", f"--target={TRIPLE}", f"-mcpu={arch}", "-fverify-intermediate-code", "-c", "kernel.ll")
        self._clang(folder, arch, *flags, OPTIMISED, output="kernel.o")
        if not _DECLARATION.search(text):
            return
        # Optimisation deletes a call that it can prove idle, and the undefined symbol with it.
        try:
            unoptimised = self._clang(folder, arch, *flags, "-O0", output="unoptimised.o")
        except CompileError:
            return  # some valid text compiles only once its constants are folded
        if undefined := undefined_symbols(unoptimised):
            raise CompileError(Verdict("rejected", f"undefined symbol: {', '.join(undefined)}"))

    def _link(self, folder: Path, arch: str) -> CodeObject:
        assert self.linker
        arguments = ("-shared", "--no-undefined", "--threads=1", "kernel.o")
        return CodeObject(_produce(self.linker, folder, arch, *arguments, output="kernel.hsaco"))

    def _clang(self, folder: Path, arch: str, *arguments: str, output: str) -> bytes:
        if not self.compiler:
            raise CompileError(Verdict("cannot_judge", str(self.missing)))
        # Generic targets need code object version 6, and clang 20 defaults to 5.
        version = ("-mcode-object-version=6",) if "generic" in arch else ()
        return _produce(self.compiler, folder, arch, *_COMMON_FLAGS, *version, *arguments, output=output)


def _produce(tool: Tool, folder: Path, arch: str, *arguments: str, output: str) -> bytes:
    check(
        process.run([tool.path, *arguments, "-o", output], folder=folder, timeout=settings.timeout()), str(tool), arch
    )
    result = folder / output
    if not result.is_file() or not result.stat().st_size:
        raise CompileError(Verdict("rejected", f"{tool} reported success but wrote nothing"))
    return result.read_bytes()


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="rocke-") as name:
        yield Path(name)
