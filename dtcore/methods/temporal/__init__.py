"""Switched systems, and segmentation in time: events (§IV-B)."""
