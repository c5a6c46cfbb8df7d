"""Markdown tables, for the generated parts of the reference."""

from collections.abc import Iterable, Sequence


def table(heads: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---"] * len(heads)
    return "\n".join(f"| {' | '.join(map(_cell, cells))} |" for cells in [heads, rule, *lines])


def _cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())
