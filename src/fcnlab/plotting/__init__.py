"""Figures from tidy tables. Nothing here computes a result."""

from fcnlab.plotting.brains import brain_3d, brain_edges, brain_regions, edge_circle
from fcnlab.plotting.diagrams import flow
from fcnlab.plotting.heatmaps import matrices
from fcnlab.plotting.scores import against_shuffles, intervals, roc
from fcnlab.plotting.style import COLOURS, STYLE, panels

__all__ = [
    "COLOURS",
    "STYLE",
    "against_shuffles",
    "brain_3d",
    "brain_edges",
    "brain_regions",
    "edge_circle",
    "flow",
    "intervals",
    "matrices",
    "panels",
    "roc",
]
