"""Distances between models, and recognition (§III)."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "corpus": ["clip_distances"],
        "cross_validation": ["accuracy_interval", "held_out_labels"],
        "svm": ["DistanceSVM"],
        "local_statistics": ["CORRELATION_WEIGHT", "COVARIANCE_WEIGHT", "texture_features"],
    },
)
