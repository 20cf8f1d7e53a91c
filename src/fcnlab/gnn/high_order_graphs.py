"""The bridge between the papers: Ho-FCN_Tops' network as HF-BrainGNN's graph."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from fcnlab.contract import Traits
from fcnlab.data import check_scans
from fcnlab.networks import Correlation
from fcnlab.networks.correlation import Series, records, to_edges
from fcnlab.networks.high_order import paper_estimator


class HighOrderGraphs(TransformerMixin, BaseEstimator):
    """Correlations as node features, and the high-order network to take the edges from.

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

    def transform(self, series: Series) -> np.ndarray:
        """A record per person, with the matrices ``graph`` and ``nodes``."""
        networks = self.networks_.transform(series)[:, self.regions][..., self.regions]
        return records({"graph": networks, "nodes": Correlation(self.regions).transform(series)})

    def __fcnlab_traits__(self) -> Traits:
        return Traits(
            regions=self.regions,
            devices=("cpu", "cuda"),
            as_edges=lambda graphs, setting: to_edges(graphs["graph"]),
        )
