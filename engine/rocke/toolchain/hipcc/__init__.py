"""`rocke hipcc`: compile and link HIP programs with clang alone."""
