"""From correlation matrices to the graphs that the networks read (HF-BrainGNN section 2.1)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fcnlab.data import check_scans
from fcnlab.networks import keep_strongest

DENSITY = 0.2


def as_tensor(matrices: Iterable[np.ndarray], regions: int | None = None) -> Tensor:
    """Validated matrices as float32, of shape (people, regions, regions)."""
    return torch.from_numpy(np.array(check_scans(matrices, "matrices", regions), dtype=np.float32))


def adjacency(matrices: Tensor, density: float = DENSITY) -> Tensor:
    """1 for each person's strongest edges by magnitude, else 0; no self-loops."""
    return (keep_strongest(matrices, density) != 0).float()


def fisher_z(matrices: Tensor) -> Tensor:
    """atanh of the correlations, finite everywhere and zero on the diagonal."""
    return matrices.clamp(-0.9999, 0.9999).atanh() * (1 - torch.eye(matrices.shape[-1]))


def from_pyg(graphs: Any) -> tuple[list[np.ndarray], Tensor] | None:
    """Node features and adjacency of a PyG ``Batch``, ``Data`` or list of ``Data``, else None."""
    if hasattr(graphs, "edge_index"):
        graphs = graphs.to_data_list() if hasattr(graphs, "to_data_list") else [graphs]
    if not (len(graphs) and hasattr(next(iter(graphs)), "edge_index")):
        return None
    from torch_geometric.utils import to_dense_adj

    # PyG's edges run from the first index to the second; a row here lists what a node receives.
    edges = [to_dense_adj(g.edge_index.cpu(), max_num_nodes=len(g.x))[0].T for g in graphs]
    return [graph.x.numpy(force=True) for graph in graphs], torch.stack(edges).sign()
