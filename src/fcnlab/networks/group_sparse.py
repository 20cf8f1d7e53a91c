"""Group sparse representation (Ho-FCN_Tops Eq. 6), and its extension to new people."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fcnlab.networks.admm import MAX_ITER, TOL, solve_path
from fcnlab.networks.correlation import Series, gram_matrices, symmetrise
from fcnlab.networks.penalties import FixedTopology, GroupL21


class GroupSparseRepresentation(TransformerMixin, BaseEstimator):
    r"""Sparse networks whose edges are the same for everyone, with personal weights.

    .. math:: \min_H \sum_n \tfrac12 \|X^n - X^n H^n\|_F^2 + \lambda \sum_{ij} g_{ij},
              \qquad g_{ij} = \|(h^1_{ij}, \dots, h^N_{ij})\|_2, \quad h^n_{ii} = 0

    ``fit`` keeps :math:`g`. ``transform`` solves, for each person alone, the ridge problem with
    penalty :math:`\frac\lambda2 \sum_{ij} h_{ij}^2 / g_{ij}`, which is not in the paper: it gives
    a training person's weights back, and lets the method score someone new.

    Parameters
    ----------
    lam : float
        :math:`\lambda`. For equal sparsity it must grow with the root of the number of people.
    tol, max_iter
        See :func:`solve_path`.
    device : {"auto", "cpu", "cuda"}

    Attributes
    ----------
    group_norms_ : ndarray, shape (regions, regions)
        :math:`g`; zero where nobody has the edge.
    n_people_ : int
    """

    def __init__(
        self, lam: float = 2**-1, tol: float = TOL, max_iter: int = MAX_ITER, device: str = "auto"
    ) -> None:
        self.lam = lam
        self.tol = tol
        self.max_iter = max_iter
        self.device = device

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topology. Labels are ignored."""
        self.fit_transform(series)
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's networks: (people, regions, regions)."""
        weights = self._weights(series, [self.lam])[0]
        self.group_norms_ = weights.square().sum(dim=0).sqrt().cpu().numpy()
        self.n_people_ = len(weights)
        return symmetrise(weights).cpu().numpy()

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's networks on the fitted topology: (people, regions, regions)."""
        check_is_fitted(self)
        grams = gram_matrices(series, self.device, len(self.group_norms_))
        norms = torch.tensor(self.group_norms_, device=grams.device)
        penalty = FixedTopology(self.lam, self.n_people_, norms)
        return symmetrise(solve_path(grams, [penalty], self.tol, self.max_iter)[0]).cpu().numpy()

    def path(self, series: Series, lams: Iterable[float]) -> np.ndarray:
        """A group fit on these people for each lambda: (lambdas, people, regions, regions)."""
        return symmetrise(self._weights(series, lams)).cpu().numpy()

    def _weights(self, series: Series, lams: Iterable[float]) -> Tensor:
        grams = gram_matrices(series, self.device)
        penalties = [GroupL21(lam, len(grams)) for lam in lams]
        return solve_path(grams, penalties, self.tol, self.max_iter)
