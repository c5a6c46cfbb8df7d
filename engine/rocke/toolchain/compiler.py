"""Ask one compiler about LLVM or HIP text."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocke.data.targets import TARGETS

from . import cache, hip_flags, hip_headers, inputs, process, servers, steps
from .code_object import CodeObject
from .texts import encoded
from .tools import Tool
from .verdict import CompileError, Verdict

LANGUAGES = ("llvm", "hip")

_UNCACHED = "uncached"  # stands for a key
_READS_A_FILE = re.compile(r"\.inc(?:bin|lude)\b", re.IGNORECASE)  # in inline assembly, and no tool lists that file


@dataclass(frozen=True)
class Toolchain:
    """The compiler and linker of one flavor, or the reason why there are none."""

    flavor: str
    compiler: Tool | None = None
    linker: Tool | None = None
    library: Path | None = None  # the compiler's shared libLLVM, which answers faster than a new process can
    missing: str | None = None  # why this toolchain cannot judge

    @property
    def clang(self) -> Path | None:
        return self.compiler.path if self.compiler and self.compiler.kind == "clang" else None

    @property
    def major(self) -> int | None:
        return self.compiler.major if self.compiler else None

    @property
    def plain(self) -> "Toolchain":
        """The same compiler, run as one new process for each step."""
        compiler, linker = (tool and tool._replace(resident=False) for tool in (self.compiler, self.linker))
        return replace(self, compiler=compiler, linker=linker, library=None)

    @property
    def description(self) -> str:
        if not self.compiler or not self.linker:
            return str(self.missing)
        compiler = f"{self.compiler.located} ({self.compiler.origin})"
        if self.linker.origin != self.compiler.origin:
            return f"{compiler}, mixed with {self.linker.located} ({self.linker.origin})"
        return compiler if self.linker.major == self.compiler.major else f"{compiler}, linking with {self.linker}"

    def verdict(self, text: str, arch: str, lang: str = "llvm") -> Verdict:
        """`accepted` only when the text verifies, compiles, assembles, and links with no undefined symbol."""
        try:
            text = self.as_llvm(text, arch, lang)
        except CompileError as error:
            return error.verdict
        key = self.key_of_text("verdict", text, arch)
        return recall(key) or remember(key, self._judge(text, arch))

    def hip_to_llvm(self, source: str, arch: str) -> str:
        """clang's unoptimised IR, with line tables that call the source `kernel.hip`. Raises CompileError."""
        return self._front_end(source, arch, steps.TRACEABLE)

    def hip_to_optimisable_llvm(self, source: str, arch: str) -> str:
        """The IR that hipcc would go on to optimise, with such line tables. Raises CompileError."""
        return self._front_end(source, arch, (*steps.OPTIMISED, *steps.WITH_LINES))

    def datalayout(self, arch: str) -> str:
        """The layout that this compiler uses for the target. Raises CompileError."""
        key = self.key("datalayout", arch)
        if not (layout := cache.current().get(key)):
            with steps.scratch() as folder:
                if self.library and self.compiler and not self.clang:
                    layout = steps.ask_library(self.library, self.compiler, "datalayout", folder, arch)
                else:
                    layout = steps.datalayout(self._require_clang(), folder, arch)
            cache.current().put(key, layout)
        return str(layout)

    # The parts of a verdict, which `sweep` puts together in another way.

    def as_llvm(self, text: str, arch: str, lang: str) -> str:
        if lang not in LANGUAGES:
            raise ValueError(f"unknown language {lang!r}; the languages are {', '.join(LANGUAGES)}")
        if self.missing:
            raise CompileError(Verdict("cannot_judge", self.missing))
        if not arch.startswith("gfx"):  # clang would take "native" for this machine's GPU
            raise CompileError(Verdict("cannot_judge", f"{self.compiler} does not know the target {arch}"))
        return self._front_end(text, arch, steps.OPTIMISED) if lang == "hip" else text

    def compile(self, folder: Path, text: str, arch: str) -> None:
        (folder / "kernel.ll").write_bytes(encoded(text))
        try:
            self._compile_through_assembly(folder, text, arch)
        except CompileError as error:
            if not steps.is_misprint(error.verdict):
                raise
            steps.compile_with_clang(self._require_clang(), folder, arch, assemble=False)

    def _compile_through_assembly(self, folder: Path, text: str, arch: str) -> None:
        assert self.compiler
        # Only clang's driver understands features such as gfx90a:xnack+.
        is_plain = arch in TARGETS and steps.survives_assembly(text) and not steps.wave_flags(text, arch)
        if self.library and is_plain and servers.library_version(self.library):
            steps.ask_library(self.library, self.compiler, "compile", folder, arch)
        else:
            steps.compile_with_clang(self._require_clang(), folder, arch)

    def key(self, *question: object) -> str:
        tools = [tool.identity() for tool in (self.compiler, self.linker) if tool]
        return cache.key_of(tools, bool(self.library), question)

    def key_of_text(self, question: str, text: str, arch: str) -> str:
        return _UNCACHED if " asm" in text and _READS_A_FILE.search(text) else self.key(question, text, arch)

    def _judge(self, text: str, arch: str) -> Verdict:
        assert self.linker
        try:
            with steps.scratch() as folder:
                self.compile(folder, text, arch)
                image = steps.link(self.linker, folder, arch, "kernel.o")
                return Verdict("accepted", code=CodeObject(image, (folder / "kernel.s").read_text("utf-8", "replace")))
        except CompileError as error:
            return error.verdict

    def _front_end(self, source: str, arch: str, flags: Sequence[str]) -> str:
        clang = self._require_clang()
        headers = hip_headers.current()
        if not headers.suits(self.flavor):
            raise CompileError(Verdict("cannot_judge", f"{headers} do not compile with {clang}"))
        flags = (*flags, *hip_flags.carried_by(source))
        key = self.key("front end", source, arch, flags, headers.search, process.include_variables())
        known = cache.current().get(key)
        if known and inputs.still_hold(known["inputs"]):
            return str(known["text"])
        with steps.scratch() as folder:
            file = folder / "kernel.hip"
            file.write_bytes(encoded(source))
            text, read = steps.front_end(clang, folder, arch, flags)
            if cache.current().writable:
                search_path = functools.partial(steps.search_path, clang, folder, arch, flags)
                with contextlib.suppress(inputs.Untraceable):
                    traced = inputs.trace(file, read, search_path, keyed=steps.HEADERS)
                    cache.current().put(key, {"text": text, "inputs": traced})
        return text

    def _require_clang(self) -> Tool:
        if self.compiler and self.clang:
            return self.compiler
        raise CompileError(Verdict("cannot_judge", self.missing or f"{self.compiler} comes without clang"))


def recall(key: str) -> Verdict | None:
    if key == _UNCACHED or not (known := cache.current().get(key)):
        return None
    status, reason, code, failure = known
    return Verdict(status, reason, code and CodeObject(*code), failure)


def remember(key: str, verdict: Verdict) -> Verdict:
    if verdict.lasting and key != _UNCACHED:
        code = verdict.code and (verdict.code.image, verdict.code.assembly)
        cache.current().put(key, (verdict.status, verdict.reason, code, verdict.failure))
    return verdict
