"""Ho-FCN_Tops: shared topology, then the embedding, then sparse representation."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fcnlab.contract import Traits
from fcnlab.networks.correlation import Series, matrices_as_edges, symmetrise
from fcnlab.networks.embedding import (
    check_embedding_size,
    embedding_gram,
    embedding_size,
    profile_gram,
)
from fcnlab.networks.group_sparse import GroupSparseRepresentation, group_lambda
from fcnlab.networks.solvers.admm import MAX_ITER, TOL
from fcnlab.networks.sparse import sparse_weights
from fcnlab.runtime.device import resolve_device


def high_order_networks(
    low_order: np.ndarray,
    n_components: int | None,
    lams: Iterable[float],
    device: str,
    **solver: Any,
) -> np.ndarray:
    """The second SR (Eq. 10), on each region's embedding or, without a size, on its profile.

    Takes (people, regions, regions), and returns (lambdas, people, regions, regions).
    """
    networks = torch.as_tensor(low_order, device=resolve_device(device))
    grams = (
        profile_gram(networks) if n_components is None else embedding_gram(networks, n_components)
    )
    return symmetrise(sparse_weights(grams, lams, **solver)).numpy()


class HoFCNTops(TransformerMixin, BaseEstimator):
    r"""High-order networks on a shared topology (Zhang, Zhang and Pang 2024, Eqs. 6-10).

    :class:`GroupSparseRepresentation` gives :math:`H`, :func:`embedding_gram` turns it into
    :math:`E`, and the network is the symmetrised solution of

    .. math:: \min_W \|E - EW\|_F^2 + \lambda_2 \|W\|_1, \qquad w_{ii} = 0

    Parameters
    ----------
    lam1, lam2 : float
        :math:`\lambda_1` of Eq. 6 and :math:`\lambda_2` of Eq. 10, exactly as they enter
        those equations. The ``lam1`` of ``make_method`` is instead the penalty for the paper's 137
        people: for ``n`` people it equals ``group_lambda(lam1, n)`` here.
    n_components : int
        :math:`m`, the embedding's size, below the number of regions.
    tol, max_iter
        See :func:`solve_path`.
    device : {"auto", "cpu", "cuda"}

    Attributes
    ----------
    low_order_ : GroupSparseRepresentation
    """

    def __init__(
        self,
        lam1: float = 2**-1,
        lam2: float = 2**-5,
        n_components: int = 80,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        device: str = "auto",
    ) -> None:
        self.lam1 = lam1
        self.lam2 = lam2
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.device = device

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topology. Labels are ignored."""
        self._fit_low_order(series)
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's high-order networks: (people, regions, regions)."""
        return self._high_order(self._fit_low_order(series))

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's high-order networks: (people, regions, regions)."""
        check_is_fitted(self)
        return self._high_order(self.low_order_.transform(series))

    def __fcnlab_traits__(self) -> Traits:
        return Traits(as_edges=matrices_as_edges, devices=("cpu", "cuda"))

    def _fit_low_order(self, series: Series) -> np.ndarray:
        self.low_order_ = GroupSparseRepresentation(self.lam1, self.tol, self.max_iter, self.device)
        networks = self.low_order_.fit_transform(series)
        check_embedding_size(self.n_components, networks.shape[-1])
        return networks

    def _high_order(self, low_order: np.ndarray) -> np.ndarray:
        solver = {"tol": self.tol, "max_iter": self.max_iter}
        lams = [self.lam2]
        return high_order_networks(low_order, self.n_components, lams, self.device, **solver)[0]


def paper_estimator(people: int, regions: int, device: str = "auto") -> HoFCNTops:
    """The paper's best setting, scaled to this many people and regions."""
    lam1 = group_lambda(2**-1, people)
    return HoFCNTops(lam1, n_components=embedding_size(regions), device=device)
