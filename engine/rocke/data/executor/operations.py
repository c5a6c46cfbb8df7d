"""The executor's operations. Each reads and writes registers, which hold 32 bits in every lane of a wave."""

from collections.abc import Iterator
from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

from .machine import Counter, Scope, Spaces

ANY = -1  # for a count of registers


class Check(IntFlag):
    """What integer arithmetic must not do. Breaking one of the first four gives poison."""

    NONE = 0
    DEFINED = auto()  # divide by zero or shift too far, which is always checked
    NO_SIGNED_WRAP = auto()
    NO_UNSIGNED_WRAP = auto()
    EXACT = auto()  # drop bits in a division or a right shift, or merge them in an `or`
    INDEX = auto()  # wrap on the way to an address
    UNSIGNED_INDEX = auto()  # the same, where the index is extended with zeros


class Stream(IntEnum):
    OUTPUT = 0
    ERROR = 1


class MemoryInput(IntEnum):
    """The inputs of every access to memory."""

    LOW = 0
    HIGH = 1
    EXTENT = 2  # the number of what the pointer came from, or 0 to go by its address
    KEPT = 3  # how many leading bytes a buffer descriptor lets through
    VALUES = 4


# The constant fields of a statement.


class Number(NamedTuple):
    value: int


class Width(NamedTuple):
    bits: int
    checks: Check = Check.NONE


class Access(NamedTuple):
    size: int  # bytes in each lane; values travel as 32-bit words, the last perhaps partly filled
    align: int = 1
    clipped: bool = False  # whether the KEPT register matters
    padded: bool = False  # a copy of a struct, whose padding may be unwritten
    counters: int = 0  # if nonzero, an async copy: a bit for each `Counter` that covers it
    acquire: bool = False
    release: bool = False
    scope: Scope = Scope.DEVICE
    is_volatile: bool = False
    polls: bool = False  # a volatile load that decides whether its loop goes on
    # A load whose value becomes what a loop's compare-and-swap expects, or a store that this loop repeats.
    seeds: bool = False
    returns: bool = False  # an atomic whose result is used
    # A word through which machine code may update a narrower value. Its bytes beyond the array read as zero.
    widened: bool = False


class Descriptor(NamedTuple):
    size: int
    checks_scalar: bool  # whether soffset counts towards the range
    margin: int  # further bytes that each word of an access that is cut short needs


class Fence(NamedTuple):
    acquire: bool
    release: bool
    scope: Scope
    spaces: Spaces = Spaces.ALL


class Barrier(NamedTuple):
    fenced: bool = False  # a `sync` or `__syncthreads`, so all waves must reach the same call
    split: bool = False  # the wave may go on between its signal and its wait
    spaces: Spaces = Spaces.ALL


class Wait(NamedTuple):
    counter: Counter
    newer: int  # how many of the latest may still be under way


class Pending(NamedTuple):
    load: int  # the statement that stands for the load
    is_scalar: bool  # its result belongs to the whole wave, whichever lanes are active


class RegisterPart(NamedTuple):
    number: int  # among those whose writes the wave keeps track of
    bits: int
    is_scalar: bool


class Format(NamedTuple):
    """A float of fewer than 32 bits."""

    mantissa_bits: int
    bias: int  # the least exponent of a normal number is 1 less this
    sign: int
    largest: int  # the code of the largest finite number
    overflow: int  # the code of infinity, or of NaN where there is none
    nan: int  # equal to `sign` in the formats that have no negative zero


class Print(NamedTuple):
    stream: Stream


class Spread(IntEnum):
    """How tainted bits of the inputs reach the outputs."""

    EVERYWHERE = 0  # to all bits, lane by lane
    NOWHERE = auto()
    USE = auto()  # they are a fault
    BRANCH = auto()
    ADDRESS = auto()
    MOVE = auto()
    PASS = auto()  # from the last inputs, register for register
    SELECT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    CARRY = auto()  # to the same bit and all above it
    PRODUCT = auto()  # the same, after a shift by the low bits of the other factor that are 0
    LEFT = auto()
    RIGHT = auto()
    SIGNED_RIGHT = auto()
    BYTES = auto()
    FIRST_ACTIVE = auto()
    SHUFFLE = auto()
    BALLOT = auto()
    LANE_BITS = auto()
    MATRIX = auto()


class Role(IntEnum):
    """An operation's part in computing an address."""

    NONE = 0
    MOVE = auto()
    PASS = auto()
    SELECT = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    SHIFT = auto()
    SIGNED_OFFSET = auto()
    UNSIGNED_OFFSET = auto()
    LOCATE = auto()
    SCRAMBLE = auto()  # it shows that its operands were meant to wrap, as in a hash


class Trait(IntFlag):
    NONE = 0
    EFFECT = auto()  # it is needed even if nothing reads its outputs
    JUMPS = auto()  # its fields are labels
    ENDS = auto()  # no lane goes on to the next statement
    MASKED = auto()  # it writes only the active lanes, so its outputs may be written more than once
    READS = auto()
    WRITES = auto()
    ATOMIC = auto()
    COMPARES = auto()  # after its value comes the one that it expects
    BARRIER = auto()


class Operation(NamedTuple):
    name: str
    outputs: int
    inputs: int
    fields: type | int = 0  # a record, or a count of numbers
    spread: Spread = Spread.EVERYWHERE
    traits: Trait = Trait.NONE
    role: Role = Role.NONE
    action: str = ""  # what a report calls it
    result_bits: int = 32  # the others are always zero, and so never tainted


def _sized(
    names: str,
    operands: int,
    fields: type | int = Width,
    spread: Spread = Spread.EVERYWHERE,
    role: Role = Role.NONE,
    outputs: int | None = None,
) -> Iterator[Operation]:
    """One operation on 32 bits, and right after it one on 64, whose values take two registers."""
    for name in names.split():
        for rows in (1, 2):
            yield Operation(f"{name}.{32 * rows}", outputs or rows, operands * rows, fields, spread, role=role)


def _alike(names: str, outputs: int, inputs: int) -> Iterator[Operation]:
    return (Operation(name, outputs, inputs) for name in names.split())


def _effect(
    name: str, inputs: int = 0, fields: type | int = 0, traits: Trait = Trait.NONE, action: str = ""
) -> Operation:
    return Operation(name, 0, inputs, fields, Spread.USE, Trait.EFFECT | traits, action=action)


def _access(name: str, traits: Trait) -> Operation:
    action = " ".join(name.split(".")[:2])
    return Operation(name, ANY, ANY, Access, Spread.ADDRESS, Trait.EFFECT | traits, action=action)


_CONTROL = (
    _effect("jump", 0, 1, Trait.JUMPS | Trait.ENDS),
    Operation("branch", 0, 1, 2, Spread.BRANCH, Trait.EFFECT | Trait.JUMPS | Trait.ENDS),
    _effect("return", traits=Trait.ENDS),
    _effect("trap", traits=Trait.ENDS, action="trap"),
    _effect("require", 1, action="check"),  # a trap in the lanes where its input is 0
    _effect("barrier.signal", 0, Barrier, Trait.BARRIER, "barrier"),
    _effect("barrier.wait", 0, Barrier, Trait.BARRIER, "barrier"),
    # gfx1250's named barriers. The inputs are a barrier's number, and how many waves it expects, or 0 for no change.
    _effect("named.init", 2, action="barrier"),
    _effect("named.join", 1, action="barrier"),
    _effect("named.signal", 2, Barrier, Trait.BARRIER, "barrier"),
    _effect("named.wait", action="barrier"),  # these two are for the barrier that the wave has joined
    _effect("named.leave", action="barrier"),
    _effect("fence", 0, Fence),
    _effect("count", 0, Wait),
    _effect("wait", 0, Wait),
    Operation("clock", 2, 0),
    Operation("print.begin", 1, 0, Print, traits=Trait.EFFECT),  # gives each lane the number of a message
    _effect("print.word", 3, action="printf"),  # a message and 64 bits
    _access("print.text", Trait.READS)._replace(action="printf"),  # its values are a message and the most bytes
)

_BITS = (
    Operation("move", ANY, ANY, 0, Spread.MOVE, Trait.MASKED, Role.MOVE),
    Operation("undefined", 1, 0),
    Operation("freeze", 1, 1, 0, Spread.NOWHERE, role=Role.PASS),
    # A condition, 64 bits to show in a report, then values. Those are poison where the condition equals the field.
    Operation("poison_if", ANY, ANY, Number, Spread.PASS, role=Role.PASS),
    Operation("and", 1, 2, 0, Spread.AND, role=Role.SCRAMBLE),
    Operation("or", 1, 2, 0, Spread.OR),
    Operation("xor", 1, 2, 0, Spread.XOR, role=Role.SCRAMBLE),
    Operation("or.disjoint", 1, 2, Width, Spread.OR, role=Role.ADD),
    Operation("sign", 1, 1),  # 32 copies of the top bit
    Operation("select", 1, 3, 0, Spread.SELECT, role=Role.SELECT),
    Operation("perm", 1, 3, 0, Spread.BYTES, role=Role.SCRAMBLE),
)

_INTEGERS = (
    *_sized("add", 2, spread=Spread.CARRY, role=Role.ADD),
    *_sized("sub", 2, spread=Spread.CARRY, role=Role.SUBTRACT),
    *_sized("mul", 2, spread=Spread.PRODUCT, role=Role.MULTIPLY),
    *_sized("shl", 2, spread=Spread.LEFT, role=Role.SHIFT),
    *_sized("lshr", 2, spread=Spread.RIGHT, role=Role.SCRAMBLE),
    *_sized("ashr", 2, spread=Spread.SIGNED_RIGHT, role=Role.SCRAMBLE),
    *_sized("udiv urem sdiv srem", 2, role=Role.SCRAMBLE),
    *_sized("eq ne ult ule slt sle", 2, outputs=1),
    *_sized("sext ctpop ctlz cttz bitreverse", 1),
)

MATH_OF_ONE = """rint round floor ceil trunc exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
    sinh cosh tanh asinh acosh atanh erf erfc cbrt tgamma lgamma sinpi cospi"""
MATH_OF_TWO = "pow atan2 hypot fmod remainder"

_FLOATS = (
    *_sized("fadd fsub fmul fdiv maxnum minnum", 2, 0),
    *_sized("fma", 3, 0),
    *_sized("sqrt", 1, 0),
    *_sized("fcmp", 2, Number, outputs=1),  # LLVM's code: a bit each for equal, greater, less and unordered
    *(each._replace(inputs=1) for each in _sized("from_signed_word", 1, 0)),
    *(each._replace(inputs=2) for each in _sized("from_signed from_unsigned", 1, 0)),
    Operation("from_half", 1, 1),
    *(each._replace(result_bits=16) for each in _alike("to_half to_bfloat", 1, 1)),
    Operation("to_double", 2, 1),
    *_alike("to_float exponent", 1, 2),
    Operation("encode", 1, 3, Format),  # a double, and whether to saturate
    Operation("decode", 1, 1, 256),  # looks its input up among its fields
    Operation("to_signed", 2, 2, Number),  # saturates at so many bits
    Operation("to_unsigned", 2, 2, Number),
    Operation("ldexp", 2, 3),
    *_alike(MATH_OF_ONE, 2, 2),
    *_alike(MATH_OF_TWO, 2, 4),
    Operation("matrix.32", ANY, ANY, ANY, Spread.MATRIX),
    Operation("matrix.64", ANY, ANY, ANY, Spread.MATRIX),
)

_LANES = (
    Operation("thread_id", 1, 0, Number),
    Operation("group_id", 1, 0, Number),
    Operation("wave_id", 1, 0),
    Operation("first_active", 1, 1, 0, Spread.FIRST_ACTIVE, role=Role.SCRAMBLE),
    # Each lane's source, its fallback, then registers of data.
    # A source is a register's position times MAX_LANES plus a lane.
    # One past the data gives the fallback, and so does an inactive lane unless the field allows those.
    Operation("shuffle", 1, ANY, Number, Spread.SHUFFLE),
    Operation("senders", 1, 1, 0, Spread.USE),  # turns each lane's destination into each lane's source
    Operation("ballot", 2, 1, 0, Spread.BALLOT),
    Operation("narrow_ballot", 1, 2, 0, Spread.PASS, action="narrowing"),  # the word that is dropped, then the one kept
    _effect("check_lane_mask", 2, action="call"),
    _effect("require_whole_wave"),
)

INTEGER_ATOMICS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor"),
    *("max", "min", "umax", "umin", "uinc_wrap", "udec_wrap"),
)
FLOAT_ATOMICS = ("fadd", "fsub", "fmax", "fmin")
_UPDATES = Trait.ATOMIC | Trait.READS | Trait.WRITES

_MEMORY = (
    Operation("index.32", 1, 2, Number),  # an address, plus an index times the field
    Operation("index.64", 2, 3, Number, role=Role.SIGNED_OFFSET),  # the same, with the index shifted by the field
    Operation("index.64.unsigned", 2, 3, Number, role=Role.UNSIGNED_OFFSET),
    Operation("resolve", 1, 2),  # the number of the extent that an address belongs to
    Operation("device_address", 2, 3),  # of a pointer that may be a host's address
    # A descriptor's base and num_records, then voffset and soffset. It gives the address and how many bytes pass.
    Operation("locate", 3, 7, Descriptor, Spread.USE, Trait.EFFECT, Role.LOCATE, "buffer access"),
    _effect("forget", 0, Number),  # the private extent of this number becomes unwritten
    _access("load", Trait.READS),
    _access("store", Trait.WRITES),
    _access("atomic.load", Trait.ATOMIC | Trait.READS),
    _access("atomic.store", Trait.ATOMIC | Trait.WRITES),
    _access("atomic.cmpxchg", _UPDATES | Trait.COMPARES),
    *(_access(f"atomic.{name}", _UPDATES) for name in INTEGER_ATOMICS),
    # A 16-bit float may come as a pair.
    *(
        _access(f"atomic.{name}.{type}", _UPDATES)
        for name in FLOAT_ATOMICS
        for type in ("half", "bfloat", "float", "double")
    ),
)

# In machine code a wave never diverges: it computes which lanes are active, and that may be none.
_MACHINE_CODE = (
    Operation("activate", 0, 1, 0, Spread.BRANCH, Trait.EFFECT),  # the lanes where its input is not 0
    Operation("branch.scalar", 0, 1, 2, Spread.BRANCH, Trait.EFFECT | Trait.JUMPS | Trait.ENDS),
    Operation("copy", ANY, ANY, 0, Spread.PASS),  # a `move` of all lanes
    Operation("lane_bits", 1, 2, 0, Spread.LANE_BITS),  # gives each lane its own bit of a mask
    Operation("refuse", 0, 1, 0, Spread.NOWHERE, Trait.EFFECT),  # the launch is not modelled, if its input is not 0
    _access("load.scalar", Trait.READS)._replace(action="scalar load"),  # into the first active lane alone
    _effect("registers.beyond", action="use"),
    _effect("registers.forget", 0, Number),  # so many parts of registers are unwritten in every lane
    _effect("registers.write", 0, ANY),  # a count, whether all lanes or the active ones, then the numbers of parts
    # It taints its input in the lanes where that part is unwritten.
    Operation("registers.read", 0, 1, RegisterPart, Spread.NOWHERE, Trait.EFFECT),
    # A load's number in its queue, then how many of that queue's operations are done, and how many were issued.
    Operation("require_arrived", 0, 3, Pending, Spread.NOWHERE, Trait.EFFECT, action="use"),
)

OPERATIONS = {each.name: each for each in (*_CONTROL, *_BITS, *_INTEGERS, *_FLOATS, *_LANES, *_MEMORY, *_MACHINE_CODE)}
