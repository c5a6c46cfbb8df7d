"""Environment variables that choose how the engines behave."""

import os

from rocke.core.refusal import choose


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip() not in ("", "0")


def arch_domain_mode() -> str:
    """What lowering does about an op that the target lacks: "error", "warn" or "off"."""
    mode = os.environ.get("ROCKE_ARCH_DOMAIN", "").strip().lower() or "warn"
    return choose("ROCKE_ARCH_DOMAIN", mode, ("error", "warn", "off"))
