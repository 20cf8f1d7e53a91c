"""From time series to networks."""

import lazy_loader

# The names are in __init__.pyi. Importing on first use keeps torch out of a linear model.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
