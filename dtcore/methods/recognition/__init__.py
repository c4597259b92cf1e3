"""Distances between models, and recognition (§III)."""
