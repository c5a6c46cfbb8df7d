"""Read what a compiler produced. No LLVM tool is needed: the counts are in an ELF note, as MessagePack."""

import functools
import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import msgpack  # type: ignore[import-untyped]

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_METADATA_NOTE = 32


class Resources(NamedTuple):
    """What a kernel uses, under the names of a family's `budget`."""

    vgprs: int  # on gfx90a and later CDNA targets this includes the AGPRs, which share the register file
    sgprs: int
    agprs: int
    lds_bytes: int
    scratch_bytes: int
    spills: int  # vector and scalar registers together


@dataclass(frozen=True)
class CodeObject:
    """A linked code object; `image` is what a GPU runtime loads."""

    image: bytes = field(repr=False)
    assembly: str = field(repr=False)

    @functools.cached_property
    def kernels(self) -> dict[str, Resources]:
        return {kernel[".name"]: _resources(kernel) for kernel in self.metadata}

    @property
    def resources(self) -> Resources:
        """The kernel's resources; with several kernels, the most that any of them uses."""
        if not self.kernels:
            raise ValueError("the code object holds no kernel, so it has no resources")
        return Resources(*(max(counts) for counts in zip(*self.kernels.values(), strict=True)))

    @functools.cached_property
    def metadata(self) -> list[dict[str, Any]]:
        """The `amdhsa.kernels` records, as the compiler wrote them."""
        return [
            kernel
            for section in _open(self.image).iter_sections("SHT_NOTE")
            for note in section.iter_notes()  # type: ignore[attr-defined]
            if note["n_type"] == _METADATA_NOTE
            for kernel in msgpack.unpackb(note["n_desc"])["amdhsa.kernels"]
        ]


def undefined_symbols(image: bytes) -> list[str]:
    return sorted(
        symbol.name
        for table in _open(image).iter_sections("SHT_SYMTAB")
        for symbol in table.iter_symbols()  # type: ignore[attr-defined]
        if symbol.name and symbol["st_shndx"] == "SHN_UNDEF"
    )


def _open(image: bytes) -> "ELFFile":
    from elftools.elf.elffile import ELFFile  # slow to import, and most verdicts never look inside

    return ELFFile(io.BytesIO(image))


def _resources(kernel: dict[str, Any]) -> Resources:
    return Resources(
        vgprs=kernel[".vgpr_count"],
        sgprs=kernel[".sgpr_count"],
        agprs=kernel.get(".agpr_count", 0),
        lds_bytes=kernel[".group_segment_fixed_size"],
        scratch_bytes=kernel[".private_segment_fixed_size"],
        spills=kernel[".vgpr_spill_count"] + kernel[".sgpr_spill_count"],
    )
