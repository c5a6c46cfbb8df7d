"""Quantise f32 to 8 bits, and back. fp8 and bf8 are in the target's own dialect: FNUZ on gfx942, else OCP."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

from rocke.core.arch import validate_arch
from rocke.core.builder.global_memory import require_lanes
from rocke.core.ir import BF8E5M2, F32, FP8E4M3, I8, I32, I64, U8, IRBuilder, Type, Value, dtype_to_ir_type
from rocke.core.refusal import choose, misfit, refuse
from rocke.data.targets import TARGETS
from rocke.helpers.spec import Verdict

QDType = Literal["i8", "fp8e4m3", "bf8e5m2"]
Convert = Callable[[IRBuilder, Value], Value]

_BYTES: tuple[str, ...] = get_args(QDType)
_BELOW_A_BYTE = ("fp4e2m1", "fp6e2m3", "fp6e3m2")
_ROCKE_SPELLINGS = {"fp8_e4m3": "fp8e4m3", "fp8_e5m2": "bf8e5m2"}
_LARGEST = {"i8": 127.0, "bf8e5m2": 57344.0}
_LARGEST_FP8 = {"fnuz": 240.0, "ocp": 448.0}


class Conversion(NamedTuple):
    one: Convert
    four: Convert | None = None  # where the hardware has a packed form

    def __call__(self, b: IRBuilder, values: Sequence[Value]) -> list[Value]:
        if self.four is None or len(values) % 4:
            return [self.one(b, value) for value in values]
        words = [self.four(b, b.vec_pack(values[at : at + 4], values[0].type)) for at in range(0, len(values), 4)]
        return [b.vec_extract(word, lane) for word in words for lane in range(4)]


class Code(NamedTuple):
    type: Type
    encode: Conversion
    decode: Conversion


CODES = {
    "u8": Code(U8, Conversion(IRBuilder.cvt_f32_to_u8_sat), Conversion(IRBuilder.uitofp_f32)),
    "i8": Code(
        I8,
        Conversion(IRBuilder.cvt_f32_to_i8_sat, IRBuilder.cvt_pk_i8_f32x4),
        Conversion(lambda b, code: b.sitofp_f32(b.sext(code, I32))),
    ),
    "fp8": Code(
        FP8E4M3,
        Conversion(IRBuilder.cvt_f32_to_fp8, IRBuilder.cvt_pk_fp8_f32x4),
        Conversion(IRBuilder.cvt_fp8_to_f32, IRBuilder.cvt_pk_f32_fp8x4),
    ),
    "bf8": Code(
        BF8E5M2,
        Conversion(IRBuilder.cvt_f32_to_bf8, IRBuilder.cvt_pk_bf8_f32x4),
        Conversion(IRBuilder.cvt_bf8_to_f32, IRBuilder.cvt_pk_f32_bf8x4),
    ),
}
_CODE_OF_TYPE = {code.type: code for code in CODES.values()}


def quant_ir_type(qdtype: str) -> Type:
    """The type for any spelling of a quantised dtype, those of 4 and 6 bits included."""
    found = dtype_to_ir_type(_ROCKE_SPELLINGS.get(qdtype, qdtype))
    ir_to_qdtype(found)
    return found


def ir_to_qdtype(t: Type) -> str:
    """The name by which these functions know a quantised type. Any other type is a ValueError."""
    return choose("quantised dtype", t.name, (*_BYTES, *_BELOW_A_BYTE))


def _byte_type(qdtype: str) -> Type:
    return Type(choose("8-bit dtype", quant_ir_type(qdtype).name, _BYTES))


def quant_max_abs(qdtype: str, *, arch: str | None = None) -> float:
    """The largest magnitude that a code has. A float format needs `arch`, for its dialect."""
    name = _byte_type(qdtype).name
    if name == "i8":
        return _LARGEST[name]
    dialect = None if arch is None else TARGETS[validate_arch(arch)].fp8
    if dialect is None:
        raise misfit("quant_max_abs", "arch", arch, f"a target that converts {name}, such as gfx942 or gfx950")
    return _LARGEST.get(name) or _LARGEST_FP8[dialect]


def validate_quant_out_dtype(out_dtype: str, arch: str) -> Verdict:
    """Whether a kernel for this target can quantise to this dtype, and if not, why."""
    if out_dtype not in _BYTES:
        return False, f"out_dtype is {out_dtype!r}, but must be one of {_BYTES}"
    if arch not in TARGETS:
        return False, f"unknown target {arch!r}"
    if out_dtype != "i8" and not (TARGETS[arch].family == "cdna" and TARGETS[arch].fp8):
        return False, f"out_dtype {out_dtype} needs a cdna target that converts it, which {arch} is not; use i8"
    return True, ""


def _require_f32(owner: str, *values: Value) -> None:
    for value in values:
        if value.type is not F32:
            raise misfit(owner, "a value", value.type, "f32", "widen it with cast_to_f32")


def clamp_for_code(b: IRBuilder, value: Value, dtype: Type, bound: float) -> Value:
    """An f32 kept within -bound and bound. For a float format NaN stays NaN, and for i8 it becomes -bound."""
    clamped = b.fmin(b.fmax(value, b.const_f32(-bound)), b.const_f32(bound))
    return clamped if dtype is I8 else b.select(b.fcmp("uno", value, value), value, clamped)


def encode(b: IRBuilder, values: Sequence[Value], dtype: Type) -> list[Value]:
    """The nearest codes. Only i8 is clamped: a value too large for a float format gives NaN or infinity."""
    _require_f32("encode", *values)
    if _byte_type(dtype.name) is I8:
        values = [clamp_for_code(b, value, I8, _LARGEST["i8"]) for value in values]
    return _CODE_OF_TYPE[dtype].encode(b, values)


def quantize_prescaled_f32(b: IRBuilder, scaled_f32: Value, *, qdtype: str, arch: str | None = None) -> Value:
    """Clamp to `quant_max_abs`, and round to the nearest code, ties to even."""
    _require_f32("quantize_prescaled_f32", scaled_f32)
    dtype = _byte_type(qdtype)
    return _CODE_OF_TYPE[dtype].encode.one(b, clamp_for_code(b, scaled_f32, dtype, quant_max_abs(qdtype, arch=arch)))


def quantize_scalar_f32(b: IRBuilder, x_f32: Value, *, inv_scale: Value, qdtype: str, arch: str | None = None) -> Value:
    """The code nearest to `x_f32 * inv_scale`, clamped to the dtype's range."""
    _require_f32("quantize_scalar_f32", x_f32, inv_scale)
    return quantize_prescaled_f32(b, b.fmul(x_f32, inv_scale), qdtype=qdtype, arch=arch)


def dequantize_scalar_to_f32(b: IRBuilder, x_q: Value, *, scale: Value) -> Value:
    """The value of an 8-bit code, times `scale`."""
    _require_f32("dequantize_scalar_to_f32", scale)
    if x_q.type not in _CODE_OF_TYPE:
        raise misfit("dequantize_scalar_to_f32", "the code", x_q.type, "i8, u8, fp8e4m3 or bf8e5m2")
    return b.fmul(_CODE_OF_TYPE[x_q.type].decode.one(b, x_q), scale)


def pack_quant_chunk_local_f32(b: IRBuilder, scaled_f32: Sequence[Value], *, q_ty: Type, out_dtype: str) -> Value:
    """A vector of 2, 4 or 8 codes, as `encode` gives them."""
    if _byte_type(out_dtype) is not q_ty:
        raise refuse(f"pack_quant_chunk_local_f32: q_ty is {q_ty}, but out_dtype is {out_dtype}; make them agree")
    if len(scaled_f32) not in (2, 4, 8):
        raise misfit("pack_quant_chunk_local_f32", "the number of values", len(scaled_f32), "2, 4 or 8")
    return b.vec_pack(encode(b, scaled_f32, q_ty), q_ty)


def store_packed_chunk_local(b: IRBuilder, qy_ptr: Value, byte_off: Value, packed: Value, *, n: int) -> None:
    """Store 4 or 8 codes as one integer, at an offset that is a multiple of `n`."""
    if n not in (4, 8):
        raise misfit("store_packed_chunk_local", "n", n, "4 or 8")
    require_lanes("store_packed_chunk_local", packed, n)
    b.store(b.bitcast(packed, I32 if n == 4 else I64), b.global_ptr_add(qy_ptr, byte_off))
