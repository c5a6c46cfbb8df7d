"""Differential fuzzing, for `rocke fuzz`. docs/fuzzing.md says what is generated and what is checked."""
