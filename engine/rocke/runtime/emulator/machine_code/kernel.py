"""A code object as a device sees it: its kernels and its variables."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocke.data.targets import MAX_THREADS_PER_BLOCK, Target

from ...errors import UnsupportedCode
from ...gpu.arguments import signature_of
from ...names import pick, plain_name, symbol_of
from ...signature import Signature
from ..program.code import Rows
from ..program.kernel import Initial, Kernel, Relocation, Variable
from ..program.objects import MOST_PRIVATE_BYTES, Object
from ..program.remembering import pack, recall, unpack
from . import clobbers, cross_lane, flags, host_calls, indexing, matrix, narrow, start, wait_states  # noqa: F401 (for handlers)
from .flow import Flow
from .image import Image
from .layout import lay_out
from .lifter import Lifted, Lifter
from .lines import LineTable
from .provenance import ANYTHING, stored_to
from .scalar import COMPUTED, SATURATES, sets_mode
from .syntax import Instruction
from .text import Reach, Text

_DYNAMIC_STACK = 1 << 14  # bytes for each lane, where the compiler cannot bound the stack
COMPUTED_JUMP = "jump"


class Decoder(NamedTuple):
    identity: str  # which changes when its answers may
    disassemble: Callable[[bytes, str], list[tuple[int, str]]]  # code and LLVM's features, to sizes and texts


class MachineCode:
    """A `FrontEnd`. `text` is the LLVM text that it was compiled from, if that is known: it has the scalars' types."""

    level = "machine"

    def __init__(self, image: Image, target: Target, decoder: Decoder, text: str = "") -> None:
        self.image = image
        self.target = target
        self.decoder = decoder
        self.text = text
        self.lines: list[str] = []
        self.table = LineTable(image)
        self._kernels: dict[str, Kernel] = {}
        # Code reaches its variables from its own address, so they all lie within one that is the whole image.
        self.symbol = f"image {hashlib.sha256(image.data).hexdigest()}"
        own = {symbol: each for symbol, each in image.variables.items() if not symbol.startswith("__hip_cuid")}
        is_constant = not any(each.is_writable for each in own.values())
        self.variables = {self.symbol: Variable("the code object", len(image.memory), 1, is_constant, not own)}
        for symbol, each in own.items():
            within = self.symbol, each.address
            self.variables[symbol] = Variable(plain_name(symbol), each.size, 1, not each.is_writable, False, within)

    def files(self) -> Iterator[str]:
        return self.table.files()

    def initial_contents(self, symbol: str) -> Initial:
        relocations = [Relocation(where, symbol, address) for where, address in self.image.relocations]
        return Initial(np.frombuffer(self.image.memory, np.uint8).copy(), relocations)

    def has_kernel(self, symbol: str) -> bool:
        return symbol in self.image.kernels

    def argument_offsets(self, symbol: str) -> list[int]:
        return [each.offset for each in start.explicit(self.image.kernels[symbol].arguments)]

    def kernel(self, name: str | None) -> Kernel:
        is_symbol = name is not None and name.startswith("_Z")
        symbol = pick(self.image.kernels, name if is_symbol else symbol_of(self.text, name))
        if symbol not in self._kernels:
            self._kernels[symbol] = self._remembered(symbol)
        return self._kernels[symbol]

    def _remembered(self, symbol: str) -> Kernel:
        question = self.symbol, symbol, self.target.name, self.decoder.identity, self.text
        packed = recall(question, lambda: pack(_Builder(self, symbol).kernel(), _without_table))
        return unpack(packed, lambda source: Instruction._make((*source, self.table)))


def _without_table(instruction: Instruction) -> tuple[int, bytes, str]:
    return instruction.address, instruction.encoding, instruction.text


def has_gaps(kernel: Kernel) -> bool:
    """Whether some instruction that it may reach is not modelled."""
    constants = range(kernel.program.arguments, kernel.program.arguments + len(kernel.program.constants))
    return any(
        each.name == "refuse" and each.inputs[0] in constants and each.site.opcode != COMPUTED_JUMP
        for each in kernel.program.statements
    )


class _Builder:
    """Makes the program of one kernel."""

    def __init__(self, source: MachineCode, symbol: str) -> None:
        self.source = source
        self.symbol = symbol
        self.entry = source.image.kernels[symbol]
        self.descriptor = descriptor = self.entry.descriptor
        is_gfx9 = source.target.is_gfx9
        wave_size = 64 if is_gfx9 or not (descriptor.properties >> 10) & 1 else 32
        if wave_size == 64 and source.target.isa == "gfx1250":
            raise ValueError("the kernel's descriptor asks for waves of 64 lanes, which gfx1250 does not have")
        self.target = source.target._replace(wave_size=wave_size)
        features = "" if is_gfx9 else f"+real-true16,+wavefrontsize{wave_size}"
        first = start.first_address(descriptor, is_gfx9)
        self.text = Text(source.image, source.table, lambda code: source.decoder.disassemble(code, features), first)
        if not any(each.start <= first <= each.stop for each in source.image.code):  # a kernel may be empty
            raise ValueError(f"the descriptor of {symbol!r} points outside the code")
        self.code = Lifter(self.target, self.text.at(first))

    def kernel(self) -> Kernel:
        code = self.code
        signature = self._signature()
        reach = self.text.reach()
        for position, each in enumerate(signature.parameters):
            if each.kind == "pointer":
                code.add_object(Object("parameter", parameter=position), code.number(0, 2))
        arguments = self._add_memory()
        self._survey([self.text.at(address) for address in sorted(reach.states)])
        prologue = code.begin(self.text.at(self.text.start))
        start.set_registers(code, self.descriptor, arguments)
        lifted = self._lift(reach)
        code.argument_loads = set(start.argument_loads(Flow(lifted, self.text.start), self.descriptor))
        lifted.update((address, code.lift(self.text.at(address))) for address in sorted(code.argument_loads))
        flow = Flow(lifted, self.text.start)
        is_compiled = ".vgpr_spill_count" in self.entry.record
        hazards = (*wait_states.hazards(flow, self.target, is_compiled), *clobbers.hazards(flow, self.source.text))
        program = lay_out(code, flow, prologue)
        code.objects[code.tags[arguments[-1]]].words = tuple(code.argument_words)
        stored = stored_to(flow, start.sources(self.entry, code.tags[code.image[-1]], code.tags[arguments[-1]]))
        for number, reached in enumerate(code.objects):
            reached.may_be_written = bool((stored >> number) & 1)
        placed = list(code.placed)
        anywhere = bool(stored & ANYTHING)
        kernel = Kernel(self.symbol, signature, code.objects, placed, anywhere, program, self.target.wave_size, hazards)
        return kernel._replace(uses_fp8=code.uses_fp8)

    def _signature(self) -> Signature:
        found = signature_of(self.entry.record | {".name": self.symbol}, self.source.text)
        parameters = []
        for position, argument in enumerate(start.explicit(self.entry.arguments)):
            if argument.kind not in ("by_value", "global_buffer"):
                raise UnsupportedCode(f"the emulator does not model a kernel argument of the kind {argument.kind}")
            name = argument.name.removesuffix(".coerce") or f"#{position + 1}"
            parameters.append(replace(found.parameters[position], name=name, size=argument.size))
        return replace(
            found,
            name=plain_name(self.symbol),
            parameters=tuple(parameters),
            max_threads=min(found.max_threads, MAX_THREADS_PER_BLOCK),
            static_lds=self.descriptor.lds_bytes,
        )

    def _add_memory(self) -> Rows:
        """Returns a pointer to the arguments."""
        code, descriptor = self.code, self.descriptor
        scratch_bytes = descriptor.scratch_bytes + _DYNAMIC_STACK * ((descriptor.properties >> 11) & 1)
        if scratch_bytes > MOST_PRIVATE_BYTES:
            raise UnsupportedCode(f"the emulator does not model {scratch_bytes:,} bytes of scratch in a lane")
        code.lds, code.scratch = (code.tag(len(code.objects)),), (code.tag(len(code.objects) + 1),)
        code.objects.append(Object("whole lds", size=descriptor.lds_bytes))
        code.objects.append(Object("private", "the lane's scratch memory", scratch_bytes))
        code.has_scratch = scratch_bytes > 0
        code.image = code.add_object(Object("global", "the code object", symbol=self.source.symbol))
        code.packet("host service")
        for each in self.entry.arguments:
            if each.kind in start.SERVICES:
                code.packet(start.SERVICES[each.kind])
        return code.add_object(Object("argument block", fill=functools.partial(start.argument_block, self.entry)))

    def _survey(self, instructions: list[Instruction]) -> None:
        """Settle what depends on the code as a whole."""
        code = self.code
        modes = self.descriptor.rsrc1
        code.register_counts = start.register_counts(self.descriptor, self.target)
        setters = [each for each in instructions if each.text.startswith(("s_setreg", "s_denorm"))]
        if (modes >> 26) & 1 or any(sets_mode(each, range(23, 24)) for each in setters):
            code.saturates = code.row(SATURATES)
        for kinds, bit in {("f32",): 4, ("f16", "f64"): 6}.items():
            if (modes >> (12 + bit)) & 3 != 3 or any(sets_mode(each, range(bit, bit + 2)) for each in setters):
                code.flushes.update(kinds)
        code.has_swaps = any("cmps" in each.opcode for each in instructions)
        code.polls, code.signalling = flags.survey(instructions, self.target, self.source.text)

    def _lift(self, reach: Reach) -> dict[int, Lifted]:
        code = self.code
        table = self.source.table
        jump = Lifted(Instruction(COMPUTED, b"", COMPUTED_JUMP, table), successors=sorted(reach.named))
        lifted = dict[int, Lifted]()
        pending = [self.text.start]
        while pending:
            address = pending.pop()
            if address in lifted:
                continue
            if address == COMPUTED:
                lifted[address] = jump
            elif (state := reach.states.get(address, 0)) is None:
                problem = "an instruction that paths reach with different s_set_vgpr_msb or s_set_gpr_idx_on"
                lifted[address] = code.stop(self.text.at(address), "refuse", problem)
            else:
                lifted[address] = code.lift(self.text.at(address), state)
            pending += lifted[address].successors
        return lifted
