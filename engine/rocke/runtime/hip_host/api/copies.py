"""Every copy and fill. As in ROCm, the pointers decide the direction of a copy, and not its `kind`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ...emulator.memory import FIRST_ADDRESS
from ...errors import Unsupported
from .. import transfers
from ..declarations import NUMBERS, require
from ..graphs import Work, no_work
from ..transfers import Box
from .devices import require_device

if TYPE_CHECKING:
    from ..runtime import Runtime

_KINDS = {number for name, number in NUMBERS.items() if name.startswith("hipMemcpy")}
_DEFAULT = NUMBERS["hipMemcpyDefault"]
_TO_DEVICE, _TO_HOST = NUMBERS["hipMemcpyHostToDevice"], NUMBERS["hipMemcpyDeviceToHost"]


def copying(hip: Runtime, target: Box, source: Box, kind: int = _DEFAULT) -> Work:
    require(kind in _KINDS, "InvalidMemcpyDirection")
    if target.is_empty:
        return no_work
    require(target.address and source.address)
    if kind in (_TO_DEVICE, _TO_HOST):
        on_device, on_host = (target, source) if kind == _TO_DEVICE else (source, target)
        if on_device.address < FIRST_ADDRESS <= on_host.address and not hip.heap.block_at(on_device.address):
            hip.findings.note(hip.call, "copied the opposite way to its `kind`; are the two pointers swapped?")
    return functools.partial(transfers.copy, hip, target, source, hip.call)


def filling(hip: Runtime, target: Box, value: int, element: int = 1) -> Work:
    if target.is_empty:
        return no_work
    require(target.address and (target.span == target.width or target.width <= target.pitch))
    pattern = value.to_bytes(8, "little")[:element]
    return functools.partial(transfers.fill, hip, target, pattern, hip.call)


def boxes_of(record: Any) -> tuple[Box, Box]:
    """The target and the source of a hipMemcpy3DParms."""
    if record["srcArray"] or record["dstArray"]:
        raise Unsupported("the emulator's HIP runtime does not model copies of a hipArray")
    width, height, depth = record["extent"].item()
    boxes = []
    for side in ("dst", "src"):
        address, pitch, _, rows = record[f"{side}Ptr"].item()
        x, y, z = record[f"{side}Pos"].item()
        require(width <= pitch, "InvalidPitchValue")
        boxes.append(Box(address + x + (y + z * rows) * pitch, width, height, pitch, depth, rows * pitch))
    return boxes[0], boxes[1]


def _driver_box(record: Any, side: str) -> Box:
    """Of a hip_Memcpy2D or a HIP_MEMCPY3D."""
    fields = dict(zip(record.dtype.names, record.item(), strict=True))
    if fields[f"{side}MemoryType"] == NUMBERS["hipMemoryTypeArray"]:
        raise Unsupported("the emulator's HIP runtime does not model copies of a hipArray")
    is_host = fields[f"{side}MemoryType"] == NUMBERS["hipMemoryTypeHost"]
    width, height = fields["WidthInBytes"], fields["Height"]
    pitch = fields[f"{side}Pitch"] or width
    slice_pitch = pitch * (fields.get(f"{side}Height") or height)
    offset = fields[f"{side}XInBytes"] + fields[f"{side}Y"] * pitch + fields.get(f"{side}Z", 0) * slice_pitch
    address = fields[f"{side}Host" if is_host else f"{side}Device"]
    return Box(address + offset, width, height, pitch, fields.get("Depth", 1), slice_pitch)


def _copy(hip: Runtime, target: Box, source: Box, kind: int, stream: int | None) -> None:
    """With no stream the call waits. So does an asynchronous one, unless both sides are on the device or pinned."""
    work = copying(hip, target, source, kind)
    is_pageable = not (hip.heap.block_at(target.address) and hip.heap.block_at(source.address))
    if stream is None or (is_pageable and not target.is_empty and not hip.stream(stream).capture):
        hip.complete(stream or 0, work)
    else:
        hip.submit(stream, work)


def _fill(hip: Runtime, target: Box, value: int, element: int, stream: int | None) -> None:
    work = filling(hip, target, value, element)
    if stream is None:
        hip.complete(0, work)
    else:
        hip.submit(stream, work)


def hipMemcpy(hip: Runtime, target: int, source: int, size: int, kind: int, stream: int | None = None) -> None:
    _copy(hip, Box(target, size), Box(source, size), kind, stream)


hipMemcpyAsync = hipMemcpy


def hipMemcpyWithStream(hip: Runtime, target: int, source: int, size: int, kind: int, stream: int) -> None:
    hip.complete(stream, copying(hip, Box(target, size), Box(source, size), kind))


def hipMemcpyHtoD(hip: Runtime, target: int, source: int, size: int, stream: int | None = None) -> None:
    hipMemcpy(hip, target, source, size, _DEFAULT, stream)


hipMemcpyDtoH = hipMemcpyDtoD = hipMemcpyHtoDAsync = hipMemcpyDtoHAsync = hipMemcpyDtoDAsync = hipMemcpyHtoD


def hipMemcpyPeer(
    hip: Runtime, target: int, to_device: int, source: int, from_device: int, size: int, stream: int | None = None
) -> None:
    require_device(to_device | from_device)
    hipMemcpy(hip, target, source, size, _DEFAULT, stream)


hipMemcpyPeerAsync = hipMemcpyPeer


def hipMemcpy2D(
    hip: Runtime,
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    kind: int,
    stream: int | None = None,
) -> None:
    require(width <= min(target_pitch, source_pitch), "InvalidPitchValue")
    _copy(hip, Box(target, width, height, target_pitch), Box(source, width, height, source_pitch), kind, stream)


hipMemcpy2DAsync = hipMemcpy2D


def hipMemcpy3D(hip: Runtime, parameters: int, stream: int | None = None) -> None:
    record = hip.program.read_record(parameters, "hipMemcpy3DParms")
    _copy(hip, *boxes_of(record), int(record["kind"]), stream)


hipMemcpy3DAsync = hipMemcpy3D


def _driver_copy(type: str, hip: Runtime, parameters: int, stream: int | None = None) -> None:
    record = hip.program.read_record(parameters, type)
    _copy(hip, _driver_box(record, "dst"), _driver_box(record, "src"), _DEFAULT, stream)


hipMemcpyParam2D = hipMemcpyParam2DAsync = hipDrvMemcpy2DUnaligned = functools.partial(_driver_copy, "hip_Memcpy2D")
hipDrvMemcpy3D = hipDrvMemcpy3DAsync = functools.partial(_driver_copy, "HIP_MEMCPY3D")


def _in_variable(hip: Runtime, symbol: int, size: int, offset: int, what: str) -> Box:
    block = hip.binaries.variable(symbol)
    box = Box(block.address + offset, size)
    transfers.checked_block(hip, box, hip.call, what, block)
    return box


def hipMemcpyToSymbol(
    hip: Runtime, symbol: int, source: int, size: int, offset: int, kind: int, stream: int | None = None
) -> None:
    _copy(hip, _in_variable(hip, symbol, size, offset, "a copy to"), Box(source, size), kind, stream)


def hipMemcpyFromSymbol(
    hip: Runtime, target: int, symbol: int, size: int, offset: int, kind: int, stream: int | None = None
) -> None:
    _copy(hip, Box(target, size), _in_variable(hip, symbol, size, offset, "a copy from"), kind, stream)


hipMemcpyToSymbolAsync = hipMemcpyToSymbol
hipMemcpyFromSymbolAsync = hipMemcpyFromSymbol


def _fill_elements(element: int, hip: Runtime, target: int, value: int, count: int, stream: int | None = None) -> None:
    _fill(hip, Box(target, count * element), value, element, stream)


hipMemset = hipMemsetAsync = hipMemsetD8 = hipMemsetD8Async = functools.partial(_fill_elements, 1)
hipMemsetD16 = hipMemsetD16Async = functools.partial(_fill_elements, 2)
hipMemsetD32 = hipMemsetD32Async = functools.partial(_fill_elements, 4)


def hipMemset2D(
    hip: Runtime, target: int, pitch: int, value: int, width: int, height: int, stream: int | None = None
) -> None:
    _fill(hip, Box(target, width, height, pitch), value, 1, stream)


hipMemset2DAsync = hipMemset2D


def hipMemset3D(hip: Runtime, target: int, pitch: int, columns: int, rows: int, value: int, *rest: int) -> None:
    width, height, depth, *stream = rest
    _fill(hip, Box(target, width, height, pitch, depth, pitch * rows), value, 1, stream[0] if stream else None)


hipMemset3DAsync = hipMemset3D
