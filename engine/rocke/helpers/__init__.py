"""Layers that write kernels through the builder."""
