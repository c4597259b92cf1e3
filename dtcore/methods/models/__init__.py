"""Models and their identification (§II)."""
