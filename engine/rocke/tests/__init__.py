"""Helpers for tests, under rocKE's names. They skip through `unittest.SkipTest`, so they need no pytest."""
