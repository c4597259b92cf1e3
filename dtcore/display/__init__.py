"""Figures, players, sliders and recorded results."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "figures": ["filmstrip", "show"],
        "players": ["play"],
        "results": ["claim", "record", "say", "table"],
        "sliders": ["slider"],
        "style": ["use_style"],
    },
)
