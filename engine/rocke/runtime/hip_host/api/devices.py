"""Versions, devices and their properties. There is one device."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..declarations import NUMBERS, HipError, require
from ..properties import attributes_of, properties_of

if TYPE_CHECKING:
    from ..runtime import Runtime

_VERSION = 70_000_000
_LIMITS = {
    NUMBERS["hipLimitStackSize"]: 1024,
    NUMBERS["hipLimitPrintfFifoSize"]: 1 << 20,
    NUMBERS["hipLimitMallocHeapSize"]: 8 << 20,
}
_CONTEXT = "the context"


def require_device(device: int) -> None:
    require(device == 0, "InvalidDevice")


def _write_text(hip: Runtime, address: int, length: int, text: bytes) -> None:
    require(0 < length < (1 << 31))
    hip.program.write(address, text[: length - 1] + b"\0")


def _no_effect(hip: Runtime, *words: int) -> None:
    """For hints, which change no result on a GPU either."""


hipProfilerStart = hipProfilerStop = hipDeviceSetCacheConfig = hipDeviceSetSharedMemConfig = _no_effect
hipCtxSetCurrent = hipCtxDestroy = hipFuncSetSharedMemConfig = _no_effect


def hipInit(hip: Runtime, flags: int) -> None:
    require(flags == 0)


def hipRuntimeGetVersion(hip: Runtime, version: int) -> None:
    hip.program.write_int(version, _VERSION)


hipDriverGetVersion = hipRuntimeGetVersion


def hipGetDeviceCount(hip: Runtime, count: int) -> None:
    hip.program.write_int(count, 1)


def hipGetDevice(hip: Runtime, device: int) -> None:
    hip.program.write_int(device, 0)


hipCtxGetDevice = hipGetDevice


def hipChooseDeviceR0600(hip: Runtime, device: int, wanted: int) -> None:
    hipGetDevice(hip, device)


def hipSetDevice(hip: Runtime, device: int) -> None:
    require_device(device)


hipDevicePrimaryCtxRelease = hipSetDevice


def hipDeviceGet(hip: Runtime, device: int, ordinal: int) -> None:
    require_device(ordinal)
    hipGetDevice(hip, device)


def hipGetDevicePropertiesR0600(hip: Runtime, properties: int, device: int) -> None:
    require_device(device)
    hip.program.write(properties, properties_of(hip.device.target).tobytes())


def hipDeviceGetAttribute(hip: Runtime, value: int, attribute: int, device: int) -> None:
    require_device(device)
    attributes = attributes_of(hip.device.target)
    require(attribute in attributes)
    hip.program.write_int(value, attributes[attribute])


def hipDeviceGetName(hip: Runtime, name: int, length: int, device: int) -> None:
    require_device(device)
    _write_text(hip, name, length, properties_of(hip.device.target)["name"].tobytes().rstrip(b"\0"))


def hipDeviceGetPCIBusId(hip: Runtime, name: int, length: int, device: int) -> None:
    require_device(device)
    _write_text(hip, name, length, b"0000:00:00.0")


def hipDeviceGetUuid(hip: Runtime, uuid: int, device: int) -> None:
    require_device(device)
    hip.program.write(uuid, properties_of(hip.device.target)["uuid"].tobytes())


def hipDeviceTotalMem(hip: Runtime, size: int, device: int) -> None:
    require_device(device)
    hip.program.write_word(size, hip.heap.capacity)


def hipDeviceComputeCapability(hip: Runtime, major: int, minor: int, device: int) -> None:
    require_device(device)
    properties = properties_of(hip.device.target)
    hip.program.write_int(major, int(properties["major"]))
    hip.program.write_int(minor, int(properties["minor"]))


def hipDeviceCanAccessPeer(hip: Runtime, can: int, device: int, peer: int) -> None:
    require_device(device | peer)
    hip.program.write_int(can, 0)


def hipDeviceEnablePeerAccess(hip: Runtime, peer: int, flags: int = 0) -> None:
    raise HipError("InvalidDevice")


hipDeviceDisablePeerAccess = hipDeviceEnablePeerAccess


def hipDeviceGetCacheConfig(hip: Runtime, configuration: int) -> None:
    hip.program.write_int(configuration, NUMBERS["hipFuncCachePreferNone"])


def hipDeviceGetSharedMemConfig(hip: Runtime, configuration: int) -> None:
    hip.program.write_int(configuration, NUMBERS["hipSharedMemBankSizeFourByte"])


def hipDeviceGetLimit(hip: Runtime, value: int, limit: int) -> None:
    require(limit in _LIMITS, "UnsupportedLimit")
    hip.program.write_word(value, hip.settings.get(("limit", limit), _LIMITS[limit]))


def hipDeviceSetLimit(hip: Runtime, limit: int, value: int) -> None:
    require(limit in _LIMITS, "UnsupportedLimit")
    hip.settings["limit", limit] = value


def hipSetDeviceFlags(hip: Runtime, flags: int) -> None:
    require(flags < 32)
    hip.settings["flags"] = flags


def hipGetDeviceFlags(hip: Runtime, flags: int) -> None:
    hip.program.write_int(flags, hip.settings.get("flags", 0))


def hipDeviceSynchronize(hip: Runtime) -> None:
    hip.synchronize()


hipCtxSynchronize = hipDeviceSynchronize


def hipDeviceReset(hip: Runtime) -> None:
    hip.synchronize()
    for block in [block for block in hip.heap.living.values() if block.made]:
        hip.heap.release(block, hip.call)


def hipCtxGetCurrent(hip: Runtime, context: int) -> None:
    hip.hand_out(context, _CONTEXT)


def hipDevicePrimaryCtxRetain(hip: Runtime, context: int, device: int) -> None:
    require_device(device)
    hipCtxGetCurrent(hip, context)


def hipCtxCreate(hip: Runtime, context: int, flags: int, device: int) -> None:
    hipDevicePrimaryCtxRetain(hip, context, device)
