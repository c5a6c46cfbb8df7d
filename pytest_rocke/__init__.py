"""The pytest plugin and the `rocke` command."""
