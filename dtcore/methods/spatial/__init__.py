"""Segmentation in space: fixed regions (§IV-A)."""
