"""What the two population models share: a graph whose nodes are people."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from fcnlab.contract import Traits
from fcnlab.contract.base import encode_labels, validation_split
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import as_tensor
from fcnlab.gnn.network import Inputs, Network
from fcnlab.runtime.device import resolve_device

#: The only columns that shape the graph. A clinical score would give the diagnosis away.
PHENOTYPES = ("sex", "site")
ORDER = 3


def phenotype_agreement(people: pd.DataFrame) -> Tensor:
    """How many known phenotypes each pair shares; 1 if there are none. Shape (people, people)."""
    codes = torch.tensor(np.array([pd.factorize(people[name])[0] for name in people.columns]))
    if not len(codes):
        return torch.ones(len(people), len(people))
    return ((codes[:, :, None] == codes[:, None]) & (codes[:, None] >= 0)).sum(dim=0).float()


def chebyshev_basis(graph: Tensor) -> Tensor:
    r""":math:`T_0, \dots, T_3` of :math:`2 L / \lambda_{\max} - I`: (4, people, people).

    :math:`L` is the normalised Laplacian of the graph without its diagonal.
    """
    identity = torch.eye(len(graph))
    graph = graph * (1 - identity)
    scale = graph.sum(dim=1).clamp(min=1e-12).rsqrt()
    laplacian = identity - scale[:, None] * graph * scale
    basis = [identity, 2 * laplacian / torch.linalg.eigvalsh(laplacian)[-1] - identity]
    while len(basis) <= ORDER:
        basis.append(2 * basis[1] @ basis[-1] - basis[-2])
    return torch.stack(basis)


class DenseChebConv(nn.Module):
    r""":math:`\sum_k T_k H W_k`: PyG's ``ChebConv``, which has no form for nearly full graphs."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.empty(ORDER + 1, in_features, out_features))
        for weight in self.weights:
            nn.init.xavier_uniform_(weight)

    def forward(self, features: Tensor, basis: Tensor) -> Tensor:
        """(people, in) to (people, out)."""
        return (basis @ (features @ self.weights)).sum(dim=0)


class PopulationNetwork(Network):
    """Two Chebyshev layers over people. Its input is which of the graph's people to score."""

    def __init__(self, in_features: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = DenseChebConv(in_features, hidden), DenseChebConv(hidden, 2)
        self.dropout = nn.Dropout(0.3)

    def embed(self, *nodes: Tensor) -> Tensor:
        """A vector per person: (people, in_features)."""
        return nodes[0]

    def attach(self, nodes: Inputs, basis: Tensor) -> None:
        """Set the people and their graph."""
        self.nodes, self.basis = nodes, basis

    def forward(self, people: Tensor) -> Tensor:
        """The logits of these nodes."""
        hidden = self.first(self.dropout(self.embed(*self.nodes)), self.basis).relu()
        return self.second(self.dropout(hidden), self.basis)[people]


@dataclass(repr=False, eq=False, kw_only=True)
class PopulationClassifier(NeuralClassifier):
    """Node classification on a graph of people, weighted by similarity times phenotype agreement.

    The weights are learned on the training fold's graph. New people then join it together,
    without labels, so a score depends on who else is scored: the method is transductive.
    """

    batch_size: int | None = None

    def __fcnlab_traits__(self) -> Traits:
        scores = getattr(self, "training_scores_", None)
        return replace(super().__fcnlab_traits__(), transductive=True, training_scores=scores)

    def _fit_nodes(self, matrices: Tensor, labels: np.ndarray) -> None:
        """Learn what ``_inputs`` and ``_similarity`` need from the labelled people."""
        raise NotImplementedError

    def _similarity(self, first: Inputs, second: Inputs) -> Tensor:
        raise NotImplementedError

    def fit(self, matrices: Any, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Train on the graph of these people; only ``sex`` and ``site`` are read."""
        tensor = as_tensor(matrices)
        self.n_regions_, everyone = tensor.shape[-1], np.arange(len(tensor))
        labels = encode_labels(y, len(tensor), fewest=3)[1]
        labelled, _ = next(validation_split(self.seed).split(everyone, labels))
        self._fit_nodes(tensor[labelled], labels[labelled])
        self.nodes_, self.phenotypes_ = self._inputs(tensor), _phenotypes(participants, len(tensor))
        self.similarity_ = self._similarity(self.nodes_, self.nodes_)
        self._fit_everyone([torch.as_tensor(everyone)], y)
        self.network_.attach([], torch.empty(0))
        self.training_scores_ = self._scores(slice(None), *self._graph)
        return self

    def decision_function(
        self, matrices: Any, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """The log-odds of being a patient, with these people added to the graph."""
        check_is_fitted(self, "network_")
        new = self._inputs(as_tensor(matrices, self.n_regions_))
        n_known, n_new = len(self.similarity_), len(new[0])
        nodes = [torch.cat(parts) for parts in zip(self.nodes_, new, strict=True)]
        added = self._similarity(new, nodes)
        similarity = torch.cat([torch.cat([self.similarity_, added[:, :n_known].T], 1), added])
        people = pd.concat([self.phenotypes_, _phenotypes(participants, n_new)], join="inner")
        return self._scores(slice(n_known, None), nodes, similarity, people)

    def _scores(self, scored: slice, *graph: Any) -> np.ndarray:
        with torch.no_grad():
            logits = self._attached(self._on_device(self.network_), *graph)(scored)
        self.network_.attach([], torch.empty(0))
        return (logits[:, 1] - logits[:, 0]).double().cpu().numpy()

    def _population_network(self) -> PopulationNetwork:
        raise NotImplementedError

    def _network(self) -> Network:
        return self._attached(self._population_network(), *self._graph)

    @property
    def _graph(self) -> tuple[Inputs, Tensor, pd.DataFrame]:
        return self.nodes_, self.similarity_, self.phenotypes_

    def _attached(
        self, network: Any, nodes: Inputs, similarity: Tensor, people: pd.DataFrame
    ) -> Network:
        device = resolve_device(self.device)
        basis = chebyshev_basis(similarity * phenotype_agreement(people))
        network.attach([tensor.to(device) for tensor in nodes], basis.to(device))
        return network.to(device)


def _phenotypes(participants: pd.DataFrame | None, n_people: int) -> pd.DataFrame:
    if participants is None:
        return pd.DataFrame(index=range(n_people))
    if len(participants) != n_people:
        raise ValueError(f"Expected {n_people} rows of participants, got {len(participants)}.")
    return participants.filter(PHENOTYPES)
