"""The tables that both engines read.

The build imports this package on its own to generate the C++ tables, so it uses only the standard library and
relative imports.
"""
