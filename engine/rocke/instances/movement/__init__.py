"""Families that move data and compute nothing."""
