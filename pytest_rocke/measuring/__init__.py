"""Profiles and coverage of a whole run: gathering them, and putting them on the terminal and into files."""
