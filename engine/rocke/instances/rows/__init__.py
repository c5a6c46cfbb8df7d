"""Families in which a team of threads works along each row of a matrix."""
