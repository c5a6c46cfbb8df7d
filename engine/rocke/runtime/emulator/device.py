"""The emulator as a device."""

import math
import os
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocke.core import extension
from rocke.data.flavors import DEFAULT_FLAVOR, FLAVORS
from rocke.data.targets import compiler_knows
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError, find_compiler

from ..device import Device, Source
from ..errors import Unsupported
from ..launch import Launch, check_symbol, skew
from ..names import mentioning, plain_name, symbol_of
from ..records import Record
from .kernel import Kernel, translate_kernel
from .llvm import types
from .llvm.parser import parse
from .objects import FLAT_SHIFT, Object
from .report import Report

DEFAULT_STEP_LIMIT = 200_000_000


class Emulator(Device):
    kind = "emulator"

    def __init__(self, arch: str) -> None:
        super().__init__(arch)
        if reason := extension.missing_reason():
            raise MissingRequirement("emulator", reason)
        limit = os.environ.get("ROCKE_STEP_LIMIT") or str(DEFAULT_STEP_LIMIT)
        if not limit.strip().isdecimal():
            raise ValueError(f"ROCKE_STEP_LIMIT is a number of steps, but is set to {limit!r}")
        self.step_limit = int(limit)
        # These two exist to measure the checks' cost, and to test the code that hosts without AVX2 run.
        self._checks = True
        self._vectors = True

    def prepare(self, source: Source) -> "Emulated":
        text = self._compile(source) if source.lang == "hip" else source.text
        return Emulated(self, translate_kernel(parse(text), symbol_of(text, source.name), self.target), source)

    def _compile(self, source: Source) -> str:
        """With the named flavor's clang, or else the newest one: it knows the most builtins."""
        known = [flavor for flavor in reversed(FLAVORS) if compiler_knows(flavor, self.arch)]
        flavors = [source.flavor] if source.flavor else known
        toolchains = (toolchain for toolchain in map(find_compiler, flavors) if toolchain.clang)
        toolchain = next(toolchains, None) or find_compiler(
            DEFAULT_FLAVOR if DEFAULT_FLAVOR in flavors else flavors[-1]
        )
        try:
            return toolchain.hip_to_llvm(mentioning(source.text, source.name), self.arch)
        except CompileError as error:
            if error.verdict.status == "cannot_judge":
                raise MissingRequirement(toolchain.flavor, f"HIP runs through clang: {error}") from None
            raise


class Emulated:
    def __init__(self, device: Emulator, kernel: Kernel, source: Source) -> None:
        self.device = device
        self.kernel = kernel
        self.source = source
        self.signature = kernel.signature
        self.executor = extension.load().emulator
        rows, constants, statements = kernel.program
        listed = [statement[:4] for statement in statements]
        self.program = self.executor.Program(device.target.wave_size, rows, constants, listed, device._vectors)

    def launch(self, launch: Launch) -> None:
        __tracebackhide__ = True
        device, objects = self.device, list(self.kernel.objects)
        if not isinstance(device.step_limit, int) or device.step_limit < 1:
            raise ValueError(f"the step limit is a positive integer, but is {device.step_limit!r}")
        if math.prod(launch.grid) >= 1 << 32:
            raise Unsupported(f"the emulator does not model a grid of 2**32 or more workgroups, such as {launch.grid}")

        def add_member(name: str, array: NDArray[Any]) -> int:
            objects.append(Object("member", name, data=array))
            return (len(objects) - 1 << FLAT_SHIFT) + skew(array)

        given = (each.resolved(add_member) if isinstance(each, Record) else each for each in launch.arguments)
        launch = launch._replace(arguments=tuple(given))
        symbols = [self._set_symbol(name, array) for name, array in launch.symbols.items()]
        arrays = [_array_of(object, launch) for object in objects]
        report = Report(self.kernel._replace(objects=objects), self.source, device, launch, arrays)
        if self.source.lang == "hip":  # in optimised text, an access need not have the source's type
            report.check_dtypes()
        written = []
        for number, (object, array) in enumerate(zip(objects, arrays, strict=True)):
            if array is not None and object.store and not array.flags.writeable:
                raise report.read_only(number, object.store)
            if array is not None and array.flags.writeable and (object.store or self.kernel.stores_anywhere):
                written.append(array)
        described = [self._describe(*pair, launch, written) for pair in zip(objects, arrays, strict=True)]

        pointers = {each.parameter: number for number, each in enumerate(objects) if each.kind == "parameter"}
        words: list[int] = []
        for position, data in enumerate(launch.arguments):
            if number := pointers.get(position, 0):
                data = (0 if data is None else (number << FLAT_SHIFT) + described[number][2]).to_bytes(8, "little")
                report.check_alignment(number, described[number][2])
            assert isinstance(data, bytes)
            words += np.frombuffer(data + bytes(-len(data) % 4), np.uint32).tolist()

        limit = min(device.step_limit, 1 << 62)
        outcome = self.program.launch(words, described, launch.grid, launch.block, limit, device._checks)
        device.clipped.update(dict.fromkeys(map(report.clipped, outcome.clipped)))
        if outcome.fault:
            raise report.fault(outcome.fault)
        for given_bytes, held in symbols:
            if given_bytes.flags.writeable:
                given_bytes[:] = held

    def _set_symbol(self, name: str, array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Copy the array to the start of a variable. Returns the bytes of both."""
        variables = [each for each in self.kernel.module.globals.values() if each.space != types.LDS]
        sizes = {plain_name(each.name): each.type.size for each in variables}
        check_symbol(self.signature, name, array, sizes.get(name))
        given = array.reshape(-1).view(np.uint8)
        used = (each.data for each in self.kernel.objects if each.kind == "global" and each.name == name)
        if (data := next(used, None)) is None:
            return given, given
        is_variable, data.flags.writeable = data.flags.writeable, True  # the host may write a __constant__
        data[: given.size] = given
        data.flags.writeable = is_variable
        return given, data[: given.size]

    def _describe(
        self, object: Object, array: NDArray[Any] | None, launch: Launch, written: list[NDArray[Any]]
    ) -> tuple[Any, ...]:
        """The executor's `Object`."""
        spaces = self.executor.Space
        if object.kind == "private":
            return spaces.PRIVATE, 0, 0, object.size, True, False
        if object.kind in ("lds", "dynamic lds"):
            return spaces.LDS, 0, 0, object.size if object.kind == "lds" else launch.dynamic_lds, True, True
        if array is None:
            return spaces.GLOBAL, 0, 0, 0, False, False
        watched = any(np.may_share_memory(array, other) for other in written)
        return spaces.GLOBAL, array.ctypes.data, skew(array), array.nbytes, array.flags.writeable, watched


def _array_of(object: Object, launch: Launch) -> NDArray[Any] | None:
    """The bytes of a global object; read-only if the kernel may not write them."""
    threads = [groups * side for groups, side in zip(launch.grid, launch.block, strict=True)]
    axes = max((axis + 1 for axis, count in enumerate(threads) if count > 1), default=1)
    data: Any = object.data
    if object.kind == "dispatch packet":
        data = struct.pack(
            "<2xH3H2x3I4xI32x", axes, *launch.block, *threads, launch.signature.static_lds + launch.dynamic_lds
        )
    elif object.kind == "hidden arguments":  # of code object version 5
        data = struct.pack("<3I3H46xH54xI132x", *launch.grid, *launch.block, axes, launch.dynamic_lds)
    elif object.kind == "parameter":
        data = launch.arguments[object.parameter]
        if isinstance(data, np.ndarray) and launch.signature.parameters[object.parameter].attrs.get("readonly"):
            data = data.view()
            data.flags.writeable = False
    return np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
