"""The three proofs of the matrix catalog. The gates and `rocke catalog` both come here."""
