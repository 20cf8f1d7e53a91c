"""Regions and edges in their anatomical places.

An edge table has the region indices ``first`` and ``second``, and a signed ``weight``.
"""

import json
from html import escape
from inspect import signature

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from fcnlab.data import Atlas
from fcnlab.plotting.style import COLOURS, DIVERGING, NETWORK_COLOURS, WIDTH, panels


def brain_edges(edges: pd.DataFrame, atlas: Atlas) -> Figure:
    """Edges on a glass brain. Regions are coloured by network, and large if they have an edge."""
    from nilearn.plotting import plot_connectome

    figure = plt.figure(figsize=(WIDTH, 3.4))
    colours, legend = _network_colours(atlas)
    sizes = np.where(_matrix(edges, atlas).any(axis=0), 30, 3)
    plot_connectome(
        _matrix(edges, atlas), atlas.coordinates, node_color=colours, node_size=sizes,
        edge_cmap=DIVERGING, edge_kwargs={"linewidth": 1.5}, colorbar=False,
        figure=figure, axes=(0, 0.16, 1, 0.84),
    )  # fmt: skip
    figure.legend(*legend, loc="lower center", ncols=4)
    return figure


def brain_regions(values: pd.Series, atlas: Atlas) -> Figure:
    """Some regions, the index of ``values``, on a glass brain."""
    from nilearn.plotting import plot_markers

    figure = plt.figure(figsize=(WIDTH, 2.8))
    places = atlas.coordinates[values.index]
    plot_markers(values.to_numpy(), places, 90, "viridis", alpha=0.9, figure=figure)
    return figure


def brain_3d(edges: pd.DataFrame, atlas: Atlas) -> str:
    """HTML for a brain that can be turned, with a key to its numbered regions. Works offline."""
    from nilearn.plotting import view_connectome, view_markers

    shown, key = np.unique(edges[["first", "second"]].to_numpy(int)), ""
    if edges.empty:
        view = view_markers(atlas.coordinates, marker_size=4)
    else:
        colours = [to_hex(colour) for colour in _network_colours(atlas)[0][shown]]
        labels = [str(number + 1) for number in range(len(shown))]
        takes_labels = "node_labels" in signature(view_connectome).parameters
        view = view_connectome(
            _matrix(edges, atlas)[np.ix_(shown, shown)], atlas.coordinates[shown],
            edge_cmap=DIVERGING, node_color=colours, node_size=7, colorbar=False,
            **{"node_labels": labels} if takes_labels else {},
        )  # fmt: skip
        if not takes_labels:  # nilearn 0.13, which Colab gets. Its page draws them all the same.
            setting = f'"marker_labels": {json.dumps(labels)}, "line_width":'
            view.html = view.html.replace('"line_width":', setting)
        key = "".join(
            f'<li><span style="color: {colour}">●</span> {escape(name)} ({escape(network)})</li>'
            for colour, name, network in zip(
                colours, atlas.names[shown], atlas.networks[shown], strict=True
            )
        )
    page = escape(view.get_standalone())
    return (
        f'<iframe title="A 3D brain" width="100%" height="440" srcdoc="{page}"></iframe>'
        f'<ol class="brain-key" style="columns: 17em; font-size: 0.88em">{key}</ol>'
    )


def edge_circle(edges: pd.DataFrame, atlas: Atlas) -> Figure:
    """Edges as arcs, thicker the larger their weight. Up to 40 of their regions are named."""
    figure, axis = panels(height=6.2)
    axis.set(xlim=(-1.75, 1.75), ylim=(-1.75, 1.75), aspect=1)
    axis.axis("off")
    ends = edges[["first", "second"]].to_numpy(int)
    shown = np.unique(ends) if len(ends) else np.arange(len(atlas))
    shown = shown[np.argsort(atlas.networks[shown], kind="stable")]
    angles = np.linspace(0, 360, len(shown), endpoint=False)
    places = np.zeros((len(atlas), 2))
    places[shown] = np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
    strongest = edges["weight"].abs().max()
    for (first, second), weight in zip(ends, edges["weight"], strict=True):
        arc = Path([places[first], (0, 0), places[second]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        colour, width = COLOURS[3 if weight > 0 else 0], 6 * (weight / strongest) ** 2
        axis.add_patch(PathPatch(arc, fill=False, color=colour, linewidth=width, alpha=0.75))
    colours, legend = _network_colours(atlas)
    axis.scatter(*places[shown].T, s=50, c=colours[shown], zorder=3)
    for region, angle in zip(shown if len(shown) <= 40 else [], angles, strict=False):
        left = 90 < angle < 270
        axis.text(
            *1.07 * places[region], atlas.names[region], rotation=angle + 180 * left, size=8,
            ha="right" if left else "left", va="center", rotation_mode="anchor",
        )  # fmt: skip
    figure.legend(*legend, loc="outside lower center", ncols=4)
    return figure


def _matrix(edges: pd.DataFrame, atlas: Atlas) -> np.ndarray:
    matrix = np.zeros((len(atlas), len(atlas)))
    matrix[edges["first"].to_numpy(int), edges["second"].to_numpy(int)] = edges["weight"]
    return matrix + matrix.T


def _network_colours(atlas: Atlas) -> tuple[np.ndarray, tuple[list[Line2D], list[str]]]:
    """Each region's colour, and a legend's handles and labels."""
    names, network = np.unique(atlas.networks, return_inverse=True)
    palette = np.resize(np.array(NETWORK_COLOURS), (len(names), 3))
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in palette]
    return palette[network], (handles[:20], names.tolist()[:20])
