"""The device code of a program. It is read only when needed, and a kernel is translated at its first launch."""

import functools
import itertools
import re
import struct
from collections.abc import Callable, Mapping

import numpy as np

from rocke.data.executor.operations import Stream
from rocke.toolchain import offload_bundle
from rocke.toolchain.hipcc import linking
from rocke.toolchain.offload_bundle import KEPT_IR, KeptIr

from .. import bundles
from ..device import Source
from ..emulator.compiling import machine_code_of
from ..emulator.device import EmulatedKernel, Emulator
from ..emulator.llvm.kernel import LlvmText
from ..emulator.machine_code.kernel import MachineCode
from ..emulator.module import EmulatedModule
from ..emulator.program.kernel import FrontEnd
from ..errors import Unsupported, UnsupportedCode
from .declarations import HipError, require
from .memory import Block, Heap
from .program import Call, Program

Entries = Mapping[str, Callable[[], bytes]]

# A variable that a launch or the host may change.
_STATE = re.compile(r"^@(?!__hip_cuid|llvm\.)\S+ = (?!extern).*(externally_initialized|addrspace\(1\) global)", re.M)
# Inline assembly that only machine code can run.
_ASSEMBLY = re.compile(r' asm [a-z ]*"(?!"|s_wait|s_barrier|s_nop|;|\w+(?:_b128|_dwordx4) [^"]*s_wait)')
_DEFINITION = re.compile(r'^(?:define [^@]*(@(?:"[^"]*"|[\w.$-]+)).*\n(?:[^}].*\n|\n)*|(@\S+) = .*)', re.M)
_SYMBOL = re.compile(r'@(?:"[^"]*"|[\w.$-]+)')


def _reaches_state(text: str, kernel: str) -> bool:
    """Whether a chain of names leads from the kernel to such a variable, even through a table of functions."""
    unvisited = {found[1] or found[2]: found[0] for found in _DEFINITION.finditer(text)}
    pending = [f"@{kernel}", f'@"{kernel}"']
    while pending:
        definition = unvisited.pop(pending.pop(), "")
        if _STATE.match(definition):
            return True
        pending += _SYMBOL.findall(definition)
    return False


class Function:
    def __init__(self, binary: "Binary", symbol: str) -> None:
        self.binary = binary
        self.symbol = symbol
        self.loaded = binary.load(symbol)
        self.last_shape: object = None  # of a launch that was accepted, which a loop need not check again
        self.sizes = [parameter.size for parameter in self.loaded.signature.parameters]
        self.parts = [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(self.sizes)])]

    @functools.cached_property
    def prints(self) -> bool:
        statements = self.loaded.kernel.program.statements
        return any(each.name == "print.begin" and each.fields[0] == Stream.OUTPUT for each in statements)

    def offsets(self) -> list[int]:
        """Of the arguments, in a block of them."""
        return self.binary.front_end.argument_offsets(self.symbol)


class Binary:
    """The code of one source file or module, for the device's target."""

    def __init__(self, owner: "Binaries", kept: KeptIr | None, image: Callable[[], bytes] | None) -> None:
        self.owner = owner
        self.kept = kept
        self._image = image
        self._modules: dict[str, EmulatedModule] = {}
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, Block] = {}
        self.managed: dict[str, Block] = {}
        # The two levels cannot share variables, so the kernels that use any run at one level.
        needs_machine = not kept or (image and _STATE.search(kept.text) and _ASSEMBLY.search(kept.text))
        self.level = (owner.device.level if kept else None) or ("machine" if needs_machine else "ir")

    @property
    def front_end(self) -> LlvmText | MachineCode:
        front_end = self._module(self.level).front_end(None)
        assert isinstance(front_end, LlvmText | MachineCode)
        return front_end

    def function(self, symbol: str, error: str = "InvalidDeviceFunction") -> Function:
        if symbol not in self._functions:
            require(self.front_end.has_kernel(symbol), error)
            self._functions[symbol] = Function(self, symbol)
        return self._functions[symbol]

    def variable(self, symbol: str, error: str = "InvalidSymbol") -> Block:
        if symbol in self.managed:
            return self.managed[symbol]
        if symbol not in self._variables:
            module = self._module(self.level)
            front_end = self.front_end
            require(symbol in front_end.variables, error)
            shown = module.variable(front_end, symbol)
            address = shown.ctypes.data + module.memory.admit(shown, "")
            name = front_end.variables[symbol].name
            data = module.writable(front_end, symbol)
            self._variables[symbol] = self.owner.heap.add_variable(name, address, data)
        return self._variables[symbol]

    def load(self, symbol: str) -> EmulatedKernel:
        device = self.owner.device
        try:
            return EmulatedKernel(device, self._module(self.level), symbol).announced()
        except Unsupported as gap:
            if device.level or self.level == "machine" or not self._image or not self.kept:
                raise
            if _reaches_state(self.kept.text, symbol):
                advice = "The kernel shares a variable with others that run as IR, so try rocke run --level=machine."
                raise Unsupported(f"{gap.reason}. {advice}") from None
        return EmulatedKernel(device, self._module("machine"), symbol).announced()

    def _module(self, level: str) -> EmulatedModule:
        if level not in self._modules:
            source = Source("hip", "", level=level, image=self._image or b"")
            module = self._modules[level] = EmulatedModule(self.owner.device.memory, source, self._read)
            front_end = module.front_end(None)
            for symbol, block in self.managed.items():
                if symbol in front_end.variables:  # on the device it is a pointer to the contents
                    module.writable(front_end, symbol)[:] = np.array([block.address], "<u8").view(np.uint8)
        return self._modules[level]

    def _read(self, source: Source) -> FrontEnd:
        target = self.owner.device.target
        kept = self.kept
        if kept and source.level == "ir":
            return LlvmText(kept.text, target, zeroes_locals=True, is_lazy=True)
        if kept and kept.no_machine_code:
            raise UnsupportedCode(f"the program has no machine code for this kernel: {kept.no_machine_code}")
        return machine_code_of(source, target)


class Binaries:
    def __init__(self, program: Program, device: Emulator, heap: Heap) -> None:
        self.program = program
        self.device = device
        self.heap = heap
        # A binary is known by the address of its wrapper.
        self._registered: dict[int, dict[int, int]] = {}  # for each: the address of the name of each handle
        self._wrappers: dict[int, int] = {}  # of each handle
        self._managed: dict[int, dict[str, Block]] = {}
        self._managed_by_pointer: dict[int, Block] = {}
        self._binaries: dict[int, Binary] = {}
        self._functions: dict[int, Function] = {}

    def register(self, wrapper: int, handle: int, name: int) -> None:
        self._registered.setdefault(wrapper, {})[handle] = name
        self._wrappers.setdefault(handle, wrapper)

    def register_managed(self, wrapper: int, pointer: int, first_value: int, name: int, size: int, call: Call) -> None:
        symbol = self.program.read_text(name)
        block = self.heap.allocate("managed", max(size, 1), call)
        block.name = f"the variable {symbol!r}"
        block.made = None
        self.program.read_into(first_value, block.data.data[:size])
        self.program.write_word(pointer, block.address)
        self._registered.setdefault(wrapper, {})
        self._managed.setdefault(wrapper, {})[symbol] = self._managed_by_pointer[pointer] = block

    def unregister(self, wrapper: int) -> None:
        self._binaries.pop(wrapper, None)
        self._managed.pop(wrapper, None)
        for handle in self._registered.pop(wrapper, ()):
            if self._wrappers.get(handle) == wrapper:
                del self._wrappers[handle]
                self._functions.pop(handle, None)

    def function(self, handle: int) -> Function:
        if handle not in self._functions:
            binary, symbol = self._look_up(handle, "InvalidDeviceFunction")
            self._functions[handle] = binary.function(symbol)
        return self._functions[handle]

    def variable(self, handle: int) -> Block:
        managed = self._managed_by_pointer.get(handle) or self.heap.living.get(handle)
        if managed and not managed.made:
            return managed
        binary, symbol = self._look_up(handle, "InvalidSymbol")
        return binary.variable(symbol)

    def load_file(self, data: bytes) -> Binary:
        return self._load(offload_bundle.reader_of(data), lambda: data)

    def load_image(self, address: int) -> Binary:
        """The program need not keep the image."""
        require(address)
        read = self._reader(address)
        return self._load(read, lambda: read(0, _size_of_elf(read)))

    def _load(self, read: offload_bundle.Read, whole: Callable[[], bytes]) -> Binary:
        if read(0, 4) == b"\x7fELF":
            image = whole()
            require(bundles.is_code_object(image), "InvalidImage")
            bundles.images_in(image, self.device.target)
            return Binary(self, None, lambda: image)
        with bundles.reading():
            entries = offload_bundle.entries(read)
        require(entries, "InvalidImage")
        kept, code = self._choose(entries, "the module")
        if kept and kept.optimisable:
            return self._linked([kept])
        image = code() if code else b""
        return Binary(self, kept, (lambda: image) if image else None)

    def _reader(self, address: int) -> offload_bundle.Read:
        return lambda offset, size: self.program.read(address + offset, size)

    def _look_up(self, handle: int, error: str) -> tuple[Binary, str]:
        if handle not in self._wrappers:
            raise HipError(error)
        wrapper = self._wrappers[handle]
        if wrapper not in self._binaries:
            self._open(wrapper)
        return self._binaries[wrapper], self.program.read_text(self._registered[wrapper][handle])

    def _open(self, wrapper: int) -> None:
        kept, image = self._contents(wrapper)
        if kept and kept.optimisable:
            neighbours = [each for each in self._registered if self._file_of(each) == self._file_of(wrapper)]
            parts = {each: self._contents(each)[0] for each in neighbours}
            linked = {each: part for each, part in parts.items() if part and part.optimisable}
            binary = self._linked(list(linked.values()))
            wrappers = list(linked)
        else:
            binary = Binary(self, kept, image)
            wrappers = [wrapper]
        for each in wrappers:
            self._binaries[each] = binary
            binary.managed |= self._managed.get(each, {})

    def _linked(self, parts: list[KeptIr]) -> Binary:
        arch = self.device.arch
        return Binary(self, linking.linked_ir(parts, arch), functools.partial(linking.linked_code, parts, arch))

    def _file_of(self, wrapper: int) -> str:
        mapping = self.heap.findings.sites.mapping_at(wrapper)
        return mapping.file if mapping else "the program"

    def _contents(self, wrapper: int) -> tuple[KeptIr | None, Callable[[], bytes] | None]:
        _, address = self.program.read_words(wrapper, 2)
        with bundles.reading():
            entries = offload_bundle.entries(self._reader(address))
        return self._choose(entries, self._file_of(wrapper))

    def _choose(self, entries: Entries, holder: str) -> tuple[KeptIr | None, Callable[[], bytes] | None]:
        """The IR and the code object for the device's target. Code for it alone wins over generic code."""
        target = self.device.target
        processors = {name: name.rpartition("--")[2].partition(":")[0] for name in entries if "-amdgcn-" in name}
        fitting = [name for name, processor in processors.items() if bundles.runs_on(processor, target)]
        fitting.sort(key=lambda name: processors[name] != target.name)
        if not fitting:
            listed = sorted(set(processors.values()))
            problem = f"{holder} has no code for {target.name}"
            if not listed:
                raise ValueError(f"{problem}, nor an offload bundle that can be read")
            raise ValueError(f"{problem}; it has code for {', '.join(listed)}. Choose one with rocke run --arch")
        kept = next((KeptIr.unpacked(entries[name]()) for name in fitting if name.startswith(KEPT_IR)), None)
        return kept, next((entries[name] for name in fitting if name.startswith("hip")), None)


def _size_of_elf(read: offload_bundle.Read) -> int:
    """Linkers put the table of sections last."""
    # These are e_shoff, e_shentsize and e_shnum of the header.
    start, entry_size, count = struct.unpack("<Q10x2H", read(40, 22))
    return int(start + entry_size * count)
