"""The bridge between the papers: Ho-FCN_Tops' network as HF-BrainGNN's graph."""

from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from fcnlab.data import check_scans
from fcnlab.gnn.graphs import adjacency
from fcnlab.networks import Correlation
from fcnlab.networks.correlation import Series
from fcnlab.networks.high_order import paper_estimator


class HighOrderGraphs(TransformerMixin, BaseEstimator):
    """PyG graphs with correlations as node features and the strongest high-order edges.

    The high-order network is estimated on all regions, at the setting that its paper found best.

    Parameters
    ----------
    regions : array of int
        The regions that become nodes.
    device : {"auto", "cpu", "cuda"}
    """

    def __init__(self, regions: np.ndarray, device: str = "auto") -> None:
        self.regions = regions
        self.device = device

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topology. Labels are ignored."""
        scans = check_scans(series, "series")
        self.networks_ = paper_estimator(len(scans), scans[0].shape[1], self.device).fit(scans)
        return self

    def transform(self, series: Series) -> list[Any]:
        """One ``torch_geometric.data.Data`` per person."""
        from torch_geometric.data import Data

        networks = self.networks_.transform(series)[:, self.regions][..., self.regions]
        graphs = adjacency(torch.from_numpy(networks))
        features = torch.from_numpy(Correlation(self.regions).transform(series)).float()
        return [Data(x, graph.nonzero().T) for x, graph in zip(features, graphs, strict=True)]
