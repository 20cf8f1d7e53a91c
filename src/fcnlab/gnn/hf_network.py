"""HF-BrainGNN: two rounds of FAR-Conv and DF-Pool, then hierarchical integration."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from fcnlab.gnn.df_pool import DFPool, Pooled
from fcnlab.gnn.far_conv import FARConv
from fcnlab.gnn.integration import HEAD_SIZE, HierarchicalIntegration, readout
from fcnlab.gnn.losses import consistency, focus_separation
from fcnlab.gnn.network import Inputs, Network, rows

#: People per pass when D is recomputed; few enough to stay in the CPU's cache.
CHUNK = 64


class HFBrainGNN(Network):
    r"""The network and its loss, :math:`L_{CE} + \lambda_1 L_{FS} + \lambda_2 L_{CR}` (Eq. 20).

    :class:`HFBrainGNNClassifier` describes the parameters. The inputs are node features and gated
    edges, both of shape (batch, regions, regions).
    """

    noise_size = HEAD_SIZE
    loss_weights: Tensor
    pools: Any

    def __init__(
        self,
        n_regions: int,
        memberships: Tensor | None,
        hidden: int = 32,
        lam1: float = 0.1,
        lam2: float = 0.1,
        average: bool = False,
        differential: bool = True,
        integrate: bool = True,
    ) -> None:
        super().__init__()
        self.sizes = n_regions, math.ceil(n_regions / 2), math.ceil(n_regions / 4)
        self.differential = differential
        self.first_readout = 0 if integrate else 1
        self.convolutions = nn.ModuleList(
            FARConv(width, hidden, memberships, average) for width in (n_regions, hidden)
        )
        self.pools = nn.ModuleList(DFPool(hidden, n_regions, keep) for keep in self.sizes[1:])
        self.head = HierarchicalIntegration(2 * hidden, 2 - self.first_readout)
        self.register_buffer("loss_weights", torch.tensor([1, lam1, lam2]), persistent=False)

    def layers(self, features: Tensor, edges: Tensor) -> list[Pooled]:
        """What each of the two poolings puts out."""
        first = self.pools[0](self.convolutions[0](features, edges))
        second = self.pools[1](self.convolutions[1](first.features, edges, first.kept), first.kept)
        return [first, second]

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        """Logits of shape (batch, 2)."""
        return self._classify(self.layers(features, edges))

    def loss_terms(self, inputs: Inputs, labels: Tensor, noise: Tensor | None = None) -> Tensor:
        """Eqs. 17, 18 (the mean of both layers) and 19 (the first layer), unweighted."""
        layers = self.layers(*inputs)
        regions, half, quarter = self.sizes
        separation = focus_separation(layers[0].focus, half, regions)
        separation = separation + focus_separation(layers[1].focus, quarter, half)
        cross_entropy = nn.functional.cross_entropy(self._classify(layers, noise), labels)
        return torch.stack([cross_entropy, separation / 2, consistency(layers[0].focus, labels)])

    def loss(self, inputs: Inputs, labels: Tensor, noise: Tensor) -> Tensor:
        """Eq. 20."""
        return self.loss_terms(inputs, labels, noise) @ self.loss_weights

    def end_epoch(self, inputs: Inputs, people: Tensor, labels: Tensor) -> None:
        """Bring D up to date with the weights."""
        if self.differential:
            self.update_differences([rows(inputs, part) for part in people.split(CHUNK)], labels)

    def update_differences(self, batches: list[Inputs], labels: Tensor) -> None:
        """Recompute D from these people, the first layer's before the second's."""
        (convolve_1, convolve_2), (pool_1, pool_2) = self.convolutions, self.pools
        hidden = [convolve_1(*batch) for batch in batches]
        pool_1.update_difference(torch.cat([pool_1.focus(h) for h in hidden]), None, labels)
        focus, present = [], []
        for (_, edges), (features, _, kept) in zip(batches, map(pool_1, hidden), strict=True):
            focus.append(pool_2.focus(convolve_2(features, edges, kept), kept))
            present.append(kept)
        pool_2.update_difference(torch.cat(focus), torch.cat(present), labels)

    def _classify(self, layers: list[Pooled], noise: Tensor | None = None) -> Tensor:
        readouts = [
            readout(layers[depth].features, self.sizes[depth + 1])
            for depth in range(self.first_readout, 2)
        ]
        return self.head(readouts, noise)
