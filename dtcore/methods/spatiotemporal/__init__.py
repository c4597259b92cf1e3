"""Segmentation in space and time: moving regions (§IV-C)."""
