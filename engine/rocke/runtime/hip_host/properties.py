"""What the emulated device says of itself. Clock rates and cache sizes are those of no particular GPU."""

from typing import Any

import numpy as np

from rocke.data.targets import MAX_THREADS_PER_BLOCK, Target

from ..launch import LARGEST_GRID
from .declarations import LAYOUTS, NUMBERS

_ATTRIBUTE = "hipDeviceAttribute"
_KILOHERTZ = 1_000_000
_REGISTERS = 65536
_PRESENT = (
    "canMapHostMemory canUseHostPointerForRegisteredMem concurrentKernels concurrentManagedAccess cooperativeLaunch "
    "deviceOverlap globalL1CacheSupported hostRegisterSupported localL1CacheSupported managedMemory "
    "memoryPoolsSupported streamPrioritiesSupported unifiedAddressing"
)
# The attributes that are not named as their properties are, whatever the case of their letters.
_PROPERTY_OF = {
    "ComputeCapabilityMajor": "major",
    "ComputeCapabilityMinor": "minor",
    "MaxPitch": "memPitch",
    "MaxRegistersPerBlock": "regsPerBlock",
    "MaxRegistersPerMultiprocessor": "regsPerMultiprocessor",
    "MaxSharedMemoryPerBlock": "sharedMemPerBlock",
    "PhysicalMultiProcessorCount": "multiProcessorCount",
    "TotalConstantMemory": "totalConstMem",
    "WallClockRate": "clockRate",
}


def memory_of(target: Target) -> int:
    """The bytes that the largest GPU of this target has."""
    return target.memory_gib << 30


def _text(text: str, length: int = 256) -> Any:
    return np.frombuffer(text.encode().ljust(length, b"\0"), np.uint8)


def properties_of(target: Target) -> Any:
    """A hipDeviceProp_t. What is not modelled, such as textures, is zero."""
    digits = target.name.removeprefix("gfx").replace("-generic", "00")
    values = {
        "name": _text(f"rocke emulator ({target.name})"),
        "gcnArchName": _text(target.name),
        "uuid": (_text("rocke emulator", 16),),
        "major": int(digits[:-2]),
        "minor": int(digits[-2]),
        "arch": (0x1FFF & ~(1 << 11)) | (1 << 15),  # atomics, doubles, votes, shuffles, system fences and grids in 3D
        "totalGlobalMem": memory_of(target),
        "warpSize": target.wave_size,
        "multiProcessorCount": target.units,
        "maxThreadsPerMultiProcessor": 4 * target.unit.waves_per_simd * target.wave_size,
        "maxBlocksPerMultiProcessor": target.unit.barriers,
        "maxGridSize": LARGEST_GRID,
        "asyncEngineCount": 2,
        "memoryBusWidth": 4096,
        "l2CacheSize": 4 << 20,
        **dict.fromkeys(("maxThreadsPerBlock", "maxThreadsDim"), MAX_THREADS_PER_BLOCK),
        **dict.fromkeys(("sharedMemPerBlock", "sharedMemPerBlockOptin"), target.lds_bytes),
        **dict.fromkeys(("sharedMemPerMultiprocessor", "maxSharedMemoryPerMultiProcessor"), target.unit.lds_bytes),
        **dict.fromkeys(("regsPerBlock", "regsPerMultiprocessor"), _REGISTERS),
        **dict.fromkeys(("clockRate", "memoryClockRate", "clockInstructionRate"), _KILOHERTZ),
        **dict.fromkeys(("memPitch", "totalConstMem"), 2**31 - 1),
        **dict.fromkeys(("textureAlignment", "texturePitchAlignment"), 256),
        **dict.fromkeys(_PRESENT.split(), 1),
    }
    record = np.zeros((), LAYOUTS["hipDeviceProp_tR0600"])
    for name, value in values.items():
        record[name] = value
    return record


def attributes_of(target: Target) -> dict[int, int]:
    """By the number of each hipDeviceAttribute_t."""
    record = properties_of(target)
    values = {name.lower(): int(record[name].flat[0]) for name in record.dtype.names if name != "uuid"}
    for position, axis in enumerate("xyz"):
        values[f"maxblockdim{axis}"] = MAX_THREADS_PER_BLOCK
        values[f"maxgriddim{axis}"] = LARGEST_GRID[position]
    values["numberofxccs"] = 1
    values["maxavailablevgprsperthread"] = target.vgprs + target.agprs
    attributes: dict[int, int] = {}
    for enumerator, number in NUMBERS.items():
        if not enumerator.startswith(_ATTRIBUTE):
            continue
        name = enumerator.removeprefix(_ATTRIBUTE)
        value = values.get(_PROPERTY_OF.get(name, name).lower(), 0)
        # The bound of a range comes later, and has the number of the first attribute in it.
        attributes.setdefault(number, min(value, 2**31 - 1))
    return attributes
