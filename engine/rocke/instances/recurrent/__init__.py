"""Linear attention by the gated delta rule: a matrix of state decays, and is corrected by each key and value."""
