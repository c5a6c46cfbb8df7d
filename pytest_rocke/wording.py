"""Spell counts and long lists the same way everywhere."""

from collections.abc import Mapping, Sequence


def listing(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number} {what}" for what, number in sorted(counts.items()))


def first_few(lines: Sequence[str], most: int | None, hint: str = "") -> list[str]:
    rest = 0 if most is None else len(lines) - most
    return [*lines[:most], f"... and {rest} more{hint}"] if rest > 0 else list(lines)
