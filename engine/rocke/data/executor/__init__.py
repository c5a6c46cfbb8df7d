"""The contract between the emulator's front ends, in Python, and its executor, in C++.

The build turns these modules into `emulator/contract.hpp`: every enumeration, record and integer constant in them, and
the table of operations.
"""
