"""AMD's intrinsics, each with its signature and the function of `semantics` that gives its meaning."""

import math
from functools import partial

from rocke.data.executor.operations import FLOAT_ATOMICS

from ..program.code import Rows
from ..program.objects import Kind
from ..semantics import buffers, floats, integers, lanes, narrow, packed, tensors, types
from ..semantics.values import Value
from .context import Context
from .registry import Handler, intrinsic, with_result_type
from .waits import ending_of_copy


def _add(names: str, signature: str, handler: Handler) -> None:
    intrinsic(" ".join(f"amdgcn.{name}" for name in names.split()), signature)(handler)


# Where a thread is


def _id(operation: str, fields: tuple[int, ...], context: Context) -> Rows:
    return context.compute(operation, (), 1, *fields)


def _packet(kind: Kind, context: Context) -> Rows:
    return context.packet(kind)


for _axis, _letter in enumerate("xyz"):
    _add(f"workitem.id.{_letter}", "i32 ()", partial(_id, "thread_id", (_axis,)))
    _add(f"workgroup.id.{_letter}", "i32 ()", partial(_id, "group_id", (_axis,)))
_add("wave.id", "i32 ()", partial(_id, "wave_id", ()))
_add("wavefrontsize", "i32 ()", lambda context: context.number(context.target.wave_size, 1))
_add("dispatch.ptr", "ptr addrspace(4) ()", partial(_packet, "dispatch packet"))
_add("implicitarg.ptr", "ptr addrspace(4) ()", partial(_packet, "hidden arguments"))

# Across lanes

# LLVM's codes for the predicates of icmp start at 32.
_INTEGER_PREDICATES = dict(enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), 32))


def _compare_all(context: Context, left: Value, right: Value, predicate: int) -> Rows:
    context.require(predicate in _INTEGER_PREDICATES, f"icmp has no predicate {predicate}")
    votes = integers.Integers(context, left.type).apply(_INTEGER_PREDICATES[predicate], left.rows, right.rows)
    return lanes.ballot(context, context.instruction.type, Value(types.I1, votes))


_add("readfirstlane", "T (T)", lanes.first_active)
_add("readlane", "T (T, i32)", lanes.read_lane)
_add("writelane", "T (T, i32, T)", lanes.write_lane)
_add("ds.bpermute", "i32 (i32, i32)", lanes.pull)
_add("ds.permute", "i32 (i32, i32)", lanes.push)
_add("ds.swizzle", "i32 (i32, imm)", lanes.swizzle)
_add("update.dpp", "T (T, T, imm, imm, imm, imm)", lanes.dpp_update)
_add("mov.dpp", "T (T, imm, imm, imm, imm)", lanes.dpp_in_place)
_add("mov.dpp8", "T (T, imm)", lanes.dpp8)
_add("permlane16", "T (T, T, i32, i32, imm, imm)", partial(lanes.permute_row, 0))
_add("permlanex16", "T (T, T, i32, i32, imm, imm)", partial(lanes.permute_row, 16))
_add("permlane64", "T (T)", lanes.swap_halves)
for _distance in (16, 32):
    _add(f"permlane{_distance}.swap", "{ i32, i32 } (i32, i32, ...)", partial(lanes.trade, _distance))
_add("ballot", "I (i1)", with_result_type(lanes.ballot))
_add("icmp", "I (T, T, imm)", _compare_all)
_add("mbcnt.lo", "i32 (i32, i32)", partial(lanes.count_below, 0))
_add("mbcnt.hi", "i32 (i32, i32)", partial(lanes.count_below, 32))
for _name in ("add", "and", "or", "xor", *integers.EXTREMES):
    _add(f"wave.reduce.{_name.removeprefix('s')}", "I (I, ...)", partial(lanes.reduce_integers, _name))
for _name, _arguments in {"fadd": ("fadd", -0.0), "fmax": ("maxnum", math.nan), "fmin": ("minnum", math.nan)}.items():
    _add(f"wave.reduce.{_name}", "F (F, ...)", partial(lanes.reduce_floats, *_arguments))
for _name, _shape in lanes.TRANSPOSES.items():
    _add(_name, "T (P)", with_result_type(partial(lanes.transposing_read, *_shape)))

# Within a word

_add("perm", "i32 (i32, i32, i32)", integers.permute_bytes)
_add("alignbyte", "i32 (i32, i32, i32)", integers.align_byte)
_add("s.wqm", "I (I)", integers.whole_quads)
for _sign, _signed in {"s": True, "u": False}.items():
    _add(f"{_sign}bfe", "i32 (i32, i32, i32)", partial(packed.extract_field, _signed))
    for _count, _word in {2: "<2 x i16>", 4: "i32", 8: "i32"}.items():
        _add(f"{_sign}dot{_count}", f"i32 ({_word}, {_word}, i32, imm)", partial(packed.dot, _count, _signed))
for _count in (4, 8):
    _add(f"sudot{_count}", "i32 (imm, i32, imm, i32, i32, imm)", partial(packed.mixed_dot, _count))

# Floats

_add("cvt.pkrtz", "<2 x half> (float, float)", floats.truncate_to_halves)
_add("fdot2", "float (T, T, float, imm)", partial(floats.dot, types.HALF))
_add("fdot2.f32.bf16 fdot2c.f32.bf16", "float (T, T, float, imm)", partial(floats.dot, types.BFLOAT))
_add("s.setreg", "void (imm, i32)", floats.set_register)

_FP8 = tuple(narrow.FP8_NAMES)
_SINGLE = (types.FLOAT,)
_HALVES = (types.HALF, types.BFLOAT)
_ANY = _SINGLE + _HALVES
_PAIR = "<2 x i16>"
# A name, with the narrow and the wide format to fill in; the formats that it has; its signature; and its handler.
for _pattern, _narrow, _wide, _signature, _handler in (
    ("{wide}.{narrow}", _FP8, _SINGLE, "{} (i32, imm)", narrow.decode_from),
    ("pk.{wide}.{narrow}", _FP8, _SINGLE, "<2 x {}> (i32, imm)", narrow.decode_pair),
    ("scalef32.pk.{wide}.{narrow}", (*_FP8, "fp4"), _ANY, "<2 x {}> (i32, float, imm)", narrow.decode_scaled_pair),
    ("scale.pk8.{wide}.{narrow}", _FP8, _ANY, "<8 x {}> (<2 x i32>, imm, imm)", narrow.decode_eight),
    ("pk.{narrow}.{wide}", _FP8, _SINGLE, "i32 (float, float, i32, imm)", narrow.encode_pair),
    (
        "scalef32.pk.{narrow}.{wide}",
        _FP8,
        _SINGLE,
        f"{_PAIR} ({_PAIR}, float, float, float, imm)",
        narrow.encode_scaled_floats,
    ),
    (
        "scalef32.pk.{narrow}.{wide}",
        _FP8,
        _HALVES,
        f"{_PAIR} ({_PAIR}, <2 x {{}}>, float, imm)",
        narrow.encode_scaled_pair,
    ),
    ("scalef32.pk8.{narrow}.{wide}", _FP8, _ANY, "<2 x i32> (<8 x {}>, float)", narrow.encode_eight),
):
    for _name in _narrow:
        for _type in _wide:
            _bound: Handler = partial(_handler, _name)
            _decodes = _pattern.endswith("{narrow}")
            _suffix = _pattern.format(narrow=_name, wide=types.FLOAT_NAMES[_type])
            _add(f"cvt.{_suffix}", _signature.format(_type), with_result_type(_bound) if _decodes else _bound)

# Buffers, and copies to LDS

_DESCRIPTOR = str(types.pointer(types.DESCRIPTOR))
_LDS = str(types.pointer(types.LDS))
_ATOMICS = {
    **{name: name for name in ("add", "sub", "and", "or", "xor", "umin", "umax", *FLOAT_ATOMICS)},
    "swap": "xchg",
    "smin": "min",
    "smax": "max",
    "inc": "uinc_wrap",
    "dec": "udec_wrap",
}


def _copying(handler: Handler, is_async: bool) -> Handler:
    return lambda context, *operands: handler(context, ending_of_copy(context, is_async), *operands)


_add("make.buffer.rsrc", "P (P, imm, I, imm)", with_result_type(buffers.describe))
for _prefix, _descriptor in {"raw.ptr.buffer": _DESCRIPTOR, "raw.buffer": "<4 x i32>"}.items():
    _where = f"{_descriptor}, i32, i32, ..."
    _add(f"{_prefix}.load", f"T ({_where})", with_result_type(buffers.load_from))
    _add(f"{_prefix}.store", f"void (T, {_where})", buffers.store_to)
    _add(f"{_prefix}.atomic.cmpswap", f"T (T, T, {_where})", partial(buffers.update, "cmpxchg"))
    for _name, _operation in _ATOMICS.items():
        _add(f"{_prefix}.atomic.{_name}", f"T (T, {_where})", partial(buffers.update, _operation))
    for _name, _is_async in {"load.lds": False, "load.async.lds": True}.items():
        _signature = f"void ({_descriptor}, {_LDS}, imm, i32, i32, imm, ...)"
        _add(f"{_prefix}.{_name}", _signature, _copying(buffers.copy_from_buffer, _is_async))
for _name, _is_async in {"global.load.lds load.to.lds": False, "global.load.async.lds load.async.to.lds": True}.items():
    _add(_name, f"void (P, {_LDS}, imm, imm, ...)", _copying(buffers.copy_from_global, _is_async))
for _bits in (8, 32, 64, 128):
    for _name, _inward in {"load.async.to": True, "store.async.from": False}.items():
        _add(
            f"global.{_name}.lds.b{_bits}",
            f"void (P, {_LDS}, imm, ...)",
            partial(buffers.copy_by_lane, _bits // 8, _inward),
        )
for _name, _is_load in {"tensor.load.to.lds": True, "tensor.store.from.lds": False}.items():
    _add(f"{_name} {_name}.d2", "void (<4 x i32>, <8 x i32>, ...)", partial(tensors.transfer, _is_load))
