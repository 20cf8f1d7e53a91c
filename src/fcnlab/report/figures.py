"""A run's figures, each as a picture for the page and as vector files."""

import io
from typing import NamedTuple

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from fcnlab import plotting
from fcnlab.data import Atlas
from fcnlab.evaluation import Evaluation, format_interval, roc_curves
from fcnlab.evaluation.metrics import MATCHED

#: A brain shows at most this many edges.
DRAWN = 20
VECTOR = ("svg", "pdf")


class Drawing(NamedTuple):
    """A figure in each format, and its caption."""

    formats: dict[str, bytes]
    caption: str


def roc(result: Evaluation) -> Drawing:
    """Each method's curve, labelled with its AUC."""
    matched, heading = result.main_metric == MATCHED, result.columns()[result.main_metric]
    curves = roc_curves(result.predictions, result.design, matched)
    labels = {
        name: f"{result.label(name)}\n{heading} {format_interval(result.score(name))}"
        for name in result.run["methods"]
    }
    caption = f"ROC curves{' under the weights of the matched AUC' * matched}"
    caption += ", averaged over sites" if result.design.by_site else ""
    caption += "" if result.design.by_site or result.design.one_model else ", averaged over folds"
    with plt.rc_context(plotting.STYLE):
        figure = plotting.roc(curves.assign(method=curves["method"].map(labels)))
        return _drawn(figure, f"{caption}; the diagonal is chance. {result.people}")


def brain(edges: pd.DataFrame, weight: str, atlas: Atlas, caption: str) -> Drawing:
    """The first of these edges on a glass brain, or for an atlas without positions on a circle."""
    draw = plotting.brain_edges if atlas.has_coordinates else plotting.edge_circle
    with plt.rc_context(plotting.STYLE):
        return _drawn(draw(edges.assign(weight=edges[weight]).head(DRAWN), atlas), caption)


def _drawn(figure: Figure, caption: str) -> Drawing:
    files = {suffix: io.BytesIO() for suffix in ("png", *VECTOR)}
    for suffix, file in files.items():
        figure.savefig(file, format=suffix, dpi=150)
    plt.close(figure)
    return Drawing({suffix: file.getvalue() for suffix, file in files.items()}, caption)
