"""Allocating and freeing, and what a program may ask about a pointer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...launch import ALLOCATION_ALIGN
from ..declarations import LAYOUTS, NUMBERS, HipError, require
from ..memory import Block, Kind
from ..ordering import WRITES, Access, Timeline
from ..program import Call
from .devices import require_device

if TYPE_CHECKING:
    from ..runtime import Runtime

_CPU = 2**64 - 1
_COHERENCES = 0xC000_0000  # hipHostMallocCoherent and hipHostMallocNonCoherent
_MEMORY_TYPES = {"device": "Device", "variable": "Device", "pinned": "Host", "registered": "Host", "managed": "Managed"}


class Pool:
    """Allocations from a pool are like any others."""


_DEFAULT_POOL = Pool()


def _allocate(hip: Runtime, kind: Kind, pointer: int, size: int, flags: int = 0) -> None:
    hip.streams.refuse_if_unsafe(hip.call.thread)
    hip.program.write_word(pointer, 0)
    if size:
        hip.program.write_word(pointer, hip.heap.allocate(kind, size, hip.call, flags).address)


def _holder(hip: Runtime, pointer: int, error: str = "InvalidValue") -> Block:
    if block := hip.heap.holder_of(pointer):
        return block
    raise HipError(error)


def _block_to_free(hip: Runtime, pointer: int, call: Call) -> Block:
    block = hip.heap.block_at(pointer)
    if not block or block.address != pointer or block.kind in ("registered", "variable"):
        hip.findings.note(call, "was given a pointer that no allocation starts at, and returned an error")
        raise HipError("InvalidValue")
    if block.freed:
        hip.report("double_free", call, f"a double free of {block.name}, which was already freed", block)
        raise HipError("InvalidValue")
    return block


def hipMalloc(hip: Runtime, pointer: int, size: int, flags: int = 0) -> None:
    _allocate(hip, "device", pointer, size, flags)


hipExtMallocWithFlags = hipMalloc


def hipMallocManaged(hip: Runtime, pointer: int, size: int, flags: int) -> None:
    require(size and flags in (1, 2))
    _allocate(hip, "managed", pointer, size, flags)


def hipHostMalloc(hip: Runtime, pointer: int, size: int, flags: int = 0) -> None:
    require((flags & _COHERENCES) != _COHERENCES)
    _allocate(hip, "pinned", pointer, size, flags)


hipHostAlloc = hipMallocHost = hipMemAllocHost = hipHostMalloc


def hipMallocPitch(hip: Runtime, pointer: int, pitch: int, width: int, height: int, element: int = 0) -> None:
    padded = -(-width // ALLOCATION_ALIGN) * ALLOCATION_ALIGN
    require(padded < (1 << 64), "OutOfMemory")
    hip.program.write_word(pitch, padded)
    hipMalloc(hip, pointer, padded * height)


hipMemAllocPitch = hipMallocPitch


def hipMalloc3D(hip: Runtime, pitched: int, width: int, height: int, depth: int) -> None:
    require(pitched)
    # A hipPitchedPtr is four words: the pointer, the pitch, the width and the height.
    hipMallocPitch(hip, pitched, pitched + 8, width, height * depth)
    hip.program.write_word(pitched + 16, width)
    hip.program.write_word(pitched + 24, height)


def hipMallocAsync(hip: Runtime, pointer: int, size: int, stream: int) -> None:
    is_captured = hip.stream(stream).capture is not None
    hip.program.write_word(pointer, 0)
    if size:
        block = hip.heap.allocate("device", size, hip.call)
        hip.program.write_word(pointer, block.address)
        if is_captured:
            hip.submit(stream, lambda timeline: hip.heap.revive(block))


def hipMallocFromPoolAsync(hip: Runtime, pointer: int, size: int, pool: int, stream: int) -> None:
    hip.object(pool, Pool, "InvalidValue")
    hipMallocAsync(hip, pointer, size, stream)


def hipFree(hip: Runtime, pointer: int) -> None:
    if pointer:
        block = _block_to_free(hip, pointer, hip.call)
        hip.synchronize()
        hip.heap.release(block, hip.call)


hipHostFree = hipFreeHost = hipFree


def hipFreeAsync(hip: Runtime, pointer: int, stream: int) -> None:
    call = hip.call

    def free(timeline: Timeline) -> None:
        block = _block_to_free(hip, pointer, call)
        hip.order.record(timeline, [Access.of_runs([pointer, pointer + block.size], WRITES, call)])
        hip.heap.release(block, call)

    if pointer:
        hip.submit(stream, free)


def hipHostRegister(hip: Runtime, pointer: int, size: int, flags: int) -> None:
    require(pointer and 0 < size <= hip.heap.capacity)
    hip.heap.register(pointer, size, hip.call, flags)


def hipHostUnregister(hip: Runtime, pointer: int) -> None:
    require(pointer)
    hip.synchronize()
    hip.heap.unregister(pointer)


def hipHostGetDevicePointer(hip: Runtime, on_device: int, on_host: int, flags: int) -> None:
    _holder(hip, on_host)
    hip.program.write_word(on_device, on_host)


def hipHostGetFlags(hip: Runtime, flags: int, pointer: int) -> None:
    hip.program.write_int(flags, _holder(hip, pointer).flags)


def hipMemGetInfo(hip: Runtime, free: int, total: int) -> None:
    if free:
        hip.program.write_word(free, hip.heap.capacity - hip.heap.used)
    if total:
        hip.program.write_word(total, hip.heap.capacity)


def hipMemGetAddressRange(hip: Runtime, start: int, size: int, pointer: int) -> None:
    block = _holder(hip, pointer, "NotFound")
    if start:
        hip.program.write_word(start, block.address)
    if size:
        hip.program.write_word(size, block.size)


def hipMemPtrGetInfo(hip: Runtime, pointer: int, size: int) -> None:
    hip.program.write_word(size, _holder(hip, pointer).size)


def hipPointerGetAttributes(hip: Runtime, attributes: int, pointer: int) -> None:
    require(pointer)
    record = np.zeros((), LAYOUTS["hipPointerAttribute_t"])
    record["device"] = -2  # hipInvalidDeviceId
    if block := hip.heap.holder_of(pointer):
        type = _MEMORY_TYPES[block.kind]
        on_host = 0 if type == "Device" else pointer
        record[()] = NUMBERS[f"hipMemoryType{type}"], 0, pointer, on_host, type == "Managed", block.flags
    hip.program.write(attributes, record.tobytes())


def hipMemAdvise(hip: Runtime, pointer: int, size: int, advice: int, device: int) -> None:
    require(device in (0, _CPU), "InvalidDevice")
    block = hip.heap.holder_of(pointer)
    require(pointer and size and (not block or pointer + size <= block.address + block.size))


def hipMemPrefetchAsync(hip: Runtime, pointer: int, size: int, device: int, stream: int) -> None:
    hip.stream(stream)
    hipMemAdvise(hip, pointer, size, 0, device)


def hipStreamAttachMemAsync(hip: Runtime, stream: int, pointer: int, size: int, flags: int) -> None:
    hip.stream(stream)
    _holder(hip, pointer)


def hipDeviceGetDefaultMemPool(hip: Runtime, pool: int, device: int) -> None:
    require_device(device)
    hip.hand_out(pool, _DEFAULT_POOL)


hipDeviceGetMemPool = hipDeviceGetDefaultMemPool


def hipMemPoolCreate(hip: Runtime, pool: int, properties: int) -> None:
    require(properties)
    hip.hand_out(pool, Pool())


def hipMemPoolDestroy(hip: Runtime, pool: int) -> None:
    hip.withdraw(hip.object(pool, Pool, "InvalidValue"))


def hipMemPoolSetAttribute(hip: Runtime, pool: int, *hint: int) -> None:
    hip.object(pool, Pool, "InvalidValue")


hipMemPoolTrimTo = hipMemPoolSetAttribute


def hipGetSymbolAddress(hip: Runtime, pointer: int, symbol: int) -> None:
    hip.program.write_word(pointer, hip.binaries.variable(symbol).address)


def hipGetSymbolSize(hip: Runtime, size: int, symbol: int) -> None:
    hip.program.write_word(size, hip.binaries.variable(symbol).size)
