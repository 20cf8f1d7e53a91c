"""One look for every figure."""

from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from cycler import cycler
from matplotlib.figure import Figure

#: Told apart under the common forms of colour blindness.
COLOURS = sns.color_palette("colorblind")
NETWORK_COLOURS = [COLOURS[index] for index in (0, 1, 2, 3, 4, 9, 8, 7, 5, 6)]
DIVERGING = "RdBu_r"
WIDTH = 7.5

STYLE: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.titlesize": 11,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    # A region's name is text, even with a dollar sign in it.
    "text.parse_math": False,
}


def panels(
    columns: int = 1, rows: int = 1, height: float = 3.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes."""
    return plt.subplots(rows, columns, figsize=(WIDTH, height), layout="constrained", **options)
