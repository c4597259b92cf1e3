"""Segmentation in space: fixed regions (§IV-A)."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "ar_regions": ["ar_misfits", "ar_weight", "lag_products"],
        "ising": ["ising_regions"],
        "level_sets": ["descend", "divergence", "gradient", "starting_circles"],
        "local_models": ["describe_pixels"],
        "signatures": ["signature_maps"],
    },
)
