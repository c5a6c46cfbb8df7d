"""Compile text for a real GPU and launch it."""

import contextlib
import ctypes
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from rocke.core.llvm_profile import resolve_flavor
from rocke.requirements import MissingRequirement
from rocke.toolchain import CodeObject, CompileError, comgr, find_compiler

from ..device import Device, Source
from ..launch import Launch, check_symbol
from ..names import mentioning, pick, symbol_of
from ..records import Record
from .arguments import offsets_of, signature_of
from .discovery import Gpu, survey
from .hip import Runtime
from .memory import Array, mirrored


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
        flavor = resolve_flavor(source.flavor)
        # Hardware runs what clang itself builds, and not the warm library's copy of it.
        toolchain = find_compiler(flavor).plain
        if toolchain.missing:
            rocm = comgr.installed()
            own = f", and its ROCm has LLVM {rocm.major}, which takes {comgr.flavor()}" if rocm and rocm.major else ""
            raise MissingRequirement(flavor, f"cannot launch {flavor} text on {self.gpu}{own}: {toolchain.missing}")
        if source.lang == "hip":
            source = source._replace(text=mentioning(source.text, source.name))
        verdict = toolchain.verdict(source.text, self.arch, source.lang)
        if verdict.status == "cannot_judge":
            raise MissingRequirement(flavor, f"cannot launch {flavor} text on {self.gpu}: {verdict.reason}")
        if not verdict.code:
            raise CompileError(verdict)
        text = toolchain.as_llvm(source.text, self.arch, source.lang)
        records = {record[".name"]: record for record in verdict.code.metadata}
        return GpuKernel(self, verdict.code, records[pick(records, symbol_of(text, source.name))], text)


class OverriddenGpuDevice(GpuDevice):
    """A GPU that passes for another. Its own kind keeps its runs from being counted as that hardware's."""

    kind = "overridden gpu"


class GpuKernel:
    def __init__(self, device: GpuDevice, code: CodeObject, record: dict[str, Any], text: str) -> None:
        self.device = device
        self.code = code  # the runtime may go on reading the image
        self.offsets = offsets_of(record)
        self.signature = signature_of(record, text)
        runtime = device.select()
        (module,) = runtime.call("hipModuleLoadData", code.image)
        self.module = module
        weakref.finalize(self, runtime.api.hipModuleUnload, module).atexit = False
        (self.function,) = runtime.call("hipModuleGetFunction", module, record[".name"].encode())

    def launch(self, launch: Launch) -> None:
        runtime = self.device.select()
        arrays = [value for value in launch.arguments if isinstance(value, np.ndarray)]
        arrays += [array for value in launch.arguments if isinstance(value, Record) for *_, array in value.pointers]
        with contextlib.ExitStack() as copies:
            address, packed = copies.enter_context(mirrored(runtime, arrays)), b""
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
            buffer, size = ctypes.create_string_buffer(packed), ctypes.c_size_t(len(packed))
            # HIP_LAUNCH_PARAM_BUFFER_POINTER, _BUFFER_SIZE and _END
            extra = (ctypes.c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 3)
            shape = (*launch.grid, *launch.block, launch.dynamic_lds)
            runtime.call("hipModuleLaunchKernel", self.function, *shape, None, None, ctypes.addressof(extra))
            runtime.call("hipDeviceSynchronize")

    @contextlib.contextmanager
    def _symbol(self, runtime: Runtime, name: str, array: Array) -> Iterator[None]:
        variable, size = runtime.call("hipModuleGetGlobal", self.module, name.encode())
        check_symbol(self.signature, name, array, size)
        runtime.copy(int(variable), array.ctypes.data, array.nbytes, "HostToDevice")
        yield
        if array.flags.writeable:
            runtime.copy(array.ctypes.data, int(variable), array.nbytes, "DeviceToHost")
