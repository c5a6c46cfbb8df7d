"""The runs of clang behind one hipcc command.

For each target, a HIP file is compiled to the IR that the emulator checks best, and to a code object. Both go into an
offload bundle, which the host's object then carries as it would under hipcc.
"""

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS, compiler_knows

from .. import hip_headers, install, offload_bundle, steps
from ..compiler import Toolchain
from ..locate import find_compiler
from ..offload_bundle import CODE_OBJECT, KEPT_IR, KeptIr
from ..settings import ToolchainError
from .arguments import Command, Source

RUNTIME_NAMES = ("libamdhip64.so.7", "libamdhip64.so.6")

_COMMON = ("--no-default-config", "-Qunused-arguments")
_DEVICE_ONLY = ("--cuda-device-only", "--no-gpu-bundle-output")
# In DWARF 5, the addr2line of binutils 2.40 puts the lines of a header's function in the file that includes it.
_HOST_LINES = ("-gline-tables-only", "-fdebug-default-version=4")
_UNTOUCHED_IR = ("-emit-llvm", "-Xclang", "-disable-llvm-passes")
_TRACEABLE = [flag for flag in steps.TRACEABLE if not flag.startswith("-fdebug-compilation-dir")]
_DEFINES_SOMETHING = re.compile(r"^define |^@(?!__hip_cuid|llvm\.)\S+ = (?!extern)", re.MULTILINE)
_LIBRARY_CALL = re.compile(r"undefined (?:\w+ )?symbol: (__o(?:cml|ckl)\w+|__hip_get_bit_\w+)")


class Failure(Exception):
    """clang has said why."""

    def __init__(self, status: int) -> None:
        self.status = status


def runtime_folder() -> Path | None:
    """Where our libamdhip64 is, beside the C++ extension."""
    extension = importlib.util.find_spec("rocke_engine")
    folder = Path(extension.origin).with_name("rocke_hip") if extension and extension.origin else None
    return folder if folder and folder.is_dir() else None


def runtime_library() -> Path:
    if folder := runtime_folder():
        return folder / RUNTIME_NAMES[0]
    raise ToolchainError("a program links with a library of rocke's C++ extension, which was not built")


def _toolchain_for(headers: hip_headers.Headers, archs: Sequence[str]) -> Toolchain:
    """The flavor that the user has named, if that fits. Otherwise the newest that is installed: it knows the most."""
    names = [arch.partition(":")[0] for arch in archs]
    suitable = (flavor for flavor in reversed(FLAVORS) if headers.suits(flavor))
    fitting = [flavor for flavor in suitable if all(compiler_knows(flavor, name) for name in names)]
    if not fitting:
        raise ToolchainError(f"no clang that knows {', '.join(names)} compiles {headers}")
    if (named := os.environ.get("ROCKE_LLVM_FLAVOR", "").strip().lower()) in fitting:
        fitting = [named]
    for toolchain in map(find_compiler, fitting):
        if toolchain.clang and toolchain.linker:
            return toolchain
    flavor = next((each for each in fitting if each in install.PINS), fitting[-1])
    raise ToolchainError(f"there is no clang for {headers}; {install.advice(flavor)}")


class Build:
    def __init__(self, command: Command, scratch: Path) -> None:
        self.command = command
        self.scratch = scratch
        self.headers = hip_headers.for_programs()
        self.toolchain = _toolchain_for(self.headers, command.archs)
        self.search = [*self.headers.search[2:], "-D__HIP_PLATFORM_AMD__=1"]

    def run(self) -> None:
        """Raises Failure or ToolchainError."""
        command = self.command
        sources = self.command.sources
        output = ["-o", command.output] if command.output else []
        if not any(isinstance(each, Source) or not each.startswith("-") for each in command.linked):
            self._clang(*command.common, *command.host, *map(str, command.linked))  # such as --version
        elif command.links and not (command.stops_early or command.is_device_only):
            self._link(output)
        elif command.output and len(sources) > 1:
            raise ToolchainError("-o names one file, but there are several sources and nothing is linked")
        else:
            for source in sources:
                self._compile_only(source, output)

    def _compile_only(self, source: Source, output: list[str]) -> None:
        command = self.command
        if command.stops_early:
            side = _DEVICE_ONLY if command.is_device_only else ["--cuda-host-only"]
            flags = [*self._flags(source, command.archs[0]), *side, "-O3", *command.host]
            self._clang(*flags, *([] if command.links else ["-c"]), source.path, *output)
        elif command.is_device_only:
            bundle = self._bundle(source) or offload_bundle.bundled({})
            _write(Path(command.output or f"{Path(source.path).name}-hip-amdgcn-amd-amdhsa.hipfb"), bundle)
        else:
            self._compile(source, command.output or f"{Path(source.path).stem}.o")

    def _link(self, output: list[str]) -> None:
        runtime = runtime_library()
        inputs = []
        for number, each in enumerate(self.command.linked):
            if isinstance(each, Source):
                inputs.append(str(self.scratch / f"{number}-{Path(each.path).stem}.o"))
                self._compile(each, inputs[-1])
            else:
                inputs.append(each)
        library = ["-Wl,--push-state,--as-needed", str(runtime), "-Wl,--pop-state"]
        run_path = ["-Xlinker", "-rpath", "-Xlinker", str(runtime.parent)]  # -Wl would split a path at its commas
        flags = [*self.command.common, *self.command.host, "-pthread", *run_path]
        self._clang("--driver-mode=g++", *flags, *inputs, *library, *output)

    def _compile(self, source: Source, output: str) -> None:
        flags = [*self._flags(source, self.command.archs[0]), "-O3", *_HOST_LINES, *self.command.host]
        if source.language == "hip":
            flags.append("--cuda-host-only")
            if not self.command.is_host_only and (bundle := self._bundle(source)):
                _write(self.scratch / "bundle", bundle)
                flags += ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(self.scratch / "bundle")]
                if self.command.is_relocatable:
                    digest = hashlib.md5(self._identity(source).encode()).digest()
                    suffix = int.from_bytes(digest[:8], "little")
                    header = hip_headers.OWN_FOLDER / "hip/detail/relocatable.h"
                    flags += [f'-D__ROCKE_HANDLE="__hip_gpubin_handle_{suffix:x}"', "-include", str(header)]
        self._clang(*flags, "-c", source.path, "-o", output)

    def _identity(self, source: Source) -> str:
        """From this clang makes up names for what is static, on which the host and the device must agree."""
        facts = str(Path(source.path).absolute()), self.command.output, self.command.common
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    def _flags(self, source: Source, arch: str) -> list[str]:
        command = self.command
        if source.language != "hip":
            common = [flag for flag in command.common if source.language != "c" or not re.match(r"-std=\w+\+", flag)]
            return ["-x", source.language, *common, *self.search]
        prelude = self.headers.prelude or ("-include", "hip/detail/program.h")
        return [
            *("-x", "hip", f"--offload-arch={arch}", "-nogpulib", "--no-offload-new-driver", *self.headers.search[:2]),
            *(f"-cuid={self._identity(source)}", "-D__ROCKE_PROGRAM__", *prelude),
            f"-D__ROCKE_HOST_WAVE_SIZE={TARGETS[command.archs[0].partition(':')[0]].wave_size}",
            *(["-fgpu-rdc"] if command.is_relocatable else []),
            *command.common,
            *self.search,
        ]

    def _bundle(self, source: Source) -> bytes | None:
        """None if the file has no device code."""
        contents = {}
        for arch in self.command.archs:
            device = [*self._flags(source, arch), *_DEVICE_ONLY, source.path]
            kept = KeptIr(self._ir(*device, *_TRACEABLE, *self._device_library(arch, "-O0")), self.toolchain.flavor)
            if not _DEFINES_SOMETHING.search(kept.text):
                continue
            if os.environ.get("ROCKE_LEVEL") == "ir" and not self.command.is_relocatable:
                kept = kept._replace(no_machine_code="it was built with ROCKE_LEVEL=ir")
            else:
                optimised = [*device, "-O3", "-gline-tables-only", "-w", *self._device_library(arch, "-O3")]
                if self.command.is_relocatable:
                    kept = kept._replace(optimisable=self._ir(*optimised))
                elif isinstance(code := self._code_object(optimised), bytes):
                    contents[f"{CODE_OBJECT}--{arch}"] = code
                else:
                    kept = kept._replace(no_machine_code=code)
            contents[f"{KEPT_IR}--{arch}"] = kept.packed()
        return offload_bundle.bundled({"host-x86_64-unknown-linux-gnu-": b"", **contents}) if contents else None

    def _ir(self, *flags: str) -> str:
        file = self.scratch / "device.ll"
        self._clang(*flags, "-S", *_UNTOUCHED_IR, "-o", str(file))
        return file.read_text("utf-8", "replace")

    def _code_object(self, flags: Sequence[str]) -> bytes | str:
        """Or the reason why there is none, where hipcc would have had ROCm's device library."""
        assert self.toolchain.linker
        file = self.scratch / "device.hsaco"
        command = self._command(*flags, f"-B{self.toolchain.linker.path.parent}", "-c", "-o", str(file))
        ran = subprocess.run(command, stderr=subprocess.PIPE, errors="replace")
        if ran.returncode == 0:
            return file.read_bytes()
        if called := _LIBRARY_CALL.search(ran.stderr):
            return f"its file calls {called[1]} of ROCm's device library"
        sys.stderr.write(ran.stderr)
        raise Failure(ran.returncode)

    def _device_library(self, arch: str, optimisation: str) -> list[str]:
        """The flags that link our stand-in for ROCm's. Our own headers hold all that they need."""
        if not self.headers.version:
            return []
        file = self.scratch / f"library {arch}{optimisation}.bc"
        if not file.is_file():
            source = hip_headers.OWN_FOLDER / "hip/detail/stand_in_library.h"
            flags = ["-x", "hip", f"--offload-arch={arch}", "-nogpulib", *_DEVICE_ONLY, *hip_headers.OWN.search, "-w"]
            # Passes must inline our functions, or ROCm's of the same names would take their place and call back.
            flags += [optimisation, "-fgpu-rdc", "-fuse-cuid=none", "-c", "-emit-llvm"]
            self._clang(*flags, str(source), "-o", str(file))
        return ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(file)]

    def _command(self, *arguments: str) -> list[str]:
        return [str(self.toolchain.clang), *_COMMON, *arguments]

    def _clang(self, *arguments: str) -> None:
        if status := subprocess.run(self._command(*arguments)).returncode:
            raise Failure(status)


def _write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise ToolchainError(f"cannot write {path}: {error.strerror}") from None
