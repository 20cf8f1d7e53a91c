"""Graph attention network (Veličković et al. 2018)."""

from dataclasses import replace

import torch
from torch import Tensor
from torch_geometric.nn import DenseGATConv

from fcnlab.contract import Traits
from fcnlab.errors import InputError
from fcnlab.gnn.baselines.two_layer import TwoLayerNetwork
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import adjacency
from fcnlab.gnn.network import Inputs

HEADS = 4


class FactorisedGATConv(DenseGATConv):
    r"""PyG's dense attention, without a gradient for every pair of regions.

    On either side of zero, :math:`\exp \mathrm{LeakyReLU}(a_i + b_j)` is a factor of :math:`i`
    times a factor of :math:`j`. So the weighted sum is one matrix product for each side.
    """

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        """(batch, regions, in) and (batch, regions, regions) to (batch, regions, width)."""
        values = self.lin(features).mT.unflatten(1, (self.heads, -1))  # (batch, heads, C, regions)
        sending, receiving = (each[0, 0, :, None] @ values for each in (self.att_src, self.att_dst))
        highest = sending.detach().amax(dim=3, keepdim=True)  # Keeps the exponentials finite.
        sending, receiving = sending - highest, receiving + highest
        with torch.no_grad():
            linked = (
                edges.mT.contiguous() + torch.eye(edges.shape[1], device=edges.device)
            ).sign_()
            above = (receiving + sending.mT).relu_().sign_().mul_(linked[:, None])
        # A row of ones gives the softmax's denominator.
        values = torch.cat([values, torch.ones_like(sending)], dim=2)
        steep, shallow = sending.exp() * values, (self.negative_slope * sending).exp() * values
        steep_above, shallow_above = (torch.cat([steep, shallow], dim=2) @ above).chunk(2, dim=2)
        shallow_below = (shallow.flatten(1, 2) @ linked).view_as(shallow) - shallow_above
        odds = (1 - self.negative_slope) * receiving
        sums = odds.sigmoid() * steep_above + (-odds).sigmoid() * shallow_below
        return (sums[:, :, :-1] / sums[:, :, -1:]).flatten(1, 2).mT + self.bias


class GATClassifier(NeuralClassifier):
    r"""Two layers in which each of four heads weighs a region's neighbours.

    .. math:: h_i = \sum_j \mathrm{softmax}_j\big(\mathrm{LeakyReLU}(a^\top [W x_i \| W x_j])\big)
              W x_j

    :math:`j` runs over the region itself and its neighbours among the strongest 20% of edges.
    """

    def __fcnlab_traits__(self) -> Traits:
        return replace(super().__fcnlab_traits__(), stackable=True)

    def _inputs(self, matrices: Tensor) -> Inputs:
        return matrices, adjacency(matrices)

    def _network(self) -> TwoLayerNetwork:
        if not (per_head := self.hidden // HEADS):
            raise InputError(f"hidden must be at least {HEADS}, one for each head of gat.")
        width = per_head * HEADS
        first, second = (
            FactorisedGATConv(size, per_head, HEADS) for size in (self.n_regions_, width)
        )
        return TwoLayerNetwork(first, second, width)
