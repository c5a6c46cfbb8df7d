"""Read what a compiler produced. No LLVM tool is needed: the counts are in an ELF note, as MessagePack."""

import functools
import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgpack  # type: ignore[import-untyped]

_NOTE_SEGMENT = 4
_METADATA_NOTE = 32


class Resources(NamedTuple):
    """What a kernel uses, under the names of a family's `budget`."""

    vgprs: int  # on gfx90a and later CDNA targets this includes the AGPRs, which share the register file
    sgprs: int
    agprs: int
    lds_bytes: int
    scratch_bytes: int
    spills: int  # vector and scalar registers together

    @classmethod
    def of(cls, kernel: dict[str, Any]) -> "Resources":
        """From a kernel's record in the metadata. A count that a hand-written one lacks is 0."""

        def count(*keys: str) -> int:
            return sum(value for key in keys if isinstance(value := kernel.get(key), int))

        return cls(
            vgprs=count(".vgpr_count"),
            sgprs=count(".sgpr_count"),
            agprs=count(".agpr_count"),
            lds_bytes=count(".group_segment_fixed_size"),
            scratch_bytes=count(".private_segment_fixed_size"),
            spills=count(".vgpr_spill_count", ".sgpr_spill_count"),
        )


@dataclass(frozen=True)
class CodeObject:
    """A linked code object; `image` is what a GPU runtime loads."""

    image: bytes = field(repr=False)
    assembly: str = field(repr=False)

    @functools.cached_property
    def kernels(self) -> dict[str, Resources]:
        return {kernel[".name"]: Resources.of(kernel) for kernel in self.metadata}

    @property
    def resources(self) -> Resources:
        """The kernel's resources; with several kernels, the most that any of them uses."""
        if not self.kernels:
            raise ValueError("the code object holds no kernel, so it has no resources")
        return Resources(*(max(counts) for counts in zip(*self.kernels.values(), strict=True)))

    @functools.cached_property
    def metadata(self) -> list[dict[str, Any]]:
        """The `amdhsa.kernels` records, as the compiler wrote them."""
        notes = (body for kind, body in _notes(self.image) if kind == _METADATA_NOTE)
        return [kernel for body in notes for kernel in msgpack.unpackb(body)["amdhsa.kernels"]]


def _notes(image: bytes) -> Iterator[tuple[int, bytes]]:
    """Type and body. pyelftools would take ten times as long as all the rest of a remembered verdict."""
    table, size, count = struct.unpack_from("<32xQ14xHH", image)
    for header in range(table, table + size * count, size):
        segment, at, length = struct.unpack_from("<I4xQ16xQ", image, header)
        end = at + length
        while segment == _NOTE_SEGMENT and at < end:
            name_size, body_size, kind = struct.unpack_from("<III", image, at)
            at += 12 + name_size + -name_size % 4
            yield kind, image[at : at + body_size]
            at += body_size + -body_size % 4


def undefined_symbols(image: bytes) -> list[str]:
    from elftools.elf.elffile import ELFFile  # slow to import, and only plain clang's verdicts come here

    return sorted(
        symbol.name
        for table in ELFFile(io.BytesIO(image)).iter_sections("SHT_SYMTAB")
        for symbol in table.iter_symbols()  # type: ignore[attr-defined]
        if symbol.name and symbol["st_shndx"] == "SHN_UNDEF"
    )
