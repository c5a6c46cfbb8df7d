"""Mutants that no gate can catch, because the program means what it meant. Each has its argument."""

EQUIVALENT: dict[str, str] = {}
