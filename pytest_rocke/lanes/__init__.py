"""Lanes and shards: which tests a run stands for, and what it may take for granted. docs/lanes.md describes them."""

from pytest_rocke.lanes.file import Lane, LanesError, LanesFile, read_lanes

__all__ = ["ALL_SKIPPED", "Lane", "LanesError", "LanesFile", "read_lanes"]

ALL_SKIPPED = 77  # the exit code of a lane in which every test skipped, which pytest would call a pass
