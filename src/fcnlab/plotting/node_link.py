"""Graphs as nodes and lines: on a blank page, or inside the outline of a brain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure

from fcnlab.data import Atlas
from fcnlab.plotting.style import COLOURS, panels

#: Five nodes, a triangle with a tail, on which the chapters pass messages.
TOY_PLACES = np.array([[0, 1.0], [0, -1], [1.5, 0], [3.1, 0], [4.3, 0.9]])
#: For each view of the brain: nilearn's name, and the coordinates that it shows.
VIEWS = {"above": ("z", [0, 1]), "side": ("x", [1, 2])}


def draw_graph(
    axis: Axes,
    places: np.ndarray,
    weights: Any,
    texts: Sequence[Any] = (),
    colours: Any = "#d9eaf4",
    size: float = 520,
) -> None:
    """A small graph. Lines are as thick as their weights, and ``texts`` stand in the nodes."""
    _lines(axis, places, np.asarray(weights), 3.0, "0.55")
    x, y = places.T
    axis.scatter(x, y, size, colours, edgecolors="0.25", linewidths=0.8, zorder=3)
    for (x, y), text in zip(places, texts, strict=False):
        shown = text if isinstance(text, str) else f"{float(text):.3g}"
        axis.text(x, y, shown, ha="center", va="center", size=8.5, zorder=4)
    axis.margins(0.16, 0.25)
    axis.set(aspect=1)
    axis.axis("off")


def draw_message(axis: Axes, start: Any, end: Any, text: str = "", width: float = 2) -> None:
    """An arrow between two nodes of :func:`draw_graph`."""
    arrow = {"arrowstyle": "-|>", "shrinkA": 12, "shrinkB": 12, "linewidth": width}
    axis.annotate("", end, start, arrowprops=arrow | {"color": COLOURS[3]})
    box = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none"}
    x, y = 0.56 * np.array(start) + 0.44 * np.array(end) + [0, 0.33]
    axis.text(x, y, text, ha="center", va="center", size=8, color=COLOURS[3], bbox=box)


def draw_brain(
    axis: Axes, atlas: Atlas, weights: Any = None, view: str = "above", **dots: Any
) -> PathCollection:
    """The regions, and any edges, in a brain's outline. ``dots`` go to ``scatter``."""
    from nilearn.plotting.glass_brain import plot_brain_schematics

    direction, shown = VIEWS[view]
    places = atlas.coordinates[:, shown]
    plot_brain_schematics(axis, direction, alpha=0.35)
    if weights is not None:
        few = np.count_nonzero(weights) < 300
        _lines(axis, places, np.asarray(weights), *(1.4, COLOURS[3]) if few else (0.6, "#33333344"))
    axis.set(aspect=1)
    axis.axis("off")
    look: dict[str, Any] = {"s": 26, "edgecolors": "0.2", "linewidths": 0.4, "zorder": 3}
    return axis.scatter(*places.T, **look | dots)


def brain_values(
    named: Mapping[str, Any], atlas: Atlas, label: str, top: float | None = None
) -> Figure:
    """A value for each region, on one scale: their range, or from 0 to ``top``.

    A single quantity is also shown from the side.
    """
    views = ["above"] if len(named) > 1 else list(VIEWS)
    figure, axes = panels(len(named) * len(views), height=2.7)
    every = np.concatenate(list(named.values()))
    scale: dict[str, Any] = {"cmap": "YlOrRd"}
    scale |= {"vmin": 0 if top else every.min(), "vmax": top or every.max()}
    shown = [(title, values, view) for title, values in named.items() for view in views]
    for axis, (title, values, view) in zip(axes, shown, strict=True):
        dots = draw_brain(axis, atlas, view=view, c=np.asarray(values), **scale)
        axis.set(title=title)
    figure.colorbar(dots, ax=axes, label=label, shrink=0.8)
    return figure


def _lines(axis: Axes, places: np.ndarray, weights: np.ndarray, widest: float, colour: Any) -> None:
    first, second = np.nonzero(np.triu(weights, 1))
    widths = widest * np.abs(weights[first, second]) / (np.abs(np.triu(weights, 1)).max() or 1)
    ends = list(np.stack([places[first], places[second]], axis=1))
    axis.add_collection(LineCollection(ends, linewidths=widths, colors=colour))
