"""The six network estimators of Ho-FCN_Tops' Table 2, each over a grid of settings."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from itertools import product
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcnlab.contract import Traits
from fcnlab.data import check_scans
from fcnlab.errors import InputError
from fcnlab.networks.correlation import Series, correlations, to_edges
from fcnlab.networks.embedding import PAPER_EMBEDDING_SHARE, embedding_size
from fcnlab.networks.group_sparse import GroupSparseRepresentation, fit_topologies, group_lambda
from fcnlab.networks.high_order import high_order_networks
from fcnlab.networks.solvers.storage import grid_bytes, grid_edges
from fcnlab.networks.sparse import SparseRepresentation
from fcnlab.networks.threshold import keep_strongest


class NetworkGrid(TransformerMixin, BaseEstimator):
    """A low-order network, optionally re-encoded and passed through SR, for many settings.

    With ``encoding="embedding"``, the defaults are Ho-FCN_Tops at its paper's best setting, and
    each setting is one :class:`HoFCNTops`.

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
    n_components : int, optional
        The embedding's size, in place of the share.
    relative : bool
        Read every lambda as a share of the value that would leave a region unconnected, as
        BrainNetClass does.
    """

    def __init__(
        self,
        low_order: Literal["correlation", "sparse", "group"] = "group",
        first: Sequence[float] = (2**-1,),
        encoding: Literal["profiles", "embedding"] | None = None,
        second: Sequence[float] = (2**-5,),
        embedding_share: float = PAPER_EMBEDDING_SHARE,
        device: str = "auto",
        n_components: int | None = None,
        relative: bool = False,
    ) -> None:
        self.low_order = low_order
        self.first = first
        self.encoding = encoding
        self.second = second
        self.embedding_share = embedding_share
        self.device = device
        self.n_components = n_components
        self.relative = relative

    @property
    def settings(self) -> pd.DataFrame:
        """A row per setting, in the order of the output's second axis."""
        if self.encoding is None:
            return pd.DataFrame({"first": self.first})
        return pd.DataFrame(product(self.first, self.second), columns=["first", "second"])

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topologies, if there are any. Labels are ignored."""
        if self.low_order == "group":
            self._fit_topologies(self._checked(series))
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's edges: (people, settings, edges)."""
        stage = self._fit_topologies if self.low_order == "group" else self._low_order
        return self._edges(stage, series)

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's edges: (people, settings, edges)."""
        check_is_fitted(self)
        return self._edges(self._low_order, series)

    def _fit_topologies(self, scans: list[np.ndarray]) -> np.ndarray:
        lams = self.first if self.relative else [group_lambda(x, len(scans)) for x in self.first]
        self.topologies_ = [
            GroupSparseRepresentation(lam, device=self.device, relative=self.relative)
            for lam in lams
        ]
        return fit_topologies(self.topologies_, scans)

    def _low_order(self, scans: list[np.ndarray]) -> Iterable[np.ndarray]:
        """For each first setting, these people's networks."""
        if self.low_order == "group":
            return (topology.transform(scans) for topology in self.topologies_)
        if self.low_order == "sparse":
            return SparseRepresentation(relative=self.relative).path(scans, self.first)
        matrices = torch.from_numpy(correlations(scans)).float()
        return (keep_strongest(matrices, 1 - share).numpy() for share in self.first)

    def _high_order(self, networks: np.ndarray) -> np.ndarray:
        """For each second setting, the edges that these low-order networks end as."""
        if self.encoding is None:
            return to_edges(networks[None])
        size = self.n_components
        if size is None:
            size = embedding_size(networks.shape[-1], self.embedding_share)
        encoded = size if self.encoding == "embedding" else None
        return to_edges(
            high_order_networks(networks, encoded, self.second, self.device, relative=self.relative)
        )

    def _edges(self, low_order: Callable[[list[np.ndarray]], Any], series: Series) -> np.ndarray:
        scans, sizes = self._checked(series), (len(self.first), len(self.settings))
        return grid_edges(partial(low_order, scans), self._high_order, scans, *sizes)

    def transform_setting(self, series: Series, setting: int) -> np.ndarray:
        """Like :meth:`transform`, but with this one setting's edges in every setting's place."""
        row, column = divmod(setting, len(self.settings) // len(self.first))
        cell = copy(self).set_params(first=[self.first[row]], second=[self.second[column]])
        if self.low_order == "group":
            cell.topologies_ = [self.topologies_[row]]
        edges = cell.transform(series)
        return np.broadcast_to(edges, (len(edges), len(self.settings), edges.shape[2]))

    def _checked(self, series: Series) -> list[np.ndarray]:
        if self.low_order not in ("correlation", "sparse", "group"):
            raise InputError(f"Unknown low_order {self.low_order!r}.")
        if self.encoding not in (None, "profiles", "embedding"):
            raise InputError(f"Unknown encoding {self.encoding!r}.")
        if self.low_order == "correlation" and not all(0 <= cut <= 1 for cut in self.first):
            raise InputError(f"A threshold is a share from 0 to 1, got {self.first}.")
        return check_scans(series, "series")

    def __fcnlab_traits__(self) -> Traits:
        is_group, firsts = self.low_order == "group", len(self.first)
        settings = firsts * (len(self.second) if self.encoding else 1)
        return Traits(
            per_person=not is_group,
            # Only the group penalty and the encodings run on a GPU.
            devices=("cpu", "cuda") if is_group or self.encoding else ("cpu",),
            bytes_per_person=partial(grid_bytes, firsts, settings),
            as_edges=lambda edges, setting: edges[:, setting],
            transform_setting=self.transform_setting,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.low_order == "group"
        return tags
