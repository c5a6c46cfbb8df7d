"""What a launch gives a wave: the block of arguments, and the first contents of its registers."""

import struct
from collections.abc import Sequence

from rocke.data.targets import Target

from ...launch import Launch
from ..program.code import WORD, Rows
from .image import Argument, Descriptor, Entry
from .lifter import EXEC, MODE, Lifter
from .memory import ADDS_THREAD_ID, load_scalars
from .scalar import OTHER_ROUNDING, SATURATES

_PADDING = 64  # compilers widen scalar loads
_PRELOAD_SKIP = 256  # bytes of code for firmware that does not preload
_HOST_SERVICES = (
    *("hidden_hostcall_buffer", "hidden_printf_buffer", "hidden_heap_v1", "hidden_multigrid_sync_arg"),
    *("hidden_default_queue", "hidden_completion_action", "hidden_queue_ptr"),
)


def explicit(arguments: list[Argument]) -> list[Argument]:
    return [each for each in arguments if not each.kind.startswith("hidden_")]


def argument_block(entry: Entry, launch: Launch, values: Sequence[bytes], host: int) -> bytes:
    """The hidden arguments that are not named here are 0."""
    sides = zip(launch.grid, launch.block, strict=True)
    hidden = {
        **{f"hidden_block_count_{axis}": count for axis, count in zip("xyz", launch.grid, strict=True)},
        **{f"hidden_group_size_{axis}": size for axis, size in zip("xyz", launch.block, strict=True)},
        "hidden_grid_dims": max((axis for axis, side in enumerate(sides, 1) if side != (1, 1)), default=1),
        "hidden_dynamic_lds_size": launch.dynamic_lds,
        **dict.fromkeys(_HOST_SERVICES, host),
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
    step = 16 if target.isa == "gfx1250" else 8 if target.wave_size == 32 or target.isa.startswith("cdna") else 4
    total = ((descriptor.rsrc1 & 63) + 1) * step
    if target.isa == "cdna1":
        return {"v": total // 2, "a": total // 2}
    return {"v": total, "a": max(total - 4 * ((descriptor.rsrc3 & 63) + 1), 0)}


def _user_registers(code: Lifter, descriptor: Descriptor, arguments: Rows) -> Rows:
    zeros = code.number(0, 2)
    scratch = *zeros, code.constant(WORD), code.constant(ADDS_THREAD_ID)
    packet = code.packet("dispatch packet")[:2] if descriptor.properties & 2 else ()
    queue = code.packet("host service")[:2]
    # The zeros are the dispatch's number and the base of flat scratch.
    offered = scratch, packet, queue, arguments[:2], zeros, zeros, code.number(descriptor.scratch_bytes, 1)
    rows = tuple(row for bit, each in enumerate(offered) if descriptor.properties >> bit & 1 for row in each)
    if count := descriptor.preload & 0x7F:
        start = code.integers(64).apply("add", arguments[:2], code.number(4 * (descriptor.preload >> 7), 2))
        rows += load_scalars(code, start, 4 * count, arguments[2:])
    return rows


def set_registers(code: Lifter, descriptor: Descriptor, arguments: Rows) -> None:
    threads = code.compute("ballot", code.number(1, 1), 2)
    code.write(EXEC, threads)
    code.commit()
    for number, row in enumerate(_user_registers(code, descriptor, arguments)):
        code.put(f"s{number}", row)
    x, y, z = (code.word(*code.compute("group_id", (), 1, axis)) for axis in range(3))
    wave = code.word(*code.compute("wave_id", ()))
    system = [each.row for bit, each in enumerate((x, y, z), 7) if descriptor.rsrc2 >> bit & 1]
    if descriptor.rsrc2 >> 10 & 1:
        code.perform("refuse", code.number(1, 1), remark="the scalar register with information on the workgroup")
    if descriptor.rsrc2 & 1 and code.target.isa in ("cdna1", "cdna2"):
        system.append(code.constant(0))  # the wave's offset into scratch
    first = descriptor.rsrc2 >> 1 & (63 if code.target.isa == "gfx1250" else 31)
    for number, row in enumerate(system, first):
        code.put(f"s{number}", row)
    if code.is_gfx12:
        for number, row in enumerate((code.constant(0), (y | z << 16).row, (wave << 25).row, x.row), 6):
            code.put(f"ttmp{number}", row)
    ids = [code.word(*code.compute("thread_id", (), 1, axis)) for axis in range(min(descriptor.rsrc2 >> 11 & 3, 2) + 1)]
    if code.target.isa != "cdna1":
        packed = ids[0]
        for axis, each in enumerate(ids[1:], 1):
            packed |= each << 10 * axis
        ids = [packed]
    for number, each in enumerate(ids):
        code.put(f"v{number}", each.row, every_lane=True)
    code.put(SATURATES, code.constant(descriptor.rsrc1 >> 26 & 1))
    code.put(MODE, code.constant(descriptor.rsrc1 >> 12 & 0xFF | (descriptor.rsrc1 >> 26 & 1) << 23))
    if descriptor.rsrc1 >> 12 & 15:
        code.perform("refuse", code.number(1, 1), remark=OTHER_ROUNDING)
    code.commit()
