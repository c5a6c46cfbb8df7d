"""A warm libLLVM, as a child process: llvm_server.py LIBRARY. Most of a clang run is spent starting up.

A request is a JSON line, [job, folder, arch], with the folder's bytes as Latin-1. The answer is whatever LLVM prints,
then NUL, a status and a newline.
LLVM ends its process on most errors, so the jobs run in a fork, which is replaced when it dies.
Only the standard library is imported, to start quickly.
"""

# ruff: noqa: PTH123 (pathlib is slow to import)

import ctypes
import json
import os
import resource
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from typing import Any

TRIPLE = b"amdgcn-amd-amdhsa"
_UNOPTIMISED, _AGGRESSIVE = 0, 3
_POSITION_INDEPENDENT, _DEFAULT_CODE_MODEL = 2, 0
_ASSEMBLY, _OBJECT = 0, 1
_RETURN_STATUS = 2
_LINKED_ADDRESS_SPACES = (0, 1, 4)  # an external LDS array is dynamic LDS, which no linker resolves
_WARM_UP = b"define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n store i32 1, ptr addrspace(1) %p\n ret void\n}"


class Rejected(Exception):
    pass


class Llvm:
    """The part of LLVM's C API that does what `clang -x ir -O3` does."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser", "Disassembler"):
            self.call(f"InitializeAMDGPU{part}")
        self.target = self.new("GetTargetFromName", b"amdgcn") or self.new("GetTargetFromName", b"amdgpu")
        self.options = self.new("CreatePassBuilderOptions")
        for feature in ("LoopInterleaving", "LoopVectorization", "SLPVectorization"):
            self.call(f"PassBuilderOptionsSet{feature}", self.options, 1)
        self.machines: dict[str, c_void_p | None] = {}
        self.assemblers: dict[str, c_void_p] = {}

    def call(self, name: str, *arguments: Any, returns: Any = ctypes.c_int) -> Any:
        function = getattr(self.library, f"LLVM{name}")
        function.restype = returns
        return function(*arguments)

    def new(self, name: str, *arguments: Any) -> c_void_p:
        return c_void_p(self.call(name, *arguments, returns=c_void_p))

    def learn(self, arch: str) -> None:
        """Build the target's tables, once, so that every fork inherits them."""
        # LLVM only warns of an unknown processor, and goes on with a generic one.
        warnings, into_warnings = os.pipe()  # conda's Python has no memfd_create
        stderr = os.dup(2)
        os.dup2(into_warnings, 2)
        os.close(into_warnings)
        machine = self._create_machine(arch, _AGGRESSIVE)
        os.dup2(stderr, 2)
        self.machines[arch] = None if os.read(warnings, 1) else machine
        os.close(warnings)
        os.close(stderr)
        if self.machines[arch]:
            self.assemblers[arch] = self._create_machine(arch, _UNOPTIMISED)  # sets up far fewer passes
            self.build(_WARM_UP, arch)

    def _create_machine(self, arch: str, level: int) -> c_void_p:
        settings = (level, _POSITION_INDEPENDENT, _DEFAULT_CODE_MODEL)
        return self.new("CreateTargetMachine", self.target, TRIPLE, arch.encode(), b"", *settings)

    def machine(self, arch: str) -> c_void_p:
        if machine := self.machines[arch]:
            return machine
        raise Rejected(f"LLVM: error: invalid target ID '{arch}'")

    def version(self) -> str:
        numbers = (c_uint(), c_uint(), c_uint())
        self.call("GetVersion", *map(byref, numbers))
        return ".".join(str(number.value) for number in numbers)

    def datalayout(self, arch: str) -> bytes:
        layout = self.new("CreateTargetDataLayout", self.machine(arch))
        return bytes(self.call("CopyStringRepOfTargetData", layout, returns=c_char_p))

    def build(self, text: bytes, arch: str) -> tuple[bytes, bytes]:
        """The assembly, and the object that the assembler makes of it."""
        machine = self.machine(arch)
        context = self.new("ContextCreate")
        try:
            module = self._parse(context, text, arch)
            self._verify(module)
            self.call("RunPasses", module, b"default<O3>", machine, self.options)
            assembly = self._emit(module, machine, _ASSEMBLY)
            # The C API reaches the assembler only through a module's own assembly.
            carrier = self._parse(context, b"", arch)
            self.call("SetModuleInlineAsm2", carrier, assembly, c_size_t(len(assembly)))
            return assembly, self._emit(carrier, self.assemblers[arch], _OBJECT)
        finally:
            self.call("ContextDispose", context)

    def disassemble(self, code: bytes, arch: str, features: bytes) -> Iterator[bytes]:
        """A line for each instruction, with its size and its text. A word that does not decode has no text."""
        self.machine(arch)
        context = self.new("CreateDisasmCPUFeatures", TRIPLE, arch.encode(), features, None, 0, None, None)
        held, text = ctypes.create_string_buffer(code), ctypes.create_string_buffer(1024)
        at = 0
        while at < len(code):
            rest = byref(held, at), ctypes.c_uint64(len(code) - at), ctypes.c_uint64(at)
            size = self.call("DisasmInstruction", context, *rest, text, c_size_t(len(text)), returns=c_size_t)
            yield b"%d %s\n" % ((size, b" ".join(text.value.split())) if size else (4, b""))
            at += size or 4
        self.call("DisasmDispose", context)

    def _parse(self, context: c_void_p, text: bytes, arch: str) -> c_void_p:
        buffer = self.new("CreateMemoryBufferWithMemoryRangeCopy", text, c_size_t(len(text)), b"kernel.ll")
        module = c_void_p()
        message = c_char_p()
        if self.call("ParseIRInContext", context, buffer, byref(module), byref(message)):
            raise Rejected(_decode(message))
        self.call("SetTarget", module, TRIPLE)
        self.call("SetDataLayout", module, self.datalayout(arch))
        key = b"amdhsa_code_object_version"
        if "generic" in arch and not self.new("GetModuleFlag", module, key, c_size_t(len(key))):
            six = self.new("ConstInt", self.new("Int32TypeInContext", context), ctypes.c_uint64(600), 0)
            self.call("AddModuleFlag", module, 0, key, c_size_t(len(key)), self.new("ValueAsMetadata", six))
        return module

    def _verify(self, module: c_void_p) -> None:
        message = c_char_p()
        if self.call("VerifyModule", module, _RETURN_STATUS, byref(message)):
            raise Rejected(f"error: invalid LLVM IR input: {_decode(message)}")
        for kind in ("Function", "Global"):
            value = self.new(f"GetFirst{kind}", module)
            while value:
                if self._is_undefined(value):
                    name = self.call("GetValueName2", value, byref(c_size_t()), returns=c_char_p)
                    raise Rejected(f"error: undefined symbol: {name.decode(errors='replace')}")
                value = self.new(f"GetNext{kind}", value)

    def _is_undefined(self, value: c_void_p) -> bool:
        return bool(
            self.call("IsDeclaration", value)
            and self.new("GetFirstUse", value)
            and not self.call("GetIntrinsicID", value)
            and self.call("GetPointerAddressSpace", self.new("TypeOf", value)) in _LINKED_ADDRESS_SPACES
        )

    def _emit(self, module: c_void_p, machine: c_void_p, kind: int) -> bytes:
        buffer = c_void_p()
        message = c_char_p()
        if self.call("TargetMachineEmitToMemoryBuffer", machine, module, kind, byref(message), byref(buffer)):
            raise Rejected(f"error: {_decode(message)}")
        size = self.call("GetBufferSize", buffer, returns=c_size_t)
        contents = ctypes.string_at(self.new("GetBufferStart", buffer), size)
        self.call("DisposeMemoryBuffer", buffer)
        return contents


def _decode(message: c_char_p) -> str:
    return (message.value or b"").decode(errors="replace")


def work(llvm: Llvm, job: str, folder: str, arch: str) -> int:
    folder = os.fsdecode(folder.encode("latin-1"))
    try:
        if job == "datalayout":
            os.write(2, llvm.datalayout(arch))
            return 0
        if job.startswith("disassemble "):  # and then the features
            # Unbuffered, so that the listing shows how far the decoder got if it crashes.
            with open(f"{folder}/code", "rb") as code, open(f"{folder}/listing", "wb", buffering=0) as listing:
                listing.writelines(llvm.disassemble(code.read(), arch, job.partition(" ")[2].encode()))
            return 0
        with open(f"{folder}/kernel.ll", "rb") as source:
            products = llvm.build(source.read(), arch)
        for name, contents in zip(("kernel.s", "kernel.o"), products, strict=True):
            with open(f"{folder}/{name}", "wb") as file:
                file.write(contents)
    except (Rejected, OSError) as error:
        os.write(2, str(error).encode(errors="replace"))
        return 1
    return 0


class Fork:
    def __init__(self, llvm: Llvm) -> None:
        requests, self.requests = os.pipe()
        self.answers, answers = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.close(self.requests)
            # LLVM holds back what assembly prints until it exits, which may be in another job. Errors go to 2.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            for request in os.fdopen(requests, "rb"):
                os.write(answers, bytes([work(llvm, *json.loads(request))]))
            os._exit(0)
        os.close(requests)
        os.close(answers)

    def ask(self, request: bytes) -> bytes:
        """The job's status, or nothing if the fork died."""
        try:
            os.write(self.requests, request)
        except BrokenPipeError:
            return b""
        return os.read(self.answers, 1)

    def end(self) -> int:
        os.close(self.requests)
        os.close(self.answers)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def serve(library: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    llvm = Llvm(library)
    os.write(1, f"{llvm.version()}\0{0}\n".encode())
    fork = None
    for request in sys.stdin.buffer:
        if request.startswith(b"\0"):
            break
        arch = json.loads(request)[2]
        if arch not in llvm.machines:
            llvm.learn(arch)
            if fork:
                fork.end()
            fork = None
        fork = fork or Fork(llvm)
        if answer := fork.ask(request):
            status = answer[0]
        else:
            status = fork.end()
            fork = None
        os.write(1, f"\0{status}\n".encode())
    if fork:
        fork.end()


if __name__ == "__main__":
    serve(sys.argv[1])
    os._exit(0)
