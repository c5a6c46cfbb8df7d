"""What `rocke run` does around a program: its environment, its processes and its receipt."""
