"""The data that chapters run on: the registry of real files, and clips made from them."""
