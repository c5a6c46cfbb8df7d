"""The IR, its builder and verifier, and the two lowerings."""
