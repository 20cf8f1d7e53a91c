"""A fully connected network on the edge vector."""

import torch
from torch import Tensor, nn

from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.network import Inputs, Network
from fcnlab.networks import to_edges


class DNN(Network):
    """Z-scored edges, then layers of ``8 * hidden`` and ``2 * hidden`` units with dropout."""

    def __init__(self, n_edges: int, hidden: int) -> None:
        super().__init__()
        # Its running mean and variance, which come from training batches alone, do the z-scoring.
        self.scale = nn.BatchNorm1d(n_edges, affine=False, momentum=None)
        self.layers = nn.Sequential(
            *(nn.Linear(n_edges, 8 * hidden), nn.ReLU(), nn.Dropout(0.5)),
            *(nn.Linear(8 * hidden, 2 * hidden), nn.ReLU(), nn.Dropout(0.5)),
            nn.Linear(2 * hidden, 2),
        )

    def forward(self, edges: Tensor) -> Tensor:
        """(batch, edges) to logits."""
        return self.layers(self.scale(edges))


class DNNClassifier(NeuralClassifier):
    """The paper's DNN, which knows nothing of the graph. Its sizes are our choice."""

    def _inputs(self, matrices: Tensor) -> Inputs:
        return [torch.from_numpy(to_edges(matrices.numpy()))]

    def _network(self) -> DNN:
        return DNN(self.n_regions_ * (self.n_regions_ - 1) // 2, self.hidden)
