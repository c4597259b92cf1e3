"""Scores on natural data with known answers. Each topic has a `section()` of the page."""
