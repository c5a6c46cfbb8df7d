"""Dataclasses to JSON's values and back, with every type checked."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any

Decoder = Callable[[Any], Any]

MOST_SECONDS = 1e12  # every float in a receipt is a duration


class WrongShape(Exception):
    """The message says which field holds what."""


def plain(record: Any) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    defaults = _defaults(record.__class__)
    return {name: value for name, default in defaults if (value := getattr(record, name)) != default}


@functools.cache
def _defaults(kind: type) -> list[tuple[str, Any]]:
    return [
        (field.name, field.default if field.default_factory is dataclasses.MISSING else field.default_factory())
        for field in dataclasses.fields(kind)
    ]


def _checked(value: Any, holds: bool) -> Any:
    if not holds:
        raise WrongShape(f"cannot be {value!a:.60}")
    return value


def _of(kind: type, value: Any) -> Any:
    return value if type(value) is kind else _checked(value, False)


def _number(key: str) -> int:
    """JSON's keys are strings."""
    return int(_checked(key, key.isdecimal() and len(key) < 20))


@functools.cache
def decoder(kind: Any) -> Decoder:
    origin = typing.get_origin(kind)
    arguments = typing.get_args(kind)
    if origin is typing.Literal:
        return lambda value: _checked(value, value in arguments)
    if kind is Any:
        return lambda value: value
    if origin is None:
        if kind is float:
            return lambda value: _checked(value, type(value) in (int, float) and 0 <= value < MOST_SECONDS)
        return functools.partial(_record if dataclasses.is_dataclass(kind) else _of, kind)
    inner = decoder(arguments[-1 if origin is dict else 0])
    key_of = _number if arguments[0] is int else str
    containers: dict[Any, Decoder] = {
        types.UnionType: lambda value: None if value is None else inner(value),
        list: lambda value: [inner(each) for each in _of(list, value)],
        tuple: lambda value: tuple(map(inner, _checked(value, len(_of(list, value)) == len(arguments)))),
        dict: lambda value: {key_of(key): inner(each) for key, each in _of(dict, value).items()},
    }
    return containers[origin]


@functools.cache
def _fields(kind: type) -> dict[str, Decoder]:
    return {name: decoder(hint) for name, hint in typing.get_type_hints(kind).items()}


def _record(kind: type, value: Any) -> Any:
    """A field that is not known is passed over, so that a later release can add one within a version."""
    fields = _fields(kind)
    given = {}
    for name, each in _of(dict, value).items():
        try:
            if name in fields:
                given[name] = fields[name](each)
        except WrongShape as error:
            raise WrongShape(f"{name}: {error}") from None
    try:
        return kind(**given)
    except TypeError:
        lacking = [name for name, default in _defaults(kind) if default is dataclasses.MISSING and name not in given]
        raise WrongShape(f"lacks {', '.join(lacking)}") from None
