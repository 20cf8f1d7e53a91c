"""MVS-GCN (Wen et al. 2022), without its atlas-specific prior subnetworks."""

from dataclasses import dataclass, replace
from itertools import combinations

import torch
from torch import Tensor, nn

from fcnlab.contract import Traits
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import fisher_z
from fcnlab.gnn.network import Inputs, Network

THRESHOLDS = (0.4, 0.6, 0.65)


def views(z: Tensor) -> Tensor:
    """Binary graphs z > t and z < -t for each threshold: (batch, 3 views, 2 signs, p, p)."""
    thresholds = z.new_tensor(THRESHOLDS).view(-1, 1, 1, 1)
    return (torch.stack([z, -z], dim=1)[:, None] > thresholds).to(z.dtype)


def coarse_layer(graph: Tensor, hidden: Tensor, weight: Tensor) -> Tensor:
    r"""Softplus of :math:`\mathrm{ReLU}(I + 0.85\, C H W)`, each column over its mean."""
    spread = (
        torch.eye(graph.shape[-1], device=graph.device) + 0.85 * graph @ hidden @ weight
    ).relu()
    return nn.functional.softplus(spread / (spread.mean(dim=-2, keepdim=True) + 1e-6))


def view_consistency(assignments: Tensor) -> Tensor:
    r""":math:`-\sum_i \log \mathrm{softmax}(u)_i` over pairs of views and both signs.

    :math:`u_i` is the dot product of region :math:`i`'s assignments in the two views.
    """
    products = torch.stack([(a * b).sum(dim=-1) for a, b in combinations(assignments, 2)])
    return -products.log_softmax(dim=-1).sum()


def coarsening_penalty(raw: Tensor) -> Tensor:
    """Keep the supernodes apart, of equal size, non-negative and sparse."""
    assignments = raw.relu()
    overlap = assignments.mT @ assignments
    sizes = overlap.diagonal(dim1=-2, dim2=-1)
    balance = (sizes.var(dim=-1) * raw.new_tensor([0.3, 0.5])).sum()
    apart = overlap.square().sum() - sizes.square().sum()
    return 0.2 * apart + balance + 0.1 * (1e-6 - raw).relu().sum() + 0.05 * assignments.sum()


class MVSGCN(Network):
    r"""Six branches, each coarsening its graph to :math:`C = F^\top A F`.

    Each of two layers adds the outputs of a view's own weights and of weights shared by the
    views. Every view has a classifier, and their logits are summed.
    """

    penalty: Tensor

    def __init__(self, n_regions: int, supernodes: int, penalty: float) -> None:
        super().__init__()
        self.register_buffer("penalty", torch.tensor(penalty), persistent=False)
        n_views, bound = len(THRESHOLDS), n_regions**-0.5
        self.assignments, self.private, self.shared = (
            nn.Parameter(torch.empty(*shape, supernodes).uniform_(-bound, bound))
            for shape in ((n_views, 2, n_regions), (2, n_views, 2, supernodes), (2, 2, supernodes))
        )
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * supernodes**2, 16), nn.Linear(16, 2)) for _ in THRESHOLDS
        )

    def view_logits(self, z: Tensor) -> Tensor:
        """Fisher-z matrices to logits of shape (views, batch, 2)."""
        assignments = self.assignments.relu()
        graph = assignments.mT @ (views(z) @ assignments)
        hidden = torch.eye(graph.shape[-1], device=z.device)
        for private, shared in zip(self.private, self.shared, strict=True):
            hidden = coarse_layer(graph, hidden, private) + coarse_layer(graph, hidden, shared)
        return torch.stack([head(hidden[:, v].flatten(1)) for v, head in enumerate(self.heads)])

    def forward(self, z: Tensor) -> Tensor:
        """Logits of shape (batch, 2)."""
        return self.view_logits(z).sum(dim=0)

    def loss(self, inputs: Inputs, labels: Tensor, noise: Tensor) -> Tensor:
        """The views' cross-entropies, their consistency and the coarsening penalties."""
        errors = sum(
            nn.functional.cross_entropy(view, labels) for view in self.view_logits(*inputs)
        )
        penalty = self.penalty * coarsening_penalty(self.assignments)
        return errors + 0.1 * view_consistency(self.assignments.relu()) + penalty


@dataclass(repr=False, eq=False, kw_only=True)
class MVSGCNClassifier(NeuralClassifier):
    """:class:`MVSGCN`, with ``hidden`` supernodes.

    Parameters
    ----------
    penalty : float
        Scales the coarsening penalties. The authors' code computes them but takes no gradient of
        them, which is 0. At 1, under this trainer, they drive the assignments to zero before
        anything is learned.
    """

    hidden: int = 8
    penalty: float = 0.0

    def __fcnlab_traits__(self) -> Traits:
        return replace(super().__fcnlab_traits__(), stackable=True)

    def _inputs(self, matrices: Tensor) -> Inputs:
        return [fisher_z(matrices)]

    def _network(self) -> MVSGCN:
        return MVSGCN(self.n_regions_, self.hidden, self.penalty)
