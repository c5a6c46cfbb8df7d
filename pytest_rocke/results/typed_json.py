"""Dataclasses to JSON's values and back, with every type checked."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

Decoder = Callable[[Any], Any]

MOST_SECONDS = 1e12  # that a duration can be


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


def decoder(kind: Any) -> Decoder:
    """It passes over a field that it does not know, so that a later release can add one within a version."""

    def decode(value: Any) -> Any:
        import msgspec  # most runs only write

        try:
            return msgspec.convert(value, kind, str_keys=True)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise WrongShape(error) from None

    return decode
