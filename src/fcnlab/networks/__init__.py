"""From time series to networks."""

from fcnlab.networks.admm import solve_path
from fcnlab.networks.correlation import (
    Correlation,
    Edges,
    correlations,
    keep_strongest,
    to_edges,
    unit_signals,
)
from fcnlab.networks.embedding import cope_spectrum, embedding_gram, profile_gram
from fcnlab.networks.grid import NetworkGrid, embedding_size, group_lambda
from fcnlab.networks.group_sparse import GroupSparseRepresentation
from fcnlab.networks.high_order import HoFCNTops
from fcnlab.networks.lasso import lasso_paths
from fcnlab.networks.sparse import SparseRepresentation

__all__ = [
    "Correlation",
    "Edges",
    "GroupSparseRepresentation",
    "HoFCNTops",
    "NetworkGrid",
    "SparseRepresentation",
    "cope_spectrum",
    "correlations",
    "embedding_gram",
    "embedding_size",
    "group_lambda",
    "keep_strongest",
    "lasso_paths",
    "profile_gram",
    "solve_path",
    "to_edges",
    "unit_signals",
]
