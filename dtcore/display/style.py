"""The one style that every figure shares."""

import matplotlib as mpl
from cycler import cycler

from dtcore.display.label_pictures import COLOURS

DPI = 110


def use_style() -> None:
    """Set Matplotlib's defaults. Figures keep a white ground, so they read in a dark theme too."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": DPI,
            "figure.facecolor": "white",
            "figure.figsize": (7, 3.2),
            "font.size": 10.5,
            "image.cmap": "gray",
            "legend.fontsize": 9.5,
            "legend.frameon": False,
            "lines.linewidth": 1.8,
        }
    )
