"""Figures, players, sliders and recorded results. Importing this sets the book's plot style."""

from dtcore.display.figures import filmstrip, show
from dtcore.display.players import play
from dtcore.display.results import claim, record, say, table
from dtcore.display.sliders import slider
from dtcore.display.style import use_style

__all__ = ["claim", "filmstrip", "play", "record", "say", "show", "slider", "table"]

use_style()
