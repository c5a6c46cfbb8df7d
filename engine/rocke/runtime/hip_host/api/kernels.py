"""Launches, modules and occupancy."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rocke.data.targets import MAX_THREADS_PER_BLOCK, workgroups_per_unit

from ... import listeners
from ...errors import KernelFault, Unsupported
from ...launch import LARGEST_GRID, Launch
from ..binaries import Binary, Function
from ..declarations import LAYOUTS, NUMBERS, HipError, require
from ..graphs import Work
from ..launching import ProgramLaunching
from ..ordering import Timeline
from ..program import LAUNCHES
from .streams import hipEventRecord

if TYPE_CHECKING:
    from ..runtime import Runtime

_BUFFER_POINTER, _BUFFER_SIZE = 1, 2
# The member of hipFuncAttributes for each hipFunction_attribute.
_NUMBERED_ATTRIBUTES = (
    *("maxThreadsPerBlock", "sharedSizeBytes", "constSizeBytes", "localSizeBytes", "numRegs", "ptxVersion"),
    *("binaryVersion", "cacheModeCA", "maxDynamicSharedSizeBytes", "preferredShmemCarveout"),
)


def __hipRegisterFunction(hip: Runtime, wrapper: int, handle: int, name: int) -> None:
    hip.binaries.register(wrapper, handle, name)


__hipRegisterVar = __hipRegisterFunction


def __hipRegisterManagedVar(hip: Runtime, wrapper: int, pointer: int, first_value: int, name: int, size: int) -> None:
    hip.binaries.register_managed(wrapper, pointer, first_value, name, size, hip.call)


def __hipUnregisterFatBinary(hip: Runtime, wrapper: int) -> None:
    hip.binaries.unregister(wrapper)


def launching(hip: Runtime, function: Function, shape: Sequence[int], lds: int, arguments: int, extra: int = 0) -> Work:
    """`shape` is the grid and then the block."""
    grid = (shape[0], shape[1], shape[2])
    block = (shape[3], shape[4], shape[5])
    loaded = function.loaded
    call = hip.call
    device = hip.device
    if function.last_shape != (call.name, grid, block, lds) and (refusal := _refusal(hip, function, grid, block, lds)):
        error, reason = refusal
        hip.findings.note(call, f"returned hipError{error} for {loaded.signature.name!r}, since {reason}")
        raise HipError(error)
    function.last_shape = call.name, grid, block, lds
    values = _packed_arguments(hip, function, extra) if extra else _listed_arguments(hip, function, arguments)
    launch = Launch(loaded.signature, values, grid, block, lds, {})

    def run(timeline: Timeline) -> None:
        device.launches += 1
        for listener in listeners.current():
            listener.launched(device)
        try:
            with device.noting_faults():
                ProgramLaunching(hip, loaded, launch, call, timeline).run()
        except KernelFault as fault:
            if not device.keep_going or fault.kind in ("trap", "step_limit"):
                raise

    return run


def _refusal(
    hip: Runtime, function: Function, grid: Sequence[int], block: Sequence[int], lds: int
) -> tuple[str, str] | None:
    """An error and its reason. Programs often ignore these errors, and then see only wrong results."""
    signature = function.loaded.signature
    threads = math.prod(block)
    invalid = "InvalidValue" if "Module" in hip.call.name else "InvalidConfiguration"
    if not 0 < threads <= MAX_THREADS_PER_BLOCK:
        return invalid, f"its block has {threads:,} threads"
    for groups, side, most in zip(grid, block, LARGEST_GRID, strict=True):
        if not groups or groups * side >= (1 << 32) or (groups > most and "Module" in hip.call.name):
            return invalid, f"its grid is {grid}"
    if signature.static_lds + lds > hip.device.target.lds_bytes:
        return "InvalidValue", f"it needs {signature.static_lds + lds:,} bytes of LDS"
    if threads > signature.max_threads:
        return "LaunchFailure", f"its block has {threads} threads, and its launch bounds allow {signature.max_threads}"
    if signature.exact_block not in (None, block):
        return "InvalidValue", f"its block is {block}, and it requires {signature.exact_block}"
    if "Cooperative" in hip.call.name:
        resident = hip.device.target.units * _blocks_per_unit(hip, function, threads, lds)
        if math.prod(grid) > resident:
            return "CooperativeLaunchTooLarge", f"only {resident:,} of its workgroups fit at once"
    return None


def _listed_arguments(hip: Runtime, function: Function, addresses: int) -> tuple[bytes, ...]:
    data = hip.program.gather(addresses, function.sizes, hip.call.words[0] if hip.call.name in LAUNCHES else 0)
    return tuple(data[part] for part in function.parts)


def _packed_arguments(hip: Runtime, function: Function, extra: int) -> tuple[bytes, ...]:
    first, buffer, second, size = hip.program.read_words(extra, 4)
    require((first, second) == (_BUFFER_POINTER, _BUFFER_SIZE))
    data = hip.program.read(buffer, hip.program.read_words(size, 1)[0])
    places = zip(function.offsets(), function.sizes, strict=True)
    return tuple(data[offset : offset + length].ljust(length, b"\0") for offset, length in places)


def hipLaunchKernel(hip: Runtime, handle: int, *words: int) -> None:
    *shape, arguments, lds, stream = words
    hip.submit(stream, launching(hip, hip.function(handle), shape, lds, arguments))


hipLaunchCooperativeKernel = hipLaunchKernel


def _between_events(hip: Runtime, stream: int, work: Work, start: int, stop: int) -> None:
    if start:
        hipEventRecord(hip, start, stream)
    hip.submit(stream, work)
    if stop:
        hipEventRecord(hip, stop, stream)


def hipExtLaunchKernel(hip: Runtime, handle: int, *words: int) -> None:
    *shape, arguments, lds, stream, start, stop, _flags = words
    _between_events(hip, stream, launching(hip, hip.function(handle), shape, lds, arguments), start, stop)


def hipModuleLaunchKernel(hip: Runtime, handle: int, *words: int) -> None:
    shape = words[:6]
    lds, stream, *arguments = words[6:]
    hip.submit(stream, launching(hip, hip.object(handle, Function), shape, lds, *arguments))


hipModuleLaunchCooperativeKernel = hipModuleLaunchKernel


def hipExtModuleLaunchKernel(hip: Runtime, handle: int, *words: int) -> None:
    threads = words[:3]
    block = words[3:6]
    lds, stream, arguments, extra, start, stop, _flags = words[6:]
    require(all(block))
    if any(count % side for count, side in zip(threads, block, strict=True)):
        raise Unsupported(f"the emulator does not model a partial workgroup: {threads} threads in blocks of {block}")
    grid = [count // side for count, side in zip(threads, block, strict=True)]
    work = launching(hip, hip.object(handle, Function), (*grid, *block), lds, arguments, extra)
    _between_events(hip, stream, work, start, stop)


def hipModuleLoad(hip: Runtime, module: int, path: int) -> None:
    file = Path(f"/proc/{hip.program.process}/cwd", hip.program.read_text(path))
    require(file.is_file() and os.access(file, os.R_OK), "FileNotFound")
    hip.hand_out(module, hip.binaries.load_file(file.read_bytes()))


def hipModuleLoadData(hip: Runtime, module: int, image: int, *options: int) -> None:
    hip.hand_out(module, hip.binaries.load_image(image))


hipModuleLoadDataEx = hipModuleLoadData


def hipModuleUnload(hip: Runtime, module: int) -> None:
    hip.withdraw(hip.object(module, Binary))


def hipModuleGetFunction(hip: Runtime, function: int, module: int, name: int) -> None:
    hip.hand_out(function, hip.object(module, Binary).function(hip.program.read_text(name), "NotFound"))


def hipModuleGetGlobal(hip: Runtime, pointer: int, size: int, module: int, name: int) -> None:
    block = hip.object(module, Binary).variable(hip.program.read_text(name), "NotFound")
    if pointer:
        hip.program.write_word(pointer, block.address)
    if size:
        hip.program.write_word(size, block.size)


def hipGetFuncBySymbol(hip: Runtime, function: int, handle: int) -> None:
    hip.hand_out(function, hip.function(handle))


def _attributes(hip: Runtime, handle: int) -> NDArray[np.void]:
    signature = hip.function(handle).loaded.signature
    record = np.zeros((), LAYOUTS["hipFuncAttributes"])
    record["maxThreadsPerBlock"] = signature.max_threads
    record["sharedSizeBytes"] = signature.static_lds
    record["maxDynamicSharedSizeBytes"] = hip.device.target.lds_bytes - signature.static_lds
    return record


def hipFuncGetAttributes(hip: Runtime, attributes: int, handle: int) -> None:
    hip.program.write(attributes, _attributes(hip, handle).tobytes())


def hipFuncGetAttribute(hip: Runtime, value: int, attribute: int, handle: int) -> None:
    require(attribute < len(_NUMBERED_ATTRIBUTES))
    hip.program.write_int(value, int(_attributes(hip, handle)[_NUMBERED_ATTRIBUTES[attribute]]))


def hipFuncSetAttribute(hip: Runtime, handle: int, attribute: int, value: int) -> None:
    if attribute == NUMBERS["hipFuncAttributeMaxDynamicSharedMemorySize"]:
        require(value + hip.function(handle).loaded.signature.static_lds <= hip.device.target.lds_bytes)


def hipFuncSetCacheConfig(hip: Runtime, handle: int, configuration: int) -> None:
    """A hint, which ROCm ignores too."""


def _blocks_per_unit(hip: Runtime, function: Function, threads: int, lds: int) -> int:
    if threads > MAX_THREADS_PER_BLOCK:
        return 0
    return workgroups_per_unit(hip.device.target, threads, function.loaded.signature.static_lds + lds)


def hipOccupancyMaxActiveBlocksPerMultiprocessor(
    hip: Runtime, blocks: int, handle: int, threads: int, lds: int, flags: int = 0
) -> None:
    require(0 < threads < (1 << 31))
    hip.program.write_int(blocks, _blocks_per_unit(hip, hip.function(handle), threads, lds))


def hipOccupancyMaxPotentialBlockSize(
    hip: Runtime, blocks: int, threads: int, handle: int, lds: int, limit: int, flags: int = 0
) -> None:
    function = hip.function(handle)
    target = hip.device.target
    most = min(function.loaded.signature.max_threads, limit or MAX_THREADS_PER_BLOCK)
    sizes = [most, *range(most - most % target.wave_size, 0, -target.wave_size)]
    best = max(sizes, key=lambda size: size * _blocks_per_unit(hip, function, size, lds))
    hip.program.write_int(blocks, target.units * _blocks_per_unit(hip, function, best, lds))
    hip.program.write_int(threads, best)


hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags = hipOccupancyMaxActiveBlocksPerMultiprocessor
hipModuleOccupancyMaxActiveBlocksPerMultiprocessor = hipOccupancyMaxActiveBlocksPerMultiprocessor
hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags = hipOccupancyMaxActiveBlocksPerMultiprocessor
hipModuleOccupancyMaxPotentialBlockSize = hipOccupancyMaxPotentialBlockSize
hipModuleOccupancyMaxPotentialBlockSizeWithFlags = hipOccupancyMaxPotentialBlockSize
