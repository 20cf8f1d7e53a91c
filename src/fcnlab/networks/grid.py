"""The six network estimators of Ho-FCN_Tops' Table 2, each over a grid of settings."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import product
from typing import Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcnlab.data import check_scans
from fcnlab.errors import InputError
from fcnlab.networks.correlation import Series, correlations, symmetrise, to_edges
from fcnlab.networks.embedding import PAPER_EMBEDDING_SHARE, embedding_size
from fcnlab.networks.group_sparse import GroupSparseRepresentation, fit_topologies, group_lambda
from fcnlab.networks.high_order import high_order_networks
from fcnlab.networks.sparse import sparse_weights
from fcnlab.networks.threshold import keep_strongest
from fcnlab.runtime.memory import copies_that_fit
from fcnlab.runtime.progress import progress

#: People whose high-order networks are held whole at one time.
CHUNK = 64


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

    @property
    def per_person(self) -> bool:
        """Whether a person's networks depend on nobody else."""
        return self.low_order != "group"

    @property
    def cpu_only(self) -> bool:
        """Only the group penalty and the encodings run on a GPU."""
        return self.per_person and self.encoding is None

    def bytes_per_person(self, regions: int) -> int:
        """Every setting's edges and a fold's copy, the low-order networks, and the solver's."""
        return 4 * regions**2 * (len(self.settings) + 2 * len(self.first) + 14)

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topologies, if there are any. Labels are ignored."""
        if not self.per_person:
            self._fit_group(self._checked(series))
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's edges: (people, settings, edges)."""
        if self.per_person:
            return self.transform(series)
        scans = self._checked(series)
        return self._edges(self._fit_group(scans), scans)

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's edges: (people, settings, edges)."""
        scans = self._checked(series)
        if not self.per_person:
            check_is_fitted(self)
            return self._edges((model.transform(scans) for model in self.topologies_), scans)
        grams = torch.from_numpy(correlations(scans))
        if self.low_order == "sparse":
            low_order = map(symmetrise, sparse_weights(grams, self.first, relative=self.relative))
            return self._edges((networks.numpy() for networks in low_order), scans)
        thinned = (keep_strongest(grams.float(), 1 - cut).numpy() for cut in self.first)
        return self._edges(thinned, scans)

    def transform_setting(self, series: Series, setting: int) -> np.ndarray:
        """Like :meth:`transform`, but with this one setting's edges in every setting's place."""
        row, column = divmod(setting, len(self.settings) // len(self.first))
        cell = copy(self).set_params(first=[self.first[row]], second=[self.second[column]])
        if not self.per_person:
            cell.topologies_ = [self.topologies_[row]]
        edges = cell.transform(series)
        return np.broadcast_to(edges, (len(edges), len(self.settings), edges.shape[2]))

    @staticmethod
    def as_edges(edges: np.ndarray, setting: int) -> np.ndarray:
        """One setting's edges."""
        return edges[:, setting]

    def _checked(self, series: Series) -> list[np.ndarray]:
        if self.low_order not in ("correlation", "sparse", "group"):
            raise InputError(f"Unknown low_order {self.low_order!r}.")
        if self.encoding not in (None, "profiles", "embedding"):
            raise InputError(f"Unknown encoding {self.encoding!r}.")
        if self.low_order == "correlation" and not all(0 <= cut <= 1 for cut in self.first):
            raise InputError(f"A threshold is a share from 0 to 1, got {self.first}.")
        scans = check_scans(series, "series")
        regions = scans[0].shape[1]
        copies_that_fit("This grid", self.bytes_per_person(regions), len(scans), regions)
        return scans

    def _fit_group(self, scans: list[np.ndarray]) -> np.ndarray:
        lams = self.first if self.relative else [group_lambda(x, len(scans)) for x in self.first]
        self.topologies_ = [
            GroupSparseRepresentation(lam, device=self.device, relative=self.relative)
            for lam in lams
        ]
        return fit_topologies(self.topologies_, scans)

    def _edges(self, low_order: Iterable[np.ndarray], scans: list[np.ndarray]) -> np.ndarray:
        people, regions = len(scans), scans[0].shape[1]
        # A setting's edges lie together in memory, since a classifier reads one at a time.
        edges = np.empty((len(self.settings), people, regions * (regions - 1) // 2), np.float32)
        blocks = np.split(edges, len(self.first))
        for block, networks in zip(progress(blocks, "networks"), low_order, strict=True):
            for start in range(0, people, CHUNK):
                part = slice(start, start + CHUNK)
                block[:, part] = to_edges(self._final(networks[part]))
        return edges.swapaxes(0, 1)

    def _final(self, networks: np.ndarray) -> np.ndarray:
        if self.encoding is None:
            return networks[None]
        size = self.n_components
        if size is None:
            size = embedding_size(networks.shape[-1], self.embedding_share)
        encoded = size if self.encoding == "embedding" else None
        return high_order_networks(
            networks, encoded, self.second, self.device, relative=self.relative
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = not self.per_person
        return tags
