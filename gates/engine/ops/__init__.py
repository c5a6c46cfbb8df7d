"""Samples of every op, each with its meaning in NumPy. gates/engine/test_ops.py holds the engines to them."""
