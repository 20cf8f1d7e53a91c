"""The steps of a method, joined by arrows."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from fcnlab.plotting.style import COLOURS, panels


def stages(titles: Sequence[str], columns: int, height: float) -> tuple[Figure, np.ndarray]:
    """A numbered panel for each stage of a method, in reading order."""
    figure, axes = panels(columns, -(-len(titles) // columns), height)
    for number, (axis, title) in enumerate(zip(axes.flat, titles, strict=True), 1):
        axis.set_title(f"{number}. {title}" + "  →" * (number < len(titles)), size=9)
    return figure, axes.ravel()


def flow(lanes: Mapping[str, Sequence[tuple[str, str]]]) -> Figure:
    """A titled row of steps for each lane; a step is a heading and a line or two under it."""
    figure, axes = panels(1, len(lanes), 1.3 * len(lanes), squeeze=False)
    for axis, (title, steps), colour in zip(axes.flat, lanes.items(), COLOURS, strict=False):
        axis.set(xlim=(-0.45, len(steps) - 0.55), ylim=(-0.52, 0.52))
        axis.set_title(title, loc="left", fontweight="bold")
        axis.axis("off")
        for place, (heading, detail) in enumerate(steps):
            corner, tint = (place - 0.41, -0.45), (*colour, 0.13)
            axis.add_patch(FancyBboxPatch(corner, 0.82, 0.9, "round,pad=0.02", fc=tint, ec=colour))
            axis.text(place, 0.27, heading, ha="center", va="center", fontweight="bold", size=8.5)
            axis.text(place, -0.13, detail, ha="center", va="center", size=8)
            if place:
                arrow = {"arrowstyle": "-|>", "color": "0.2", "shrinkA": 0, "shrinkB": 0}
                axis.annotate("", (place - 0.43, 0), (place - 0.57, 0), arrowprops=arrow)
    return figure
