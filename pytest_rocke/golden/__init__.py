"""Goldens: emitted text, pinned in files that people can review and merge. See docs/goldens.md."""
