"""Sort hipcc's arguments by the steps that need them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rocke.data.targets import TARGETS

from ..settings import ToolchainError

_LANGUAGES = {
    **dict.fromkeys((".hip", ".cu", ".cpp", ".cc", ".cxx", ".C", ".c++"), "hip"),
    ".c": "c",
    ".s": "assembler",
}
_TAKES_THE_NEXT_WORD = re.compile(
    r"-[DUILlTuzxo]|-M[FTQJ]|-i(system|quote|dirafter|nclude|macros|sysroot)|-X[\w-]+|-mllvm|-target|--sysroot|-rpath"
)
_TARGETS = re.compile(r"--(?:offload-arch|amdgpu-target|cuda-gpu-arch)=(.*)")
_FOR_THE_LINKER = re.compile(
    r"-[Ll].*|-Wl,.*|-Xlinker|-[Tuz]|-rpath|-shared|-static.*|-rdynamic|-(no-)?pie|-fuse-ld=.*"
)
_FOR_THE_HOST = re.compile(
    r"-M.*|-v|-g.*|-O.*|-flto.*|-f(no-)?sanitize.*|-fopenmp.*|-f(profile|coverage).*|-{1,2}coverage"
)
# These ask for parts of ROCm, for which ours stand in.
_DROPPED = re.compile(
    r"-lamdhip64|--hip-link|--?(rtlib|unwindlib|driver-mode|rocm-path|hip-path|hip-version|hipcc-[\w-]+)(=.*)?"
    r"|--(rocm|hip)-device-lib.*|--(no-)?offload-(compress.*|new-driver)|-parallel-jobs=.*|--offload-jobs=.*"
    r"|-fno-gpu-rdc|-{1,2}save-temps.*|-Wno-format-nonliteral"
)
_FOR_THE_OPTIMISER = re.compile(r"-amdgpu-(early-inline-all|function-calls)=.*")  # AMD's CMake package adds these
_STOPS_EARLY = ("-E", "-M", "-MM", "-S", "-fsyntax-only", "-emit-llvm")
_HOST_ONLY = ("--cuda-host-only", "--offload-host-only")
_DEVICE_ONLY = ("--genco", "--cuda-device-only", "--offload-device-only")
_DEEPEST_RESPONSE_FILE = 16


class Source(NamedTuple):
    path: str
    language: str


@dataclass
class Command:
    archs: list[str] = field(default_factory=list)
    output: str | None = None
    common: list[str] = field(default_factory=list)  # for the host's code and the device's
    host: list[str] = field(default_factory=list)
    linked: list[str | Source] = field(default_factory=list)  # sources, objects and libraries, in their order
    links: bool = True
    stops_early: bool = False  # before there is an object, so clang can do all of it in one run
    is_device_only: bool = False
    is_host_only: bool = False
    is_relocatable: bool = False

    @property
    def sources(self) -> list[Source]:
        return [each for each in self.linked if isinstance(each, Source)]


def parse(given: Iterable[str]) -> Command:
    """Raises ToolchainError."""
    appended = (os.environ.get(f"HIPCC_{step}_FLAGS_APPEND", "") for step in ("COMPILE", "LINK"))
    words = _expanded([*given, *shlex.split(" ".join(appended))])
    command = Command()
    language = "none"
    for word in words:
        option = [word, _value(word, words)] if _TAKES_THE_NEXT_WORD.fullmatch(word) else [word]
        if word.startswith("-x"):
            language = option[-1].removeprefix("-x")
        elif word.startswith("-o") and not word.startswith("-obj"):
            command.output = option[1] if word == "-o" else word[2:]
        elif word.startswith("-") and word != "-":
            _add_option(command, option)
        elif word != "-" and not Path(word).exists():
            raise ToolchainError(f"there is no file {word}")
        else:
            is_built = re.search(r"\.(o|a|so[.\d]*)$", word)
            chosen = _LANGUAGES.get(Path(word).suffix) if language == "none" or is_built else language
            command.linked.append(Source(word, "hip" if chosen == "cu" else chosen) if chosen else word)
    command.archs = _checked(command.archs or [os.environ.get("HCC_AMDGPU_TARGET") or "native"])
    return command


def _add_option(command: Command, option: list[str]) -> None:
    word = option[0]
    if targets := _TARGETS.fullmatch(word):
        command.archs.append(targets[1])
    elif word == "-c":
        command.links = False
    elif word in _DEVICE_ONLY:
        command.is_device_only = True
    elif word in _HOST_ONLY:
        command.is_host_only = True
    elif word in _STOPS_EARLY:
        command.stops_early = True
        command.host.append(word)
    elif word == "-fgpu-rdc":
        command.is_relocatable = True
    elif _DROPPED.fullmatch("".join(option)) or _FOR_THE_OPTIMISER.fullmatch(option[-1]):
        pass
    elif _FOR_THE_LINKER.fullmatch(word):
        command.linked += option
    elif _FOR_THE_HOST.fullmatch(word):
        command.host += option
    else:
        command.common += option


def _value(option: str, words: Iterator[str]) -> str:
    if (value := next(words, None)) is None:
        raise ToolchainError(f"{option} needs a value")
    return value


def _expanded(words: Iterable[str], depth: int = 0) -> Iterator[str]:
    for word in words:
        if not word.startswith("@"):
            yield word
            continue
        try:
            if depth == _DEEPEST_RESPONSE_FILE:
                raise ValueError("it includes itself")
            listed = shlex.split(Path(word[1:]).read_text("utf-8-sig", "surrogateescape"))
        except (OSError, ValueError) as error:
            raise ToolchainError(f"cannot read the arguments in {word[1:]}: {error}") from None
        yield from _expanded(listed, depth + 1)


def _checked(lists: list[str]) -> list[str]:
    """The GPU of this machine is the one that `rocke run` emulates."""
    native = os.environ.get("ROCKE_ARCH") or "gfx942"
    archs = [native if arch == "native" else arch for listed in lists for arch in re.split("[,;]", listed) if arch]
    known = [arch for arch in archs if arch.partition(":")[0] in TARGETS]
    if not known:
        raise ToolchainError(f"the emulator knows none of {', '.join(archs)}; its targets are {', '.join(TARGETS)}")
    return list(dict.fromkeys(known))
