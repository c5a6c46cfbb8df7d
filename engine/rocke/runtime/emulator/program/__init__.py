"""A program for the executor, and the passes that finish it. Nothing here knows what it was translated from."""
