"""Checks of arguments that the tiling modules share."""

import operator
from collections.abc import Iterable
from typing import Any

from rocke.core.refusal import refuse as refuse
from rocke.core.types import Type, is_known


def integer(name: str, value: Any, least: int | None = 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise refuse(f"{name} is {value!r}, but must be an int", TypeError)
    if least is not None and value < least:
        raise refuse(f"{name} is {value}, but must be at least {least}")
    return operator.index(value)


def integers(name: str, values: Any, least: int | None = 1) -> tuple[int, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise refuse(f"{name} is {values!r}, but must be a list of ints", TypeError)
    return tuple(integer(f"{name}[{index}]", value, least) for index, value in enumerate(values))


def permutation(name: str, order: Any, of: Iterable[int], what: str) -> tuple[int, ...]:
    given = integers(name, order, None)
    wanted = sorted(of)
    if sorted(given) != wanted:
        raise refuse(f"{name} is {list(given)}, but must list each of {what} once: {wanted}")
    return given


def scalar_type(name: str, dtype: Any) -> Type:
    if type(dtype) is not Type or not is_known(dtype):
        fix = f"; pass dtype_to_ir_type({dtype!r})" if isinstance(dtype, str) else ""
        raise refuse(f"{name} is {dtype!r}, but must be a scalar IR type such as F16{fix}", TypeError)
    return dtype
