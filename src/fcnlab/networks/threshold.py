"""Thinning a network to its strongest edges."""

import torch
from torch import Tensor


def keep_strongest(networks: Tensor, share: float) -> Tensor:
    """Zero all but each network's strongest ``share`` of edges by magnitude; ties go by index.

    The diagonal becomes zero. Shape (people, regions, regions).
    """
    size = networks.shape[-1]
    rows, columns = torch.triu_indices(size, size, 1, device=networks.device)
    edges = networks[:, rows, columns]
    order = edges.abs().argsort(dim=1, descending=True, stable=True)
    kept = torch.zeros_like(networks)
    kept[:, rows, columns] = edges.scatter(1, order[:, round(share * len(rows)) :], 0)
    return kept + kept.mT
