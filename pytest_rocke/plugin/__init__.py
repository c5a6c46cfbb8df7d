"""The options, fixtures and hooks that every pytest run loads: one module for each feature."""
