"""Goldens: emitted text, pinned in files that people can review and merge. See docs/goldens.md."""

from pytest_rocke import former

__path__.append(former.ENTRY)
