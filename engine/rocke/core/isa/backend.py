"""Every known target lowers, as one table serves them all."""

from rocke.core.arch import known_arches as wired_arches

__all__ = ["wired_arches"]
