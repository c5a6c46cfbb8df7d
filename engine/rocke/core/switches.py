"""Environment variables that are on or off."""

import os


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip() not in ("", "0")
