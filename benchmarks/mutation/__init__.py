"""Plant bugs one at a time, and see which gate catches each: `python -m benchmarks.mutation --help`."""
