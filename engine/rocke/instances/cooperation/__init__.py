"""Families built around atomics, barriers and flags."""
