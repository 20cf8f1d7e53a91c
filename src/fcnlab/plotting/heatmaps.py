"""Networks and signals as images, with the regions grouped by functional network."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fcnlab.data import Atlas
from fcnlab.plotting.style import DIVERGING, WIDTH, panels

LONGEST_NAME = 14


def matrices(
    named: Mapping[str, np.ndarray],
    label: str,
    limit: float | None = None,
    columns: int = 3,
    signed: bool = False,
    atlas: Atlas | None = None,
) -> Figure:
    """Region-by-region matrices on one colour scale, by default saturating the top 0.5%.

    The scale is grey if nothing is negative, unless ``signed``, which a slider's frames need.
    """
    columns = min(columns, len(named))
    rows = math.ceil(len(named) / columns)
    figure, axes = panels(
        columns, rows, rows * min(0.76 * WIDTH / columns, 3.4) + 1.0,
        squeeze=False, sharex=True, sharey=True,
    )  # fmt: skip
    if limit is None:
        magnitudes = np.abs(list(named.values()))
        limit = float(np.quantile(magnitudes, 0.995) or magnitudes.max() or 1)
    signed = signed or any((matrix < 0).any() for matrix in named.values())
    for axis, (title, matrix) in zip(axes.flat, named.items(), strict=False):
        image = draw_matrix(axis, matrix, atlas, limit, signed)
        axis.set(title=title)
        axis.label_outer()
    figure.colorbar(image, ax=axes, label=label, shrink=0.8, aspect=20 * rows)
    figure.set_layout_engine("compressed")
    return figure


def draw_matrix(
    axis: Axes, matrix: np.ndarray, atlas: Atlas | None, limit: float, signed: bool = True
) -> AxesImage:
    """One matrix. With an atlas, it is ordered and labelled by network."""
    order = np.arange(len(matrix))
    if atlas is None:
        axis.set(xlabel="Region", ylabel="Region")
    else:
        order = _by_network(axis.yaxis, axis.axhline, atlas)
        _by_network(axis.xaxis, axis.axvline, atlas, rotation=90)
    axis.spines[:].set_visible(True)
    colours, lowest = (DIVERGING, -limit) if signed else ("Greys", 0)
    ordered = np.asarray(matrix)[np.ix_(order, order)]
    return axis.imshow(ordered, colours, vmin=lowest, vmax=limit, interpolation="nearest")


def draw_carpet(axis: Axes, columns: np.ndarray, atlas: Atlas, limit: float = 3) -> AxesImage:
    """An array with a column for each region, such as a scan, as a row of pixels for each."""
    ordered = np.asarray(columns).T[_by_network(axis.yaxis, axis.axhline, atlas)]
    return axis.imshow(
        ordered, DIVERGING, aspect="auto", vmin=-limit, vmax=limit, interpolation="nearest"
    )


def _by_network(side: Any, rule: Any, atlas: Atlas, **text: Any) -> np.ndarray:
    """Name the networks along one side, rule between them, and return the regions' order."""
    names, sizes = np.unique(atlas.networks, return_counts=True)
    ends = sizes.cumsum() - 0.5
    side.set_ticks(ends - sizes / 2, [name[:LONGEST_NAME] for name in names], size=7.5, **text)
    side.set_tick_params(length=0)
    for end in ends[:-1]:
        rule(end, color="0.45", linewidth=0.4)
    return np.argsort(atlas.networks, kind="stable")
