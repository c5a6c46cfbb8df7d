"""printf, the text of a failed assert, and a grid's sync. On a GPU these need the runtime: see ../services.py."""

from rocke.data.executor.operations import Access, Stream

from .. import services
from ..program.code import WORD, Rows, Word
from ..program.objects import Kind
from ..semantics import printing
from ..semantics.memory import Address, load_words, store_words
from .lifter import SWAPPED, Lifter, handles
from .memory import flat_address
from .syntax import operand

_PRINTF = 2  # the number of the service
# A slot starts with a descriptor of 64 bits. Up to seven more words follow, and its top half is the host's to choose.
_BEGINS, _COUNT_SHIFT, _MOST_WORDS = 1, 5, 7


def _within(code: Lifter, kind: Kind, offset: Word, size: int) -> Address:
    low, high, tag = code.packet(kind)
    return Address((offset.plus(code.word(low)).row, high, tag, code.constant(WORD)), Access(size))


def _in_lanes(code: Lifter, lanes: Word) -> None:
    code.perform("activate", (lanes.row,))


def _begin_messages(code: Lifter, begins: Word, slot: list[Word]) -> Word:
    """Returns each lane's message. The first word of a new one says whether it is for the error stream."""
    message = slot[1]
    for stream, bit in ((Stream.OUTPUT, 0), (Stream.ERROR, 1)):
        lanes = begins & (slot[2] & 1).apply("eq.32", bit, 32)
        _in_lanes(code, lanes)
        message = code.word(*code.choose((lanes.row,), printing.begin(code, stream), (message.row,)))
    return message


@handles("s_sendmsg")
def _send(code: Lifter) -> None:
    """The wave serves its own packet, whose link is what it last swapped into memory."""
    if "MSG_DEALLOC_VGPRS" in code.operands[0].text:
        return
    if "MSG_INTERRUPT" not in code.operands[0].text or all(each.kind != "mailbox" for each in code.objects):
        code.unsupported("s_sendmsg, a call to the host")
    packet = code.word(*code.compute("first_active", (code.get(SWAPPED),))) & (services.MOST_PACKETS - 1)
    header = packet.apply("mul.32", services.HEADER.itemsize, 32).plus(services.HEADERS)
    code.activate(1)
    place = _within(code, "mailbox", header, services.HEADER.itemsize)
    fields: Rows = tuple(code.compute("first_active", (row,))[0] for row in load_words(code, place))
    is_other = code.word(fields[4]) ^ _PRINTF
    code.perform("refuse", (is_other.row,), remark="a call to the host other than printf, as for malloc")

    callers = code.word(*code.lane_bits(fields[2:4]))
    slots = code.table([services.PACKETS + lane * services.SLOT_BYTES for lane in code.lanes])
    start = packet.apply("mul.32", services.PACKET_BYTES, 32).plus(code.word(slots))
    _in_lanes(code, callers)
    slot = list(map(code.word, load_words(code, _within(code, "mailbox", start, services.SLOT_BYTES))))
    message = _begin_messages(code, callers & slot[0] & _BEGINS, slot)
    count = (slot[0] >> _COUNT_SHIFT) & _MOST_WORDS
    for position in range(1, _MOST_WORDS + 1):
        _in_lanes(code, callers & code.word(code.constant(position - 1)).apply("ult.32", count, 32))
        printing.append_word(code, message.row, (slot[2 * position].row, slot[2 * position + 1].row))

    _in_lanes(code, callers)
    store_words(code, _within(code, "mailbox", start, 8), ((slot[0] & ~_BEGINS).row, message.row))
    code.activate(1)
    store_words(code, place, (*fields[:-1], code.constant(0)))
    code.activate()


@handles("s_incperflevel")
def _print_directly(code: Lifter) -> None:
    """Our own headers call the emulator with an instruction that does nothing on a GPU: see hip/detail/messages.h."""
    step = code.lifted.instruction.word(0) & 0xFFFF
    if step in printing.BEGINNINGS:
        code.put("v0", printing.begin(code, printing.BEGINNINGS[step])[0])
    elif step == printing.WORD_STEP:
        printing.append_word(code, code.get("v0"), (code.get("v2"), code.get("v3")))
    elif step == printing.TEXT_STEP:
        printing.append_text(code, code.get("v0"), flat_address(code, operand("v[2:3]"), None, 1), code.constant(WORD))


@handles("ds_gws_barrier")
def _wait_for_the_grid(code: Lifter) -> None:
    """One wave of each workgroup comes here, with the number of the others."""
    resource = (code.word(code.get("m0")) >> 16).plus(code.field("offset"))
    code.heed("gds")
    code.perform("refuse", (resource.row,), remark="a barrier of the GDS other than that of a grid's sync")
    members = code.word(*code.compute("first_active", code.read(code.operands[0]))).plus(1)
    counter = _within(code, "grid state", code.word(code.constant(services.ARRIVALS)), 4).having(acquire=True)
    code.activate(1)
    arrival = counter.having(release=True, returns=True)
    earlier = code.word(*code.compute("atomic.add", (*arrival.rows, code.constant(1)), 1, *arrival.fields))
    goal = earlier.apply("udiv.32", members, 32).plus(1).apply("mul.32", members, 32)
    poll, done = code.label(), code.label()
    code.jump(poll)
    code.place(poll)
    arrived = code.word(*code.compute("atomic.load", counter.rows, 1, *counter.fields))
    code.perform("branch", (arrived.apply("ult.32", goal, 32).row,), poll, done)
    code.place(done)
    code.activate()
    code.lifted.queues = ("lds",)
