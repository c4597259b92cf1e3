"""Segmentation in space: fixed regions (§IV-A)."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "ar_regions": ["ar_misfits", "lag_products"],
        "level_sets": ["starting_circles"],
        "seams": ["measure_evidence"],
        "signatures": ["signature_maps"],
    },
)
