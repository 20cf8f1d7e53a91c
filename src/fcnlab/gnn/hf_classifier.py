"""HF-BrainGNN as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from fcnlab.contract import Traits
from fcnlab.data import Atlas, load_atlas
from fcnlab.gnn.affinity import edge_gate, network_memberships, regional_affinity
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import DENSITY, adjacency, as_tensor, from_pyg
from fcnlab.gnn.hf_network import HFBrainGNN
from fcnlab.gnn.network import Inputs

#: The four changes that make ``hf-braingnn-repaired``, all fixed before any was scored.
REPAIRS: dict[str, Any] = {
    "standardise_gate": True,
    "temperature": 0.1,
    "average_neighbours": True,
    "average_consistency": True,
}


class Explanation(NamedTuple):
    """What a fitted model attends to in some people."""

    #: (people, regions): the first layer's focus scores.
    focus: np.ndarray
    #: (people, regions): whether a region survives both poolings.
    selected: np.ndarray
    #: (regions,): the first layer's D, which comes from the training people.
    difference: np.ndarray


@dataclass(repr=False, eq=False)
class HFBrainGNNClassifier(NeuralClassifier):
    r"""HF-BrainGNN, by default as published.

    Takes correlation matrices of shape (people, regions, regions), or PyTorch Geometric graphs
    whose ``x`` is that matrix and whose ``edge_index`` then replaces the strongest edges, or what
    ``HighOrderGraphs`` gives. See :class:`NeuralClassifier` for the training parameters.

    Parameters
    ----------
    atlas : Atlas, optional
        Of the matrices' regions; by default AAL90.
    lam1, lam2 : float
        The weights of the focus separation and consistency losses (Eq. 20).
    density : float
        The share of edges kept; 0 removes message passing.
    weighted : bool
        Weigh each edge by its signed correlation, as section 3.4 has it, and not by one.
    region_kernels : bool
        False is the paper's Standard-Conv: one kernel and no gate.
    differential : bool
        False leaves D at one, which is plain top-k pooling.
    integrate : bool
        False classifies from the last layer alone.
    standardise_gate : bool
        Keep Eq. 4 from saturating; see :func:`edge_gate`.
    temperature : float
        Divides the distances in Eq. 3.
    average_neighbours : bool
        Make the sum of Eq. 5 a mean.
    average_consistency : bool
        Divide Eq. 19 by the number of regions.
    """

    atlas: Atlas | None = None
    _: KW_ONLY
    lam1: float = 0.1
    lam2: float = 0.1
    density: float = DENSITY
    weighted: bool = False
    region_kernels: bool = True
    differential: bool = True
    integrate: bool = True
    standardise_gate: bool = False
    temperature: float = 1.0
    average_neighbours: bool = False
    average_consistency: bool = False

    shared_parameters: ClassVar[tuple[str, ...]] = (
        *NeuralClassifier.shared_parameters,
        *("atlas", "density", "weighted", "region_kernels", "standardise_gate"),
        *("average_neighbours", "differential"),
    )

    def __fcnlab_traits__(self) -> Traits:
        return replace(super().__fcnlab_traits__(), stackable=True)

    def _learned(self, matrices: Any) -> dict[str, Any]:
        """Also the ``explanation`` of these people."""
        return super()._learned(matrices) | {"explanation": self.explain(matrices)}

    def explain(self, matrices: Any) -> Explanation:
        """The focus scores and selections for these people. Takes no label."""
        batches = self._apply(matrices, "layers")
        return Explanation(
            torch.cat([first.focus for first, _ in batches]).cpu().numpy(),
            torch.cat([second.kept for _, second in batches]).bool().cpu().numpy(),
            self.network_.get_buffer("pools.0.difference").cpu().numpy().copy(),
        )

    def _affinity(self) -> np.ndarray:
        return regional_affinity(load_atlas("aal90") if self.atlas is None else self.atlas)

    def _read(self, matrices: Any, regions: int | None) -> Inputs:
        affinity = self._affinity()
        self.n_regions_ = len(affinity)
        edges: torch.Tensor | None
        if getattr(getattr(matrices, "dtype", None), "names", None):
            matrices, edges = (
                matrices["nodes"],
                adjacency(torch.tensor(matrices["graph"]), self.density),
            )
        else:
            matrices, edges = from_pyg(matrices) or (matrices, None)
        features = as_tensor(matrices, self.n_regions_)
        if edges is None:
            edges = adjacency(features, self.density)
        if self.weighted:
            edges *= features
        if self.region_kernels:
            edges *= torch.from_numpy(edge_gate(affinity, self.standardise_gate)).float()
        return features, edges

    def _network(self) -> HFBrainGNN:
        memberships = network_memberships(self._affinity(), self.temperature)
        return HFBrainGNN(
            self.n_regions_,
            torch.from_numpy(memberships).float() if self.region_kernels else None,
            self.hidden,
            self.lam1,
            self.lam2 / self.n_regions_ if self.average_consistency else self.lam2,
            self.average_neighbours,
            self.differential,
            self.integrate,
        )
