"""The regions and edges that a model relies on."""

from fcnlab.biomarkers.edges import (
    chance_counts,
    discriminative_edges,
    edge_table,
    edges_against_shuffles,
    reported_edges,
    selection_frequency,
)
from fcnlab.biomarkers.focus import (
    clinical_correlations,
    core_regions,
    focus_by_person,
    fold_overlap,
    region_table,
    top_regions_by_fold,
)

__all__ = [
    "chance_counts",
    "clinical_correlations",
    "core_regions",
    "discriminative_edges",
    "edge_table",
    "edges_against_shuffles",
    "focus_by_person",
    "fold_overlap",
    "region_table",
    "reported_edges",
    "selection_frequency",
    "top_regions_by_fold",
]
