"""The GPUs. Wave size, LDS limit, registers and counter widths are as clang 20, 22 and 23 report them.

A target is one entry of TARGETS. An op names no target: it asks for a `Feature`.
"""

import enum
from typing import Literal, NamedTuple

from .flavors import FLAVORS


class Feature(enum.Flag):
    """Instructions that only some targets have. Those of the matrix units go by `Target.isa`."""

    NONE = 0
    DOT2_F16 = enum.auto()
    DOT2_BF16 = enum.auto()
    SCALED_FP8 = enum.auto()  # decoding of 8-bit floats with a scale
    STREAMING = enum.auto()  # non-temporal loads and stores, where rocKE allows them
    COPIES_TO_LDS = enum.auto()  # of 4 bytes or fewer for each lane, to one place for the whole wave
    WIDE_COPIES_TO_LDS = enum.auto()  # the same, of 12 and 16 bytes
    ASYNC_MARKS = enum.auto()
    TRANSPOSING_READS = enum.auto()  # ds_read_tr
    EXEC_64 = enum.auto()  # the mask of active lanes always has 64 bits
    ROW_XMASK = enum.auto()  # a control of DPP
    PERMLANE = enum.auto()  # permlane16, permlanex16, permlane64 and DPP8
    PERMLANE_SWAP = enum.auto()
    WAIT_EVENT = enum.auto()
    GFX12 = enum.auto()  # split barriers, transposing global loads, s_prefetch_inst and s_alloc_vgpr
    GFX1250 = enum.auto()  # clusters, background copies, tensor transfers, named barriers and prefetches of data


class WaitWord(NamedTuple):
    """The first bit of each count in the operand of `s_waitcnt`."""

    expcnt: int
    lgkmcnt: int
    vmcnt: int
    vmcnt_low_bits: int = 6  # on gfx9 only so many lie at `vmcnt`,
    vmcnt_high: int = 0  # and the others here


EXPCNT_BITS = 3


class SplitCounter(NamedTuple):
    """A counter with a wait instruction of its own, `s_wait_<name>`."""

    name: str
    part_of: Literal["vmcnt", "lgkmcnt", "expcnt"]
    most: int


class BufferRules(NamedTuple):
    """How a raw buffer descriptor's range is checked."""

    format_mask: int = 0  # in the last word; with none of these bits set, nothing is in range
    has_modes: bool = False  # bits 28 and 29 of that word choose the check
    records_bits: int = 32
    checks_scalar_offset: bool = True
    margin: int = 0  # further bytes that each word of an access that is cut short needs


class Unit(NamedTuple):
    """Where a workgroup lives: a CU on gfx9, and a WGP on the others. It has four SIMDs."""

    waves_per_simd: int
    lds_bytes: int
    lds_step: int  # a workgroup's LDS is rounded up to this
    barriers: int  # each workgroup of more than one wave takes one
    vgprs: int = 512  # in each SIMD, for waves of the target's own size; with the AGPRs where they share the file
    vgpr_step: int = 8


class Target(NamedTuple):
    name: str
    isa: str  # targets of one ISA have the same machine code, matrix instructions and lane maps
    family: str  # this and the next are rocKE's groupings
    target_family: str
    wave_size: int
    rsrc_flags: int  # the last word of a raw buffer descriptor; rocKE's convention, not a measurement
    sgprs: int
    lgkmcnt_bits: int
    vmcnt_bits: int = 6  # 0: no such counter
    vgprs: int = 256
    agprs: int = 0
    lds_bytes: int = 65536
    fp8: Literal["fnuz", "ocp"] | None = None
    first_clang: int = 20
    unit: Unit = Unit(8, 65536, 512, 16)
    units: int = 0  # of the largest GPU that has this target; for gfx1154 and gfx1250 a guess
    memory_gib: int = 0  # of the largest GPU of its ISA
    is_integrated: bool = False  # part of a CPU
    elf_number: int = 0  # the low byte of a code object's e_flags
    features: Feature = Feature.NONE
    wait_word: WaitWord = WaitWord(expcnt=0, lgkmcnt=4, vmcnt=10)
    split_counters: tuple[SplitCounter, ...] = ()  # where there are any, the engines emit no `s_waitcnt`
    buffers: BufferRules = BufferRules()

    @property
    def is_gfx9(self) -> bool:
        return self.isa.startswith("cdna")


MAX_THREADS_PER_BLOCK = 1024

_MEMORY_COUNTERS = (
    SplitCounter("loadcnt", "vmcnt", 63),
    SplitCounter("storecnt", "vmcnt", 63),
    SplitCounter("dscnt", "lgkmcnt", 63),
    SplitCounter("kmcnt", "lgkmcnt", 31),
)

_GFX9 = Target(
    name="",
    isa="",
    family="cdna",
    target_family="gfx9_mfma",
    wave_size=64,
    rsrc_flags=0x00027000,
    sgprs=102,
    lgkmcnt_bits=4,
    agprs=256,
    features=Feature.DOT2_F16 | Feature.COPIES_TO_LDS | Feature.ASYNC_MARKS | Feature.EXEC_64,
    wait_word=WaitWord(expcnt=4, lgkmcnt=8, vmcnt=0, vmcnt_low_bits=4, vmcnt_high=14),
    buffers=BufferRules(format_mask=0xF << 15),
)
_CDNA1 = _GFX9._replace(
    isa="cdna1",
    unit=Unit(10, 65536, 512, 16, vgprs=256, vgpr_step=4),
    memory_gib=32,
    buffers=_GFX9.buffers._replace(checks_scalar_offset=False),
)
_CDNA2 = _GFX9._replace(isa="cdna2", memory_gib=64)
_CDNA3 = _GFX9._replace(isa="cdna3", fp8="fnuz", memory_gib=192, features=_GFX9.features | Feature.STREAMING)
_CDNA4 = _CDNA3._replace(
    isa="cdna4",
    target_family="gfx950",
    lds_bytes=163840,
    fp8="ocp",
    unit=Unit(8, 163840, 1280, 16),
    memory_gib=288,
    features=_CDNA3.features
    | Feature.DOT2_BF16
    | Feature.SCALED_FP8
    | Feature.WIDE_COPIES_TO_LDS
    | Feature.TRANSPOSING_READS
    | Feature.PERMLANE_SWAP,
)
_RDNA3 = Target(
    name="",
    isa="rdna3",
    family="rdna",
    target_family="gfx11_rdna",
    wave_size=32,
    rsrc_flags=0x31014000,
    sgprs=106,
    lgkmcnt_bits=6,
    unit=Unit(16, 131072, 512, 32, vgprs=1536, vgpr_step=24),
    memory_gib=48,
    features=Feature.DOT2_F16 | Feature.DOT2_BF16 | Feature.ROW_XMASK | Feature.PERMLANE | Feature.WAIT_EVENT,
    buffers=BufferRules(format_mask=0x3F << 12, has_modes=True),
)
_SMALL_RDNA3 = _RDNA3._replace(unit=_RDNA3.unit._replace(vgprs=1024, vgpr_step=16))
_RDNA4 = _RDNA3._replace(
    isa="rdna4",
    target_family="gfx12_rdna",
    fp8="ocp",
    memory_gib=32,
    features=_RDNA3.features | Feature.GFX12,
    split_counters=(*_MEMORY_COUNTERS, SplitCounter("expcnt", "expcnt", 7)),
)
_GFX1250 = Target(
    name="",
    isa="gfx1250",
    family="cdna",
    target_family="gfx12_cdna",
    wave_size=32,
    rsrc_flags=0,
    sgprs=106,
    lgkmcnt_bits=0,
    vmcnt_bits=0,
    vgprs=1024,
    lds_bytes=327680,
    fp8="ocp",
    first_clang=22,
    unit=Unit(16, 327680, 2048, 16, vgprs=1024, vgpr_step=16),
    memory_gib=288,
    features=Feature.ASYNC_MARKS | Feature.ROW_XMASK | Feature.PERMLANE | Feature.GFX12 | Feature.GFX1250,
    split_counters=_MEMORY_COUNTERS,  # it exports nothing, and has no counter for that
    buffers=BufferRules(records_bits=45, margin=4),
)

TARGETS = {
    target.name: target
    for target in (
        _CDNA1._replace(name="gfx908", elf_number=0x30, units=120),
        _CDNA2._replace(name="gfx90a", elf_number=0x3F, units=110),
        _CDNA3._replace(name="gfx942", elf_number=0x4C, units=304),
        _CDNA4._replace(name="gfx950", elf_number=0x4F, units=256),
        _RDNA3._replace(name="gfx1100", elf_number=0x41, units=48),
        _RDNA3._replace(name="gfx1101", elf_number=0x46, units=30),
        _SMALL_RDNA3._replace(name="gfx1102", elf_number=0x47, units=16),
        _SMALL_RDNA3._replace(name="gfx1103", elf_number=0x44, units=6, is_integrated=True),
        _SMALL_RDNA3._replace(name="gfx1150", elf_number=0x43, units=8, is_integrated=True),
        _RDNA3._replace(name="gfx1151", elf_number=0x4A, units=20, is_integrated=True),
        _SMALL_RDNA3._replace(name="gfx1152", elf_number=0x55, units=4, is_integrated=True),
        _SMALL_RDNA3._replace(name="gfx1153", elf_number=0x58, units=2, is_integrated=True),
        _SMALL_RDNA3._replace(name="gfx1154", elf_number=0x57, units=20, is_integrated=True, first_clang=23),
        _SMALL_RDNA3._replace(name="gfx11-generic", elf_number=0x54, units=48),
        _RDNA4._replace(name="gfx1200", elf_number=0x48, units=16),
        _RDNA4._replace(name="gfx1201", elf_number=0x4E, units=32),
        _RDNA4._replace(name="gfx12-generic", elf_number=0x59, units=32),
        _GFX1250._replace(name="gfx1250", elf_number=0x49, units=256),
    )
}

DEFAULT_TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250")


def targets_of(*isas: str) -> tuple[str, ...]:
    return tuple(target.name for target in TARGETS.values() if target.isa in isas)


def targets_with(feature: Feature) -> tuple[str, ...]:
    return tuple(target.name for target in TARGETS.values() if feature in target.features)


def compiler_knows(flavor: str, arch: str) -> bool:
    """Whether a compiler of this flavor can exist for the target. Text is emitted and pinned either way."""
    return TARGETS[arch].first_clang <= FLAVORS[flavor].major


def workgroups_per_unit(target: Target, threads: int, lds_bytes: int) -> int:
    """How many fit at once by their waves, barriers and LDS. Registers may allow fewer."""
    unit = target.unit
    waves = -(-threads // target.wave_size)
    limits = [4 * unit.waves_per_simd // waves]
    if waves > 1:
        limits.append(unit.barriers)
    if lds_bytes:
        limits.append(unit.lds_bytes // unit.lds_step // -(-lds_bytes // unit.lds_step))
    return min(limits)
