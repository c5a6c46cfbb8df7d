"""Kernels that are a matrix product at heart. C is always A (M, K) times the transpose of B (N, K).

`tiles` divides the product among waves, `loaders` fetch its operands, `main_loop` multiplies them, and `operands` makes
data for the checks. Each other module is a family.
"""
