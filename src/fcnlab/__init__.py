"""Functional connectivity networks, graph networks and honest ways to score them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fcnlab.data import Atlas, Cohort, load_atlas, load_cohort
    from fcnlab.evaluation import evaluate
    from fcnlab.methods import make_method

__all__ = ["Atlas", "Cohort", "evaluate", "load_atlas", "load_cohort", "make_method"]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps torch out of `fcnlab --help` and `fcnlab check`.
    if name not in __all__:
        raise AttributeError(f"module 'fcnlab' has no attribute {name!r}")
    home = {"evaluate": "evaluation", "make_method": "methods"}.get(name, "data")
    return getattr(import_module(f"fcnlab.{home}"), name)
