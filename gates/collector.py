"""Hooks that keep the garbage collector away from the collected tests. A conftest.py imports them.

Collecting 100,000 tests makes little garbage, and each full pass would walk through them all, which takes seconds.
"""

import gc


def pytest_collectstart():
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()
