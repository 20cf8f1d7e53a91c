"""The network and the person on which the chapters check their own HF-BrainGNN."""

import torch
from torch import Tensor

from fcnlab.data import simulate_cohort
from fcnlab.gnn import HFBrainGNN, adjacency, edge_gate, network_memberships, regional_affinity
from fcnlab.networks import Correlation


def untrained_example(seed: int) -> tuple[HFBrainGNN, Tensor, Tensor]:
    """A network with random weights and a random D, and a simulated person's two inputs.

    All are in double precision, so that rounding cannot change which regions are kept.
    """
    person = simulate_cohort(1, 1, seed=seed)
    affinity = regional_affinity(person.atlas.subset(person.atlas.cerebral))
    features = torch.from_numpy(Correlation(person.atlas.cerebral).transform(person.series[:1]))
    network = HFBrainGNN(len(affinity), torch.from_numpy(network_memberships(affinity)))
    for weights in (*(pool.difference for pool in network.pools), network.head.importance):
        weights.data.uniform_(0.1, 1)
    gated = adjacency(features) * torch.from_numpy(edge_gate(affinity))
    return network.double().requires_grad_(False), features, gated
