"""The Python engine's two lowerings. `rocke.core.lower_llvm` and `lower_hip` are the way in."""
