"""The GPUs. Wave size, LDS limit, registers and counter widths are as clang 20, 22 and 23 report them."""

from typing import Literal, NamedTuple

from .flavors import FLAVORS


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
    isa: str  # targets of one ISA have the same instructions and lane maps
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


MAX_THREADS_PER_BLOCK = 1024

_GFX9 = Target("", "", "cdna", "gfx9_mfma", 64, rsrc_flags=0x00027000, sgprs=102, lgkmcnt_bits=4, agprs=256)
_WGP = Unit(16, 131072, 512, 32, vgprs=1536, vgpr_step=24)
_GFX11 = Target("", "rdna3", "rdna", "gfx11_rdna", 32, rsrc_flags=0x31014000, sgprs=106, lgkmcnt_bits=6, unit=_WGP)
_SMALL_GFX11 = _GFX11._replace(unit=_WGP._replace(vgprs=1024, vgpr_step=16))
_GFX11_UNITS = {1100: 48, 1101: 30, 1102: 16, 1103: 6, 1150: 8, 1151: 20, 1152: 4, 1153: 2}
_GFX12 = _GFX11._replace(isa="rdna4", target_family="gfx12_rdna", fp8="ocp")
_GFX1250 = Target("gfx1250", "gfx1250", "cdna", "gfx12_cdna", 32, rsrc_flags=0, sgprs=106, lgkmcnt_bits=0, vmcnt_bits=0)

TARGETS = {
    target.name: target
    for target in (
        _GFX9._replace(name="gfx908", isa="cdna1", unit=Unit(10, 65536, 512, 16, 256, 4), units=120),
        _GFX9._replace(name="gfx90a", isa="cdna2", units=110),
        _GFX9._replace(name="gfx942", isa="cdna3", fp8="fnuz", units=304),
        _GFX9._replace(
            name="gfx950",
            isa="cdna4",
            target_family="gfx950",
            lds_bytes=163840,
            fp8="ocp",
            unit=Unit(8, 163840, 1280, 16),
            units=256,
        ),
        *(
            (_GFX11 if number in (1100, 1101, 1151) else _SMALL_GFX11)._replace(name=f"gfx{number}", units=units)
            for number, units in _GFX11_UNITS.items()
        ),
        _SMALL_GFX11._replace(name="gfx1154", first_clang=23, units=20),
        _SMALL_GFX11._replace(name="gfx11-generic", units=48),
        _GFX12._replace(name="gfx1200", units=16),
        *(_GFX12._replace(name=name, units=32) for name in ("gfx1201", "gfx12-generic")),
        _GFX1250._replace(
            vgprs=1024,
            lds_bytes=327680,
            fp8="ocp",
            first_clang=22,
            unit=Unit(16, 327680, 2048, 16, 1024, 16),
            units=256,
        ),
    )
}

DEFAULT_TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250")


def targets_of(*isas: str) -> tuple[str, ...]:
    return tuple(target.name for target in TARGETS.values() if target.isa in isas)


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
