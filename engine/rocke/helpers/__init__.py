"""Layers on top of the builder."""
