"""Fragments and tile MMA, with rocKE's names."""
