"""Switched systems, and segmentation in time: events (§IV-B)."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "frame_summary": ["DownsampledVideo", "summarise"],
        "gpca": [
            "ar_coefficients",
            "fit_polynomial",
            "gradients",
            "monomials",
            "regressors",
            "veronese",
        ],
        "pace": ["measure_pace"],
        "recursive_gpca": ["track_polynomial", "update_polynomial"],
    },
)
