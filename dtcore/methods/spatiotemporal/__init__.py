"""Segmentation in space and time: moving regions (§IV-C)."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "background": ["student_surprise"],
        "moving_window": ["window_labels"],
    },
)
