"""Families in which each thread computes its own outputs, and none talks to another."""
