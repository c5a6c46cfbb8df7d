"""Measure the arch domain, check a compiler against it, and hold the op table to it. See docs/arch-domain.md."""
