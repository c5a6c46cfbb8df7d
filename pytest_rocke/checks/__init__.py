"""What the gates and the `rocke` command check. Nothing here holds an option, a fixture or a hook."""
