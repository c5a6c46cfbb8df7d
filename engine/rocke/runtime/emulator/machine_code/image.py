"""Read a linked code object: its memory, its symbols, and the descriptors and metadata of its kernels."""

import io
import struct
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from rocke.toolchain import CodeObject

from ...bundles import reading
from ...errors import UnsupportedCode

MOST_BYTES = 1 << 30  # once loaded
_MOST_ARGUMENT_BYTES = 1 << 16
_ABSOLUTE, _RELATIVE = 3, 13  # the relocations of 64-bit addresses


class Symbol(NamedTuple):
    address: int
    size: int
    is_writable: bool


class Argument(NamedTuple):
    kind: str
    offset: int
    size: int
    name: str


class Descriptor(NamedTuple):
    lds_bytes: int
    scratch_bytes: int
    argument_bytes: int
    entry: int
    rsrc3: int
    rsrc1: int
    rsrc2: int
    properties: int
    preload: int


class Entry(NamedTuple):
    """One kernel."""

    descriptor: Descriptor
    arguments: list[Argument]
    record: dict[str, Any]


class Image:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.code: list[range] = []
        self.functions: dict[str, int] = {}
        self.variables: dict[str, Symbol] = {}
        self.relocations: list[tuple[int, int]] = []  # where an address is kept, and what it points to
        with reading():
            self.elf = ELFFile(io.BytesIO(data))
            self._sections: list[Any] = list(self.elf.iter_sections())
            self.memory = self._load()
            self._read_symbols()
            self._read_relocations()
            self.kernels = {str(each[".name"]): self._entry(each) for each in CodeObject(data, "").metadata}
        if not self.kernels:
            raise ValueError("the code object describes no kernel; each needs .amdhsa_kernel and .amdgpu_metadata")

    @property
    def has_lines(self) -> bool:
        return any(each.name == ".debug_line" for each in self._sections)

    def _load(self) -> bytes:
        memory = bytearray()
        for segment in self.elf.iter_segments("PT_LOAD"):
            start, size, offset = segment["p_vaddr"], segment["p_filesz"], segment["p_offset"]
            end = start + max(size, segment["p_memsz"])
            if offset + size > len(self.data):
                raise EOFError("a segment ends after the file")
            if end > MOST_BYTES:
                raise UnsupportedCode(f"the emulator does not load a code object of more than {MOST_BYTES:,} bytes")
            memory += bytes(max(end - len(memory), 0))
            memory[start : start + size] = self.data[offset : offset + size]
            if segment["p_flags"] & 1:
                self.code.append(range(start, start + size))
        return bytes(memory)

    def _read_symbols(self) -> None:
        tables: list[Any] = [each for each in self._sections if each["sh_type"] in ("SHT_DYNSYM", "SHT_SYMTAB")]
        for symbol in (symbol for table in tables for symbol in table.iter_symbols()):
            kind = symbol["st_info"]["type"]
            address = symbol["st_value"]
            size = symbol["st_size"]
            if not isinstance(symbol["st_shndx"], int) or address + size > len(self.memory):
                continue
            if kind == "STT_FUNC":
                self.functions[symbol.name] = address
            elif kind == "STT_OBJECT":
                is_writable = bool(self._sections[symbol["st_shndx"]]["sh_flags"] & 1)
                self.variables[symbol.name] = Symbol(address, size, is_writable)

    def _read_relocations(self) -> None:
        tables: list[Any] = [each for each in self._sections if each["sh_type"] == "SHT_RELA" and each["sh_flags"] & 2]
        for table in tables:
            symbols = self._sections[table["sh_link"]]
            for each in table.iter_relocations():
                kind = each["r_info_type"]
                symbol = symbols.get_symbol(each["r_info_sym"])
                if kind != _RELATIVE and (kind != _ABSOLUTE or symbol["st_shndx"] == "SHN_UNDEF"):
                    raise UnsupportedCode(f"the emulator does not model relocation {kind} of {symbol.name!r}")
                if each["r_offset"] + 8 > len(self.memory):
                    raise IndexError("a relocation lies outside the segments")
                self.relocations.append((each["r_offset"], symbol["st_value"] + each["r_addend"]))

    def _entry(self, record: dict[str, Any]) -> Entry:
        address = self.variables.pop(record[".symbol"]).address
        descriptor = Descriptor(*struct.unpack_from("<3I4xq20x3I2H", self.memory, address))
        arguments = [
            Argument(str(each[".value_kind"]), int(each[".offset"]), int(each[".size"]), str(each.get(".name", "")))
            for each in record.get(".args", [])
        ]
        ends = [descriptor.argument_bytes, *(each.offset + each.size for each in arguments)]
        if max(ends) > _MOST_ARGUMENT_BYTES or any(each.offset < 0 or each.size < 1 for each in arguments):
            raise IndexError("an argument lies outside the argument block")
        if any(each.kind == "global_buffer" and each.size != 8 for each in arguments):
            raise IndexError("a pointer does not have 8 bytes")
        for key in (".max_flat_workgroup_size", ".group_segment_fixed_size"):
            record[key] = int(record[key])
        record[".reqd_workgroup_size"] = [int(side) for side in record.get(".reqd_workgroup_size", ())]
        return Entry(descriptor._replace(entry=address + descriptor.entry, argument_bytes=max(ends)), arguments, record)
