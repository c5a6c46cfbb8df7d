"""What operations compute, as statements over registers. Any front end can build on these."""
