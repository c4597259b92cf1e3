"""Models, distances and segmentation: arrays in, arrays out."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "frames": ["shrink", "to_gray"],
        "models.dynamics": ["yule_walker"],
        "models.stretches": ["jump_costs"],
        "models.switched_texture": ["offset_left"],
        "pca": ["principal_components"],
        "scores": [
            "change_f1",
            "f_measure",
            "iou",
            "matched_accuracy",
            "match_labels",
            "matched_iou",
        ],
    },
)
