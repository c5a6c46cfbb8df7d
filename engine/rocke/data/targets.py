"""The GPUs. Wave size, LDS limit, registers and counter widths are as clang 20, 22 and 23 report them."""

from typing import Literal, NamedTuple

from .flavors import FLAVORS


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


MAX_THREADS_PER_BLOCK = 1024

_GFX9 = Target("", "", "cdna", "gfx9_mfma", 64, rsrc_flags=0x00027000, sgprs=102, lgkmcnt_bits=4, agprs=256)
_GFX11 = Target("", "rdna3", "rdna", "gfx11_rdna", 32, rsrc_flags=0x31014000, sgprs=106, lgkmcnt_bits=6)
_GFX12 = _GFX11._replace(isa="rdna4", target_family="gfx12_rdna", fp8="ocp")
_GFX1250 = Target("gfx1250", "gfx1250", "cdna", "gfx12_cdna", 32, rsrc_flags=0, sgprs=106, lgkmcnt_bits=0, vmcnt_bits=0)

TARGETS = {
    target.name: target
    for target in (
        _GFX9._replace(name="gfx908", isa="cdna1"),
        _GFX9._replace(name="gfx90a", isa="cdna2"),
        _GFX9._replace(name="gfx942", isa="cdna3", fp8="fnuz"),
        _GFX9._replace(name="gfx950", isa="cdna4", target_family="gfx950", lds_bytes=163840, fp8="ocp"),
        *(_GFX11._replace(name=f"gfx{number}") for number in (1100, 1101, 1102, 1103, 1150, 1151, 1152, 1153)),
        _GFX11._replace(name="gfx1154", first_clang=23),
        _GFX11._replace(name="gfx11-generic"),
        *(_GFX12._replace(name=name) for name in ("gfx1200", "gfx1201", "gfx12-generic")),
        _GFX1250._replace(vgprs=1024, lds_bytes=327680, fp8="ocp", first_clang=22),
    )
}

DEFAULT_TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250")


def targets_of(*isas: str) -> tuple[str, ...]:
    return tuple(target.name for target in TARGETS.values() if target.isa in isas)


def compiler_knows(flavor: str, arch: str) -> bool:
    """Whether a compiler of this flavor can exist for the target. Text is emitted and pinned either way."""
    return TARGETS[arch].first_clang <= FLAVORS[flavor].major
