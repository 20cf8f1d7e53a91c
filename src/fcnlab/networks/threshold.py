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
    strengths, count = edges.abs(), round(share * len(rows))
    # Selecting the weakest survivor is several times as fast as sorting.
    place = min(max(len(rows) - count + 1, 1), len(rows))
    weakest = strengths.kthvalue(place, keepdim=True).values
    stronger, tied = strengths > weakest, strengths == weakest
    tied &= tied.cumsum(dim=1) <= count - stronger.sum(dim=1, keepdim=True)
    kept = torch.zeros_like(networks)
    kept[:, rows, columns] = edges.where(stronger | tied, 0)
    return kept + kept.mT
