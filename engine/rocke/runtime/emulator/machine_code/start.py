"""What a launch gives a wave: the block of arguments, and the first contents of its registers."""

import itertools
import operator
import struct
from collections.abc import Iterator, Mapping, Sequence

from rocke.data.targets import Target

from ...launch import Launch
from ..program.code import WORD, Rows
from ..program.objects import Kind
from .flow import Flow
from .image import Argument, Descriptor, Entry
from .lifter import EXEC, MODE, Lifted, Lifter
from .memory import ADDS_THREAD_ID, constant_words
from .provenance import ANYTHING, Sources
from .scalar import OTHER_ROUNDING, SATURATES

_PADDING = 64  # compilers widen scalar loads
_USER_WORDS = (4, 2, 2, 2, 2, 2, 1)  # for each of the first bits of the properties
_ARGUMENTS = 3  # the one of those bits that asks for the argument block's address
_PRELOAD_SKIP = 256  # bytes of code for firmware that does not preload
# The objects that hidden arguments point to. A "host service" is not modelled.
SERVICES: dict[str, Kind] = {
    "hidden_hostcall_buffer": "mailbox",
    "hidden_multigrid_sync_arg": "grid state",
    **dict.fromkeys(("hidden_printf_buffer", "hidden_heap_v1", "hidden_default_queue"), "host service"),
    **dict.fromkeys(("hidden_completion_action", "hidden_queue_ptr"), "host service"),
}


def explicit(arguments: list[Argument]) -> list[Argument]:
    return [each for each in arguments if not each.kind.startswith("hidden_")]


def argument_block(entry: Entry, launch: Launch, values: Sequence[bytes], services: Mapping[Kind, int]) -> bytes:
    """The hidden arguments that are not named here are 0."""
    sides = zip(launch.grid, launch.block, strict=True)
    hidden = {
        **{f"hidden_block_count_{axis}": count for axis, count in zip("xyz", launch.grid, strict=True)},
        **{f"hidden_group_size_{axis}": size for axis, size in zip("xyz", launch.block, strict=True)},
        "hidden_grid_dims": max((axis for axis, side in enumerate(sides, 1) if side != (1, 1)), default=1),
        "hidden_dynamic_lds_size": launch.dynamic_lds,
        **{argument: services[kind] for argument, kind in SERVICES.items() if kind in services},
    }
    filled = list(zip(explicit(entry.arguments), values, strict=True))
    filled += [(each, struct.pack("<Q", hidden[each.kind])) for each in entry.arguments if each.kind in hidden]
    block = bytearray(entry.descriptor.argument_bytes + _PADDING)
    for argument, value in filled:
        block[argument.offset : argument.offset + argument.size] = value[: argument.size].ljust(argument.size, b"\0")
    return bytes(block)


def first_address(descriptor: Descriptor, is_gfx9: bool) -> int:
    return descriptor.entry + (_PRELOAD_SKIP if is_gfx9 and descriptor.preload & 0x7F else 0)


def register_counts(descriptor: Descriptor, target: Target) -> dict[str, int]:
    """Of vector and of accumulator registers. From gfx90a on the two share one file."""
    if target.isa == "gfx1250":
        step = 16
    elif target.wave_size == 32 or target.is_gfx9:
        step = 8
    else:
        step = 4
    total = ((descriptor.rsrc1 & 63) + 1) * step
    if target.isa == "cdna1":
        return {"v": total // 2, "a": total // 2}
    return {"v": total, "a": max(total - 4 * ((descriptor.rsrc3 & 63) + 1), 0)}


def _preloaded(descriptor: Descriptor) -> range:
    """Words of the argument block."""
    first = descriptor.preload >> 7
    return range(first, first + (descriptor.preload & 0x7F))


def _user_words(descriptor: Descriptor) -> list[int]:
    """For each of the first scalar registers, the bit of the descriptor's properties that asks for it."""
    return [bit for bit, size in enumerate(_USER_WORDS) if (descriptor.properties >> bit) & 1 for _ in range(size)]


def argument_loads(flow: Flow, descriptor: Descriptor) -> Iterator[int]:
    """The addresses of the scalar loads through the argument block's first pointer, while nothing has replaced that."""
    pointer = tuple(f"s{number}" for number, bit in enumerate(_user_words(descriptor)) if bit == _ARGUMENTS)
    halves = {(name, 0) for name in pointer}
    found = {}

    def through(block: list[Lifted], is_intact: bool) -> bool:
        for each in block:
            if each.queues == ("scalar",) and (words := constant_words(each.parts[0])):
                is_within = words.start >= 0 and 4 * words.stop <= descriptor.argument_bytes + _PADDING
                found[each.instruction.address] = (
                    is_intact and is_within and each.parts[0].operands[1].registers == pointer
                )
            is_intact = is_intact and halves.isdisjoint(each.writes) and halves.isdisjoint(each.may_write)
        return is_intact

    flow.solve(True, through, operator.and_)
    return (address for address, is_known in found.items() if is_known)


def _user_registers(code: Lifter, descriptor: Descriptor, arguments: Rows) -> Rows:
    zeros = code.number(0, 2)
    scratch = *zeros, code.constant(WORD), code.constant(ADDS_THREAD_ID)
    packet = code.packet("dispatch packet")[:2] if descriptor.properties & 2 else ()
    queue = code.packet("host service")[:2]
    # The zeros are the dispatch's number and the base of flat scratch.
    offered = scratch, packet, queue, arguments[:2], zeros, zeros, code.number(descriptor.scratch_bytes, 1)
    rows = tuple(row for bit, each in enumerate(offered) if (descriptor.properties >> bit) & 1 for row in each)
    return rows + tuple(map(code.argument_word, _preloaded(descriptor)))


def sources(entry: Entry, image: int, arguments: int) -> Sources:
    """`image` and `arguments` are numbers of objects. Those of the pointers among the arguments count from 1."""
    words = {}
    numbers = itertools.count(1)
    descriptor = entry.descriptor
    for each in explicit(entry.arguments):
        bits = 1 << next(numbers) if each.kind == "global_buffer" else (ANYTHING if each.size >= 8 else 0)
        words.update(dict.fromkeys(range(each.offset // 4, (each.offset + each.size) // 4), bits))
    user = [1 << arguments if bit == _ARGUMENTS else 0 for bit in _user_words(descriptor)]
    user += [words.get(word, 0) for word in _preloaded(descriptor)]
    return Sources({f"s{number}": bits for number, bits in enumerate(user)}, words, 1 << arguments, 1 << image)


def set_registers(code: Lifter, descriptor: Descriptor, arguments: Rows) -> None:
    threads = code.compute("ballot", code.number(1, 1), 2)
    code.write(EXEC, threads)
    code.commit()
    for number, row in enumerate(_user_registers(code, descriptor, arguments)):
        code.put(f"s{number}", row)
    x, y, z = (code.word(*code.compute("group_id", (), 1, axis)) for axis in range(3))
    wave = code.word(*code.compute("wave_id", ()))
    system = [each.row for bit, each in enumerate((x, y, z), 7) if (descriptor.rsrc2 >> bit) & 1]
    if (descriptor.rsrc2 >> 10) & 1:
        code.perform("refuse", code.number(1, 1), remark="the scalar register with information on the workgroup")
    if descriptor.rsrc2 & 1 and code.target.isa in ("cdna1", "cdna2"):
        system.append(code.constant(0))  # the wave's offset into scratch
    first = (descriptor.rsrc2 >> 1) & (63 if code.target.isa == "gfx1250" else 31)
    for number, row in enumerate(system, first):
        code.put(f"s{number}", row)
    if code.is_gfx12:
        for number, row in enumerate((code.constant(0), (y | (z << 16)).row, (wave << 25).row, x.row), 6):
            code.put(f"ttmp{number}", row)
    last_axis = min((descriptor.rsrc2 >> 11) & 3, 2)
    ids = [code.word(*code.compute("thread_id", (), 1, axis)) for axis in range(last_axis + 1)]
    if code.target.isa != "cdna1":
        packed = ids[0]
        for axis, each in enumerate(ids[1:], 1):
            packed |= each << (10 * axis)
        ids = [packed]
    for number, each in enumerate(ids):
        code.put(f"v{number}", each.row, every_lane=True)
    saturates = (descriptor.rsrc1 >> 26) & 1
    float_modes = (descriptor.rsrc1 >> 12) & 0xFF  # four bits for rounding, and then four for denormals
    code.put(SATURATES, code.constant(saturates))
    code.put(MODE, code.constant(float_modes | (saturates << 23)))
    if float_modes & 15:
        code.perform("refuse", code.number(1, 1), remark=OTHER_ROUNDING)
    code.commit()
