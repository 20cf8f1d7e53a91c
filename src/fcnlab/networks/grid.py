"""The six network estimators of Ho-FCN_Tops' Table 2, each over a grid of settings."""

from collections.abc import Sequence
from itertools import product
from typing import Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fcnlab.networks.admm import solve_path
from fcnlab.networks.correlation import Series, gram_matrices, keep_strongest, symmetrise, to_edges
from fcnlab.networks.embedding import embedding_gram, profile_gram
from fcnlab.networks.penalties import FixedTopology, GroupL21
from fcnlab.networks.sparse import sparse_weights
from fcnlab.progress import progress

PAPER_PEOPLE = 137
PAPER_EMBEDDING_SHARE = 80 / 116


def group_lambda(lam: float, n_people: int) -> float:
    """The group lambda that acts on ``n_people`` as ``lam`` does on the paper's 137."""
    return lam * (n_people / PAPER_PEOPLE) ** 0.5


def embedding_size(regions: int, share: float = PAPER_EMBEDDING_SHARE) -> int:
    """A share of the regions, by default the paper's 80 of 116."""
    return min(max(round(share * regions), 1), regions - 1)


class NetworkGrid(TransformerMixin, BaseEstimator):
    """A low-order network, optionally re-encoded and passed through SR, for many settings.

    With ``encoding="embedding"``, the defaults are Ho-FCN_Tops at its paper's best setting.

    Parameters
    ----------
    low_order : {"correlation", "sparse", "group"}
    first : sequence of float
        Its settings: the share of weakest edges to discard, SR's lambda, or the group lambda for
        137 people (see :func:`group_lambda`).
    encoding : {None, "profiles", "embedding"}
        What a second SR takes as each region's signal: its column of the low-order network, or
        its embedding. ``None`` stops at the low-order network.
    second : sequence of float
        That SR's lambdas.
    embedding_share : float
        The embedding's size as a share of the regions.
    device : {"auto", "cpu", "cuda"}
    """

    def __init__(
        self,
        low_order: Literal["correlation", "sparse", "group"] = "group",
        first: Sequence[float] = (2**-1,),
        encoding: Literal["profiles", "embedding"] | None = None,
        second: Sequence[float] = (2**-5,),
        embedding_share: float = PAPER_EMBEDDING_SHARE,
        device: str = "auto",
    ) -> None:
        self.low_order = low_order
        self.first = first
        self.encoding = encoding
        self.second = second
        self.embedding_share = embedding_share
        self.device = device

    @property
    def settings(self) -> pd.DataFrame:
        """A row per setting, in the order of the output's second axis."""
        if self.encoding is None:
            return pd.DataFrame({"first": self.first})
        return pd.DataFrame(product(self.first, self.second), columns=["first", "second"])

    def output_bytes(self, people: int, regions: int) -> int:
        """The memory that this many people's edges take."""
        return 4 * people * len(self.settings) * regions * (regions - 1) // 2

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topologies, if there are any. Labels are ignored."""
        if self.low_order == "group":
            self._fit_group(gram_matrices(series, self.device))
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's edges: (people, settings, edges)."""
        if self.low_order != "group":
            return self.transform(series)
        return self._edges(self._fit_group(gram_matrices(series, self.device)))

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's edges: (people, settings, edges)."""
        if self.low_order == "group":
            check_is_fitted(self)
            grams = gram_matrices(series, self.device, self.group_norms_.shape[-1])
            norms = torch.tensor(self.group_norms_, device=grams.device)
            penalties = [
                FixedTopology(group_lambda(lam, self.n_people_), self.n_people_, topology)
                for lam, topology in zip(self.first, norms, strict=True)
            ]
            return self._edges(solve_path(grams, penalties))
        grams = gram_matrices(series, self.device)
        if self.low_order == "sparse":
            return self._edges(sparse_weights(grams, self.first))
        if self.low_order == "correlation":
            grams = grams.float()
            return self._edges(torch.stack([keep_strongest(grams, 1 - cut) for cut in self.first]))
        raise ValueError(f"Unknown low_order {self.low_order!r}.")

    def _fit_group(self, grams: Tensor) -> Tensor:
        self.n_people_ = people = len(grams)
        penalties = [GroupL21(group_lambda(lam, people), people) for lam in self.first]
        weights = solve_path(grams, penalties)
        self.group_norms_ = np.array([w.square().sum(dim=0).sqrt().cpu().numpy() for w in weights])
        return weights

    def _edges(self, low_order: Tensor) -> np.ndarray:
        _, people, _, regions = low_order.shape
        n_second = 1 if self.encoding is None else len(self.second)
        shape = len(low_order), n_second, people, regions * (regions - 1) // 2
        edges = np.empty(shape, dtype=np.float32)
        for block, weights in zip(edges, progress(low_order, "networks"), strict=True):
            for target, final in zip(block, self._final(symmetrise(weights)), strict=True):
                target[:] = to_edges(symmetrise(final).cpu().numpy())
        return edges.reshape(-1, *shape[2:]).swapaxes(0, 1)

    def _final(self, networks: Tensor) -> Tensor:
        if self.encoding is None:
            return networks[None]
        if self.encoding == "profiles":
            return sparse_weights(profile_gram(networks), self.second)
        if self.encoding == "embedding":
            size = embedding_size(networks.shape[-1], self.embedding_share)
            return sparse_weights(embedding_gram(networks, size), self.second)
        raise ValueError(f"Unknown encoding {self.encoding!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.low_order == "group"
        return tags
