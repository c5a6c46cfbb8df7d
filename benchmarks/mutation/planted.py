"""What a planted bug calls, where a change of text alone cannot say it."""

from rocke import I32, I64, IRBuilder, Value


def plus(b: IRBuilder, value: Value | int, amount: int) -> Value | int:
    if isinstance(value, int):
        return value + amount
    return b.add(value, (b.const_i64 if value.type is I64 else b.const_i32)(amount))


def narrowed(b: IRBuilder, value: Value) -> Value:
    return b.sext(b.trunc(value, I32), I64) if value.type is I64 else value
