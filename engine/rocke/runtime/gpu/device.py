"""Compile text for a real GPU and launch it."""

import contextlib
import ctypes
import re
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from rocke.core.llvm_profile import resolve_flavor
from rocke.requirements import MissingRequirement
from rocke.toolchain import CodeObject, CompileError, comgr, find_compiler, machine_code

from ..bundles import image_with
from ..device import Device, Executable, Run, Source
from ..launch import Launch, check_symbol, variable_named
from ..names import mentioning, pick, symbol_of
from ..records import Record
from ..signature import Signature
from .arguments import offsets_of, signature_of
from .discovery import Gpu, survey
from .hip import Runtime
from .memory import Array, mirrored

_VARIABLE = re.compile(r'^@"?([^\s"]+)"? = (.*?)\b(?:global|constant) ', re.MULTILINE)


class GpuDevice(Device):
    kind = "gpu"

    def __init__(self, arch: str, gpu: Gpu) -> None:
        super().__init__(arch)
        self.gpu = gpu
        self.runtime = Runtime(self.arch)
        visible = survey().visible
        if self.runtime.count != len(visible):
            # The two would number the GPUs differently, so a launch could land on someone else's.
            raise MissingRequirement(
                self.arch,
                f"the driver's files show {len(visible)} GPUs but the HIP runtime shows {self.runtime.count}; "
                "set the visibility variables before the process starts",
            )
        self.ordinal = visible.index(gpu)

    def select(self) -> Runtime:
        self.runtime.call("hipSetDevice", self.ordinal)
        return self.runtime

    def free_memory(self) -> int:
        return int(self.select().call("hipMemGetInfo")[0])

    def prepare(self, source: Source) -> "GpuKernel":
        code, text = self._compile(source)
        return GpuKernel(GpuModule(self, code, text), symbol_of(text, source.name))

    def prepare_beside(self, loaded: Executable, source: Source) -> "GpuKernel":
        assert isinstance(loaded, GpuKernel)
        if source.lang != "hip" or mentioning(source.text, source.name) == source.text:
            return GpuKernel(loaded.module, source.name)
        symbol = symbol_of(self._compile(source)[1], source.name)
        if symbol not in loaded.module.records:
            raise ValueError(
                f"on a GPU, the kernels of a module are compiled together, and the source does not use {source.name}; "
                "instantiate it there"
            )
        return GpuKernel(loaded.module, symbol)

    def load_compiled_triton(self, compiled: Any, level: str | None = None) -> Run:
        """Triton's own code object is what users ship, and its text is often too new for ROCm's clang."""
        code = CodeObject(compiled.asm["hsaco"], compiled.asm["amdgcn"])
        kernel = GpuKernel(GpuModule(self, code, compiled.asm["llir"]), None)
        return Run(self, kernel, kernel.signature)

    def _compile(self, source: Source) -> tuple[CodeObject, str]:
        if source.image or source.lang == "code_object":
            image = image_with(source.code_object(), self.target, source.name)
            return CodeObject(image, ""), source.text if source.lang == "llvm" else ""
        flavor = resolve_flavor(source.flavor)
        # Hardware runs what clang itself builds, and not the warm library's copy of it.
        toolchain = find_compiler(flavor).plain
        if toolchain.missing:
            rocm = comgr.installed()
            own = f", and its ROCm has LLVM {rocm.major}, which takes {comgr.flavor()}" if rocm and rocm.major else ""
            raise MissingRequirement(flavor, f"cannot launch {flavor} text on {self.gpu}{own}: {toolchain.missing}")
        if source.lang == "assembly":
            return CodeObject(machine_code.assemble(toolchain, source.text, self.arch), ""), ""
        if source.lang == "hip":
            source = source._replace(text=mentioning(source.text, source.name))
        verdict = toolchain.verdict(source.text, self.arch, source.lang)
        if verdict.status == "cannot_judge":
            raise MissingRequirement(flavor, f"cannot launch {flavor} text on {self.gpu}: {verdict.reason}")
        if not verdict.code:
            raise CompileError(verdict)
        return verdict.code, toolchain.as_llvm(source.text, self.arch, source.lang)


class OverriddenGpuDevice(GpuDevice):
    """A GPU that passes for another. Its own kind keeps its runs from being counted as that hardware's."""

    kind = "overridden gpu"


class GpuModule:
    def __init__(self, device: GpuDevice, code: CodeObject, text: str) -> None:
        self.device = device
        self.code = code  # the runtime may go on reading the image
        self.text = text
        self.records = {record[".name"]: record for record in code.metadata}
        runtime = device.select()
        (self.handle,) = runtime.call("hipModuleLoadData", code.image)
        weakref.finalize(self, runtime.api.hipModuleUnload, self.handle).atexit = False

    def symbol_of_variable(self, signature: Signature, name: str) -> str:
        """A variable in a namespace has a mangled symbol, and a static one has none."""
        linkages = {symbol: words for symbol, words in _VARIABLE.findall(self.text) if "addrspace(3)" not in words}
        symbol = variable_named(signature, name, linkages)
        if {"internal", "private"} & set(linkages[symbol].split()):
            raise ValueError(
                f"cannot launch {signature.name}: the variable {name!r} is static, so a GPU cannot find it"
            )
        return symbol


class GpuKernel:
    def __init__(self, module: GpuModule, name: str | None) -> None:
        record = module.records[pick(module.records, name)]
        self.device = module.device
        self.module = module
        self.offsets = offsets_of(record)
        self.signature = signature_of(record, module.text)
        (self.function,) = self.device.select().call("hipModuleGetFunction", module.handle, record[".name"].encode())

    def launch(self, launch: Launch) -> None:
        runtime = self.device.select()
        arrays = [value for value in launch.arguments if isinstance(value, np.ndarray)]
        arrays += [array for value in launch.arguments if isinstance(value, Record) for *_, array in value.pointers]
        with contextlib.ExitStack() as copies:
            address = copies.enter_context(mirrored(runtime, arrays))
            packed = b""
            for name, array in launch.symbols.items():
                copies.enter_context(self._symbol(runtime, name, array))
            for offset, parameter, value in zip(self.offsets, self.signature.parameters, launch.arguments, strict=True):
                place = address
                if isinstance(value, Record):
                    value = value.resolved(lambda _, array: address(array))
                    if parameter.kind == "pointer":  # to a table, which can be copied only now
                        value = np.frombuffer(value, np.uint8)
                        place = copies.enter_context(mirrored(runtime, [value]))
                if not isinstance(value, bytes):
                    value = (0 if value is None else place(value)).to_bytes(parameter.size, "little")
                packed = packed.ljust(offset, b"\0") + value
            buffer = ctypes.create_string_buffer(packed)
            size = ctypes.c_size_t(len(packed))
            # HIP_LAUNCH_PARAM_BUFFER_POINTER, _BUFFER_SIZE and _END
            extra = (ctypes.c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 3)
            shape = (*launch.grid, *launch.block, launch.dynamic_lds)
            runtime.call("hipModuleLaunchKernel", self.function, *shape, None, None, ctypes.addressof(extra))
            runtime.call("hipDeviceSynchronize")

    @contextlib.contextmanager
    def _symbol(self, runtime: Runtime, name: str, array: Array) -> Iterator[None]:
        symbol = self.module.symbol_of_variable(self.signature, name)
        variable, size = runtime.call("hipModuleGetGlobal", self.module.handle, symbol.encode())
        check_symbol(self.signature, name, array, size)
        runtime.copy(int(variable), array.ctypes.data, array.nbytes, "HostToDevice")
        yield
        if array.flags.writeable:
            runtime.copy(array.ctypes.data, int(variable), array.nbytes, "DeviceToHost")
