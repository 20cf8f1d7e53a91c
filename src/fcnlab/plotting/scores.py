"""Scores with their uncertainty."""

from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fcnlab.plotting.style import COLOURS, panels


def intervals(table: pd.DataFrame, reference: dict[str, float], rows: str = "method") -> Figure:
    """A panel for each ``metric``, and in it a dot and a bar for each row.

    Parameters
    ----------
    table : DataFrame
        With ``metric``, ``estimate``, ``low``, ``high`` and the column named by ``rows``.
    reference : dict
        Where each metric's dashed line goes, if it has one.
    """
    metrics = table.groupby("metric", sort=False)
    columns = min(len(metrics), 4)
    lines = -(-len(metrics) // columns)
    height = lines * (0.9 + 0.27 * table[rows].nunique())
    figure, axes = panels(columns, lines, height, squeeze=False, sharey=True)
    for axis, (metric, part) in zip(axes.flat, metrics, strict=False):
        axis.hlines(part[rows], part["low"], part["high"], color=COLOURS[0])
        axis.plot(part["estimate"], part[rows], "o", color=COLOURS[0])
        if metric in reference:
            axis.axvline(reference[str(metric)], color="0.4", linestyle="--", linewidth=1)
        axis.set(xlabel=metric, ylim=(len(part) - 0.4, -0.6))
        axis.grid(axis="y", color="0.93")
    for axis in axes.flat[len(metrics) :]:
        axis.set_visible(False)
    return figure


def against_shuffles(observed: float, shuffled: np.ndarray, quantity: str) -> Figure:
    """A count or a score on the true labels, over the histogram of its values on shuffled ones."""
    figure, axis = panels(height=2.4)
    is_count = pd.api.types.is_integer_dtype(shuffled)
    bins = {"discrete": True} if is_count else {"binwidth": 0.02, "binrange": (0, 1)}
    sns.histplot(shuffled, color="0.6", label="shuffled labels", ax=axis, **bins)
    axis.axvline(observed, color=COLOURS[3], label="true labels")
    axis.set(xlabel=quantity, ylabel="Shuffles")
    axis.legend()
    return figure


def roc(curves: pd.DataFrame) -> Figure:
    """A curve for each ``method``, from the columns ``fpr`` and ``tpr``."""
    figure, axis = panels(height=4.2)
    axis.plot([0, 1], [0, 1], color="0.75", linewidth=1)
    styles = zip(cycle(COLOURS), cycle(["-", "--", "-."]), strict=False)
    methods = curves.groupby("method", sort=False)
    lines = [
        axis.plot(curve["fpr"], curve["tpr"], color=colour, linestyle=dashes)[0]
        for (_, curve), (colour, dashes) in zip(methods, styles, strict=False)
    ]
    if curves.empty:
        axis.text(0.5, 0.6, "No curve: no model scored both\na patient and a control.", ha="center")
    axis.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect=1)
    axis.legend(lines, curves["method"].unique(), loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
