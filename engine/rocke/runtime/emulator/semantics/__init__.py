"""What operations compute, as statements over rows. Any front end can build on these."""
