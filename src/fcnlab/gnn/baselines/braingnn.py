"""BrainGNN (Li et al. 2021), reconstructed, on the graph that HF-BrainGNN gave its baselines."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from fcnlab.contract import Traits
from fcnlab.gnn.df_pool import top_mask
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.far_conv import region_messages
from fcnlab.gnn.graphs import DENSITY
from fcnlab.gnn.integration import readout
from fcnlab.gnn.network import Inputs, Network
from fcnlab.networks import keep_strongest

COMMUNITIES = 8


class RaGConv(nn.Module):
    r"""A convolution whose kernels mix communities that are learned, not taken from anatomy.

    .. math:: W_i = B_0 + \sum_k \mathrm{ReLU}(\theta_{ik}) B_k, \qquad
              h_i = \mathrm{ReLU}\Big(W_i x_i + \sum_j \frac{e_{ij}}{\sum_l e_{il}} W_j x_j\Big)
    """

    def __init__(self, n_regions: int, in_features: int, out_features: int) -> None:
        super().__init__()
        self.communities = nn.Parameter(torch.empty(n_regions, COMMUNITIES).uniform_(-1, 1))
        bases = torch.empty(1 + COMMUNITIES, in_features, out_features).uniform_(-1, 1)
        self.bases = nn.Parameter(bases / in_features**0.5)

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        """(batch, regions, in) and (batch, regions, regions) to (batch, regions, out)."""
        kernels = self.bases[0] + torch.tensordot(self.communities.relu(), self.bases[1:], 1)
        messages = region_messages(features, kernels)
        strength = edges.sum(dim=2, keepdim=True).clamp(min=1e-12)
        return (messages + edges @ messages / strength).relu()


def pool_scores(hidden: Tensor, direction: Tensor, present: Tensor) -> Tensor:
    """R-pool: the sigmoid of each projection, z-scored over a person's present regions."""
    projection = hidden @ direction / direction.norm()
    count = present.sum(dim=1, keepdim=True)
    centred = (projection - (projection * present).sum(dim=1, keepdim=True) / count) * present
    variance = centred.square().sum(dim=1, keepdim=True) / count
    return torch.sigmoid(centred / (variance + 1e-8).sqrt())


def top_k_loss(scores: Tensor, kept: Tensor, present: Tensor) -> Tensor:
    """TPK: the cross-entropy that pushes kept scores to 1 and dropped scores to 0."""
    losses = nn.functional.binary_cross_entropy(scores, kept, reduction="none")
    return (losses * present).sum() / present.sum()


def group_consistency(scores: Tensor, labels: Tensor) -> Tensor:
    """GLC: each region's variance within each class, summed."""
    same_class = (labels[:, None] == labels).to(scores.dtype)
    average = same_class / same_class.sum(dim=1, keepdim=True)
    return ((scores - average @ scores).square().sum(dim=1) * average.diagonal()).sum()


class BrainGNN(Network):
    """Two blocks of Ra-GConv and R-pool; the loss is CE + unit + 0.1 TPK + 0.1 GLC."""

    def __init__(self, n_regions: int, hidden: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            RaGConv(n_regions, size, hidden) for size in (n_regions, hidden)
        )
        self.directions = nn.Parameter(nn.functional.normalize(torch.randn(2, hidden)))
        self.head = nn.Sequential(
            *(nn.Linear(4 * hidden, 32), nn.ReLU(), nn.BatchNorm1d(32), nn.Dropout(0.5)),
            *(nn.Linear(32, 512), nn.ReLU(), nn.BatchNorm1d(512), nn.Dropout(0.5)),
            nn.Linear(512, 2),
        )

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        """Two tensors of shape (batch, regions, regions) to logits."""
        return self._run(features, edges)[0]

    def loss(self, inputs: Inputs, labels: Tensor, noise: Tensor) -> Tensor:
        """Cross-entropy and the three pooling losses; GLC on the first block only."""
        logits, pools = self._run(*inputs)
        unit = (self.directions.norm(dim=1) - 1).square().sum()
        shaping = sum(top_k_loss(*pool) for pool in pools) + group_consistency(pools[0][0], labels)
        return nn.functional.cross_entropy(logits, labels) + unit + 0.1 * shaping

    def _run(self, features: Tensor, edges: Tensor) -> tuple[Tensor, list[tuple[Tensor, ...]]]:
        present, keep = torch.ones_like(edges[:, 0]), edges.shape[1]
        readouts, pools = [], list[tuple[Tensor, ...]]()
        for convolution, direction in zip(self.convolutions, self.directions, strict=True):
            if pools:  # Pooling cuts paths, so the kept regions are joined over two hops.
                identity = torch.eye(edges.shape[1], device=edges.device)
                reach = (edges + identity) * present[:, None] * present[..., None]
                edges = reach @ reach * (1 - identity)
            hidden = convolution(features, edges)
            scores, keep = pool_scores(hidden, direction, present), math.ceil(keep / 2)
            kept = top_mask(scores, keep, present)
            features = hidden * (scores * kept)[..., None]
            readouts.append(readout(features, keep))
            pools.append((scores, kept, present))
            present = kept
        return self.head(torch.cat(readouts, dim=1)), pools


class BrainGNNClassifier(NeuralClassifier):
    """:class:`BrainGNN` on the strongest 20% of edges, weighted by absolute correlation."""

    def __fcnlab_traits__(self) -> Traits:
        return replace(super().__fcnlab_traits__(), stackable=True)

    def _inputs(self, matrices: Tensor) -> Inputs:
        return matrices, keep_strongest(matrices, DENSITY).abs()

    def _network(self) -> BrainGNN:
        return BrainGNN(self.n_regions_, self.hidden)
