"""Where the notebooks, pages and registry are. Every layer may use this."""

from pathlib import Path

PACKAGE = Path(__file__).parent

# A wheel carries them inside the package; a checkout has them beside it.
PROJECT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parent
