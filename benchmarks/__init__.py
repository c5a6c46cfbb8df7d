"""A package, or the `benchmarks` that one of the peers installs would hide this folder."""
