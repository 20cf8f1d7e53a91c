"""Figures from tidy tables. Nothing here computes a result."""

from fcnlab.plotting.brains import brain_3d, brain_edges, brain_regions, edge_circle
from fcnlab.plotting.diagrams import flow, stages
from fcnlab.plotting.heatmaps import draw_carpet, draw_matrix, matrices
from fcnlab.plotting.node_link import TOY_PLACES, brain_values, draw_brain, draw_graph, draw_message
from fcnlab.plotting.scores import against_shuffles, intervals, roc
from fcnlab.plotting.style import COLOURS, NETWORK_COLOURS, STYLE, panels

__all__ = [
    "COLOURS",
    "NETWORK_COLOURS",
    "STYLE",
    "TOY_PLACES",
    "against_shuffles",
    "brain_3d",
    "brain_edges",
    "brain_regions",
    "brain_values",
    "draw_brain",
    "draw_carpet",
    "draw_graph",
    "draw_matrix",
    "draw_message",
    "edge_circle",
    "flow",
    "intervals",
    "matrices",
    "panels",
    "roc",
    "stages",
]
