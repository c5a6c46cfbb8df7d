"""rocKE's import path for the list of targets that lower."""
