"""Vector instructions that move values between lanes."""

from ..semantics import lanes, types
from ..semantics.values import Value
from .lifter import Lifter, handles
from .vector import old_value, value_of


@handles("v_readfirstlane_b32")
def _read_first_lane(code: Lifter) -> None:
    code.write(code.operands[0], lanes.first_active(code, value_of(code, 0)))


@handles("v_readlane_b32")
def _read_lane(code: Lifter) -> None:
    code.write(code.operands[0], lanes.read_lane(code, value_of(code, 0), value_of(code, 1)))


@handles("v_writelane_b32")
def _write_lane(code: Lifter) -> None:
    code.write(
        code.operands[0], lanes.write_lane(code, value_of(code, 0), value_of(code, 1), old_value(code)), every_lane=True
    )


@handles("v_permlane16_b32 v_permlanex16_b32")
def _permute_rows(code: Lifter) -> None:
    flip = 16 if "x16" in code.current.name else 0
    value, low, high = (value_of(code, position) for position in range(3))
    any_lane, zero_fill = code.flag("op_sel", 0), code.flag("op_sel", 1)
    code.write(code.operands[0], lanes.permute_row(flip, code, old_value(code), value, low, high, any_lane, zero_fill))


@handles("v_permlane64_b32")
def _swap_halves(code: Lifter) -> None:
    if code.target.wave_size == 64:
        code.write(code.operands[0], lanes.swap_halves(code, value_of(code, 0)))


@handles("v_permlane16_swap_b32 v_permlane32_swap_b32")
def _trade(code: Lifter) -> None:
    code.heed("fi", "bound_ctrl")  # every lane must be active
    first, second = (Value(types.I32, code.read(each)) for each in code.operands)
    traded = lanes.trade(16 if "16" in code.current.name else 32, code, first, second)
    for target, row in zip(code.operands, traded, strict=True):
        code.write(target, (row,))


@handles("v_permlane16_var_b32 v_permlanex16_var_b32")
def _permute_rows_by_lane(code: Lifter) -> None:
    flip = 16 if "x16" in code.current.name else 0
    rows = code.word(code.table([(lane & ~15) ^ flip for lane in code.lanes]))
    sources = (code.word(*value_of(code, 1).rows) & 15) | rows
    fallback = code.number(0, 1) if code.flag("op_sel", 1) else old_value(code).rows
    inputs = sources.row, *fallback, *value_of(code, 0).rows
    code.write(code.operands[0], code.compute("shuffle", inputs, 1, code.flag("op_sel", 0)))
