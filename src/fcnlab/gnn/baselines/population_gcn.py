"""The population GCN (Parisot et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from torch import Tensor, nn

from fcnlab.gnn.baselines.population import PopulationClassifier, PopulationNetwork
from fcnlab.gnn.graphs import fisher_z
from fcnlab.gnn.network import Inputs
from fcnlab.networks import to_edges

N_FEATURES = 2000


def correlation_distance(first: Tensor, second: Tensor) -> Tensor:
    """One minus the correlation between each row of ``first`` and each row of ``second``."""
    a, b = (nn.functional.normalize(x - x.mean(dim=1, keepdim=True)) for x in (first, second))
    return 1 - a @ b.T


@dataclass(repr=False, eq=False, kw_only=True)
class PopulationGCNClassifier(PopulationClassifier):
    r"""Each person is a node with 2,000 Fisher-z edges, chosen by recursive elimination.

    Similarity is :math:`\exp(-\rho^2 / 2\sigma^2)`, with :math:`\rho` the correlation distance
    and :math:`\sigma` its mean among the labelled people. The network sees the edges z-scored,
    where the original divides by their sum, which can be near zero.
    """

    hidden: int = 16
    learning_rate: float = 5e-3

    def _fit_nodes(self, matrices: Tensor, labels: np.ndarray) -> None:
        edges = to_edges(fisher_z(matrices).numpy())
        keep, step = min(N_FEATURES, edges.shape[1]), max(100, edges.shape[1] // 40)
        elimination = RFE(RidgeClassifier(), n_features_to_select=keep, step=step)
        self.support_ = elimination.fit(edges, labels).support_
        selected = torch.from_numpy(edges[:, self.support_])
        self.mean_, self.spread_ = selected.mean(dim=0), selected.std(dim=0).clamp(min=1e-3)
        self.bandwidth_ = correlation_distance(selected, selected).mean()

    def _inputs(self, matrices: Tensor) -> Inputs:
        selected = torch.from_numpy(to_edges(fisher_z(matrices).numpy())[:, self.support_])
        return (selected - self.mean_) / self.spread_, selected

    def _similarity(self, first: Inputs, second: Inputs) -> Tensor:
        return torch.exp(-((correlation_distance(first[1], second[1]) / self.bandwidth_) ** 2) / 2)

    def _population_network(self) -> PopulationNetwork:
        return PopulationNetwork(int(self.support_.sum()), self.hidden)
