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
            "hyperplanes",
            "lines",
            "monomials",
            "regressors",
            "veronese",
        ],
        "hmm": ["forward_backward", "viterbi"],
        "pace": ["measure_pace"],
        "recursive_gpca": ["track_polynomial", "update_polynomial"],
    },
)
