"""Integer and float arithmetic, comparison and selection."""

from rocke.core.builder.basics import Basics
from rocke.core.nodes import Value
from rocke.core.refusal import is_refusal, misfit
from rocke.core.types import F32, Type


def require_type(method: str, operand: str, value: Value, *allowed: Type, error: str = "wrong_value") -> None:
    """The check of a method that has no op, and so no entry, of its own."""
    found = value.type if isinstance(value, Value) else repr(value)
    if found not in allowed:
        raise misfit(method, f"operand '{operand}'", found, " or ".join(t.name for t in allowed), error=error)


class Arithmetic(Basics):
    def add(self, a: Value, b: Value) -> Value:
        """a + b. Signed overflow is undefined; u8 wraps."""
        return self._value("arith.add", a, b)

    def add_nuw(self, a: Value, b: Value) -> Value:
        """a + b on i32 or i64, with the promise that it does not overflow as an unsigned sum."""
        return self._value("arith.add", a, b, wrap="nuw")

    def sub(self, a: Value, b: Value) -> Value:
        """a - b. Signed overflow is undefined; u8 wraps."""
        return self._value("arith.sub", a, b)

    def mul(self, a: Value, b: Value) -> Value:
        """a * b. Signed overflow is undefined; u8 wraps."""
        return self._value("arith.mul", a, b)

    def div(self, a: Value, b: Value) -> Value:
        """a / b, rounded toward zero."""
        return self._value("arith.div", a, b)

    def mod(self, a: Value, b: Value) -> Value:
        """The remainder of `div`, which has the sign of a."""
        return self._value("arith.mod", a, b)

    def smax(self, a: Value, b: Value) -> Value:
        """The larger of two signed integers."""
        return self._value("arith.smax", a, b)

    def smin(self, a: Value, b: Value) -> Value:
        """The smaller of two signed integers."""
        return self._value("arith.smin", a, b)

    def umax(self, a: Value, b: Value) -> Value:
        """The larger of two u8."""
        return self._value("arith.umax", a, b)

    def umin(self, a: Value, b: Value) -> Value:
        """The smaller of two u8."""
        return self._value("arith.umin", a, b)

    def umul_hi_i32(self, a: Value, b_v: Value) -> Value:
        """The upper half of the unsigned 64-bit product of two i32."""
        return self._value("arith.umul_hi_i32", a, b_v)

    def land(self, a: Value, b: Value) -> Value:
        """Bitwise and."""
        return self._value("arith.and", a, b)

    def lor(self, a: Value, b: Value) -> Value:
        """Bitwise or."""
        return self._value("arith.or", a, b)

    def lnot(self, a: Value) -> Value:
        """Bitwise complement."""
        return self._value("arith.not", a)

    def xor(self, a: Value, b_v: Value) -> Value:
        """Bitwise exclusive or."""
        return self._value("arith.xor", a, b_v)

    def shl(self, a: Value, b_v: Value) -> Value:
        """Shift left, by less than the width."""
        return self._value("arith.shl", a, b_v)

    def lshr(self, a: Value, b_v: Value) -> Value:
        """Shift right, by less than the width, filling with zeros."""
        return self._value("arith.lshr", a, b_v)

    def fadd(self, a: Value, b: Value) -> Value:
        """a + b."""
        return self._value("arith.fadd", a, b)

    def fsub(self, a: Value, b: Value) -> Value:
        """a - b."""
        return self._value("arith.fsub", a, b)

    def fmul(self, a: Value, b: Value) -> Value:
        """a * b, never fused into a later addition."""
        return self._value("arith.fmul", a, b)

    def fdiv(self, a: Value, b: Value) -> Value:
        """a / b."""
        return self._value("arith.fdiv", a, b)

    def fneg(self, a: Value) -> Value:
        """a with its sign flipped."""
        return self._value("arith.fneg", a)

    def fabs(self, a: Value) -> Value:
        """The magnitude of a."""
        return self._value("arith.fabs", a)

    def fma(self, a: Value, b: Value, c: Value) -> Value:
        """a * b + c, fused where that is faster."""
        return self._value("arith.fma", a, b, c)

    def fdot2(self, a: Value, b: Value, c: Value) -> Value:
        """a[0] * b[0] + a[1] * b[1] + c in f32, for pairs of f16 or bf16."""
        return self._value("arith.fdot2", a, b, c)

    def fmax(self, a: Value, b: Value) -> Value:
        """The larger; a NaN loses to a number."""
        return self._value("arith.fmax", a, b)

    def fmin(self, a: Value, b: Value) -> Value:
        """The smaller; a NaN loses to a number."""
        return self._value("arith.fmin", a, b)

    def fmax3(self, a: Value, b: Value, c: Value) -> Value:
        """The largest of three."""
        return self._value("arith.fmax3", a, b, c)

    def fmin3(self, a: Value, b: Value, c: Value) -> Value:
        """The smallest of three."""
        return self._value("arith.fmin3", a, b, c)

    def clamp_f32(self, v: Value, lo: Value, hi: Value) -> Value:
        """v, kept between lo and hi."""
        require_type("clamp_f32", "v", v, F32)
        return self.fmin(self.fmax(v, lo), hi)

    def rint_f32(self, v: Value) -> Value:
        """The nearest whole number, ties to even."""
        return self._value("arith.rint_f32", v)

    def exp2(self, a: Value) -> Value:
        """2 to the power a."""
        return self._value("math.exp2", a)

    def exp2_fast(self, a: Value) -> Value:
        """The hardware's 2 to the power a, which flushes denormal results."""
        return self._value("math.exp2_fast", a)

    def ldexp(self, value: Value, exponent: Value) -> Value:
        """An f32 times 2 to the power of an i32."""
        return self._value("math.ldexp", value, exponent)

    def log2(self, a: Value) -> Value:
        """The logarithm to base 2."""
        return self._value("math.log2", a)

    def rcp(self, a: Value) -> Value:
        """1 / a, correctly rounded."""
        return self._value("math.rcp", a)

    def rcp_fast(self, a: Value) -> Value:
        """The hardware's approximation of 1 / a."""
        return self._value("math.rcp_fast", a)

    def sqrt(self, a: Value) -> Value:
        """The square root."""
        return self._value("math.sqrt", a)

    def rsqrt(self, a: Value) -> Value:
        """The hardware's approximation of 1 / sqrt(a)."""
        return self._value("math.rsqrt", a)

    def tanh(self, a: Value) -> Value:
        """The hyperbolic tangent of an f32."""
        return self._value("math.tanh", a)

    def cmp_lt(self, a: Value, b: Value) -> Value:
        """a < b on integers, which are signed unless they are u8."""
        return self._value("arith.cmp", a, b, pred="lt")

    def cmp_le(self, a: Value, b: Value) -> Value:
        """a <= b on integers."""
        return self._value("arith.cmp", a, b, pred="le")

    def cmp_gt(self, a: Value, b: Value) -> Value:
        """a > b on integers."""
        return self._value("arith.cmp", a, b, pred="gt")

    def cmp_ge(self, a: Value, b: Value) -> Value:
        """a >= b on integers."""
        return self._value("arith.cmp", a, b, pred="ge")

    def cmp_eq(self, a: Value, b: Value) -> Value:
        """a == b on integers."""
        return self._value("arith.cmp", a, b, pred="eq")

    def cmp_ne(self, a: Value, b: Value) -> Value:
        """a != b on integers."""
        return self._value("arith.cmp", a, b, pred="ne")

    def cmp_ult(self, a: Value, b: Value) -> Value:
        """a < b with the bits of two i32 or i64 taken as unsigned."""
        return self._value("arith.cmp", a, b, pred="ult")

    def fcmp(self, pred: str, a: Value, b: Value) -> Value:
        """Compare floats; `pred` is one of olt ole ogt oge oeq one ord uno."""
        return self._value("arith.fcmp", a, b, pred=pred)

    def select(self, cond: Value, lhs: Value, rhs: Value) -> Value:
        """lhs where the i1 `cond` holds, else rhs. As in rocKE, a misfit is left for the verifier to report."""
        try:
            return self._value("arith.select", cond, lhs, rhs)
        except ValueError as error:
            if not is_refusal(error):
                raise
            return self._append("arith.select", (cond, lhs, rhs), (lhs.type,), {}, "select").result

    def masked_select(self, cond: Value, lhs: Value, rhs: Value) -> Value:
        """Another name for `select`."""
        return self.select(cond, lhs, rhs)
