"""Figures, players, sliders and recorded results."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "captions": ["provenance"],
        "distances": ["draw_distances", "heat_map"],
        "events": ["events_figure"],
        "figures": ["filmstrip", "show"],
        "gaits": ["draw_confusion", "draw_passage", "draw_poses", "stick_video"],
        "players": ["play"],
        "regions": ["contour_grid", "draw_regions", "overlay_labels"],
        "results": ["claim", "record", "say", "table"],
        "sliders": ["slider"],
        "style": ["use_style"],
    },
)
