"""Functional connectivity networks, graph networks and honest ways to score them."""

import lazy_loader

# The names are in __init__.pyi. Importing on first use keeps `fcnlab --help` instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
