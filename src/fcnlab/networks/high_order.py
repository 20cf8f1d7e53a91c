"""Ho-FCN_Tops: shared topology, then the embedding, then sparse representation."""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fcnlab.device import resolve_device
from fcnlab.networks.admm import MAX_ITER, TOL
from fcnlab.networks.correlation import Series, symmetrise
from fcnlab.networks.embedding import check_embedding_size, embedding_gram
from fcnlab.networks.group_sparse import GroupSparseRepresentation
from fcnlab.networks.sparse import sparse_weights


class HoFCNTops(TransformerMixin, BaseEstimator):
    r"""High-order networks on a shared topology (Zhang, Zhang and Pang 2024, Eqs. 6-10).

    :class:`GroupSparseRepresentation` gives :math:`H`, :func:`embedding_gram` turns it into
    :math:`E`, and the network is the symmetrised solution of

    .. math:: \min_W \|E - EW\|_F^2 + \lambda_2 \|W\|_1, \qquad w_{ii} = 0

    Parameters
    ----------
    lam1, lam2 : float
        :math:`\lambda_1` of Eq. 6 and :math:`\lambda_2` of Eq. 10.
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
        low_order = GroupSparseRepresentation(self.lam1, self.tol, self.max_iter, self.device)
        self.low_order_ = low_order.fit(series)
        check_embedding_size(self.n_components, len(low_order.group_norms_))
        return self

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's high-order networks: (people, regions, regions)."""
        check_is_fitted(self)
        low = torch.as_tensor(self.low_order_.transform(series), device=resolve_device(self.device))
        grams = embedding_gram(low, self.n_components)
        weights = sparse_weights(grams, [self.lam2], self.tol, self.max_iter)
        return symmetrise(weights[0]).cpu().numpy()
