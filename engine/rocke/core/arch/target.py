"""`ArchTarget`: an entry of the target table under rocKE's field names."""

import functools
import re
from dataclasses import dataclass

from rocke.core.arch.mma import MmaCatalog
from rocke.core.refusal import UnknownTargetError, choose, deliberate
from rocke.core.types import Type
from rocke.data.flavors import TRIPLE
from rocke.data.targets import MAX_THREADS_PER_BLOCK, TARGETS, Feature


@dataclass(frozen=True)
class ResourceLimits:
    """The most threads that a workgroup may have, and the most registers of each kind that a wave may use."""

    max_threads_per_block: int
    vgprs: int
    agprs: int
    sgprs: int


@dataclass(frozen=True)
class MemoryCapabilities:
    """Which of the special loads, copies and atomics a target has."""

    has_async_lds: bool  # buffer and global loads that land in LDS
    async_lds_max_dwords: int
    has_ds_read_tr: bool
    has_async_global_lds: bool
    has_tdm: bool
    has_scalar_data_prefetch: bool
    has_global_prefetch: bool
    has_cluster_launch: bool
    has_multicast_load: bool
    has_global_float_atomic_add: bool = True
    buffer_load_max_dwords: int = 4


# As they were first released.
Limits = ResourceLimits
Memory = MemoryCapabilities


def _memory_capabilities(features: Feature) -> MemoryCapabilities:
    copies = Feature.COPIES_TO_LDS in features
    gfx1250 = Feature.GFX1250 in features
    return MemoryCapabilities(
        has_async_lds=copies,
        async_lds_max_dwords=4 if Feature.WIDE_COPIES_TO_LDS in features else int(copies),
        has_ds_read_tr=Feature.TRANSPOSING_READS in features,
        has_async_global_lds=gfx1250,
        has_tdm=gfx1250,
        has_scalar_data_prefetch=gfx1250,
        has_global_prefetch=gfx1250,
        has_cluster_launch=gfx1250,
        has_multicast_load=gfx1250,
    )


@dataclass(frozen=True)
class ArchTarget:
    """The facts about one target that a kernel's author needs. Get one with `ArchTarget.from_gfx("gfx942")`."""

    gfx: str
    family: str
    target_family: str
    wave_size: int
    lds_capacity_bytes: int
    vmcnt_bits: int
    mma: MmaCatalog
    memory: MemoryCapabilities
    limits: ResourceLimits
    matrix_path: str
    has_mfma: bool
    has_wmma: bool
    has_dpp_row_xmask: bool
    waitcnt_model: str
    barrier_model: str
    virtual_address_bits: int
    requires_shader_end_padding: bool
    wgp_cache_lds_shared: bool
    stepping: str | None = None  # rocKE's tuning hints, which no compiler can confirm
    gemm: None = None

    @staticmethod
    @functools.cache
    def from_gfx(gfx: str) -> "ArchTarget":
        """The target of this name. An unknown name raises an error that is both KeyError and ValueError."""
        row = TARGETS[validate_arch(gfx)]
        gfx9 = row.is_gfx9
        gfx1250 = Feature.GFX1250 in row.features
        return ArchTarget(
            gfx=row.name,
            family=row.family,
            target_family=row.target_family,
            wave_size=row.wave_size,
            lds_capacity_bytes=row.lds_bytes,
            vmcnt_bits=row.vmcnt_bits,
            mma=MmaCatalog(row.name),
            memory=_memory_capabilities(row.features),
            limits=ResourceLimits(MAX_THREADS_PER_BLOCK, row.vgprs, row.agprs, row.sgprs),
            matrix_path="mfma" if gfx9 else "wmma",
            has_mfma=gfx9,
            has_wmma=not gfx9,
            has_dpp_row_xmask=Feature.ROW_XMASK in row.features,
            waitcnt_model="split_gfx1250" if gfx1250 else "legacy",
            barrier_model="split_named_cluster" if gfx1250 else "legacy",
            virtual_address_bits=57 if gfx1250 else 48,
            requires_shader_end_padding=gfx1250,
            wgp_cache_lds_shared=gfx1250,
        )

    @property
    def isa_triple(self) -> str:
        """The name by which ROCm knows it, such as `amdgcn-amd-amdhsa--gfx942`."""
        return f"{TRIPLE}--{self.gfx}"

    @property
    def max_threads_per_block(self) -> int:
        """The most threads that a workgroup may have."""
        return self.limits.max_threads_per_block

    def max_vector_load_dwords(self, dtype: str | Type) -> int:
        """The widest load, which is the same for every dtype."""
        return self.memory.buffer_load_max_dwords

    def fits_lds(self, bytes_in_use: int) -> bool:
        """Whether one workgroup can have this many bytes of LDS."""
        return bytes_in_use <= self.lds_capacity_bytes

    def supports_dtype_combo(self, a: str | Type, b: str | Type, c: str | Type, *, family: str = "mma") -> bool:
        """Whether it has a matrix instruction of this family for these dtypes of A, B and C."""
        return bool(self.mma.enumerate(family=family, a_dtype=a, b_dtype=b, c_dtype=c))


def known_arches() -> tuple[str, ...]:
    """The names of all targets."""
    return tuple(TARGETS)


def validate_arch(arch: str) -> str:
    """`arch`, or an error that lists the known targets, and is both a `ValueError` and a `KeyError`."""
    try:
        return choose("target", arch, TARGETS)
    except ValueError as error:
        raise deliberate(UnknownTargetError(str(error))) from None


def base_arch_from_target_id(target_id: str) -> str:
    """A target id without its features and its profile: gfx942 for "gfx942:xnack-", gfx1250 for "gfx1250-strict"."""
    processor = target_id.partition(":")[0]
    return re.sub(r"-(?!generic\b).*", "", processor)


def compiler_target_from_target_id(target_id: str) -> str:
    """A target id without its profile, which no compiler takes, but with its features."""
    _, colon, features = target_id.partition(":")
    return base_arch_from_target_id(target_id) + colon + features


def target_id_from_isa(isa: str) -> str:
    """The part of an ISA name from "gfx" on."""
    return re.sub(r"^.*?(?=gfx)", "", isa)


def arch_from_isa(isa: str) -> str:
    """The target in an ISA name such as "amdgcn-amd-amdhsa--gfx90a:xnack+"."""
    return validate_arch(base_arch_from_target_id(target_id_from_isa(isa)))
